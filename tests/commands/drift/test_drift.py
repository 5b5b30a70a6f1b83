"""Drift on a real API server, as a user who holds only the shipped role."""

import copy
import itertools
import threading
from pathlib import Path

import pytest
import yaml

from generator.commands.drift.cluster import compare_cluster
from generator.kube.api import client
from generator.kube.api.inventory import Inventory
from generator.kube.objects import RENDERED_KINDS, WELL_KNOWN_KINDS, kind_of
from generator.kube.overlay import GitObject
from tests.support.live.cluster import apply, edit, path_of
from tests.support.live.stub_server import serving, write_kubeconfig

EVERY_KIND = Path(__file__).with_name("every_kind.yaml").read_text()
NUMBERS = itertools.count()
POD, MAIN = "/spec/template/spec", "/spec/template/spec/containers/0"
POD_PATH = "spec.template.spec"
SLICE = "/spec/replicatedJobs/0/template/spec/template"


class Site:
    """The objects of every_kind.yaml, under a cluster name and a namespace of their own."""

    def __init__(self, plane, user, only=None):
        self.plane, self.name = plane, f"live-{next(NUMBERS)}"
        self.kubeconfig = plane.kubeconfig_for(user)
        self.git = {}
        for manifest in yaml.load_all(EVERY_KIND.replace("NAME", self.name), yaml.CSafeLoader):
            title = f"{manifest['kind']}/{manifest['metadata']['name']}".removesuffix(f"/{self.name}")
            labels = {"gen.dev/cluster": self.name, "app.kubernetes.io/managed-by": "gen"}
            manifest["metadata"].setdefault("labels", {}).update(labels)
            if only is None or title in ("Namespace", *only):
                self.git[title] = manifest

    def apply(self, manager="kubectl"):
        for manifest in self.git.values():
            apply(self.plane, manifest, manager)
        return self

    def edit(self, title, manager, *operations):
        return edit(self.plane, self.git[title], manager, *operations)

    def compare(self):
        wanted = [GitObject(manifest, title) for title, manifest in self.git.items()]
        return compare_cluster(Inventory(client.connect(self.kubeconfig, None)), self.name, wanted)

    def drift(self):
        result = self.compare()
        assert result.errors == []
        return result.drift

    def changes(self):
        return [change[:5] for one in self.drift() for change in one.changes]


@pytest.fixture
def site(control_plane, reader):
    return lambda *only: Site(control_plane, reader, only or None)


def test_the_sample_has_every_kind(site):
    assert {kind_of(manifest) for manifest in site().git.values()} == WELL_KNOWN_KINDS


@pytest.mark.parametrize("verb", ["apply --server-side", "apply", "create"])
def test_an_untouched_cluster_has_none(site, verb):
    cluster = site()
    cluster.plane.kubectl(*verb.split(), "--validate=false", "-f-", input=yaml.safe_dump_all(cluster.git.values()))
    result = cluster.compare()
    assert (result.drift, result.errors, result.compared) == ([], [], len(cluster.git))


def test_what_kueue_autoscalers_and_injectors_do_is_none(site):
    cluster = site()
    admitted = copy.deepcopy(cluster.git["Job/convert"])
    admitted["spec"]["suspend"] = True
    apply(cluster.plane, cluster.git["Namespace"])
    apply(cluster.plane, admitted)  # Kueue's webhook suspends it, and a Job's pods can be steered only while suspended
    cluster.edit(
        "Job/convert",
        "kueue",
        (f"{POD}/nodeSelector/zone", "a"),
        (f"{POD}/tolerations/-", {"key": "x", "operator": "Exists"}),
    )
    cluster.edit(
        "Job/convert",
        "kueue",
        ("/spec/template/metadata/labels/kueue.x-k8s.io~1podset", "main"),
        ("/spec/suspend", False),
    )
    for title, manifest in cluster.git.items():
        if title != "Job/convert":
            apply(cluster.plane, manifest)
    cluster.edit("JobSet/train", "kueue", (f"{SLICE}/spec/tolerations", [{"key": "x"}]), ("/spec/suspend", False))
    cluster.edit("ClusterQueue", "kueue", ("/metadata/finalizers", ["kueue.x-k8s.io/resource-in-use"]))
    cluster.plane.patch(
        f"{path_of(cluster.git['Deployment/scaled'])}/scale?fieldManager=vpa-recommender", {"spec": {"replicas": 3}}
    )
    cluster.edit("Deployment/fixed", "injector", (f"{POD}/containers/-", {"name": "istio-proxy", "image": "proxy"}))
    cluster.plane.kubectl("rollout", "restart", "-n", cluster.name, "deployment/scaled")
    cluster.edit("Service/fixed", "glbc", ("/metadata/annotations", {"cloud.google.com/neg-status": "{}"}))
    assert cluster.drift() == []


