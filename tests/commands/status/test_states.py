"""Statuses as the Job, JobSet, Kueue, Deployment and LeaderWorkerSet controllers write them."""

import pytest

from generator.commands.status.runs import run_state
from generator.commands.status.servers import server_state
from generator.features.pods.scheduling import POOL_TAINT

QUEUED = {"labels": {"kueue.x-k8s.io/queue-name": "q"}}


def conditions(*entries):
    fields = ("type", "status", "reason", "message")
    return {"conditions": [dict(zip(fields, entry, strict=False), lastTransitionTime="T") for entry in entries]}


def job(status, metadata=None, **spec):
    return {"kind": "Job", "metadata": metadata or {}, "spec": spec, "status": status}


def jobset(status):
    slices = {"name": "slice", "replicas": 2, "template": {"spec": {"parallelism": 4}}}
    return {"kind": "JobSet", "metadata": {}, "spec": {"replicatedJobs": [slices]}, "status": status}


def pod(name, state=None, attempt="0", **status):
    containers = [{"name": "main", "state": state, "restartCount": 1}] if state else []
    metadata = {"name": name, "labels": {"jobset.sigs.k8s.io/restart-attempt": attempt}}
    return {"metadata": metadata, "status": {"containerStatuses": containers, **status}}


def died(name, code, at, attempt="0", **more):
    return pod(name, {"terminated": {"exitCode": code, "finishedAt": at, **more}}, attempt, phase="Failed")


@pytest.mark.parametrize(
    ("workload", "state", "reason"),
    [
        (None, "queued", "Kueue has made no Workload for it. Does Kueue run, and manage this kind?"),
        ({}, "queued", "Kueue has not come to it yet"),
        ({"status": conditions(("QuotaReserved", "False", "Pending", "8 more needed"))}, "queued", "8 more needed"),
        (
            {
                "status": conditions(
                    ("QuotaReserved", "False", "Pending", "no quota"), ("Evicted", "True", "Preempted", "by b")
                )
            },
            "queued",
            "Preempted: by b; no quota",
        ),
        (
            {"status": {"admissionChecks": [{"name": "dws", "state": "Pending", "message": "no capacity"}]}},
            "queued",
            "admission check dws is Pending: no capacity",
        ),
        ({"spec": {"active": False}}, "suspended", "Kueue has deactivated it"),
    ],
)
def test_why_a_run_is_held(workload, state, reason):
    found = run_state(job({}, QUEUED, suspend=True), workload, [])
    assert (found.state, found.reason) == (state, reason)


@pytest.mark.parametrize(
    ("run", "state", "restarts", "ready", "pods"),
    [
        (job({}, suspend=True), "suspended", 0, 0, 1),
        (job({}), "starting", 0, 0, 1),
        (job({"active": 1, "ready": 1, "failed": 2} | conditions(("Suspended", "False"))), "running", 2, 1, 1),
        (job({"ready": 0} | conditions(("SuccessCriteriaMet", "True"))), "finishing", 0, 0, 1),
        (job({"ready": 0} | conditions(("FailureTarget", "True"))), "finishing", 0, 0, 1),
        (job({"failed": 1} | conditions(("Complete", "True"))), "succeeded", 1, 0, 1),
        (job({"failed": 3} | conditions(("Failed", "True"))), "failed", 2, 0, 1),
        (jobset({"replicatedJobsStatus": [{"name": "slice", "ready": 1}]}), "starting", 0, 4, 8),
        (jobset({"restarts": 3, "replicatedJobsStatus": [{"name": "slice", "ready": 2}]}), "running", 3, 8, 8),
        (jobset(conditions(("Failed", "False"), ("Completed", "True"))), "succeeded", 0, 0, 8),
        (jobset({"restarts": 3} | conditions(("Failed", "True"))), "failed", 3, 0, 8),
    ],
)
def test_state_restarts_and_pods(run, state, restarts, ready, pods):
    found = run_state(run, None, [])
    assert (found.state, found.restarts, found.ready, found.pods) == (state, restarts, ready, pods)


def test_the_pod_that_died_first_in_the_last_try_is_the_cause():
    pods = [
        died("earlier-try", 1, "09:00"),
        died("told-to-stop", 143, "10:00", "1"),
        died("peer", 1, "10:05", "1", message="peer lost"),
        died("first", 137, "10:01", "1", reason="OOMKilled", message="a\nb\n\nc\nd\n"),
    ]
    run = jobset(conditions(("Failed", "True", "ReachedMaxRestarts", "jobset failed")))
    assert (
        run_state(run, None, pods).reason
        == "ReachedMaxRestarts: main in pod first: exit code 137 (OOMKilled): a | b | c | d"
    )
    assert run_state(run, None, []).reason == "ReachedMaxRestarts: jobset failed"


def test_a_job_fails_of_its_last_try():
    run = job(conditions(("Failed", "True", "PodFailurePolicy")))
    pods = [died("a", 42, "09:00"), died("b", 1, "10:00", reason="Error")]
    assert run_state(run, None, pods).reason == "PodFailurePolicy: main in pod b: exit code 1"
    evicted = pod("c", phase="Failed", reason="Evicted", message="low on disk")
    assert run_state(run, None, [evicted]).reason == "PodFailurePolicy: pod c: Evicted: low on disk"


