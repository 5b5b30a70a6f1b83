"""`gen status` on an applier that fails. tests/stories has the same with real Argo CD."""

import pytest
import yaml

from tests.support.live.cluster import ROLE, apply, path_of

REFUSED = {"kind": "Deployment", "name": "serve", "status": "SyncFailed", "message": "admission webhook denied it"}
BEHIND = {"sync": {"status": "OutOfSync"}}


def operation(phase, *resources, **more):
    result = {"revision": "abc", "resources": [{"group": "", "version": "v1", "namespace": ""} | r for r in resources]}
    state = {"phase": phase, "operation": {}, "startedAt": "2026-01-01T00:00:00Z", "syncResult": result}
    return {"operationState": state | more}


def with_status(site, kind, name, status):
    (manifest,) = (each for each in site.objects(f"{site.name}/sync") if each["metadata"]["name"] == name)
    assert manifest["kind"] == kind
    apply(
        site.plane, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": manifest["metadata"]["namespace"]}}
    )
    apply(site.plane, manifest)
    site.plane.patch(path_of(manifest) + ("/status" if kind == "RootSync" else ""), {"status": status})


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (BEHIND | operation("Failed", REFUSED), "Deployment serve: admission webhook denied it"),
        (BEHIND | operation("Running", retryCount=2, message="not found.\nRetrying"), "not found. Retrying"),
        (
            {"conditions": [{"type": "ComparisonError", "message": "https://me:hunter22@git.example.com is gone"}]},
            "https://me:********@git.example.com is gone",
        ),
        (BEHIND | operation("Succeeded", retryCount=1), None),
        ({"sync": {"status": "Synced"}} | operation("Failed", REFUSED), None),
    ],
)
def test_argo_cd(site, status, error):
    with_status(site, "Application", name := f"gen-{site.name}-servers", status)
    found = site.status()
    assert found["clusters"][0]["appliers"] == [{"kind": "Application", "name": name, "error": error}]
    assert found["servers"][0]["reason"] == ("may be out of date: the applier is failing" if error else "")


def test_config_sync(site):
    site.edit("gen.yaml", "repo: r", "repo: r, tool: configsync")
    site.workload("new", "extends: here\ncommand: a")
    site.launch()
    said = "KNV2009: failed to apply Job.batch\n\nFor more information, see https://g.co/cloud/acm-errors#knv2009"
    with_status(site, "RootSync", f"gen-{site.name}", {"sync": {"errors": [{"code": "2009", "errorMessage": said}]}})
    result, line = site.read_live("status"), f"RootSync gen-{site.name} is failing: KNV2009: failed to apply Job.batch"
    assert (result.code, result.out.splitlines()[1]) == (0, f"  {line}")
    assert site.status("new")["runs"][0]["reason"] == "Git lists it, but the applier is failing"
    assert site.read_live("status", "--format", "github").out.startswith(f"::warning title={site.name}::{line}\n")


def test_a_role_without_the_appliers_still_works(site):
    with_status(site, "Application", f"gen-{site.name}-runs", BEHIND)
    role = yaml.safe_load(ROLE.read_text()) | {"metadata": {"name": "former-reader"}}
    role["rules"] = [rule for rule in role["rules"] if rule["resources"] not in (["applications"], ["rootsyncs"])]
    apply(site.plane, role)
    site.plane.kubectl("create", "clusterrolebinding", "former-reader", "--clusterrole=former-reader", "--user=user-3")
    site.kubeconfig = site.plane.kubeconfig_for("user-3")
    site.plane.wait_for(lambda: site.read_live("status").code == 0, "the role")
    assert site.status()["clusters"][0]["appliers"] == []
