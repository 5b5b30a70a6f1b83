"""The chips that each run asks for, and their totals by queue and pool."""

from collections import Counter
from collections.abc import Iterator

from generator.commands.plan.borrowing import QuotaShare, share_of
from generator.commands.plan.model import QueueUse, Size
from generator.lifecycle.needs import needs_by_role, pools_of
from generator.pipeline import Build
from generator.resolve.model import Cluster, Queue


def size_of(needs_text: str, cluster: Cluster | None) -> Size | None:
    if not (roles := needs_by_role(needs_text)):
        return None
    pools = [cluster.pools.get(needs["pool"]) if cluster else None for needs in roles]
    accelerators = " and ".join(dict.fromkeys(pool.accelerator.name for pool in pools if pool and pool.accelerator))
    names = " and ".join(dict.fromkeys(" or ".join(pools_of(needs)) for needs in roles))
    slices, chips = (sum(needs[key] for needs in roles) for key in ("slices", "chips"))
    return Size(names, accelerators or None, slices, chips, roles[0].get("queue"))


def queue_uses(built: Build) -> Iterator[QueueUse]:
    """Of the queues and pools whose listed runs change."""
    before = Counter(
        (run.cluster, run.notes.needs)
        for runs in built.base.frozen.values()
        for run in runs
        if run.entry.state.is_applied
    )
    after = Counter((slot.cluster, slot.needs) for slot in built.slots.values() if slot.entry.state.is_applied)
    launching = {(s.cluster, s.needs) for s in built.slots.values() if not s.frozen and s.entry.state.is_applied}
    clusters = built.fleet.clusters
    old, new, launched = (_chips(runs, clusters) for runs in (before, after, Counter(launching)))
    for key in sorted(old | new, key=str):
        if old[key] != new[key] or (launched[key] and new[key]):
            name, queue, pool = key
            quota = _quota(clusters.get(name), queue, pool)
            share = QuotaShare(waiting=0 if quota is None else max(new[key] - quota, 0))
            if queue and quota is not None:
                cohort = _cohort(clusters[name], queue, pool)
                own = next(each for each in cohort if each.name == queue)
                asked = [{each.name: chips[name, each.name, pool] for each in cohort} for chips in (old, new)]
                share = share_of(own, cohort, pool, *asked)
            yield QueueUse(*key, old[key], new[key], quota, *share)


def _chips(runs: Counter[tuple[str, str]], clusters: dict[str, Cluster]) -> Counter[tuple[str, str | None, str]]:
    """A run that lists pools counts in the first that the other runs leave room in, or else in its first."""
    chips: Counter[tuple[str, str | None, str]] = Counter()
    known = [(cluster, needs, number) for (cluster, text), number in runs.items() for needs in needs_by_role(text)]
    for cluster, needs, number in sorted(known, key=lambda each: "otherPools" in each[1]):
        queue, size = needs.get("queue"), needs["chips"]
        for pool in pools_of(needs) if "otherPools" in needs and size else ():
            room = _reach(clusters.get(cluster), needs["queue"], pool, chips)
            fitting = min(number, max(room, 0) // size)
            chips[cluster, queue, pool] += fitting * size
            number -= fitting
        chips[cluster, queue, needs["pool"]] += size * number
    return chips


def _reach(cluster: Cluster | None, name: str, pool: str, chips: Counter[tuple[str, str | None, str]]) -> int:
    """What a Queue can still get of a pool."""
    if cluster is None or (queue := cluster.queues.get(name)) is None:
        return 0
    cohort = _cohort(cluster, name, pool)
    idle = sum((each.quota.get(pool) or 0) - chips[cluster.name, each.name, pool] for each in cohort)
    return min((cluster.within_reach(queue, pool) or 0) - chips[cluster.name, name, pool], idle)


def _cohort(cluster: Cluster, name: str, pool: str) -> list[Queue]:
    """With the quotas that Kueue is given, which leave out the chips of Servers."""
    members = (each for each in cluster.cohort_of(cluster.queues[name]) if pool in each.quota)
    return [each._replace(quota={pool: cluster.nominal_quota(each, pool)}) for each in members]


def _quota(cluster: Cluster | None, queue: str | None, pool: str) -> int | None:
    if cluster is None or pool not in cluster.pools:
        return None
    if queue is None:
        return cluster.left_for_runs(cluster.pools[pool])
    return cluster.nominal_quota(cluster.queues[queue], pool) if queue in cluster.queues else None
