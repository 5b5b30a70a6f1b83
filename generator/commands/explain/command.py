"""gen explain"""

import sys
from typing import Annotated

import typer

from generator.commands.common.completion import cluster_names, run_and_server_names
from generator.commands.common.options import BaseRef, TextOrJson
from generator.commands.common.printing import fails, print_findings, print_lines, say
from generator.commands.common.terminal import painter
from generator.commands.explain import manual
from generator.commands.explain.explainer import Explainer, Explanation, names
from generator.commands.explain.launched import as_launched
from generator.commands.explain.report import as_line, as_text, entry_as_text
from generator.diagnostics import Failure, Finding, Findings, nearest, suggest
from generator.pipeline import build
from generator.spec.load.files import find_root
from generator.spec.load.project import load_project

_MAX_IN_FULL = 4


def command(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            autocompletion=run_and_server_names,
            help="A run, spec, field or code. Without it, every Cluster.",
        ),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option("--cluster", metavar="NAME", autocompletion=cluster_names, help="Only on this Cluster."),
    ] = None,
    launched: Annotated[
        bool, typer.Option("--launched", help="A frozen run as it was launched, whatever its Templates say now.")
    ] = False,
    base: BaseRef = None,
    form: TextOrJson = "text",
) -> None:
    """Show a resolved spec, and where each value comes from.

    With its slice, pods, devices and mesh, and the kubectl commands for logs and a shell. Given a kind, a field
    or the code of a finding instead, it says what that means.

    \b
    Examples:
      gen explain llama-8b
      gen explain llama-8b --format json
      gen explain Workload.mounts
      gen explain mesh-size
    """
    if launched and not name:
        raise Failure("--launched needs the name of a run")
    if name and (entry := manual.entry(name)) and not _is_declared(name):
        if form == "text":
            print_lines(entry_as_text(entry, painter(sys.stdout)))
        print_findings([], form, ".", explained=[entry])
        return
    root, collected = find_root("."), Findings()
    built = build(root, collected, base)
    subjects: list[Explanation] = []
    findings = collected.sorted()
    if built:
        explainer = Explainer(built)
        subjects = explainer.clusters() if name is None else list(explainer.named(name))
        if launched and name:
            subjects = list(as_launched(built, name, subjects))
        if name and not subjects and not collected.errors and not explainer.findings.errors:
            raise Failure(f"no run or spec is called {name}", _hint(name, names(built.project)))
        if name and subjects:
            findings = [] if launched else _concerning(subjects, findings, explainer.findings.sorted())
        elif explainer.findings.errors:
            findings = explainer.findings.sorted()
    subjects = [] if any(finding.code == "secret" for finding in findings) else _on(cluster, subjects)
    if form == "text":
        _print(subjects)
    print_findings(findings, form, root, explained=subjects)
    raise typer.Exit(1 if fails(findings) else 0)


def _is_declared(name: str) -> bool:
    """The user's own names come before those of the manual."""
    try:
        project = load_project(find_root("."), Findings())
    except Failure:
        return False
    return project is not None and name in names(project)


def _hint(name: str, known: list[str]) -> str:
    meant = nearest(name, known) or manual.meant(name)
    return f"Did you mean {meant}?" if meant else suggest(name, known)


def _concerning(subjects: list[Explanation], everything: list[Finding], own: list[Finding]) -> list[Finding]:
    """An error in another spec does not stand in the way of this one."""
    lines = {(each["file"], each["line"]) for subject in subjects for each in (subject, *subject["values"])}
    found = own + [finding for finding in everything if finding.position[:2] in lines and not finding.note]
    return sorted({(finding.position, finding.code): finding for finding in found}.values())


def _on(cluster: str | None, subjects: list[Explanation]) -> list[Explanation]:
    chosen = [subject for subject in subjects if cluster in (None, subject["cluster"])]
    if cluster and subjects and not chosen:
        hint = suggest(cluster, sorted({subject["cluster"] for subject in subjects if subject["cluster"]}))
        raise Failure(f"{subjects[0]['name']} is not on the cluster {cluster}", hint)
    return chosen


def _print(subjects: list[Explanation]) -> None:
    if len({subject["name"] for subject in subjects if subject["kind"] == "Workload"}) > _MAX_IN_FULL:
        print_lines(map(as_line, subjects))
        say(f"For one of them in full: gen explain {subjects[0]['name']}")
        return
    for subject in subjects:
        print_lines([*as_text(subject, painter(sys.stdout)), ""])