@pytest.mark.parametrize(
    ("manager", "labels", "annotations"),
    [
        ("argocd-controller", {"app.kubernetes.io/instance": "a"}, {"argocd.argoproj.io/tracking-id": "a"}),
        (
            "configsync.gke.io",
            {"app.kubernetes.io/managed-by": "configmanagement.gke.io", "configsync.gke.io/declared-version": "v1"},
            {"configmanagement.gke.io/managed": "enabled", "config.k8s.io/owning-inventory": "a"},
        ),
    ],
)
def test_what_an_applier_writes_for_itself_is_none(site, manager, labels, annotations):
    cluster = site("Job/convert")
    for manifest in copy.deepcopy(cluster.git).values():
        manifest["metadata"]["labels"] |= labels
        manifest["metadata"]["annotations"] = annotations
        apply(cluster.plane, manifest, manager)
    assert cluster.drift() == []


def test_what_a_webhook_adds_is_none(site):
    """The server records no writer for a webhook's changes, so this takes the writer's entry away again."""
    cluster = site("Deployment/fixed").apply()
    untouched = cluster.plane.get(path_of(cluster.git["Deployment/fixed"]))["metadata"]["managedFields"]
    cluster.edit(
        "Deployment/fixed",
        "hook",
        (f"{POD}/containers/-", {"name": "agent", "image": "a"}),
        (f"{POD}/priorityClassName", "a"),
    )
    assert len(cluster.changes()) == 2
    cluster.edit("Deployment/fixed", "hook", ("/metadata/managedFields", untouched))
    assert cluster.drift() == []


def test_an_edit_that_was_undone_is_none(site):
    cluster = site("Deployment/fixed", "HTTPRoute/fixed").apply()
    for policy, port in (("ClusterFirstWithHostNet", 1), ("ClusterFirst", 8000)):
        cluster.edit("Deployment/fixed", "alice", (f"{POD}/dnsPolicy", policy))
        cluster.edit("HTTPRoute/fixed", "alice", ("/spec/rules/0/backendRefs/0/port", port))
    assert cluster.drift() == []


FIXED, QUOTA = "Deployment/fixed", "/spec/resourceGroups/0/flavors"
PLANTED = yaml.safe_load(Path(__file__).with_name("planted.yaml").read_text())


@pytest.mark.parametrize("planted", PLANTED)
def test_a_planted_change_is_found_with_both_values_and_its_writer(site, planted):
    title, operation, expected = PLANTED[planted].values()
    cluster = site(title).apply()
    cluster.edit(title, "alice", operation)
    assert cluster.changes() == [(*expected, None if expected[0] == "removed" else "alice")]


def test_an_added_sidecar_is_one_change(site):
    cluster = site(FIXED).apply()
    cluster.edit(FIXED, "alice", (f"{POD}/containers/0", {"name": "debug", "image": "busybox"}))
    assert [change[:2] for change in cluster.changes()] == [("added", f"{POD_PATH}.containers[name=debug]")]


def test_flavors_in_another_order(site):
    cluster = site("ClusterQueue").apply()
    cluster.edit(
        "ClusterQueue", "alice", (QUOTA, cluster.git["ClusterQueue"]["spec"]["resourceGroups"][0]["flavors"][::-1])
    )
    assert cluster.changes() == [
        ("changed", "spec.resourceGroups[0].flavors", ["reserved", "spot"], ["spot", "reserved"], "alice")
    ]


@pytest.mark.parametrize(("verb", "manager"), [("apply --server-side", "kubectl"), ("create", "kubectl-create")])
def test_an_edited_copy_in_place_of_ours(site, verb, manager):
    cluster = site("Job/convert")
    edited = copy.deepcopy(cluster.git)
    edited["Job/convert"]["spec"]["template"]["spec"]["hostPID"] = True
    cluster.plane.kubectl(*verb.split(), "--validate=false", "-f-", input=yaml.safe_dump_all(edited.values()))
    assert cluster.changes() == [("added", f"{POD_PATH}.hostPID", None, True, manager)]


