"""What the base has and this branch lacks: a run's spec, or a record. Either it was deleted, or never merged."""

import shlex
from collections.abc import Iterator

from generator.diagnostics import Finding, Position, some
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.changes import Originals
from generator.lifecycle.records import Records
from generator.lifecycle.rules import catch_up, if_behind
from generator.lifecycle.slots import Slots
from generator.lifecycle.state import RunState
from generator.spec.layout import KUSTOMIZATION, RECORDS, RENDERED


def unclaimed_findings(runs: list[FrozenRun], base: Base, records: Records) -> Iterator[Finding]:
    """For frozen runs that have no spec. The spec of a run that has ended may be deleted."""
    if unseen := [run for run in runs if not _was_seen(run, base)]:
        names = some(dict.fromkeys(run.entry.name for run in unseen))
        message = f"{base.name} has launched {names}, which this branch lacks"
        yield Finding(Position(_list_of(unseen[0])), "behind-base", message, catch_up(base))
    deleted: dict[tuple[str, str, str], list[FrozenRun]] = {}
    for run in runs:
        is_live = run.entry.state.is_active and run.key not in records
        if is_live and _was_seen(run, base):
            deleted.setdefault((run.cluster, run.source, run.entry.workload), []).append(run)
    originals = Originals(base, [first for first, *_ in deleted.values()])
    for alike in deleted.values():
        yield _deleted(alike, base, originals)


def _was_seen(run: FrozenRun, base: Base) -> bool:
    seen = base.fork.entries.get(run.cluster, {}).get(run.entry.name)
    return seen is not None and seen.state is not RunState.REMOVED


def _deleted(runs: list[FrozenRun], base: Base, originals: Originals) -> Finding:
    first, names = runs[0], [run.entry.name for run in runs]
    are, its = ("is", "its") if len(runs) == 1 else ("are", "their")
    message = f"{some(names)} {are} listed on {first.cluster}, but {its} spec is gone"
    original = originals.find(first)
    show = shlex.join(["git", "show", f"{original[1]}:{base.prefix}{first.source}"]) if original else ""
    done = "merged and rendered" if base.is_rendered_by_ci else "merged"
    hint = (
        f"Bring it back to {first.source}{show and f'; see: {show}'}\n"
        f"It may go once the end is recorded (gen status --record), or `gen archive {names[0]} --stop` is {done}."
    )
    return Finding(_line_of(first, base), "in-use", message, hint + if_behind(base))


def _list_of(run: FrozenRun) -> str:
    return f"{RENDERED}/{run.cluster}/workloads/{KUSTOMIZATION}"


def _line_of(run: FrozenRun, base: Base) -> Position:
    content = base.files.get(_list_of(run), b"")
    start = max(content.find(run.entry.line.encode()), 0)
    return Position(_list_of(run), content.count(b"\n", 0, start) + 1, 1, len(run.entry.name) + 2, run.entry.line)


def record_findings(records: Records, base: Base) -> Iterator[Finding]:
    if records is base.records:
        return
    lost = [key for key, kept in base.records.items() if key not in records or records[key].outcome != kept.outcome]
    if not lost:
        return
    recorded = f"{base.name} has recorded the end of {some(dict.fromkeys(run for _, run, _ in lost))}"
    if any(key not in base.fork.records for key in lost):
        yield Finding(Position(RECORDS), "behind-base", f"{recorded}, and this branch lacks that", catch_up(base))
    else:
        restore = shlex.join(["git", "checkout", base.name, "--", f":/{base.prefix}{RECORDS}"])
        hint = f"Restore it: {restore}{if_behind(base)}"
        yield Finding(Position(RECORDS), "record-lost", f"{recorded}, and {RECORDS} no longer says the same", hint)


def conflict_findings(slots: Slots, base: Base) -> Iterator[Finding]:
    """Markers that were merged into a frozen run would stay forever, and stop the applier for the whole cluster."""
    for path in [path for path, content in base.files.items() if b"<<<<<<< " in content]:
        steps, content = path.split("/"), b"\n" + base.files[path]
        slot = slots.get((steps[1], steps[3])) if len(steps) == 5 and steps[2] == "workloads" else None
        if slot and slot.frozen and slot.entry.state.is_active and (start := content.find(b"\n<<<<<<<")) >= 0:
            name = slot.entry.name
            message = f"{base.name} has {name} with a merge conflict in it, so nothing on {slot.cluster} can be applied"
            hint = f"Start a new revision: gen rerun {name}\nOr end it: gen archive {name} --stop"
            yield Finding(Position(path, content.count(b"\n", 0, start) + 1), "merge-conflict", message, hint)
