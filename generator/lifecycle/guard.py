"""Refuses the removal of anything that an active run uses."""

from collections.abc import Iterable

from generator.diagnostics import Findings, Problem, some
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.needs import losses
from generator.lifecycle.slots import Slot, Slots
from generator.lifecycle.volumes import lost_volumes
from generator.resolve.fleet import Fleet
from generator.spec.layout import FilesView


def guard(slots: Iterable[Slot], fleet: Fleet, findings: Findings) -> None:
    users: dict[tuple[str, str], list[Slot]] = {}
    for slot in slots:
        if slot.frozen and slot.entry.state.is_active:
            users.setdefault((slot.cluster, slot.needs), []).append(slot)
    lost: dict[tuple[str, str | None, Problem], list[Slot]] = {}
    for (name, needs), alike in users.items():
        if name in fleet.clusters:
            for queue, problem in losses(needs, fleet.clusters[name]):
                lost.setdefault((name, queue, problem), []).extend(alike)
        elif not fleet.may_have(name):
            lost.setdefault((name, None, Problem("in-use", (), f"the Cluster {name} is gone")), []).extend(alike)
    for (name, queue, problem), affected in lost.items():
        cluster = fleet.clusters.get(name)
        origin = affected[0].origin if cluster is None else cluster.queues[queue].origin if queue else cluster.origin
        findings.report(origin, [_with_hint(problem, [slot.entry.name for slot in affected])])


def guard_volumes(slots: Slots, base: Base, files: FilesView, fleet: Fleet, root: str, findings: Findings) -> None:
    """Once all of rendered/ is known, since a Server's `kustomize:` may bring a claim as well."""
    users: dict[str, list[FrozenRun]] = {}
    for name, runs in base.frozen.items():
        for run in runs:
            slot = slots[run.cluster, name]
            if slot.frozen and slot.entry.state.is_active and any(b"claimName" in c for c in run.files.values()):
                users.setdefault(run.cluster, []).append(run)
    for cluster, runs in users.items():
        lost: dict[str, dict[str, None]] = {}
        for run, gone in lost_volumes(runs, base, files, root):
            lost.setdefault(f"the {gone.kind} {gone.name} is gone from {cluster}", {})[run.entry.name] = None
        problems = [_with_hint(Problem("in-use", ("kustomize",), words), [*names]) for words, names in lost.items()]
        findings.report(fleet.clusters[cluster].origin, problems)


def _with_hint(problem: Problem, runs: list[str]) -> Problem:
    needs, has, it = ("needs", "the run has", "it") if len(runs) == 1 else ("need", "the runs have", "them")
    named = " ".join(runs[:4]) + (" ..." if len(runs) > 4 else "")
    hint = f"Undo this until {has} ended (gen status --record), or end {it}: gen archive {named} --stop"
    return problem._replace(message=f"{problem.message}, but {some(runs)} {needs} it", hint=hint)
