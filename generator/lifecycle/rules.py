"""What a spec may do to a launched run. Each refusal has a hint that says how to fix it."""

from generator.diagnostics import Findings, Problem, some
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.changes import Originals, changes
from generator.lifecycle.ledger import ListEntry
from generator.lifecycle.records import Records
from generator.lifecycle.state import RunState
from generator.resolve.drafts import Draft
from generator.spec.layout import RENDERED, run_folder
from generator.spec.workload import WorkloadSpec


def wanted_state(draft: Draft, cluster: str, records: Records, otherwise: RunState) -> RunState:
    """The state that the spec and runs.yaml ask for."""
    if draft.archived:
        return RunState.ARCHIVED
    return RunState.ENDED if (cluster, draft.name, draft.revision) in records else otherwise


def active_state(draft: Draft, is_scheduled: bool = False) -> RunState:
    """A paused CronJob stays on the cluster, suspended."""
    return RunState.PAUSED if draft.life.paused and not is_scheduled else RunState.LISTED


def next_state(draft: Draft, run: FrozenRun, records: Records) -> RunState:
    wanted = wanted_state(draft, run.cluster, records, active_state(draft))
    return wanted if run.entry.state.can_become(wanted) else run.entry.state


def edit_problem(draft: Draft, kept: FrozenRun, wanted: RunState, base: Base) -> Problem | None:
    """Whether the spec still matches this frozen run. A higher revision is another run.

    `frozen` comes without a message: `report_frozen` needs the original, and those are read all at once."""
    name, entry = draft.name, kept.entry
    if draft.revision < entry.revision:
        problem = _lowered(draft, entry.revision, base)
    elif not kept.is_launch_of(draft) and (wanted.is_active or not draft.life.as_ran):
        problem = Problem("frozen", (), "")
    elif entry.state is RunState.ARCHIVED and not draft.archived:
        others = [run.cluster for run in base.frozen[name] if run.entry.state.is_active]
        keep = f", and stop it on {some(others)} too: gen archive {name} --stop" if others else f": gen archive {name}"
        hint = f"To keep it so{keep}\nTo run it again: gen rerun {name}{if_behind(base)}"
        message = f"{name} is archived on {base.name}, or was stopped there by hand, so it cannot resume"
        problem = Problem("revision", ("archived",), message, hint)
    else:
        return None
    return _behind(kept.cluster, entry, base) or problem


def report_frozen(edited: list[tuple[Draft, FrozenRun, RunState]], base: Base, findings: Findings) -> None:
    originals = Originals(base, [run for _, run, _ in edited])
    is_active: dict[str, set[bool]] = {}
    for draft, _, state in edited:
        is_active.setdefault(draft.workload, set()).add(state.is_active)
    for draft, run, _ in edited:
        original = originals.find(run)
        # A typo has its own error. The hint to rerun would end a run for an edit that may need no restart.
        if findings.errors and original and _has_only_typos(draft, run, original[0]):
            continue
        findings.report(draft.origin, [_frozen(draft, run, original and original[0], is_active[draft.workload], base)])


def _has_only_typos(draft: Draft, kept: FrozenRun, original: Draft) -> bool:
    """Such as `pause: true` or `priority: hihg`."""
    typos = draft.fields.keys() - {field.alias or name for name, field in WorkloadSpec.model_fields.items()}
    if "priority" in kept.notes.details and "${{" not in str(draft.fields.get("priority")):
        typos.add("priority")
    found = changes(original, draft)
    return bool(found) and all(path[0] in typos for path, _ in found)


def _frozen(draft: Draft, kept: FrozenRun, original: Draft | None, is_active: set[bool], base: Base) -> Problem:
    """At the first value that differs from the original. `is_active` is of all edited runs of its Workload."""
    found = changes(original, draft) if original else []
    if "priority" in kept.notes.details:
        found = [change for change in found if change[0] != ("priority",)] or found
    path = found[0][0] if found else ()
    what = [f"{'.'.join(map(str, field))} {verb}" for field, verb in found] or ["its spec has changed"]
    entry = kept.entry
    done = "is launched" if entry.launched == entry.revision else "is archived"
    # A value above the variants has changed them all.
    name = draft.workload if path and not draft.origin.layer(path)[0][1] and path[0] != "sweep" else draft.name
    if is_active == {True}:
        hint = f"Undo the edit, or start a new revision, which ends an unfinished one: gen rerun {name}"
    else:
        others = ", and rerun the others" if True in is_active else ""
        hint = (
            f"Undo the edit, or leave what has ended as it ran{others}: gen rerun --unfinished {name}\n"
            f"To run what has ended again too: gen rerun {name}"
        )
    return Problem("frozen", path, f"{draft.name} {done} on {kept.cluster}, and {some(what)}", hint + if_behind(base))


def launch_problem(draft: Draft, cluster: str, base: Base, recorded: int, recorded_on_base: int) -> Problem | None:
    """Whether a run that is not frozen may take its name and revision on a cluster."""
    entry = base.entries.get(cluster, {}).get(draft.name)
    if entry and entry.state is RunState.WAITING and draft.revision < entry.revision:
        return _behind(cluster, entry, base) or _lowered(draft, entry.revision, base)
    used = entry.used_revision if entry else recorded_on_base
    if recorded > draft.revision:
        used = max(used, recorded)
    is_restored = entry is not None and entry.state is RunState.REMOVED and draft.revision == used
    if draft.revision > used or (is_restored and draft.archived):
        return None
    message = f"{draft.name} has run on {cluster} before, as revision {used}, and a name is launched only once"
    hint = f"Choose another name, or write revision: {used + 1}, as this does: gen rerun {draft.name}"
    if is_restored and not any(run.entry.state.is_active for run in base.frozen.get(draft.name, ())):
        hint += f"\nTo keep the spec and launch nothing: gen archive {draft.name}"
    if (cluster, draft.name) in base.scheduled and draft.revision == used:
        message = f"{draft.name} has a schedule on {cluster}, and removing that takes a new revision"
    if run_folder(cluster, draft.name) in base.damaged:
        message = f"{base.name} lists {draft.name} on {cluster}, but its folder there is broken"
        hint = f"In a shallow clone, git fetch --unshallow lets gen restore it. Otherwise: gen rerun {draft.name}"
    return Problem("revision", ("revision",), message, hint)


def _lowered(draft: Draft, revision: int, base: Base) -> Problem:
    message = f"{draft.name} is at revision {revision} on {base.name}, and a revision never falls"
    hint = f"Write revision: {revision} with the values that it had, or run the new ones: gen rerun {draft.name}"
    return Problem("revision", ("revision",), message, hint + if_behind(base))


def _behind(cluster: str, entry: ListEntry, base: Base) -> Problem | None:
    seen = base.fork.entries.get(cluster, {}).get(entry.name)
    if seen and (seen.revision, seen.files, seen.state is RunState.ARCHIVED) == (
        (entry.revision, entry.files, entry.state is RunState.ARCHIVED)
    ):
        return None
    message = f"{base.name} has {entry.name} {entry.state} at revision {entry.revision}, and this branch lacks that"
    return Problem("behind-base", (), message, catch_up(base))


def catch_up(base: Base) -> str:
    conflict = "" if base.is_rendered_by_ci else f"\nAfter a conflict in {RENDERED}/, run gen render."
    return f"Merge or rebase, as in: git merge {base.name}{conflict}"


def if_behind(base: Base) -> str:
    """Without the history, what the base has gained looks like what this branch has undone."""
    unsure = f"\nA shallow clone cannot tell whether the branch is only behind {base.name}. Try: git fetch --unshallow"
    return "" if base.merge_base else unsure