@pytest.mark.parametrize(
    ("code", "message", "said"),
    [
        (1, "exit code 1: ValueError: bad mesh\na\nb\nc\nd\n", ": ValueError: bad mesh | a | b | c | d"),
        (3, "exit code 3\n", ""),
        (137, "killed by SIGKILL (out of memory?): step 7\n", ": killed by SIGKILL (out of memory?): step 7"),
        (
            1,
            "KeyError: 1\nTraceback:\n  File x\njax.errors.JaxRuntimeError: OOM\n",
            ": jax.errors.JaxRuntimeError: OOM",
        ),
        (2, "1\n2\n3\n4\n5\n" + "6" * 4000, ": 2 | 3 | 4 | 5 | " + "6" * 300),
    ],
)
def test_the_cause_in_a_termination_log_or_in_the_tail_of_a_log(code, message, said):
    found = run_state(job(conditions(("Failed", "True", "Why"))), None, [died("a", code, "T", message=message)])
    assert found.reason == f"Why: main in pod a: exit code {code}{said}"


def test_a_token_is_masked_before_its_line_is_cut():
    failure = died("a", 1, "T", message=f"{'x' * 290} hf_{'aB3x' * 9}")
    assert run_state(job(conditions(("Failed", "True"))), None, [failure]).reason.endswith("x *********")


def test_the_last_tasks_of_a_run_are_not_a_start():
    found = run_state(job({"ready": 2, "succeeded": 197}, parallelism=8, completions=200), None, [])
    assert (found.state, found.reason, found.ready, found.pods) == ("running", "197 of 200 tasks done", 2, 3)


def test_a_timeout_is_called_one():
    late_pod = pod("a", phase="Failed", reason="DeadlineExceeded") | {"spec": {"activeDeadlineSeconds": 90}}
    run = job(conditions(("Failed", "True", "BackoffLimitExceeded")))
    assert run_state(run, None, [late_pod]).reason == "timed out after 90s"
    late_job = job(conditions(("Failed", "True", "DeadlineExceeded")), activeDeadlineSeconds=9000)
    run = jobset(conditions(("Failed", "True", "ReachedMaxRestarts")))
    assert run_state(run, None, [died("a", 143, "T")], [late_job]).reason == "timed out after 2h30m"


NO_NODE = pod("a", **conditions(("PodScheduled", "False", "Unschedulable", "0/3 nodes fit")))
NO_IMAGE = pod("a", {"waiting": {"reason": "ImagePullBackOff", "message": "not found"}})
CRASHING = pod("a", {"waiting": {"reason": "CrashLoopBackOff"}})


@pytest.mark.parametrize(
    ("pods", "reason"),
    [
        ([], "no pod has been made yet"),
        ([pod("a", {"waiting": {"reason": "ContainerCreating"}})], ""),
        ([NO_NODE], "pod a has no node: 0/3 nodes fit"),
        ([NO_IMAGE], "main in pod a: ImagePullBackOff: not found"),
    ],
)
def test_why_a_run_has_not_started(pods, reason):
    assert run_state(job({"active": 1, "ready": 0}), None, pods)[:3] == ("starting", None, reason)


UP = {"replicas": 2, "readyReplicas": 2, "updatedReplicas": 2}


@pytest.mark.parametrize(
    ("kind", "replicas", "status", "pods", "state", "reason"),
    [
        ("Deployment", 2, UP, [], "ready", ""),
        ("Deployment", 0, {}, [], "stopped", ""),
        ("Deployment", 2, {}, [NO_NODE], "starting", "pod a has no node: 0/3 nodes fit"),
        ("Deployment", 2, UP | {"replicas": 3}, [], "updating", ""),
        ("Deployment", 2, UP | {"observedGeneration": 1}, [], "updating", ""),
        ("Deployment", 2, UP | {"readyReplicas": 1}, [CRASHING], "degraded", "main in pod a: CrashLoopBackOff"),
        ("Deployment", 2, conditions(("Progressing", "False", "Deadline", "timed out")), [], "degraded", "timed out"),
        ("LeaderWorkerSet", 2, UP | conditions(("Progressing", "False"), ("Available", "True")), [], "ready", ""),
        ("LeaderWorkerSet", 2, UP | conditions(("UpdateInProgress", "True")), [], "updating", ""),
    ],
)
def test_a_server(kind, replicas, status, pods, state, reason):
    server = {"kind": kind, "metadata": {"generation": 2}, "spec": {"replicas": replicas}, "status": status}
    assert server_state(server, pods)[:2] == (state, reason)


SPOT, RESERVED = {"cloud.google.com/gke-spot": "true"}, {"cloud.google.com/reservation-name": "ours"}


@pytest.mark.parametrize(
    ("selector", "is_stuck"),
    [(SPOT | RESERVED, True), (SPOT, False), (SPOT | {"cloud.google.com/gke-nodepool": "cheap-0"}, False)],
)
def test_a_run_that_kept_the_selector_of_its_former_pool_is_told_the_way_out(selector, is_stuck):
    run = jobset({}) | {"metadata": {"name": "a-r2", "namespace": "team"}}
    run["spec"]["replicatedJobs"][0]["template"]["spec"]["template"] = {"spec": {"nodeSelector": SPOT}}
    pending = pod("p", **conditions(("PodScheduled", "False", "Unschedulable", "0/8 nodes")))
    pending["metadata"]["labels"]["jobset.sigs.k8s.io/replicatedjob-name"] = "slice"
    tolerations = [{"key": POOL_TAINT, "value": pool} for pool in ("reserved", "cheap")]
    pending["spec"] = {"nodeSelector": selector, "tolerations": tolerations}
    found = run_state(run, {}, [pending])
    way_out = "kubectl delete jobs -n team -l jobset.sigs.k8s.io/jobset-name=a-r2"
    assert (found.state, way_out in found.reason, "0/8 nodes" in found.reason) == ("starting", is_stuck, not is_stuck)
