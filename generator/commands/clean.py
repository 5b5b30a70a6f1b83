"""gen clean"""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Annotated

import typer

from generator.commands.common.options import BaseRef
from generator.commands.common.printing import print_errors, say
from generator.commands.common.terminal import printable
from generator.commands.editing.apply import OnCluster, SomeRunNames, say_next, selected_runs
from generator.commands.editing.removal import remove_documents
from generator.commands.editing.spec_edits import EditPlanner
from generator.diagnostics import Failure, some
from generator.pipeline import Build
from generator.resolve.drafts import Draft
from generator.spec.load.document import Document


def command(
    names: SomeRunNames = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be deleted.")] = False,
    cluster: OnCluster = None,
    base: BaseRef = None,
) -> None:
    """Delete the specs of runs that have ended.

    A Workload goes once each of its runs has a recorded end or is archived, and no `after` that remains names it.
    One that is archived as a whole stays. Git and runs.yaml keep the history.

    \b
    Examples:
      gen clean --dry-run
      gen clean 'tune-*'
    """
    with selected_runs(names, cluster, base) as (built, planner, drafts):
        if built.findings.errors:
            print_errors(built.findings, "text", built.project.root)
            raise Failure("nothing was deleted, since an error may hide what still needs a run", "Fix those first.")
        ended = _ended(built, planner, drafts)
        needed = _needed(built, ended)
        gone = [runs[0].origin.document for key, runs in ended.items() if key not in needed]
        if needed:
            say(f"Kept, since an after names them: {some(ended[key][0].workload for key in needed)}")
        if not gone:
            say("Nothing to delete." + ("" if needed else " A run has ended once gen status --record has recorded it."))
            return
        if not dry_run:
            remove_documents(built.project.root, gone)
        for document in gone:
            print(f"{printable(document.source.file)}: {document.name}: {'to delete' if dry_run else 'deleted'}")
        _report_exceptions(built, gone)
        if not dry_run:
            say_next(built.project.root)


def _report_exceptions(built: Build, gone: list[Document]) -> None:
    """The Team's file is not edited: it has other reviewers, whose approval the deletion would then need."""
    deleted, freed, in_use = set(map(id, gone)), set[str](), {each.name for each in built.project.documents["Server"]}
    for draft in built.reconciler.drafts:
        (freed if id(draft.origin.document) in deleted else in_use).update((draft.name, draft.workload))
    for team in built.fleet.teams.by_name.values():
        if names := [name for name in team.spec.exceptions if name in freed and name not in in_use]:
            place = printable(str(team.origin.position(("exceptions", names[0]))))
            say(f"{place}: ask its owner to remove {some(names, 8)} from exceptions; a new spec could reuse the name")


def _ended(built: Build, planner: EditPlanner, chosen: list[Draft]) -> dict[int, list[Draft]]:
    """The runs of each Workload that may go, by the id of its document."""
    workloads: dict[int, list[Draft]] = {}
    for draft in built.reconciler.drafts:
        workloads.setdefault(id(draft.origin.document), []).append(draft)
    picked = set(map(id, chosen))
    return {
        key: runs
        for key, runs in workloads.items()
        if all(id(run) in picked and planner.has_ended(run) and not planner.is_stopping(run) for run in runs)
        if not all(run.archived for run in runs)
    }


def _needed(built: Build, ended: dict[int, list[Draft]]) -> Collection[int]:
    """Those that a remaining spec waits for, and then those that these wait for."""
    names = sorted({(name, key) for key, runs in ended.items() for run in runs for name in (run.name, run.workload)})
    needed: dict[int, None] = {}
    seen: set[str] = set()
    staying = [each for of_kind in built.project.documents.values() for each in of_kind if id(each) not in ended]
    while staying:
        for pattern in sorted(set(_awaited(staying.pop())) - seen):
            seen.add(pattern)
            for key in _matching(names, pattern):
                if key not in needed:
                    needed[key] = None
                    staying.append(ended[key][0].origin.document)
    return needed


def _awaited(document: Document) -> Iterator[str]:
    """As patterns, in which a lookup stands for anything."""
    variants = document.data.get("variants")
    for part in (document.data, *(variants.values() if isinstance(variants, dict) else ())):
        after = part.get("after") if isinstance(part, dict) else None
        for name in after if isinstance(after, list) else [after]:
            if isinstance(name, str):
                yield re.sub(r"\$\{\{.*?\}\}", "*", name)


def _matching(names: list[tuple[str, int]], pattern: str) -> Iterator[int]:
    """The names are sorted, so only those that start as the pattern does are tried."""
    prefix, star, _ = pattern.partition("*")
    first, last = (bisect_left(names, (bound,)) for bound in (prefix, prefix + ("~" if star else " ")))
    return (key for name, key in names[first:last] if not star or fnmatchcase(name, pattern))
