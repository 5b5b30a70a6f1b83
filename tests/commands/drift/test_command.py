"""`gen drift` on rendered objects."""

from tests.support.live.cluster import apply, edit, path_of
from tests.support.live.site import SERVER

POD, MAIN = "/spec/template/spec", "/spec/template/spec/containers/0"
AT_POD, AT_MAIN = "spec.template.spec", "spec.template.spec.containers[name=main]"
SLICE = "/spec/replicatedJobs/0"
# The object, the JSON patch, and the change that is to be reported.
PLANTED = [
    ("Deployment", ("/spec/replicas", 0), "changed spec.replicas"),
    ("Deployment", ("/spec/paused", True), "added spec.paused"),
    ("Deployment", (f"{MAIN}/image", "b"), f"changed {AT_MAIN}.image"),
    ("Deployment", (f"{MAIN}/command", ["sh"]), f"added {AT_MAIN}.command"),
    ("Deployment", (f"{MAIN}/env/0/value", "x"), f"changed {AT_MAIN}.env[name=A].value"),
    ("Deployment", (f"{MAIN}/env/1",), f"removed {AT_MAIN}.env[name=B]"),
    ("Deployment", (f"{MAIN}/env/-", {"name": "C", "value": "c"}), f"added {AT_MAIN}.env[name=C]"),
    ("Deployment", (f"{MAIN}/resources/requests/cpu", "500m"), f"changed {AT_MAIN}.resources.requests.cpu"),
    ("Deployment", (f"{MAIN}/readinessProbe",), f"removed {AT_MAIN}.readinessProbe"),
    ("Deployment", (f"{POD}/hostPID", True), f"added {AT_POD}.hostPID"),
    ("Deployment", (f"{POD}/containers/-", {"name": "x", "image": "x"}), f"added {AT_POD}.containers[name=x]"),
    ("Service", ("/spec/selector/gen.dev~1server", "other"), 'changed spec.selector["gen.dev/server"]'),
    ("Service", ("/spec/ports/0/port", 81), "changed spec.ports[name=http].port"),
    ("Job", ("/spec/backoffLimit", 3), "changed spec.backoffLimit"),
    ("Job", ("/spec/ttlSecondsAfterFinished", 60), "added spec.ttlSecondsAfterFinished"),
    ("JobSet/a", ("/spec/suspend", True), "added spec.suspend"),
    ("JobSet/a", (f"{SLICE}/replicas", 2), "changed spec.replicatedJobs[name=slice].replicas"),
    (
        "JobSet/b",
        ("/metadata/labels/kueue.x-k8s.io~1queue-name",),
        'removed metadata.labels["kueue.x-k8s.io/queue-name"]',
    ),
    ("ClusterQueue", ("/spec/stopPolicy", "Hold"), "added spec.stopPolicy"),
    ("ResourceFlavor/tpu", ("/spec/nodeLabels/zone", "a"), "added spec.nodeLabels.zone"),
    ("Namespace", ("/metadata/labels/team", "a"), "added metadata.labels.team"),
    (
        "ServiceAccount/trainer",
        ("/metadata/annotations/iam.gke.io~1gcp-service-account", "a"),
        'changed metadata.annotations["iam.gke.io/gcp-service-account"]',
    ),
]


def test_each_planted_change_is_reported_and_nothing_else(site):
    assert site.read_live("drift").code == 0
    for title, operation, _ in PLANTED:
        edit(site.plane, site.find(title), "alice", operation)
    changes = [(one["kind"], change) for one in site.drift() for change in one["changes"]]
    assert sorted((kind, f"{one['change']} {one['path']}") for kind, one in changes) == sorted(
        (title.partition("/")[0], change) for title, _, change in PLANTED
    )
    assert {one["by"] for _, one in changes if one["change"] != "removed"} == {"alice"}


def test_the_report_of_drift(site):
    image = "example.com/a:\x1b[2J"
    edited = edit(site.plane, site.find("Deployment"), "alice", (f"{MAIN}/image", image))
    [at] = [entry["time"] for entry in edited["metadata"]["managedFields"] if entry["manager"] == "alice"]
    site.plane.call("DELETE", path_of(site.find("JobSet/a")))
    apply(site.plane, site.find("Service") | {"metadata": site.find("Service")["metadata"] | {"name": "old"}})
    name, result = site.name, site.read_live("drift")
    assert (result.code, result.err) == (1, "")
    assert result.out.startswith(f"{name}: 3 differences in ")
    assert result.out.splitlines()[1:] == [
        f"  orphan Service {name}/old",
        f"  changed Deployment {name}/serve  rendered/{name}/servers/serve/deployment.yaml",
        f"    {AT_MAIN}.image: changed by alice at {at}",
        '      git:  "example.com/a:1"',
        '      live: "example.com/a:\\u001b[2J"',
        f"  missing JobSet {name}/train-a  rendered/{name}/workloads/train-a/jobset.yaml",
    ]
    change = {"change": "changed", "path": f"{AT_MAIN}.image", "git": "example.com/a:1", "live": image}
    assert site.drift()[1] == {
        "cluster": name,
        "drift": "changed",
        "group": "apps",
        "kind": "Deployment",
        "namespace": name,
        "name": "serve",
        "run": None,
        "server": "serve",
        "file": f"rendered/{name}/servers/serve/deployment.yaml",
        "unmerged": False,
        "note": None,
        "changes": [change | {"by": "alice", "at": at}],
    }


def test_what_is_not_merged_yet_is_told_from_what_the_applier_has_not_done(site):
    site.edit("specs/serve.yaml", "replicas: 2", "replicas: 3")
    assert site.gen("rerun", "convert").code == 0
    expected = [("changed", "serve"), ("orphan", "convert"), ("missing", "convert-r2")]
    for unmerged in (True, False):
        assert [(one["drift"], one["name"], one["unmerged"]) for one in site.drift()] == [
            (*e, unmerged) for e in expected
        ]
        site.launch()


def test_a_server_that_was_scaled_to_nothing_by_hand(site):
    """Its autoscaler would never start it again."""
    site.server("serve", SERVER + "autoscale: {min: 2, max: 4, metrics: {cpu: 60%}}")
    site.launch()
    for manifest in site.objects(f"{site.name}/servers/serve"):
        apply(site.plane, manifest)
    scale = ("scale", "deployment/serve", "--namespace", site.name, "--replicas")
    site.plane.kubectl(*scale, "3")
    assert site.drift() == []
    site.plane.kubectl(*scale, "0")
    [[change]] = [one["changes"] for one in site.drift()]
    assert (change["path"], change["live"], change["by"]) == ("spec.replicas", 0, None)
    [server] = site.status()["servers"]
    assert (server["state"], server["reason"]) == ("stopped", "its spec does not stop it; see gen drift")
    site.edit("specs/serve.yaml", "autoscale:", "stopped: true\nautoscale:")
    assert site.status()["servers"][0]["reason"] == ""
