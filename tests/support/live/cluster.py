"""Steps that the tests of live clusters share."""

import json
import os
from base64 import urlsafe_b64encode
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

import yaml

ROOT = Path(__file__).parents[3]
ROLE = ROOT / "kustomize/drift-reader/role.yaml"
# kubectl prunes across namespaces only where the parent of the set is in none.
APPLY_SETS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sets.test.gen.dev, labels: {applyset.kubernetes.io/is-parent-type: "true"}}
spec:
  group: test.gen.dev
  scope: Cluster
  names: {kind: Set, plural: sets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""


def grant_shipped_role(plane, user="reader", folder="drift-reader", probe="/apis/batch/v1/jobs?limit=1"):
    role = yaml.safe_load((ROOT / "kustomize" / folder / "role.yaml").read_text())
    binding = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": f"live-{user}-{folder}"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role["metadata"]["name"]},
        "subjects": [{"kind": "User", "name": user}],
    }
    plane.apply([role, binding])
    plane.wait_for(lambda: plane.request("GET", probe, user=user)[0] != 403, "the role")
    return user


def path_of(manifest):
    version, metadata = manifest["apiVersion"], manifest["metadata"]
    plural = manifest["kind"].lower() + ("es" if manifest["kind"].endswith("s") else "s")
    within = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{within}/{plural}/{metadata['name']}"


def apply(plane, manifest, manager="kubectl"):
    path = f"{path_of(manifest)}?fieldManager={manager}&force=true"
    return plane.call("PATCH", path, manifest, content_type="application/apply-patch+yaml")


def edit(plane, manifest, manager, *operations):
    """A JSON patch: `("/spec/replicas", 3)` sets a field, `("/spec/replicas",)` removes it."""
    steps = [
        {"op": "add", "path": path, "value": value[0]} if value else {"op": "remove", "path": path}
        for path, *value in operations
    ]
    path = f"{path_of(manifest)}?fieldManager={manager}"
    return plane.call("PATCH", path, json.dumps(steps).encode(), content_type="application/json-patch+json")


def sync(plane, repo, cluster="east"):
    """Plays the applier: applies the cluster's overlay on the server's side, and prunes what has left it."""
    parent = f"/apis/test.gen.dev/v1/sets/{cluster}"
    if plane.request("GET", parent)[0] == 404:
        plane.apply(APPLY_SETS)
        plane.wait_for(lambda: plane.request("GET", "/apis/test.gen.dev/v1/sets")[0] == 200, "the CRD")
        digest = urlsafe_b64encode(sha256(f"{cluster}..Set.test.gen.dev".encode()).digest()).decode().rstrip("=")
        notes = {"applyset.kubernetes.io/tooling": "kubectl/v1", "applyset.kubernetes.io/contains-group-kinds": ""}
        labels = {"applyset.kubernetes.io/id": f"applyset-{digest}-v1"}
        metadata = {"name": cluster, "labels": labels, "annotations": notes}
        apply(plane, {"apiVersion": "test.gen.dev/v1", "kind": "Set", "metadata": metadata}, "kubectl-applyset")
    with patch.dict(os.environ, KUBECTL_APPLYSET="true"):
        pruning = ("--prune", f"--applyset=sets.test.gen.dev/{cluster}")
        plane.kubectl("apply", "--server-side", *pruning, "-k", repo.root / "rendered" / cluster)


def end(plane, path, how, at="2026-01-01T00:00:00Z"):
    """Plays the controller of the JobSet at `path`. `how` is Completed or Failed."""
    ended = {"type": how, "status": "True", "reason": "Told", "message": "by the test", "lastTransitionTime": at}
    plane.patch(f"{path}/status", {"status": {"conditions": [ended]}})
