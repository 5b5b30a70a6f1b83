"""A Server's `after` is not met by a success on other inputs.

A run's notes keep the inputs of each of its revisions, since a rerun replaces its folder.
Runs that 1.0 launched have none.
"""

from typing import Any

from generator.diagnostics import Problem, some
from generator.lifecycle.base import Base
from generator.lifecycle.gates import Gates
from generator.lifecycle.ledger import read_notes
from generator.lifecycle.records import Records
from generator.lifecycle.slots import Slot
from generator.resolve.model import Run, Server
from generator.spec.layout import KUSTOMIZATION, FilesView, run_folder

History = dict[str, dict[str, str]]
"""By revision, as text: digests by variable."""


def input_details(run: Run, slot: Slot, base: Base) -> dict[str, Any]:
    """For the notes of a run that is not frozen. Only revisions that were launched can have succeeded."""
    last = min(slot.entry.launched, run.spec.revision - 1)
    history = {revision: inputs for revision, inputs in _history(slot, base.files).items() if int(revision) <= last}
    history |= {str(run.spec.revision): run.inputs} if run.inputs else {}
    return {"inputs": history} if history else {}


def _history(slot: Slot, files: FilesView) -> History:
    notes = read_notes(files.get(f"{run_folder(slot.cluster, slot.entry.name)}/{KUSTOMIZATION}", b""))
    history = notes.details.get("inputs") if notes else None
    items = history.items() if isinstance(history, dict) else ()
    return {revision: inputs for revision, inputs in items if revision.isdecimal() and isinstance(inputs, dict)}


def server_waits(
    server: Server, gates: Gates, records: Records, run_files: FilesView
) -> tuple[list[str], list[Problem]]:
    """The names in `after` that hold it back, and a warning for each that needs a rerun first."""
    cluster, problems = server.placement.cluster.name, []
    met: set[str] = set()
    unmet: set[str] = set()
    for index, name in enumerate(server.spec.after):
        stale, is_met = [], True
        for slot in gates.predecessors(name, cluster) or ():
            history, revision = _history(slot, run_files), str(slot.entry.revision)
            latest = history.get(revision, {})
            wanted = {variable: value for variable, value in server.inputs.items() if variable in latest}
            # A run that evaluates only the canary's inputs must not hold back a rollback of the stable pods.
            by_inputs = wanted or (server.canary and latest.keys() & server.canary.inputs)
            tried = [each for each in history if wanted.items() <= history[each].items()] if by_inputs else [revision]
            found = (records.get((slot.cluster, slot.entry.name, int(each))) for each in tried)
            if not any(record and record.outcome == "succeeded" for record in found):
                is_met = False
                stale += [(slot.entry.name, key) for key in sorted(wanted) if latest[key] != wanted[key]]
        if gates.predecessors(name, cluster):
            (met if is_met else unmet).add(name)
        if stale:
            variables = some(dict.fromkeys(f"vars.{variable}" for _, variable in stale))
            message = f"{stale[0][0]} has not run with this value of {variables}, so the Server waits"
            inputs = {variable: server.inputs[variable] for _, variable in stale}
            names = " ".join([*_stale_before(name, cluster, inputs, gates, run_files), name])
            problems.append(Problem("after-inputs", ("after", index), message, f"Run it again: gen rerun {names}"))
    waiting = gates.waits_for(server.spec.after, cluster, server.origin, met)
    return [name for name in server.spec.after if name in unmet or name in waiting], problems


def _stale_before(name: str, cluster: str, inputs: dict[str, str], gates: Gates, run_files: FilesView) -> list[str]:
    """What `name` comes after, and last ran with another value of these variables: an export, before its evaluation."""
    found, stale = [(name, cluster)], []
    for each, where in found:  # The list grows as it is read.
        for slot in gates.predecessors(each, where):
            latest = _history(slot, run_files).get(str(slot.entry.revision), {})
            if each != name and any(latest.get(variable, value) != value for variable, value in inputs.items()):
                stale.append(each)
            found += [(earlier, slot.cluster) for earlier in _after(slot) if (earlier, slot.cluster) not in found]
    return list(dict.fromkeys(reversed(stale)))


def _after(slot: Slot) -> list[str]:
    """A launched run is not resolved again, so only what its own spec says is known."""
    typed = slot.draft.fields.get("after") if slot.draft else None
    return [*slot.after] or [name for name in (typed if isinstance(typed, list) else [typed]) if isinstance(name, str)]
