"""Many clusters at once."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from generator.commands.common import live_clusters as fleet
from generator.kube.api import kubeconfig
from tests.support.live.stub_server import serving, write_kubeconfig

pytestmark = pytest.mark.slow

GEN = Path(sys.executable).with_name("gen")
NAMES = [f"c{number}" for number in range(40)]


def test_all_are_asked_at_once_though_the_shell_allows_few_open_files(repo, tmp_path):
    (repo.root / "specs/cluster.yaml").unlink()
    for name in NAMES:
        fields = f"name: {name}\nproject: example-project\nlocation: us-east5-b\ncontext: {name}"
        repo.write(f"specs/{name}.yaml", f"kind: Cluster\n{fields}\n")
    everyone = threading.Barrier(len(NAMES), timeout=30)

    def answer(request):
        if request.path == "/apis":
            everyone.wait()
        request.reply(200, {"groups": [], "resources": []})

    with serving(answer) as server:
        path = write_kubeconfig(tmp_path / "config", dict.fromkeys(NAMES, server.url))
        command = ["bash", "-c", 'ulimit -Sn 32; "$@"', "-", GEN, "status", "--kubeconfig", path]
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.count("no runs or servers")) == (0, "", len(NAMES))


def test_the_kubeconfig_is_parsed_once_and_each_cluster_gets_its_own_token(tmp_path, monkeypatch):
    """Two contexts may share a user whose plugin answers by the cluster."""
    script = (
        "import json, os; cluster = json.loads(os.environ['KUBERNETES_EXEC_INFO'])['spec']['cluster'];"
        "print(json.dumps({'status': {'token': cluster['server'][-1]}}))"
    )
    user = {"exec": {"command": sys.executable, "args": ["-c", script], "provideClusterInfo": True}}
    parsed, parse = [], kubeconfig.KubeConfigMerger
    monkeypatch.setattr(kubeconfig, "KubeConfigMerger", lambda paths: parsed.append(paths) or parse(paths))
    with serving(lambda request: request.reply(200, {"groups": []})) as server:
        path = str(write_kubeconfig(tmp_path / "config", {name: f"{server.url}/{name}" for name in "ab"}, user))
        assert fleet.read_all({"a": "a", "b": "b"}, path, lambda _, name: name) == {"a": "a", "b": "b"}
    assert parsed == [path]
    assert {one.path: one.headers["Authorization"] for one in server.seen} == {
        "/a/apis": "Bearer a",
        "/b/apis": "Bearer b",
    }
