"""The runs and servers that a cluster holds now, each with its state."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from generator.commands.status.appliers import Applier, read_appliers
from generator.commands.status.pods import INDEX_LABEL, JOBSET_LABEL
from generator.commands.status.queues import QueueView
from generator.commands.status.runs import RunPhase, admitted_at, has_tasks, run_state
from generator.commands.status.schedules import active_job, schedule_state
from generator.commands.status.servers import ServerState, server_state
from generator.diagnostics.credentials import redacted
from generator.kube import objects
from generator.kube.api.client import Client
from generator.kube.api.errors import ClusterError, Unlistable
from generator.kube.api.inventory import Inventory, in_parallel
from generator.kube.objects import ApiKind, Json, Key, condition, dig, key_of, kind_of, label, maps_at
from generator.spec.layout import CLUSTER_LABEL, REVISION_LABEL, RUN_LABEL, SERVER_LABEL, object_name

RUN_KINDS = (objects.JOB, objects.JOBSET)
SERVER_KINDS = (objects.DEPLOYMENT, objects.LEADER_WORKER_SET)
# Names in one label selector, so that its URL stays short.
NAMES_PER_REQUEST = 50

Lists = list[tuple[ApiKind, str]]
"""Each with its label selector."""


class LiveRun(NamedTuple):
    name: str
    revision: int
    state: RunPhase
    manifest: Json
    workload: Json | None
    """Kueue's."""
    pods: list[Json]
    """Of a healthy run of many pods, only the first of each Job."""

    @property
    def started_at(self) -> str | None:
        """Since when it has held its chips; None while it waits for them."""
        if self.manifest["kind"] == "CronJob":
            return None
        if self.workload or dig(self.manifest, "spec", "suspend"):
            return admitted_at(self.workload)
        starts = [start for pod in self.pods if (start := dig(pod, "status", "startTime"))]
        if not starts and not self.state.restarts and self.state.state == "starting":
            return None
        lost_pods = self.state.restarts and self.manifest["kind"] == "JobSet"
        first = min(starts) if starts and not lost_pods else self.manifest["metadata"]["creationTimestamp"]
        return str(max(first, dig(condition(self.manifest, "Suspended", "False"), "lastTransitionTime") or ""))


class LiveServer(NamedTuple):
    state: ServerState
    manifest: Json


class Observed(NamedTuple):
    runs: dict[Key, LiveRun]
    servers: dict[Key, LiveServer]
    appliers: list[Applier]
    other_workloads: list[Json]
    """Kueue's Workloads of jobs that gen did not write."""
    client: Client


def observe(inventory: Inventory, cluster: str) -> Observed:
    ours = _read(inventory, [(kind, f"{CLUSTER_LABEL}={cluster}") for kind in RUN_KINDS + SERVER_KINDS])
    runs = [live for kind in RUN_KINDS for live in ours[kind] if _is_run(live)]
    servers = [live for kind in SERVER_KINDS for live in ours[kind] if _is_server(live)]
    started = _by_owner(ours[objects.JOB])
    cron_jobs = _cron_jobs(inventory, cluster, ours[objects.JOB])
    active = {key_of(each): job for each in cron_jobs if (job := active_job(started[each["metadata"]["uid"]]))}
    found = _read(inventory, _details([*runs, *active.values()]) + ([(objects.POD, SERVER_LABEL)] if servers else []))
    pods: dict[tuple[str, ...], list[Json]] = defaultdict(list)
    for pod in found[objects.POD]:
        pods[_owner_key(pod)].append(pod)
    workloads, jobs = _by_owner(found[objects.KUEUE_WORKLOAD]), _by_owner(found[objects.JOB])
    queues = QueueView(found[objects.KUEUE_WORKLOAD], found[objects.LOCAL_QUEUE])

    def live_run(run: Json) -> LiveRun:
        uid = run["metadata"]["uid"]
        workload, own_pods = next(reversed(workloads[uid]), None), pods[_owner_key(run)]
        state = run_state(run, workload, own_pods, jobs[uid], queues)
        state = state._replace(reason=redacted(state.reason, ""))
        return LiveRun(label(run, RUN_LABEL), int(label(run, REVISION_LABEL)), state, run, workload, own_pods)

    def scheduled_run(cron_job: Json) -> LiveRun:
        now = live_run(active[key]) if (key := key_of(cron_job)) in active else None
        state = schedule_state(cron_job, started[cron_job["metadata"]["uid"]], now.state if now else None)
        idle = LiveRun(label(cron_job, RUN_LABEL), int(label(cron_job, REVISION_LABEL)), state, cron_job, None, [])
        return now._replace(state=state) if now else idle

    own_uids = {run["metadata"]["uid"] for run in (*runs, *active.values())}
    return Observed(
        {key_of(run): live_run(run) for run in runs} | {key_of(each): scheduled_run(each) for each in cron_jobs},
        {key_of(each): LiveServer(server_state(each, pods[_owner_key(each)]), each) for each in servers},
        read_appliers(inventory, cluster),
        [each for uid, owned in workloads.items() if uid not in own_uids for each in owned],
        inventory.client,
    )