def test_an_object_without_its_cluster_label_is_changed_not_missing(site):
    cluster = site(FIXED).apply()
    cluster.edit(FIXED, "alice", ("/metadata/labels/gen.dev~1cluster",))
    assert cluster.changes() == [("removed", 'metadata.labels["gen.dev/cluster"]', cluster.name, None, None)]


def test_missing_objects_and_orphans(site):
    cluster = site(FIXED, "JobSet/train", "ConfigMap/files", "PersistentVolumeClaim/data").apply()
    cluster.plane.call("DELETE", path_of(cluster.git[FIXED]))
    cluster.plane.call("DELETE", path_of(cluster.git["PersistentVolumeClaim/data"]))  # held by its finalizer
    del cluster.git["JobSet/train"]
    child = copy.deepcopy(cluster.git["ConfigMap/files"])
    owner = {"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "a", "controller": True}
    child["metadata"] |= {"name": "child", "ownerReferences": [owner]}
    apply(cluster.plane, child)
    assert [(one.drift, one.key.name, [change.path for change in one.changes]) for one in cluster.drift()] == [
        ("changed", "data", ["metadata.deletionTimestamp"]),
        ("missing", "fixed", []),
        ("orphan", "train", []),
    ]


def test_kinds_that_are_not_installed_refused_or_secret(site):
    cluster = site(FIXED).apply()
    cluster.edit(FIXED, "alice", ("/spec/replicas", 3))
    for version, kind in (
        ("example.com/v1", "Widget"),
        ("kueue.x-k8s.io/v9", "LocalQueue"),
        ("v1", "Secret"),
        ("v1", "LimitRange"),
    ):
        cluster.git[kind] = {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}}
    result = cluster.compare()
    assert [(one.drift, (one.note or "").partition(";")[0]) for one in result.drift] == [
        ("changed", ""),
        ("not-installed", "the cluster has no CRD for example.com/v1"),
        ("not-installed", "the cluster serves kueue.x-k8s.io/v1beta2, not kueue.x-k8s.io/v9"),
    ]
    assert [key.kind.name for key in result.skipped] == ["Secret"]
    [error] = result.errors
    assert 'cannot list resource "limitranges"' in error


def test_paged_lists_throttling_and_dropped_connections_change_nothing(site, reader, tmp_path, monkeypatch):
    cluster = site().apply()
    cluster.edit("Deployment/scaled", "alice", (f"{MAIN}/image", "b"))
    expected = cluster.drift()
    faults = {}

    def relay(request):
        fault = next(
            faults.setdefault(request.path, iter(["throttle", "drop"] if "deployments" in request.path else [])), None
        )
        if fault == "throttle":
            request.reply(429, b"Too many requests")
        elif fault == "drop":
            request.drop()
        else:
            request.reply(*cluster.plane.request("GET", request.path, user=reader))

    monkeypatch.setattr(client, "PAGE_SIZE", 1)
    with serving(relay) as proxy:
        cluster.kubeconfig = write_kubeconfig(tmp_path / "config", {"proxy": proxy.url})
        assert cluster.drift() == expected != []
    assert sum("deployments" in path and "continue=" in path for path in proxy.paths) >= 3
    assert not any("secret" in path for path in proxy.paths)


def test_no_kind_waits_for_its_turn(site, reader, tmp_path):
    """Or a server that lists nothing, as when its etcd is down, would be waited for once for each batch of kinds."""
    cluster, asked, all_asked = site(FIXED).apply(), set(), threading.Event()
    inventory = Inventory(client.connect(cluster.kubeconfig, None))
    served = [kind for kind in RENDERED_KINDS if inventory.find(kind)]

    def relay(request):
        if "labelSelector" in request.path:
            asked.add(request.path)
            if len(asked) == len(served):
                all_asked.set()
            all_asked.wait(2 * client.TIMEOUT_SECONDS)
        request.reply(*cluster.plane.request("GET", request.path, user=reader))

    with serving(relay) as proxy:
        cluster.kubeconfig = write_kubeconfig(tmp_path / "config", {"proxy": proxy.url})
        assert cluster.drift() == []
