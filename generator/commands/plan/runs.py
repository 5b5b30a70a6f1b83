"""Compares each run's entry on the base with its entry after the merge."""

from collections.abc import Iterator

from generator.commands.plan.model import Difference, RunAction, RunChange
from generator.commands.plan.outputs import compare_outputs
from generator.commands.plan.sizes import size_of
from generator.commands.plan.values import differences, run_differences, values_of
from generator.diagnostics import Problem, some
from generator.kube.similar import run_objects_in
from generator.kube.workload import objects_in
from generator.lifecycle.base import FrozenRun
from generator.lifecycle.changes import drafts_in
from generator.lifecycle.ledger import ListEntry
from generator.lifecycle.priority import priority_in
from generator.lifecycle.slots import Slot
from generator.lifecycle.state import TRANSITIONS, RunState
from generator.pipeline import Build
from generator.spec.layout import Files, run_folder

_MOVED = "its next revision runs elsewhere"


def run_changes(built: Build, folders: dict[str, Files], edited: Files, faulty: set[str]) -> Iterator[RunChange]:
    """`folders` holds the new files, and `edited` the changed inputs as they were before the branch."""
    base = built.base
    # The entry of a waiting run does not say whether it is paused.
    was_paused = {(each.name, each.digest): each.life.paused for each in drafts_in(edited if base.waiting else {})}
    for (cluster, name), slot in built.slots.items():
        if slot.entry.workload in faulty:
            continue
        before = base.entries.get(cluster, {}).get(name)
        seen = base.fork.entries.get(cluster, {}).get(name)
        # What only the base has changed stays as the base has it.
        if slot.entry in (before, seen) and not (slot.is_unrendered and slot.priority):
            draft = slot.draft if slot.entry.state is RunState.WAITING else None
            if draft and was_paused.get((name, draft.digest), draft.life.paused) != draft.life.paused:
                action: RunAction = "pause" if draft.life.paused else "resume"
                yield _change(action, cluster, slot.entry)._replace(waits_for=slot.waits_for)
            continue
        if (repeating := base.scheduled.get((cluster, name))) and repeating.state.is_applied:
            yield _rescheduled(built, slot, repeating, folders.get(run_folder(cluster, name), {}))
        else:
            yield from _changes(built, slot, before, folders)
    for cluster, entries in base.fork.entries.items():
        for name in entries.keys() & base.entries.get(cluster, {}).keys():
            if (cluster, name) not in built.slots and entries[name].workload not in faulty:
                yield _change("cancel", cluster, entries[name])


def _change(action: RunAction, cluster: str, entry: ListEntry) -> RunChange:
    return RunChange(action, cluster, entry.name, entry.workload, entry.revision)


def _changes(built: Build, slot: Slot, before: ListEntry | None, folders: dict[str, Files]) -> Iterator[RunChange]:
    entry, cluster = slot.entry, slot.cluster
    kept = built.base.frozen.get(entry.name, [])
    here = next((run for run in kept if run.cluster == cluster), None)
    leaves = here and here.entry.state.is_active and not (slot.frozen and entry.state.is_active)
    leaving = _leaving(built, here, slot) if here and leaves else None
    if before and before.state.is_active and not here:  # Listed by hand, or its folder is lost.
        leaving = _change("stop", cluster, before)._replace(unfinished=True, reason="gen has no folder of it")
    if not slot.frozen and entry.state.is_unfinished:
        moved = (run for run in kept if (old := built.slots.get((run.cluster, entry.name))) and old.draft is None)
        replaced = here or next(moved, None)
        change = _starting(built, slot, replaced, folders.get(run_folder(cluster, entry.name), {}))
        if change.action == "replace" and leaving and leaving.unfinished:
            change, leaving = change._replace(unfinished=True), None
        if replaced and entry.state.is_applied and _may_run(built, replaced):
            _warn_of_overlap(built, slot, change)
        yield change
    elif not leaving:
        former = before.state if before and before.state is not RunState.REMOVED else None
        if action := TRANSITIONS.get((former, entry.state)):
            size = size_of(slot.needs, built.fleet.clusters.get(cluster)) if entry.state.is_active else None
            yield _change(action, cluster, before if before and action == "cancel" else entry)._replace(size=size)
        if here and slot.priority:
            difference = Difference("priority", priority_in(here.files), slot.priority)
            yield _change("reprioritize", cluster, entry)._replace(differences=(difference,))
    if leaving:
        yield leaving


