"""The state of runs, servers and pools, for people and for programs."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from generator.commands.common.findings import annotation
from generator.commands.common.tables import bar, duration, table
from generator.commands.common.terminal import Paint, printable
from generator.commands.status.appliers import Applier
from generator.commands.status.chips import PoolUse
from generator.commands.status.details import Details
from generator.commands.status.progress import TrainingProgress
from generator.commands.status.rows import RunStatus, ServerStatus

RECENT = 10
"""How many of a cluster's past runs the table shows."""

_COLOURS = dict.fromkeys(("running", "succeeded", "ready"), "green") | dict.fromkeys(
    ("failed", "degraded", "missing", "unknown"), "red"
)
_PROGRESS_COLUMNS = ("STEP", "S/STEP", "LOSS", "LEFT")
# Left out where no row has a value.
_OPTIONAL_COLUMNS = ("OWNER", "CHIPS", *_PROGRESS_COLUMNS)

Cells = dict[str, str]
"""By column."""


class ClusterStatus(NamedTuple):
    name: str
    context: str
    errors: list[str]
    appliers: list[Applier]
    runs: list[RunStatus]
    servers: list[ServerStatus]
    pools: list[PoolUse]
    lacks_log_role: bool = False

    @property
    def rows(self) -> list[RunStatus | ServerStatus]:
        return [*self.runs, *self.servers]


def as_json(clusters: list[ClusterStatus], recorded: list[RunStatus]) -> dict[str, Any]:
    return {
        "clusters": [_cluster_as_json(cluster) for cluster in clusters],
        "runs": [_run_as_json(run) for cluster in clusters for run in cluster.runs],
        "servers": [_server_as_json(server) for cluster in clusters for server in cluster.servers],
        "pools": [pool._asdict() | {"idle": pool.idle} for cluster in clusters for pool in cluster.pools],
        "recorded": [
            {"cluster": run.cluster, "run": run.name, "revision": run.revision, "outcome": run.now.state}
            for run in recorded
        ],
    }


def _cluster_as_json(cluster: ClusterStatus) -> dict[str, Any]:
    appliers = [{"kind": each.kind, "name": each.name, "error": each.error or None} for each in cluster.appliers]
    return {"name": cluster.name, "context": cluster.context, "errors": cluster.errors, "appliers": appliers}


def _run_as_json(run: RunStatus) -> dict[str, Any]:
    identity = {"cluster": run.cluster, "name": run.name, "revision": run.revision, "workload": run.workload}
    where = {"listed": run.listed, "live": run.live, "recorded": run.recorded, "outdated": run.outdated}
    more = _details_as_json(run.details) | {"progress": _progress_as_json(run.progress) if run.progress else None}
    return identity | {"namespace": run.namespace or None} | run.now._asdict() | where | more


def _server_as_json(server: ServerStatus) -> dict[str, Any]:
    identity = {"cluster": server.cluster, "name": server.name, "namespace": server.namespace}
    where = {"listed": server.listed, "live": server.live}
    return identity | server.now._asdict() | where | _details_as_json(server.details)


def _details_as_json(details: Details) -> dict[str, Any]:
    return {key: None if value == "" else value for key, value in details._asdict().items()}


def _progress_as_json(progress: TrainingProgress) -> dict[str, Any]:
    return {
        "step": progress.step,
        "steps": progress.steps,
        "stepSeconds": progress.step_seconds,
        "loss": progress.loss if math.isfinite(progress.loss) else None,
        "secondsLeft": progress.seconds_left and round(progress.seconds_left),
    }


def _applier_errors(cluster: ClusterStatus) -> Iterator[str]:
    return (printable(f"{each.kind} {each.name} is failing: {each.error}") for each in cluster.appliers if each.error)


