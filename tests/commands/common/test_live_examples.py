"""This project's own specs, applied to a real API server and read by a user who holds only the shipped role."""

import shutil

import pytest

from generator.features.serving.adapter import CONFIG_MAP
from tests.support.control_plane import ControlPlane
from tests.support.live.cluster import ROOT, grant_shipped_role
from tests.support.repo import Repo

pytestmark = pytest.mark.cluster
CLUSTERS = sorted(path.parent.name for path in ROOT.glob("rendered/*/kustomization.yaml"))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Without `after`, so that every run and server is applied."""
    repo = Repo(tmp_path_factory.mktemp("examples"))
    for folder in ("specs", "kustomize", "runtime"):
        shutil.copytree(ROOT / folder, repo.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "gen.yaml", repo.root)
    for path in repo.root.glob("specs/**/*.yaml"):
        path.write_text("".join(line for line in path.read_text().splitlines(True) if not line.startswith("after:")))
    repo.render()
    return repo


@pytest.fixture(scope="module")
def plane():
    with ControlPlane(controllers=True) as plane:
        grant_shipped_role(plane)
        yield plane


def has_settled(plane):
    """The controllers have been at each object, and have written what they keep there."""
    deployments, jobs = (plane.get(f"/apis/{path}")["items"] for path in ("apps/v1/deployments", "batch/v1/jobs"))
    return all(one["status"] for one in deployments + jobs)


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_an_untouched_cluster_has_no_drift(examples, plane, cluster):
    overlay = examples.root / "rendered" / cluster
    # The metrics adapter's namespace comes with the adapter.
    for one in examples.objects(f"{cluster}/platform"):
        if one["metadata"]["name"] == CONFIG_MAP:
            plane.request("POST", "/api/v1/namespaces", {"metadata": {"name": one["metadata"]["namespace"]}})
    applied = plane.kubectl("apply", "--server-side", "-k", overlay).stdout.splitlines()
    plane.wait_for(lambda: has_settled(plane), "the controllers")
    target = ("--cluster", cluster, "--kubeconfig", plane.kubeconfig_for("reader"), "--context", "test")
    drift, status = examples.gen("drift", *target), examples.gen("status", "--format", "json", *target).json
    # The clusters take turns on one server, and their names may meet.
    plane.kubectl("delete", "jobs,jobsets,deployments,leaderworkersets,services", "-Al", "gen.dev/cluster", "--wait=0")
    assert drift == (0, f"{cluster}: no drift in {len(applied)} objects\n", "")
    for section, listed in (("runs", examples.listed(cluster)), ("servers", examples.listed(cluster, "servers"))):
        assert sorted(one["name"] for one in status[section] if one["live"]) == sorted(listed)
        assert "waiting" not in {one["state"] for one in status[section]}
