"""Decides each run's state from its spec and the sync branch."""

from collections.abc import Iterator

from generator.diagnostics import Findings
from generator.diagnostics.progress import track
from generator.lifecycle import rules
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.gates import Gates
from generator.lifecycle.guard import guard
from generator.lifecycle.ledger import ListEntry
from generator.lifecycle.lost import conflict_findings, record_findings, unclaimed_findings
from generator.lifecycle.needs import run_needs
from generator.lifecycle.ownership import claims
from generator.lifecycle.records import Records
from generator.lifecycle.slots import Slot, Slots
from generator.lifecycle.state import RunState
from generator.resolve.drafts import Draft
from generator.resolve.fleet import Fleet
from generator.resolve.model import Run
from generator.resolve.resolver import Resolver
from generator.resolve.templates import twice
from generator.spec.load.document import Origin


class Reconciler:
    def __init__(
        self, base: Base, records: Records, fleet: Fleet, resolver: Resolver, unread: str, findings: Findings
    ) -> None:
        self._base = base
        self._records = records
        self.fleet = fleet
        self._resolver = resolver
        self._unread = unread
        self._findings = findings
        self._recorded = _highest(records)
        self._recorded_on_base = self._recorded if base.records is records else _highest(base.records)
        self._claimed: dict[tuple[str, str], Draft] = {}
        self._edited: list[tuple[Draft, FrozenRun, RunState]] = []
        self.drafts: list[Draft] = []
        self.slots: Slots = {}
        self.uncertain: set[str] = set()
        """Workloads and runs with an error, whose absence must not give further ones."""
        self.gates = Gates(self.slots, records, self.uncertain, unread, findings)

    def add_runs(self, drafts: list[Draft]) -> Iterator[tuple[Run, Slot, Draft]]:
        """Yields the runs that are not frozen, each as it is resolved."""
        self.drafts = drafts
        named: dict[str, list[Draft]] = {}
        for draft in drafts:
            named.setdefault(draft.name, []).append(draft)
        for name, same_name in track(named.items(), "Checking runs"):
            claimed = claims(same_name, self._base.frozen.get(name, []), self._placed_on)
            for draft, kept in zip(same_name, claimed, strict=True):
                self._claimed.update(((run.cluster, name), draft) for run in kept)
                if kept and all(draft.revision <= run.entry.revision for run in kept):
                    self._keep(draft, kept)
                    # With `every: true`, it may be launched on one cluster while it waits on another.
                    if not draft.archived and (behind := self._base.waiting.get((name, draft.revision, draft.digest))):
                        yield from self._launch(draft, only=behind)
                else:
                    yield from self._launch(draft)

    def finish(self) -> None:
        """After `add_runs`: keeps an entry for runs that are gone, and lists those that need not wait."""
        unclaimed = [
            run
            for runs in self._base.frozen.values()
            for run in runs
            if (run.cluster, run.entry.name) not in self._claimed
            and not (run.entry.workload in self.uncertain or run.entry.workload in self._unread)
        ]
        for finding in (
            *unclaimed_findings(unclaimed, self._base, self._records),
            *record_findings(self._records, self._base),
            *conflict_findings(self.slots, self._base),
        ):
            self._findings.add(finding)
        rules.report_frozen(self._edited, self._base, self._findings)
        present, nowhere = list(self.slots.values()), Origin(())
        for cluster, entries in self._base.entries.items():
            for name, entry in entries.items():
                if (cluster, name) not in self.slots and (removed := entry.without_spec):
                    self.slots[cluster, name] = Slot(cluster, removed, None, nowhere)
        self._release([slot for slot in present if slot.entry.state is RunState.WAITING])
        guard(present, self.fleet, self._findings)

    def clusters_of(self, draft: Draft) -> list[str]:
        """Where it is launched or is to be, also while it has an error."""
        return [
            cluster
            for cluster in sorted({*self._base.entries, *self.fleet.clusters})
            if self._claimed.get(key := (cluster, draft.name)) is draft
            or (key in self.slots and self.slots[key].draft is draft)
        ]

    def hides(self, name: str) -> bool:
        """Whether an error may be why there is no run or Workload of this name."""
        if any(name in (draft.name, draft.workload) for draft in self.drafts):
            return False
        return bool(self._unread) or any(f"{name}-".startswith(f"{faulty}-") for faulty in self.uncertain)

    def _placed_on(self, draft: Draft) -> set[str]:
        """Where its spec would put it today, wherever it was launched."""
        return {run.placement.cluster.name for run in self._resolver.runs(draft)}

    def _keep(self, draft: Draft, kept: list[FrozenRun]) -> None:
        for run in kept:
            state = rules.next_state(draft, run, self._records)
            if problem := rules.edit_problem(draft, run, state, self._base):
                self.uncertain.update((draft.workload, draft.name))
                if problem.code == "frozen":
                    states = (rules.next_state(draft, each, self._records) for each in kept)
                    self._edited.append((draft, run, max(states, key=lambda each: each.is_active)))
                    self._resolver.runs(draft)  # The edit may have faults of its own.
                else:
                    self._findings.report(draft.origin, [problem])
                return
            entry = run.entry._replace(state=state, workload=draft.workload)
            priority = run.new_priority(draft) if state.is_active else None
            self._add(Slot(run.cluster, entry, draft, draft.origin, run.notes.needs, priority=priority))

    def _launch(self, draft: Draft, only: list[str] | None = None) -> Iterator[tuple[Run, Slot, Draft]]:
        errors = self._findings.errors
        runs = self._resolver.runs(draft)
        is_faulty = self._findings.errors > errors
        if not runs:
            self.uncertain.update((draft.workload, draft.name))
        for run in runs:
            key = cluster, _ = run.placement.cluster.name, draft.name
            if only and cluster not in only:
                continue
            before = self._base.entries.get(cluster, {}).get(draft.name)
            launched = max(before.launched if before else 0, self._recorded.get(key, 0))
            repeating = self._base.scheduled.get(key) if run.spec.schedule else None
            goes_on = repeating is not None and repeating.revision == draft.revision
            is_gated = bool(run.spec.after) and not (goes_on and repeating and repeating.launched == draft.revision)
            active = rules.active_state(draft, bool(run.spec.schedule))
            state = rules.wanted_state(draft, cluster, self._records, RunState.WAITING if is_gated else active)
            entry = ListEntry(draft.name, state, draft.revision, launched, "", draft.workload)
            slot = Slot(cluster, entry, draft, run.origin, run_needs(run), False, run.spec.after)
            slot.is_scheduled, slot.is_faulty = bool(run.spec.schedule), is_faulty
            if not self._add(slot):
                continue
            if (before or launched) and not goes_on:
                recorded = self._recorded.get(key, 0), self._recorded_on_base.get(key, 0)
                if problem := rules.launch_problem(draft, cluster, self._base, *recorded):
                    self._findings.report(run.origin, [problem])
            yield run, slot, draft

    def _add(self, slot: Slot) -> bool:
        first = self.slots.setdefault((slot.cluster, slot.entry.name), slot)
        if first is not slot:
            first.is_faulty = True
            new, old = (first, slot) if slot.frozen and not first.frozen else (slot, first)
            self._findings.report(new.origin, [twice(f"the run {slot.entry.name} on {slot.cluster}", old.origin)])
        return first is slot

    def _release(self, gated: list[Slot]) -> None:
        for slot in gated:
            slot.waits_for = tuple(self.gates.waits_for(slot.after, slot.cluster, slot.origin))
            if slot.draft and not slot.waits_for:
                slot.entry = slot.entry._replace(state=rules.active_state(slot.draft, slot.is_scheduled))
        if waiting := [slot for slot in gated if slot.waits_for]:
            self.gates.report_cycle(waiting)


def _highest(records: Records) -> dict[tuple[str, str], int]:
    return {(cluster, run): revision for cluster, run, revision in sorted(records)}
