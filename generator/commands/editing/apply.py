"""What the commands that edit specs share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from generator.commands.common.completion import cluster_names, run_names
from generator.commands.common.printing import print_findings, say
from generator.commands.common.terminal import printable
from generator.commands.editing.files import edit_specs
from generator.commands.editing.spec_edits import EditPlanner, SpecEdit
from generator.commands.render.write import repository_lock
from generator.diagnostics import Findings, some
from generator.lifecycle.find_base import sync_on_disk
from generator.pipeline import Build, build
from generator.pipeline.unrendered import rendered_base, unrendered_runs
from generator.resolve.drafts import Draft
from generator.spec.load.files import find_root

_RUNS = "A Workload, one of its runs, or a pattern such as 'tune-*'."
RunNames = Annotated[list[str], typer.Argument(metavar="RUN...", autocompletion=run_names, help=_RUNS)]
SomeRunNames = Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", autocompletion=run_names, help=_RUNS)]
OnCluster = Annotated[
    str | None,
    typer.Option(
        "--cluster", metavar="NAME", autocompletion=cluster_names, help="Picks among Workloads that share a name."
    ),
]


@contextmanager
def selected_runs(
    names: list[str] | None, cluster: str | None, base: str | None
) -> Iterator[tuple[Build, EditPlanner, list[Draft]]]:
    """Holds the repository's lock. No names means all runs. Errors stop it only if they hide a run that it names."""
    names = names or []
    root, findings = find_root("."), Findings()
    with repository_lock(root):
        built = build(root, findings, base)
        if built is None or any(built.reconciler.hides(name) for name in names):
            print_findings(findings.sorted(), "text", root)
            raise typer.Exit(1)
        rendered = rendered_base(built.base)
        unrendered = unrendered_runs(built.base, *rendered) if rendered else {}
        planner = EditPlanner(built, unrendered)
        drafts = {id(draft): draft for name in names for draft in planner.named(name, cluster)}
        yield built, planner, list(drafts.values()) if names else planner.on_cluster(cluster)


def apply_edits(root: str, edits: list[SpecEdit], otherwise: str) -> None:
    """`otherwise` is printed if no run needs an edit."""
    edited = {id(edit.draft.origin.document) for edit in edits if edit.fields}
    if not edited:
        say(f"{some(edit.draft.name for edit in edits)}: {otherwise}")
        return
    outcomes: dict[tuple[str, str], list[str]] = {}
    for draft in edit_specs(root, [edit for edit in edits if id(edit.draft.origin.document) in edited]):
        outcomes.setdefault((draft.origin.document.source.file, _state(draft)), []).append(draft.name)
    for (file, state), names in outcomes.items():
        print(f"{printable(file)}: {some(dict.fromkeys(names))}: {state}")
    say_next(root)


def _state(draft: Draft) -> str:
    if draft.life.as_ran:
        return "stays as it ran"
    return "archived" if draft.archived else f"revision {draft.revision}" + (", paused" if draft.life.paused else "")


def say_next(root: str) -> None:
    say("Next: gen plan" if (sync := sync_on_disk(root)) and sync.render == "ci" else "Next: gen render, then gen plan")
