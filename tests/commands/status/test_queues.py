"""Why a run is queued, from the messages of Kueue 0.19. tests/stories has the same with the real one."""

import pytest

from generator.commands.status.queues import QueueView

FLAVORS = "couldn't assign flavors to pod set slice: "
OTHER_POOL = "untolerated taint {gen.dev/pool cpu NoSchedule <nil>} in flavor cpu"
SHORT = f"{FLAVORS}insufficient unused quota for google.com/tpu in flavor big, 8 more needed, {OTHER_POOL}"
PREEMPTED = "Preempted to accommodate a workload (UID: uid-long, JobUID: 1) due to reclamation within the cohort"
TOO_BIG = (
    f"{FLAVORS}insufficient quota for nvidia.com/gpu in flavor big, previously considered podsets requests (0) "
    "+ current podset request (16) > maximum capacity (8)"
)


def workload(name, *conditions, priority=500, namespace="a", pool="big", **status):
    pod = {"tolerations": [{"key": "gen.dev/pool", "value": pool}]}
    fields = ("type", "status", "reason", "message")
    return {
        "metadata": {"name": "x", "namespace": namespace, "uid": f"uid-{name}", "ownerReferences": [{"name": name}]},
        "spec": {"queueName": "q", "priority": priority, "podSets": [{"template": {"spec": pod}}]},
        "status": status | {"conditions": [dict(zip(fields, each, strict=False)) for each in conditions]},
    }


def pending(message):
    return "QuotaReserved", "False", "Pending", message


def why(subject, *others):
    admission = {"podSetAssignments": [{"name": "slice", "flavors": {"google.com/tpu": "big"}}]}
    held = [workload("long", admission=admission), workload("done", ("Finished", "True"), admission=admission)]
    local = [
        {"metadata": {"namespace": namespace, "name": "q"}, "spec": {"clusterQueue": queue}}
        for namespace, queue in {"a": "main", "b": "main", "c": "other"}.items()
    ]
    return QueueView([subject, *others, *held], local).why_queued(subject)


@pytest.mark.parametrize(
    ("conditions", "note"),
    [
        ([pending(SHORT)], "needs 8 more chips of big (in use by long)"),
        (
            [pending(f"{SHORT}. Pending the preemption of 1 workload(s)")],
            "needs 8 more chips of big (in use by long); it is preempting others",
        ),
        ([pending(TOO_BIG)], "needs more than its queue can ever get: 8 GPUs of big"),
        ([pending(f"{FLAVORS}flavor big not found, {OTHER_POOL}")], f"{FLAVORS}flavor big not found"),
        (
            [
                pending(PREEMPTED),
                ("Evicted", "True", "Preempted", PREEMPTED),
                ("Preempted", "True", "InCohortReclamation"),
            ],
            "preempted by long, whose queue took its quota back",
        ),
        (
            [("Evicted", "True", "Preempted", PREEMPTED.replace("long", "gone"))],
            "preempted by a run that has left the cluster; its pods are stopping",
        ),
    ],
)
def test_the_note(conditions, note):
    assert why(workload("mine", *conditions)) == note


def test_only_those_in_the_same_queue_for_the_same_pool_are_ahead():
    others = [
        workload("same-queue", priority=750, namespace="b"),
        workload("other-queue", priority=750, namespace="c"),
        workload("other-pool", priority=750, pool="small"),
        workload("lower", priority=250),
    ]
    assert why(workload("mine"), *others) == "behind same-queue"


def test_pods_that_were_not_ready_in_time():
    said = "Exceeded the PodsReady timeout team/jobset-stuck-1b39f"
    stats = {"evictions": [{"count": 2, "reason": "PodsReadyTimeout", "underlyingCause": "WaitForStart"}]}
    evicted = "Evicted", "True", "PodsReadyTimeout", said
    assert why(workload("mine", pending(said), evicted, schedulingStats=stats, requeueState={"requeueAt": "T"})) == (
        "evicted 2 times by Kueue, since its pods were not all ready in time (30 minutes by default); "
        "it goes back into the queue at T"
    )
