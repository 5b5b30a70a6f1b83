"""What `gen drift` and `gen status` share: clusters that cannot be read, mistaken calls and annotations."""

import json
import os
import socket

import pytest

from generator.kube.api import client
from tests.support.live.stub_server import serving, write_kubeconfig


@pytest.mark.parametrize("verb", ["drift", "status"])
def test_clusters_that_cannot_be_read_cost_the_others_nothing(site, verb, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 3.0)
    for name in ("closed", "silent", "unknown"):
        site.add_cluster(name)
    with serving(lambda request: request.hang()) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        others = {"silent": silent.url, "closed": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        site.kubeconfig = f"{site.kubeconfig}{os.pathsep}{write_kubeconfig(tmp_path / 'others', others)}"
        result = site.read_live(verb, "--format", "json")
    errors = {one["name"]: "".join(one["errors"]) for one in result.json["clusters"]}
    assert (result.code, errors.pop(site.name)) == (2, "")
    for name, cause in {"closed": "refused", "silent": "no answer", "unknown": "has no context unknown"}.items():
        assert cause in errors[name]
        assert f"gen: {name}: {errors[name]}\n" in result.err


def test_a_user_without_the_role_is_never_told_that_all_is_well(site):
    site.kubeconfig = site.plane.kubeconfig_for("nobody")
    drift, status = site.read_live("drift"), site.read_live("status", "--record")
    assert (drift.code, drift.out, status.code) == (2, "", 2)
    assert drift.err.count("kustomize/drift-reader") == status.err.count("kustomize/drift-reader") == 1
    assert {one["state"] for one in site.status()["runs"]} == {"unknown"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("drift --cluster wset", "Did you mean west?"),
        ("status --context other", "--context is for one cluster"),
        ("status --context test trian", "Did you mean train?"),
        ("status --record --keep-failed 6", "'6' is not a duration"),
    ],
)
def test_a_mistaken_call(site, words, message):
    site.add_cluster("west")
    result = site.read_live(*words.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_annotations(site):
    site.end("train-a", "Failed", hours_ago=1)
    site.plane.kubectl("scale", "deployment/serve", "--namespace", site.name, "--replicas", "5")
    drift, status = (site.read_live(verb, "--format", "github") for verb in ("drift", "status"))
    [line] = drift.out.splitlines()
    assert line.startswith(
        f"::error file=rendered/{site.name}/servers/serve/deployment.yaml,title=drift::"
        f"{site.name}: changed Deployment {site.name}/serve%0Aspec.replicas: changed by kubectl"
    )
    assert status.out == f"::warning title=failed::train-a on {site.name}: Told: by the test\n"
    assert (drift.code, status.code) == (1, 0)


def test_the_api_server_judges_the_user_that_the_kubeconfig_acts_as(site, reader):
    site.kubeconfig = site.plane.kubeconfig_for("admin")
    config = json.loads(site.kubeconfig.read_text())
    for user, code in ("nobody", 2), (reader, 0):
        config["users"][0]["user"]["as"] = user
        site.kubeconfig.write_text(json.dumps(config))
        assert site.read_live("status").code == code
