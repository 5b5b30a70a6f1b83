"""gen rerun"""

from typing import Annotated

import typer

from generator.commands.common.options import BaseRef
from generator.commands.common.printing import say
from generator.commands.editing.apply import OnCluster, SomeRunNames, apply_edits, selected_runs
from generator.commands.plan.outdated import outdated_runs
from generator.diagnostics import Failure, Findings, some
from generator.pipeline import Build
from generator.resolve.drafts import Draft


def command(
    names: SomeRunNames = None,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Only the runs that have not ended. The others stay as they ran.")
    ] = False,
    outdated: Annotated[
        bool, typer.Option("--outdated", help="Only unfinished runs whose inherited values have changed. Default: all.")
    ] = False,
    cluster: OnCluster = None,
    base: BaseRef = None,
) -> None:
    """Raise a run's revision, so that it starts anew with its present spec.

    The merge ends the former revision if that still runs. An archived run comes back. A revision that is not launched
    yet stays as it is.

    \b
    Examples:
      gen rerun llama                 every run of the Workload
      gen rerun llama-lr-1em4         one variant, or one combination of a sweep
      gen rerun --unfinished llama    after an edit to the whole sweep
      gen rerun --outdated            after an edit to a Template
    """
    if not (names or outdated):
        raise Failure("name a run, a Workload or a pattern", "Or use --outdated.")
    with selected_runs(names, cluster, base) as (built, planner, drafts):
        if outdated and not (drafts := _outdated(built, drafts)):
            say("No unfinished run is outdated.")
            return
        otherwise = f"{built.base.name} has not launched this revision, so it need not rise. If it has, fetch."
        if unfinished:
            edits = [planner.rerun_unfinished(draft) for draft in drafts]
            edits, otherwise = [edit for edit in edits if edit.fields] or edits, "ended, or not launched yet."
        else:
            edits = [planner.rerun(draft) for draft in drafts]
        apply_edits(built.project.root, edits, otherwise)


def _outdated(built: Build, drafts: list[Draft]) -> list[Draft]:
    found = {id(built.slots[key].draft) for key in outdated_runs(built, {draft.name for draft in drafts})}
    outdated, resolver = [draft for draft in drafts if id(draft) in found], built.resolver(Findings())
    # A typo in a Template would otherwise raise the revision of every run that extends it.
    if broken := [draft.name for draft in outdated if not resolver.runs(draft)]:
        message = f"gen cannot compare {some(broken)} with the present specs, which have an error"
        raise Failure(message, f"See it with: gen explain {broken[0]}")
    return outdated
