"""Takes runs off the lists while errors keep a render from being written. It needs no spec but the run's own."""

from pathlib import Path

from generator.diagnostics import Findings
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.changes import workloads_among
from generator.lifecycle.ledger import ListEntry, ledger
from generator.lifecycle.records import Records, records_of
from generator.lifecycle.rules import next_state
from generator.lifecycle.state import RunState
from generator.resolve.drafts import Draft, all_drafts
from generator.spec.layout import KUSTOMIZATION, RECORDS, RENDERED, Files
from generator.spec.load.files import read_documents, spec_files


def stops(root: str, base: Base) -> tuple[list[ListEntry], Files]:
    """The runs that leave their clusters, and the base's lists with only that changed."""
    errors = Findings()
    documents = (each for file in spec_files(root, errors) for each in read_documents(root, file, errors))
    named: dict[str, list[Draft]] = {}
    for draft in all_drafts(workloads_among(documents), errors)[0]:
        named.setdefault(draft.name, []).append(draft)
    path = Path(root, RECORDS)
    records = base.records | records_of(path.read_bytes() if path.is_file() else b"")
    stopped: dict[str, dict[str, ListEntry]] = {}
    for name, runs in base.frozen.items():
        for run in runs:
            state = _state(run, named.get(name, []), records, has_all_specs=not errors.errors)
            if run.entry.state.is_applied and not state.is_applied:
                stopped.setdefault(run.cluster, {})[name] = run.entry._replace(state=state)
    for (cluster, name), entry in base.scheduled.items() if not errors.errors else ():
        if entry.state.is_applied and name in named and all(draft.archived for draft in named[name]):
            stopped.setdefault(cluster, {})[name] = entry._replace(state=RunState.ARCHIVED)
    files = dict(_list_with(entries, cluster, base) for cluster, entries in stopped.items())
    return [entry for entries in stopped.values() for entry in entries.values()], files


def _list_with(stopped: dict[str, ListEntry], cluster: str, base: Base) -> tuple[str, bytes]:
    folder = f"{RENDERED}/{cluster}/workloads"
    first = base.files[f"{folder}/{KUSTOMIZATION}"].decode(errors="replace").partition("\n")[0]
    header = f"{first}\n" if first.startswith("#") else ""
    ((path, content),) = ledger(folder, header, (base.entries[cluster] | stopped).values()).items()
    for entry in base.schedules_stopped_by_hand(cluster):  # They must stay recognizable as emergency stops.
        content = content.replace(entry.line.encode(), f"# {entry._replace(state=RunState.LISTED).line}".encode())
    return path, content


def _state(run: FrozenRun, same_name: list[Draft], records: Records, has_all_specs: bool) -> RunState:
    """Where several specs could be the run's own, all must ask for the stop."""
    if run.key in records:
        return RunState.ENDED
    own = [draft for draft in same_name if run.is_launch_of(draft)] or (same_name if has_all_specs else [])
    states = {next_state(d, run, {}) if d.revision >= run.entry.revision else run.entry.state for d in own}
    return states.pop() if len(states) == 1 else run.entry.state