def _cron_jobs(inventory: Inventory, cluster: str, jobs: list[Json]) -> list[Json]:
    try:
        return list(filter(_is_run, inventory.read_kind(objects.CRON_JOB, f"{CLUSTER_LABEL}={cluster}")))
    except Unlistable:  # As with release 1.0's drift-reader role.
        if any(owner["kind"] == "CronJob" for job in jobs for owner in maps_at(job, "metadata", "ownerReferences")):
            raise
        return []


def _details(runs: list[Json]) -> Lists:
    """A large cluster has tens of thousands of pods, and of a healthy JobSet the first says enough."""
    whole, healthy, failed = set[str](), set[str](), set[str]()
    for run in runs:
        state, is_jobset = run_state(run, None, []).state, run["kind"] == "JobSet"
        if state not in ("queued", "suspended"):
            is_large = is_jobset or has_tasks(run)
            (healthy if is_large and state not in ("starting", "failed") else whole).add(label(run, RUN_LABEL))
        if is_jobset and state == "failed":
            failed.add(run["metadata"]["name"])
    return [
        *_with_label(objects.POD, RUN_LABEL, whole),
        *((kind, f"{names},{INDEX_LABEL}=0") for kind, names in _with_label(objects.POD, RUN_LABEL, healthy - whole)),
        *_with_label(objects.JOB, JOBSET_LABEL, failed),
        (objects.KUEUE_WORKLOAD, ""),
        (objects.LOCAL_QUEUE, ""),
    ]


def _with_label(kind: ApiKind, key: str, values: Iterable[str]) -> Lists:
    names = sorted(set(values))
    starts = range(0, len(names), NAMES_PER_REQUEST)
    return [(kind, f"{key} in ({','.join(names[start : start + NAMES_PER_REQUEST])})") for start in starts]


def _is_run(live: Json) -> bool:
    """A copy that someone made by hand has the labels too, and its end says nothing about the run."""
    revision = label(live, REVISION_LABEL)
    named = revision.isdecimal() and live["metadata"]["name"] == object_name(label(live, RUN_LABEL), int(revision))
    return named and not objects.is_child(live)


def _is_server(live: Json) -> bool:
    return bool(label(live, SERVER_LABEL)) and not objects.is_child(live)


def _owner_key(live: Json) -> tuple[str, ...]:
    """What a run or a server has in common with its pods."""
    return live["metadata"]["namespace"], *(label(live, name) for name in (RUN_LABEL, REVISION_LABEL, SERVER_LABEL))


def _by_owner(items: list[Json]) -> dict[str, list[Json]]:
    owned = defaultdict(list)
    for live in items:
        for owner in maps_at(live, "metadata", "ownerReferences"):
            owned[owner["uid"]].append(live)
    return owned


def _read(inventory: Inventory, lists: Lists) -> dict[ApiKind, list[Json]]:
    """The oldest object first."""
    items = []
    for result in in_parallel(lambda each: inventory.read_kind(*each), lists):
        if isinstance(result, ClusterError):
            raise result
        items += result
    found = defaultdict(list)
    for live in sorted(items, key=lambda live: live["metadata"].get("creationTimestamp", "")):
        found[kind_of(live)].append(live)
    return found
