"""gen resume"""

import shlex

from generator.commands.common.options import BaseRef
from generator.commands.common.printing import say
from generator.commands.editing.apply import OnCluster, RunNames, apply_edits, selected_runs
from generator.diagnostics import some


def command(names: RunNames, cluster: OnCluster = None, base: BaseRef = None) -> None:
    """Bring a paused run back, exactly as it was launched.

    It queues again, and its program starts again, from its last checkpoint if it has one.

    \b
    Examples:
      gen resume llama
      gen resume 'tune-*'
    """
    with selected_runs(names, cluster, base) as (built, planner, drafts):
        if all(map(planner.has_ended, drafts)):
            message = f"{some(draft.name for draft in drafts)}: ended or archived, so there is nothing to resume"
            say(f"{message}. To start again: {shlex.join(['gen', 'rerun', *names])}")
            return
        apply_edits(built.project.root, [planner.resume(draft) for draft in drafts], "not paused.")