def as_annotations(clusters: list[ClusterStatus]) -> Iterator[str]:
    """For what needs attention. Failed runs that are recorded and off the cluster are left out."""
    for cluster in clusters:
        yield from (annotation("warning", error, title=cluster.name) for error in _applier_errors(cluster))
        present: list[RunStatus | ServerStatus] = [run for run in cluster.runs if run.live or not run.recorded]
        for each in present + cluster.servers:
            if _COLOURS.get(each.now.state) == "red":
                text = f"{each.name} on {each.cluster}: {each.now.reason or each.now.state}"
                yield annotation("warning", printable(text), title=each.now.state)


def as_text(cluster: ClusterStatus, now: datetime, every: bool, paint: Paint) -> Iterator[str]:
    past = [run for run in cluster.runs if not run.live and (run.recorded or run.now.state == "archived")]
    hidden = set() if every else set(map(id, sorted(past, key=lambda run: run.now.since or "")[:-RECENT]))
    yield paint(cluster.name, "bold") + ("" if cluster.runs or cluster.servers else ": no runs or servers")
    yield from (paint(f"  {error}", "red") for error in _applier_errors(cluster))
    yield from _table([_run_cells(run, now) for run in cluster.runs if id(run) not in hidden], paint)
    if hidden:
        yield paint(f"  and {len(hidden):,} more that ended earlier; --all shows them", "dim")
    yield from _table([_server_cells(server) for server in cluster.servers], paint)
    yield from _table([_pool_cells(pool) for pool in cluster.pools], paint)


def _table(rows: list[Cells], paint: Paint) -> Iterator[str]:
    if rows:
        heads = [head for head in rows[0] if head not in _OPTIONAL_COLUMNS or any(row[head] != "-" for row in rows)]
        yield from table(heads, [[row[head] for head in heads] for row in rows], paint, _COLOURS)


def _run_cells(run: RunStatus, now: datetime) -> Cells:
    state = run.now
    return {
        "RUN": run.name if run.revision == 1 else f"{run.name} (r{run.revision})",
        "NAMESPACE": run.namespace or "-",
        "OWNER": run.details.owner or "-",
        "STATE": state.state,
        "FOR": _age(state.since, now),
        "CHIPS": str(run.details.chips or "-"),
        "PODS": "-" if state.pods is None else f"{state.ready}/{state.pods}",
        "RESTARTS": str(state.restarts) if run.live else "-",
        **dict(zip(_PROGRESS_COLUMNS, _progress_cells(run.progress) if run.progress else "----", strict=True)),
        "NOTE": "; ".join(filter(None, ("recorded" * run.recorded, "outdated" * run.outdated, state.reason))),
    }


def _progress_cells(progress: TrainingProgress) -> tuple[str, ...]:
    step = f"{progress.step:,}/{progress.steps:,}" if progress.steps else f"{progress.step:,}"
    left = "-" if progress.seconds_left is None else duration(progress.seconds_left)
    return step, f"{progress.step_seconds:.2f}", f"{progress.loss:.3f}", left


def _server_cells(server: ServerStatus) -> Cells:
    state = server.now
    return {
        "SERVER": server.name,
        "NAMESPACE": server.namespace,
        "OWNER": server.details.owner or "-",
        "STATE": state.state,
        "CHIPS": str((server.details.chips or 0) * (state.replicas or 0) or "-"),
        "READY": f"{state.ready}/{state.replicas}" if server.live else "-",
        "RESTARTS": str(state.restarts) if server.live else "-",
        "NOTE": state.reason,
    }


def _pool_cells(pool: PoolUse) -> Cells:
    """The queue's part of the bar is on the same scale, and ends at the size of the pool."""
    picture = bar(pool.used, pool.chips, rest="░") + bar(pool.queued, pool.chips, full="+")
    return {"POOL": pool.name, "USED": str(pool.used), "IDLE": str(pool.idle), "QUEUED": str(pool.queued), "": picture}


def _age(since: str | None, now: datetime) -> str:
    try:
        return duration((now - datetime.fromisoformat(since or "")).total_seconds())
    except (TypeError, ValueError):  # People write in runs.yaml too.
        return "-"
