"""`after`, which is gated in Git: a waiting pod would hold the accelerator that its predecessor needs."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from typing import NamedTuple

from generator.diagnostics import Findings, Problem, some, suggest
from generator.lifecycle.records import Records
from generator.lifecycle.slots import Slot, Slots
from generator.lifecycle.state import RunState
from generator.spec.load.document import Origin

_MAX_SUGGESTIONS = 10
"""Each compares a name with all others."""


class Gate(NamedTuple):
    pending: list[Slot]
    """The predecessors that have not succeeded."""
    problem: Problem | None


@dataclass
class Gates:
    _slots: Slots
    _records: Records
    _uncertain: set[str]
    _unread: str
    _findings: Findings
    _gates: dict[tuple[str, str], Gate] = field(default_factory=dict)
    _unknown: int = 0

    def waits_for(self, after: tuple[str, ...], cluster: str, origin: Origin, met: Container[str] = ()) -> list[str]:
        """The names in `after` that hold a spec back, apart from those that are known to be `met`."""
        names = []
        for index, name in enumerate(after):
            pending, problem = Gate([], None) if name in met else self._gate(name, cluster)
            if problem:
                self._findings.report(origin, [problem._replace(path=("after", index))])
            if pending or problem:
                names.append(name)
        return names

    def report_cycle(self, waiting: list[Slot]) -> None:
        # A gate is a node of its own, or two sweeps in a row would give an edge for each pair of runs.
        graph: dict[object, list[object]] = {key: [*gate.pending] for key, gate in self._gates.items()}
        graph |= {slot: [(name, slot.cluster) for name in slot.after] for slot in waiting}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = [node for node in reversed(error.args[1][1:]) if isinstance(node, Slot)]
            names = " -> ".join(slot.entry.name for slot in (*cycle, cycle[0]))
            problem = Problem("cycle", ("after",), f"runs wait for each other: {names}", "Remove one of the links.")
            self._findings.report(cycle[0].origin, [problem])

    @cached_property
    def _named(self) -> dict[str, list[Slot]]:
        """A name means a Workload's runs, or else one run. Runs whose spec is deleted come last."""
        layers: list[dict[str, list[Slot]]] = [{}, {}, {}, {}]
        for slot in self._slots.values():
            by_run, by_workload = layers[2:] if slot.draft else layers[:2]
            by_run.setdefault(slot.entry.name, []).append(slot)
            by_workload.setdefault(slot.entry.workload, []).append(slot)
        return {name: slots for layer in layers for name, slots in layer.items()}

    def predecessors(self, name: str, cluster: str) -> list[Slot]:
        named = self._named.get(name, [])
        runs = [slot for slot in named if slot.cluster == cluster] or named
        # One point of a sweep that was given up does not block what waits for the others.
        dropped = {slot.entry.name for slot in runs if slot.draft and slot.draft.sweep and self._is_abandoned(slot)}
        return [slot for slot in runs if slot.entry.name not in dropped] or runs

    def _gate(self, name: str, cluster: str) -> Gate:
        if (name, cluster) not in self._gates:
            runs = self.predecessors(name, cluster)
            pending = [slot for slot in runs if self._outcome(slot) != "succeeded"]
            self._gates[name, cluster] = Gate(pending, next(self._problems(name, runs, pending), None))
        return self._gates[name, cluster]

    def _problems(self, name: str, runs: list[Slot], pending: list[Slot]) -> Iterator[Problem]:
        # A Workload with an error may have a run of this name.
        workloads = accumulate(name[:63].split("-"), "{}-{}".format) if not any(slot.draft for slot in runs) else [name]
        if not self._uncertain.isdisjoint(workloads) or (name and name in self._unread):
            return
        if not runs:
            self._unknown += 1
            hint = suggest(name, self._named) if self._unknown <= _MAX_SUGGESTIONS else ""
            yield Problem("reference", (), f"there is no Workload {name}", hint)
        if scheduled := [slot.entry.name for slot in runs if slot.is_scheduled]:
            message = f"{scheduled[0]} has a schedule, so it never ends, and this would wait forever"
            yield Problem("after-blocked", (), message, f"Take {name} out of after.")
        if gone := [slot.entry for slot in pending if self._is_abandoned(slot)]:
            message = f"{gone[0].name} was {gone[0].state} without succeeding, so this would wait forever"
            again = f", or run it again: gen rerun {gone[0].name}" if gone[0].state is RunState.ARCHIVED else "."
            yield Problem("after-blocked", (), message, f"Take {name} out of after{again}")
        if failed := [slot.entry.name for slot in pending if self._outcome(slot)]:
            message = f"{some(failed)} failed, so this stays waiting"
            yield Problem("after-failed", (), message, f"Run it again: gen rerun {failed[0]}")

    def _is_abandoned(self, slot: Slot) -> bool:
        return slot.entry.state in (RunState.ARCHIVED, RunState.REMOVED) and self._outcome(slot) != "succeeded"

    def _outcome(self, slot: Slot) -> str | None:
        record = self._records.get((slot.cluster, slot.entry.name, slot.entry.revision))
        return record.outcome if record else None
