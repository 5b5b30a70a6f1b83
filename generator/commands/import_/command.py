"""gen import"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from generator.commands.common.findings import as_text
from generator.commands.common.options import TextOrJson
from generator.commands.common.printing import print_findings, say
from generator.commands.common.terminal import painter, printable
from generator.commands.import_.bundle import InputFiles, refusal
from generator.commands.import_.convert import Import, ParseError, convert
from generator.commands.import_.repository import clusters_around
from generator.diagnostics import Failure, Finding, Refusal, counted, nearest
from generator.spec.names import check_name

_NOTHING = (
    "gen import reads xpk's `workload create` and `cluster create`, `gcluster job submit`, and Job, JobSet,\n"
    "CronJob, Pod, Deployment and LeaderWorkerSet manifests. If a program builds the command, import what it prints."
)


def _name(text: str | None) -> str | None:
    try:
        return text and check_name(text)
    except Refusal as refusal:
        raise typer.BadParameter(f"{refusal.problem.message}. {refusal.problem.hint}".strip()) from None


def command(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE", help="A script, Markdown page or manifest; - for standard input.")
    ],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A variable's value; 1, 2, ... are the script's arguments."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", callback=_name, help="Name the Workload or Server.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option("--cluster", metavar="NAME", callback=_name, help="Name its Cluster.")
    ] = None,
    with_cluster: Annotated[bool, typer.Option("--with-cluster", help="Also print a Cluster that fits.")] = False,
    form: TextOrJson = "text",
) -> None:
    """Print specs for the xpk or gcluster commands, or the manifests, in a file.

    Nothing in the file is run. What it leaves open becomes <<FILL: ...>>, and what is dropped or changed is said on
    standard error. Several files are read as one.

    Scripts are followed as Bash would: variables, arrays, here-documents, functions, eval, source, scripts that they
    start, branches, loops, the output of echo, printf, tr, cut, sed and envsubst, and what they give to kubectl apply.
    A guard that only complains and exits is skipped. Your environment is not read. Other files are read only from the
    script's Git repository or folder, or if they are on the command line. A script of more than about 20,000 steps or
    500 launches is refused.

    A Markdown page's shell blocks count as one script, and its YAML blocks as one manifest. Manifests may be YAML or
    JSON, or templates with $NAME or {{NAME}}.

    Exit 0: specs were printed. 2: the input cannot be read, or holds nothing to import.

    \b
    Examples:
      gen import run.sh > specs/llama.yaml
      gen import run.sh --name llama --set ZONE=us-east5-b --with-cluster
      gen import deployment.yaml service.yaml hpa.yaml --cluster serving
      kubectl get jobset llama -o yaml | gen import -
    """
    given, bundle = dict(map(_setting, settings or ())), InputFiles(files)
    known = clusters_around(".")
    converted = partial(
        convert,
        bundle.text,
        bundle.path,
        name=name,
        cluster=cluster,
        with_cluster=with_cluster,
        known=known,
        named=bundle.paths,
    )
    try:
        result = converted(given)
    except ParseError as error:
        raise refusal(error, bundle.position(error.line)) from None
    findings = [Finding(bundle.position(note.line), note.code, note.message) for note in result.notes]
    for unused in _unused(given, bundle.text, result, converted):
        meant = nearest(unused, re.findall(r"\$\{?(\w+)", bundle.text))
        message = f"--set {unused}: the input has no such variable" + (f"; did you mean {meant}?" if meant else "")
        findings.append(Finding(bundle.position(1), "import-dropped", message))
    if form == "json" and result.specs:
        print_findings(findings, form, os.curdir, specs=result.text, placeholders=result.placeholders())
        return
    sys.stdout.write(result.text)
    for finding in findings:
        say(as_text(finding, painter(sys.stderr)))
    if not result.specs:
        raise Failure(f"nothing to import in {', '.join(bundle.names)}", _NOTHING)
    say(_summary(result))


def _setting(typed: str) -> tuple[str, str]:
    name, equals, value = typed.partition("=")
    if not equals or not re.fullmatch(r"\w+", name, re.ASCII) or not "".join(value.split()).isprintable():
        raise Failure(f"--set {name}: not a variable with its value", "Write --set NAME=VALUE, in plain text.")
    return name, value


def _unused(
    given: dict[str, str], text: str, result: Import, converted: Callable[[dict[str, str]], Import]
) -> Iterator[str]:
    """A name that the text lacks may still be read by a file that it sources, which only a second import shows."""
    for name in given:
        if not name.isdecimal() and not re.search(rf"\b{name}\b", text):
            with suppress(ParseError):
                if converted({key: value for key, value in given.items() if key != name}) == result:
                    yield name


def _summary(result: Import) -> str:
    open_ = result.placeholders()
    done = f"Imported {counted(len(result.specs), 'spec')}"
    if not open_:
        return f"{done}. Next: gen check"
    lines = [f"{done}. gen check refuses {counted(len(open_), 'placeholder')} until filled in:"]
    lines += [f"  <<FILL: {printable(what)}>>" for what in open_]
    if variable := re.search(r"\$(\w+)", " ".join(open_)):
        lines.append(f"--set {variable[1]}=VALUE gives a variable its value.")
    return "\n".join(lines)
