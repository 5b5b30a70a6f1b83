"""What pods say about why they wait or why they failed."""

import re
from typing import NamedTuple

from generator.diagnostics.credentials import redacted
from generator.kube.objects import Json, condition, dig, label
from generator.kube.workload import RenderedRole

# Reasons for waiting that every start goes through.
STARTING = ("ContainerCreating", "PodInitializing")
INDEX_LABEL = "batch.kubernetes.io/job-completion-index"
JOBSET_LABEL = "jobset.sigs.k8s.io/jobset-name"
REPLICATED_JOB_LABEL = "jobset.sigs.k8s.io/replicatedjob-name"
SIGTERM_EXIT, SIGKILL_EXIT = 143, 137
MAX_LINES = 5
MAX_LINE_LENGTH = 300
# Where the cause starts in a termination message: the launcher's summary, or an exception in the tail of a log.
_CAUSE = re.compile(r"(launch: )?(exit code \d+|killed by SIG|stopped by SIG)|[\w.]*(Error|Exception)(: |$)")


class PodPosition(NamedTuple):
    """Orders the pods of a run, and stays the same from one try to the next."""

    is_helper: bool
    role: str
    job: int
    rank: int


class PodFailure(NamedTuple):
    was_signalled: bool
    at: str
    cause: str
    pod: Json


def why_waiting(pods: list[Json]) -> str:
    """The first obstacle that a pod reports, if any."""
    for pod in pods:
        name = pod["metadata"]["name"]
        if dig(pod, "status", "phase") in ("Failed", "Succeeded"):
            continue
        if unscheduled := condition(pod, "PodScheduled", "False"):
            return f"pod {name} has no node: {unscheduled.get('message') or unscheduled.get('reason')}"
        for container in container_statuses(pod):
            waiting = dig(container, "state", "waiting") or {}
            if waiting.get("reason", STARTING[0]) not in STARTING:
                last = dig(container, "lastState", "terminated")
                detail = _exit(last) if last and last.get("exitCode") else waiting.get("message")
                return ": ".join(filter(None, (f"{container['name']} in pod {name}", waiting["reason"], detail)))
    return ""


def failed_first(pods: list[Json], ran_together: bool) -> PodFailure | None:
    """The failure that ended the last try. Pods that did not run together are one pod's tries in turn."""
    last_try = max(map(restart_attempt, pods), default=0)
    failures = [failure for pod in pods if restart_attempt(pod) == last_try and (failure := _failure(pod))]
    if ran_together:  # When one pod dies its peers follow, with errors of their own.
        return min(failures, key=lambda failure: failure[:3], default=None)
    return max(failures, key=lambda failure: failure.at, default=None)


def restart_attempt(pod: Json) -> int:
    return _number(pod, "jobset.sigs.k8s.io/restart-attempt")


def position(pod: Json) -> PodPosition:
    role = label(pod, REPLICATED_JOB_LABEL)
    is_helper = not RenderedRole("", (), pod).main
    return PodPosition(is_helper, role, _number(pod, "jobset.sigs.k8s.io/job-index"), _number(pod, INDEX_LABEL))


def _number(pod: Json, key: str) -> int:
    return int(text) if (text := label(pod, key)).isdecimal() else 0


def _failure(pod: Json) -> PodFailure | None:
    name, status = pod["metadata"]["name"], pod.get("status") or {}
    ends: list[tuple[bool, str, Json]] = [
        (_was_signalled(end), container["name"], end)
        for container in container_statuses(pod)
        if (end := dig(container, "state", "terminated")) and end.get("exitCode")
    ]
    stopped, container, end = min(ends or [(False, "", {})], key=lambda entry: entry[0])
    when = end.get("finishedAt") or pod["metadata"].get("creationTimestamp") or ""
    if status.get("phase") == "Failed" and status.get("reason"):
        cause = f"pod {name}: {status['reason']}: {status.get('message', '')}".removesuffix(": ")
        return PodFailure(False, when, cause, pod)
    return PodFailure(stopped, when, f"{container} in pod {name}: {_exit(end)}", pod) if end else None


def _was_signalled(end: Json) -> bool:
    return end.get("exitCode") in (SIGTERM_EXIT, SIGKILL_EXIT) and end.get("reason") != "OOMKilled"


def _exit(end: Json) -> str:
    reason = f" ({end['reason']})" if end.get("reason") not in (None, "Error") else ""
    code = f"exit code {end['exitCode']}"
    said = _message_summary(end.get("message") or "").removeprefix("launch: ").removeprefix(code).removeprefix(": ")
    return f"{code}{reason}: {said}".removesuffix(": ")


def _message_summary(message: str) -> str:
    """Credentials are masked first: one that was cut might no longer be recognised."""
    lines = [line.strip()[:MAX_LINE_LENGTH] for line in redacted(message, "").splitlines() if line.strip()]
    causes = [index for index, line in enumerate(lines) if _CAUSE.match(line)]
    return " | ".join(lines[causes[-1] :][:MAX_LINES] if causes else lines[-MAX_LINES:])


def container_statuses(pod: Json) -> list[Json]:
    return [*(dig(pod, "status", "containerStatuses") or ()), *(dig(pod, "status", "initContainerStatuses") or ())]
