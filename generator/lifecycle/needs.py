"""What a run uses on its cluster. It is noted at launch, since the run is never resolved again."""

import json
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from typing import Any

from generator.diagnostics import Problem
from generator.resolve.model import Cluster, Placement, Pool, Run

_ALWAYS = {"cluster", "namespace", "account", "pool", "nodes", "slices", "chips"}


@lru_cache(maxsize=1024)
def needs_of(placement: Placement, head: Placement | None = None) -> str:
    cluster, pool, queue = placement.cluster, placement.pool, placement.queue
    needs: dict[str, Any] = {
        "cluster": f"{cluster.spec.project}/{cluster.spec.location}",
        "namespace": placement.namespace,
        "account": placement.account,
        "pool": pool.name,
        "nodes": signature(pool),
        "slices": placement.slices,
        "chips": placement.chips,
    }
    if queue:
        needs |= {"queue": queue.name, "localQueue": queue.local_queues[placement.namespace]}
        needs |= {"external": True} if queue.spec.external else {}
    if others := placement.pools[1:]:
        needs["otherPools"] = {other.name: signature(other) for other in others}
    if head and head is not placement:
        needs |= {"headPool": head.pool.name, "headNodes": signature(head.pool)}
    return json.dumps(needs)


def run_needs(run: Run) -> str:
    """Roles on other pools, or with other accounts, are listed under `roles`. Parallel tasks count together."""
    if not (run.spec.roles or run.spec.tasks):
        return needs_of(run.placement, run.main_placement)
    joined: dict[tuple[str, str], dict[str, Any]] = {}
    for part in run.parts:
        own, at = json.loads(needs_of(part.placement)), part.placement
        needs = joined.setdefault((at.pool.name, at.account), own | {"slices": 0, "chips": 0})
        needs["chips"] += at.chips * run.copies
        needs["slices"] = needs["slices"] + at.slices if at.tpu else max(needs["slices"], at.slices)
    first, *others = sorted(joined.values(), key=lambda needs: -needs["chips"])
    return json.dumps(first | ({"roles": others} if others else {}))


def needs_by_role(text: str) -> list[dict[str, Any]]:
    """One entry per pool and account that the run uses, the largest first."""
    return [needs, *needs.get("roles", ())] if (needs := read_needs(text)) else []


def signature(pool: Pool) -> str:
    """Changes when the pool's nodes must be recreated, or its flavor would add other labels to a template."""
    return sha256(
        json.dumps([pool.machine.name, pool.machine.count, pool.selector], sort_keys=True).encode()
    ).hexdigest()[:8]


@lru_cache(maxsize=1024)
def read_needs(text: str) -> dict[str, Any]:
    try:
        needs = json.loads(text)
    except ValueError:
        return {}
    return needs if isinstance(needs, dict) and needs.keys() >= _ALWAYS else {}


def pools_of(needs: dict[str, Any]) -> list[str]:
    return [needs["pool"], *needs.get("otherPools", ())]


def losses(text: str, cluster: Cluster) -> Iterator[tuple[str | None, Problem]]:
    """What the cluster no longer gives, with the Queue at fault if it is one."""
    return (loss for needs in needs_by_role(text) for loss in _losses(needs, cluster))


def _losses(needs: dict[str, Any], cluster: Cluster) -> Iterator[tuple[str | None, Problem]]:
    namespace, account = needs["namespace"], needs["account"]
    if needs["cluster"] != f"{cluster.spec.project}/{cluster.spec.location}":
        moved = "location" if needs["cluster"].startswith(f"{cluster.spec.project}/") else "project"
        yield None, _lost((moved,), f"{cluster.name} is no longer the cluster in {needs['cluster']}")
    if namespace not in cluster.accounts:
        yield None, _lost(("namespaces",), f"the namespace {namespace} is gone")
    elif account not in cluster.accounts[namespace]:
        yield None, _lost(("namespaces", namespace, "serviceAccounts"), f"the account {account} is gone")
    if head := needs.get("headPool"):
        pool = cluster.pools.get(head)
        if head not in cluster.spec.pools or (pool and (signature(pool) != needs.get("headNodes") or not pool.size)):
            yield None, _lost(("pools", head), f"the nodes of the pool {head}, for the Pathways client, are gone")
    for name, nodes in {needs["pool"]: needs["nodes"], **needs.get("otherPools", {})}.items():
        yield from _pool_losses(needs, cluster, name, nodes)


def _pool_losses(
    needs: dict[str, Any], cluster: Cluster, name: str, nodes: str
) -> Iterator[tuple[str | None, Problem]]:
    if name not in cluster.spec.pools:
        yield None, _lost(("pools",), f"the pool {name} is gone")
    elif (pool := cluster.pools.get(name)) and signature(pool) != nodes:
        yield None, _lost(("pools", name), f"the nodes of the pool {name} are of another kind now")
    elif pool and pool.size < needs["slices"]:
        yield None, _lost(("pools", name), f"the pool {name} is now smaller than {needs['slices']}")
    elif pool and "queue" in needs and cluster.has_all_queues:
        yield from _queue_losses(needs, cluster, pool)


def _queue_losses(needs: dict[str, Any], cluster: Cluster, pool: Pool) -> Iterator[tuple[str | None, Problem]]:
    name, namespace, local = needs["queue"], needs["namespace"], needs.get("localQueue")
    if (queue := cluster.queues.get(name)) is None:
        yield None, _lost((), f"the Queue {name} is gone")
    elif queue.spec.external and not needs.get("external"):
        yield name, _lost(("external",), f"the applier would delete the ClusterQueue {name}")
    elif queue.local_queues.get(namespace) != local:
        yield name, _lost(("namespaces",), f"the LocalQueue {local} in {namespace} is gone")
    elif pool.name not in queue.quota:
        yield name, _lost(("quota",), f"the quota for the pool {pool.name} is gone")
    elif (cluster.within_reach(queue, pool.name) or 0) < needs["chips"]:
        yield name, _lost(("quota", pool.name), f"the quota for the pool {pool.name} is now below {needs['chips']}")


def _lost(path: tuple[str, ...], message: str) -> Problem:
    return Problem("in-use", path, message)
