"""The state of a run, from its Job or JobSet, its Kueue Workload and its pods."""

from collections.abc import Sequence
from typing import NamedTuple

from generator.commands.common.tables import duration
from generator.commands.status.pods import JOBSET_LABEL, REPLICATED_JOB_LABEL, failed_first, why_waiting
from generator.commands.status.queues import QueueView, slow_starts, tolerated_pools
from generator.kube.objects import Json, condition, dig, label, map_at, summary
from generator.kube.workload import roles_of
from generator.resolve.pools import FLEX_START, RESERVATION, SPOT
from generator.spec.layout import QUEUE_LABEL

_CAPACITY_LABELS = (SPOT, RESERVATION, FLEX_START)
_TIMED_OUT = "DeadlineExceeded"


class RunPhase(NamedTuple):
    state: str  # queued, suspended, starting, running, finishing, succeeded or failed
    since: str | None = None
    reason: str = ""
    restarts: int = 0
    ready: int | None = None  # pods
    pods: int | None = None


def run_state(
    run: Json, workload: Json | None, pods: list[Json], jobs: Sequence[Json] = (), queues: QueueView | None = None
) -> RunPhase:
    """`jobs` are those of a failed JobSet."""
    is_job = run["kind"] == "Job"
    ready, size = _job_pods(run) if is_job else _jobset_pods(run, pods)
    restarts = dig(run, "status", "failed" if is_job else "restarts") or 0
    # Not a Job's SuccessCriteriaMet or FailureTarget: its pods may still be saving a checkpoint.
    if done := condition(run, "Complete" if is_job else "Completed"):
        return RunPhase("succeeded", done.get("lastTransitionTime"), "", restarts, 0, size)
    if failed := condition(run, "Failed"):
        reason = _why_failed(failed, pods, jobs, ran_together=not is_job)
        return RunPhase("failed", failed.get("lastTransitionTime"), reason, max(restarts - is_job, 0), 0, size)
    if target := condition(run, "FailureTarget") or condition(run, "SuccessCriteriaMet"):
        return RunPhase("finishing", target.get("lastTransitionTime"), summary(target), restarts, ready, size)
    if dig(run, "spec", "suspend"):
        return _suspended_state(run, workload, queues or QueueView())._replace(restarts=restarts, ready=0, pods=size)
    since = dig(run, "status", "startTime") or admitted_at(workload) or run["metadata"].get("creationTimestamp")
    if has_tasks(run) and (ready or dig(run, "status", "succeeded")):  # Some task is always starting.
        tasks = f"{dig(run, 'status', 'succeeded') or 0:,} of {run['spec']['completions']:,} tasks done"
        return RunPhase("running", since, tasks, restarts, ready, size)
    if ready >= size:
        return RunPhase("running", since, "", restarts, ready, size)
    obstacle = _stuck_between_pools(run, pods) or why_waiting(pods) if pods else "no pod has been made yet"
    reason = "; ".join(filter(None, (obstacle, slow_starts(workload or {}))))
    return RunPhase("starting", since, reason, restarts, ready, size)


def _stuck_between_pools(run: Json, pods: list[Json]) -> str:
    """JobSet 0.12 merges the nodeSelector that Kueue writes into a Job's old one (kubernetes-sigs/jobset#1294)."""
    selectors = {role.name: map_at(role.pod, "nodeSelector") for role in roles_of(run) if role.name}
    for pod in pods:
        spec, wanted = map_at(pod, "spec"), selectors.get(label(pod, REPLICATED_JOB_LABEL), {})
        stale = [key for key in map_at(spec, "nodeSelector") if key in _CAPACITY_LABELS and key not in wanted]
        if wanted and stale and condition(pod, "PodScheduled", "False") and len(tolerated_pools(spec)) > 1:
            jobs = f"-n {run['metadata']['namespace']} -l {JOBSET_LABEL}={run['metadata']['name']}"
            return (
                f"stuck: Kueue moved it to another pool, but its pods still select {stale[0]}. "
                f"To fix that, with no restart counted: kubectl delete jobs {jobs}"
            )
    return ""


def admitted_at(workload: Json | None) -> str | None:
    return (condition(workload or {}, "Admitted") or {}).get("lastTransitionTime")


def _why_failed(failed: Json, pods: list[Json], jobs: Sequence[Json], ran_together: bool) -> str:
    """A JobSet's `timeout` is the deadline of its Jobs, and a Job's that of its pod."""
    failure = failed_first(pods, ran_together)
    late = [job for job in jobs if dig(condition(job, "Failed"), "reason") == _TIMED_OUT]
    late += [failure.pod] if failure and dig(failure.pod, "status", "reason") == _TIMED_OUT else []
    if late and (seconds := dig(late[0], "spec", "activeDeadlineSeconds")):
        return f"timed out after {f'{seconds}s' if seconds < 3600 and seconds % 60 else duration(seconds)}"
    return f"{failed.get('reason', 'Failed')}: {failure.cause}" if failure else summary(failed)


def _suspended_state(run: Json, workload: Json | None, queues: QueueView) -> RunPhase:
    created = run["metadata"].get("creationTimestamp")
    if workload is None and label(run, QUEUE_LABEL):
        return RunPhase("queued", created, "Kueue has made no Workload for it. Does Kueue run, and manage this kind?")
    if workload is None:
        return RunPhase("suspended", dig(condition(run, "Suspended"), "lastTransitionTime"), "spec.suspend is set")
    since = dig(condition(workload, "Evicted"), "lastTransitionTime") or created
    if dig(workload, "spec", "active") is False:
        cause = slow_starts(workload) or queues.eviction(workload)
        return RunPhase("suspended", since, f"Kueue has deactivated it: {cause}".removesuffix(": "))
    return RunPhase("queued", since, queues.why_queued(workload))


def _job_pods(job: Json) -> tuple[int, int]:
    status = job.get("status") or {}
    left = (dig(job, "spec", "completions") or 1) - status.get("succeeded", 0)
    parallel = next(roles_of(job)).parallelism
    return status.get("ready", status.get("active", 0)), min(parallel, left) if left > 0 else parallel


def has_tasks(run: Json) -> bool:
    return bool((dig(run, "spec", "completions") or 1) > 1)


def _jobset_pods(jobset: Json, pods: list[Json]) -> tuple[int, int]:
    """A JobSet's status counts ready Jobs; only the pods can say how near the others are."""
    ready_jobs = {
        entry["name"]: entry.get("ready", 0) + entry.get("succeeded", 0)
        for entry in dig(jobset, "status", "replicatedJobsStatus") or ()
    }
    ready = sum(ready_jobs.get(role.name, 0) * role.parallelism for role in roles_of(jobset))
    size = sum(role.replicas * role.parallelism for role in roles_of(jobset))
    # The pods of a run need not end together: one that has done its part counts, as it does for its Job.
    up = sum(bool(condition(pod, "Ready")) or dig(pod, "status", "phase") == "Succeeded" for pod in pods)
    return min(max(ready, up), size), size
