"""gen render"""

import sys
from typing import Annotated

import typer

from generator.commands.common.options import BaseRef, FindingsFormat, Strict
from generator.commands.common.printing import fails, print_findings, print_lines, say
from generator.commands.common.terminal import painter
from generator.commands.render.stale import stale_diff, stale_findings
from generator.commands.render.tree import changes
from generator.commands.render.write import repository_lock, write_tree
from generator.diagnostics import Failure, Finding, Findings, counted, some
from generator.features.policy.codeowners import CodeOwners, code_owners
from generator.lifecycle.find_base import base_of, sync_on_disk
from generator.lifecycle.stops import stops
from generator.pipeline import build
from generator.pipeline.review import reviewed
from generator.pipeline.unrendered import check_unrendered
from generator.spec.layout import RENDERED, FilesView
from generator.spec.load.atomic import replace_file
from generator.spec.load.files import find_root

_CURRENT = f"{RENDERED}/ is up to date"


def command(
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; show what is stale, and fail if any is.")
    ] = False,
    stops_only: Annotated[
        bool, typer.Option("--stops-only", help="Only take runs off the lists. Errors do not prevent this.")
    ] = False,
    base: BaseRef = None,
    form: FindingsFormat = "text",
    strict: Strict = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no diff, and say nothing if all is well.")] = False,
) -> None:
    """Check the specs, then write rendered/.

    \b
    Examples:
      gen render                after each edit; commit specs/ and rendered/ together
      gen render --check        in CI; with sync.render: ci, a branch need not render
      gen render --base none    as if nothing were launched
    """
    root, collected = find_root("."), Findings()
    if stops_only:
        raise typer.Exit(_write_stops(root, base, check, form))
    if check and (sync := sync_on_disk(root)) and sync.render == "ci" and base_of(root, sync, base).changed:
        raise typer.Exit(_check_branch(root, base, form, strict))
    if built := build(root, collected, base):
        check_unrendered(built)
    findings = collected.sorted()
    if built is None or fails(findings, strict):
        print_findings(findings, form, root, **({"stale": []} if check else {"written": [], "removed": []}))
        raise typer.Exit(1)
    owners = code_owners(built.project, built.fleet.teams)
    if check:
        raise typer.Exit(_compare(root, built.files, owners, findings, form, quiet))
    done = write_tree(root, built.files, built.base)
    if also := owners.stale(root):
        replace_file(owners.top, owners.file, owners.after)
    print_findings(findings, form, root, written=sorted(done.written + also), removed=done.removed)
    if form == "text" and not quiet:
        removed = f", removed {len(done.removed):,}" if done.removed else ""
        changed = done.written or done.removed
        say(f"{RENDERED}/: wrote {counted(len(done.written), 'file')}{removed}" if changed else _CURRENT)
        if also:
            say(f"{also[0]}: wrote the block of Teams")


def _check_branch(root: str, base: str | None, form: str, strict: bool) -> int:
    with reviewed(root, base) as review:
        findings = review.findings()
    print_findings(findings, form, root, stale=[each.position.file for each in findings if each.code == "stale"])
    return int(fails(findings, strict))


def _write_stops(root: str, base: str | None, check: bool, form: str) -> int:
    if check:
        raise Failure("--stops-only writes, and --check does not", "Leave one out.")
    stopped, files = stops(root, base_of(root, sync_on_disk(root), base))
    with repository_lock(root):
        for path, content in files.items():
            replace_file(root, path, content)
    print_findings([], form, root, written=sorted(files), removed=[])
    if form != "json":
        say(f"Taken off the lists: {some(entry.name for entry in stopped)}" if stopped else "No run has to stop")
    return 0


def _compare(root: str, files: FilesView, owners: CodeOwners, findings: list[Finding], form: str, quiet: bool) -> int:
    found = changes(root, files)
    stale = sorted(found.written + found.removed + owners.stale(root))
    if form != "text":
        print_findings(
            findings + stale_findings(root, found._replace(written=found.written + owners.stale(root))),
            form,
            root,
            stale=stale,
        )
    else:
        print_findings(findings, form, root)
        if not quiet:
            print_lines(stale_diff(root, found, files, painter(sys.stdout)))
        if stale and stale == owners.stale(root):
            say(f"{stale[0]} is stale. Run: gen render")
        elif stale or not quiet:
            say(f"{RENDERED}/ is stale in {counted(len(stale), 'file')}. Run: gen render" if stale else _CURRENT)
    return 1 if stale else 0
