"""Shared queues, pool lists and xpk's jobs, on the real Kueue controller."""

import pytest
import yaml

from tests.commands.import_ import real_xpk
from tests.support import objects
from tests.support.clusters import QUEUE
from tests.support.clusters import cluster as write_cluster
from tests.support.real_controllers import needs_real_controllers
from tests.support.stand_in_jobset import JOBSETS

pytestmark = [pytest.mark.cluster, needs_real_controllers]

SLICE = "accelerator: v5e-16"
XPK_NAMES = QUEUE.replace("main", "cluster-queue") + "namespaces: {default: multislice-queue}\n"
# Like the objects of `xpk cluster create`: one flavor, and a quota of chips alone.
XPK_QUEUE = """
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata: {name: 1xv5litepod-16}
spec:
  nodeLabels: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice, cloud.google.com/gke-tpu-topology: 4x4}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: cluster-queue}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [google.com/tpu]
    flavors: [{name: 1xv5litepod-16, resources: [{name: google.com/tpu, nominalQuota: 32}]}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: multislice-queue, namespace: default}
spec: {clusterQueue: cluster-queue}
"""


def workload_of(cluster, name):
    everyone = cluster.items("/apis/kueue.x-k8s.io/v1beta2/workloads")
    return next((each for each in everyone if each["metadata"]["ownerReferences"][0]["name"] == name), {})


def flavor_of(cluster, name):
    admission = workload_of(cluster, name).get("status", {}).get("admission")
    return admission and admission["podSetAssignments"][0]["flavors"]["google.com/tpu"]


def refusal_of(cluster, name):
    def said():
        conditions = workload_of(cluster, name).get("status", {}).get("conditions", ())
        return [each["message"] for each in conditions if (each["type"], each["status"]) == ("QuotaReserved", "False")]

    return cluster.wait_for(said, f"Kueue's verdict on {name}")[0]


def test_a_team_reclaims_its_quota_from_a_borrower_of_higher_priority(repo, cluster):
    queue = (
        "---\n{kind: Queue, name: %s, cluster: east, namespaces: [%s], quota: {p: 16}, cohort: all, reclaim: true}\n"
    )
    pools = f"namespaces: {{a: {{}}, b: {{}}}}\npools: {{p: {{{SLICE}, slices: 2}}}}\n"
    write_cluster(repo, pools + queue % ("a", "a") + queue % ("b", "b"))
    repo.workload("borrower", f"{SLICE}\nnamespace: a\nslices: 2\npriority: high")
    cluster.merge()
    cluster.running("borrower", 8)

    repo.workload("owner", f"{SLICE}\nnamespace: b\npriority: low")
    assert "16 reclaimed" in repo.gen("plan").out
    cluster.merge()
    pods = cluster.running("owner", 4)
    cluster.running("borrower", 0)

    for pod in pods:
        cluster.end(pod)
    cluster.running("borrower", 8)


@pytest.mark.parametrize(("shape", "pods"), [("accelerator: v5e-4", 1), (SLICE, 4)])
def test_a_run_takes_the_first_pool_with_room_and_may_come_back_on_another(repo, cluster, shape, pods):
    pools = f"pools: {{cheap: {{{shape}, spot: true}}, plain: {{{shape}}}, reserved: {{{shape}, reservation: ours}}}}\n"
    write_cluster(repo, pools + QUEUE + "preemption: true\n")
    repo.workload("either", "pool: [reserved, cheap]")
    cluster.merge()
    first = cluster.running("either", pods)
    assert flavor_of(cluster, "either") == "reserved"
    assert all("reserved" in pod["spec"]["nodeName"] for pod in first)

    repo.workload("urgent", "pool: reserved\npriority: high")
    cluster.merge()
    cluster.running("urgent", pods)
    cluster.wait_for(lambda: flavor_of(cluster, "either") == "cheap", "the move")
    if pods > 1:  # The remedy in the hint of pool-switch.
        cluster.wait_for(lambda: not cluster.get(JOBSETS, "either")["spec"]["suspend"], "the resumption")
        cluster.wait_for(lambda: "kubectl delete jobs -n default" in cluster.gen("status").out, "the diagnosis")
        cluster.plane.kubectl("delete", "jobs", "-n", "default", "-l", "jobset.sigs.k8s.io/jobset-name=either")
    second = cluster.running("either", pods, other_than=first)
    assert all("cheap" in pod["spec"]["nodeName"] for pod in second)

    repo.workload("third", "pool: [reserved, cheap]")
    cluster.merge()
    assert "insufficient unused quota" in refusal_of(cluster, "third")
    assert cluster.running("either", pods)[0]["metadata"]["uid"] == second[0]["metadata"]["uid"]
    drift = cluster.gen("drift", "--format", "json").json
    assert [each["errors"] for each in drift["clusters"]] == [[]]
    assert [each for each in drift["drift"] if each["kind"] != "Namespace"] == []  # Earlier stories leave theirs.


def test_an_open_queue_admits_xpks_own_jobset(repo, cluster):
    words = "workload create --workload=theirs --cluster=east --tpu-type=v5litepod-16 --on-demand --command=true"
    _, (jobset,) = real_xpk.ask([[*words.split(), "--docker-image=example.com/trainer:1.0"]])
    write_cluster(repo, f"pools: {{big: {{{SLICE}}}, cpu: {{machineType: e2-standard-16}}}}\n{XPK_NAMES}")
    cluster.merge()
    medium = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "medium"}}
    objects.apply(cluster.plane, medium | {"value": 500})
    cluster.plane.kubectl("apply", "-f", "-", input=yaml.dump(jobset))
    assert "untolerated taint" in refusal_of(cluster, "theirs")

    repo.edit("specs/cluster.yaml", "name: cluster-queue", "name: cluster-queue\nopen: true")
    repo.workload("on-cpus", "resources: {cpu: 1}")
    cluster.merge()
    assert cluster.wait_for(lambda: flavor_of(cluster, "theirs"), "admission") == "big"
    cluster.wait_for(lambda: not cluster.get(JOBSETS, "theirs")["spec"]["suspend"], "the start")
    cluster.running("on-cpus", 1)


def test_xpks_queue_admits_a_run_unless_it_requests_memory(repo, cluster):
    cluster.plane.kubectl("apply", "-f", "-", input=XPK_QUEUE)
    write_cluster(repo, f"pools: {{big: {{{SLICE}, slices: 2}}}}\n{XPK_NAMES}external: true\n")
    repo.workload("ours", SLICE)
    repo.workload("sized", f"{SLICE}\nresources: {{memory: 8Gi}}")
    assert [finding["code"] for finding in repo.findings()] == ["external-queue"]
    cluster.merge()
    cluster.running("ours", 4)
    assert flavor_of(cluster, "ours") == "1xv5litepod-16"
    assert "memory unavailable" in refusal_of(cluster, "sized")