def _rescheduled(built: Build, slot: Slot, before: ListEntry, files: Files) -> RunChange:
    """An edit of a CronJob holds from its next Job. Pruning one ends the Job that it has."""
    if not slot.entry.state.is_applied:
        return _change("stop", slot.cluster, before)._replace(unfinished=True, reason="its schedule ends")
    old = values_of(objects_in(built.base.files_of(run_folder(slot.cluster, before.name))))
    change = _change("update", slot.cluster, slot.entry)._replace(
        differences=differences(old, values_of(objects_in(files)))
    )
    if slot.entry.revision > before.revision:
        return change._replace(action="replace", previous=before.revision, unfinished=True)
    if suspend := next((each for each in change.differences if each.field == "suspend"), None):
        return change._replace(action="pause" if suspend.after == "true" else "resume")
    return change


def _may_run(built: Build, run: FrozenRun) -> bool:
    return run.entry.state.is_applied and run.key not in built.records


def _leaving(built: Build, run: FrozenRun, slot: Slot) -> RunChange:
    size = size_of(run.notes.needs, built.fleet.clusters.get(run.cluster))
    change = _change("finish", run.cluster, run.entry)._replace(size=size)
    if record := built.records.get(run.key):
        return change._replace(reason=record.outcome)
    reasons = {RunState.WAITING: f"revision {slot.entry.revision} waits", RunState.REMOVED: _MOVED}
    return change._replace(action="stop", unfinished=True, reason=reasons.get(slot.entry.state, slot.entry.state))


def _starting(built: Build, slot: Slot, former: FrozenRun | None, files: Files) -> RunChange:
    size = size_of(slot.needs, built.fleet.clusters[slot.cluster])
    previous = slot.entry.launched if 0 < slot.entry.launched < slot.entry.revision else None
    change = _change("launch", slot.cluster, slot.entry)._replace(size=size, previous=previous)
    if former and former.entry.launched == former.entry.revision:
        old, new = values_of(run_objects_in(former.files)), values_of(run_objects_in(files))
        change = change._replace(
            action="replace" if former.cluster == slot.cluster else "launch",
            previous=former.entry.revision,
            differences=differences(old, new),
            output=compare_outputs(old, new),
        )
    if slot.entry.state is RunState.WAITING:
        if earlier := _files_while_waiting(built, slot):
            change = change._replace(differences=run_differences(run_objects_in(earlier), run_objects_in(files)))
        reason = "paused" if slot.draft and slot.draft.life.paused else ""
        return change._replace(action="wait", waits_for=slot.waits_for, reason=reason)
    if slot.entry.state is RunState.PAUSED:
        action: RunAction = "replace" if change.action == "replace" else "pause"
        return change._replace(action=action, reason="paused, so it does not start yet")
    return change._replace(reason="repeats on its schedule") if slot.is_scheduled else change


def _files_while_waiting(built: Build, slot: Slot) -> Files:
    """Empty unless this revision waits on the base too."""
    before = built.base.entries.get(slot.cluster, {}).get(slot.entry.name)
    waits = before and before.state is RunState.WAITING and before.revision == slot.entry.revision
    return built.base.files_of(run_folder(slot.cluster, slot.entry.name)) if waits else {}


def _warn_of_overlap(built: Build, slot: Slot, change: RunChange) -> None:
    if change.output and change.output.same:
        paths = some(path for path in change.output.after if path in change.output.before)
        message = f"revisions {change.previous} and {change.revision} of {change.run} may both write to {paths}"
        hint = (
            "An applier can start the new one minutes before it prunes the old.\n"
            f"To prevent that, merge `gen archive {change.run} --stop` first, or put ${{{{ revision }}}} in the path."
        )
        built.findings.report(slot.origin, [Problem("shared-output", ("revision",), message, hint)])
