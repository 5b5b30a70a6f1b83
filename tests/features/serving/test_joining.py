"""The scripts that join vLLM's hosts, run by Bash. vLLM and Ray are stand-ins that note how they were called."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from generator.features.serving.engines.vllm_hosts import RAY_PORT
from tests.features.serving.servers import containers, rendered

pytestmark = pytest.mark.slow

RAY_MODULE = """\
seen = []
def init(address): pass
def nodes():
    seen.append({"Alive": True})
    print("nodes", len(seen), flush=True)
    return [{"Alive": False}, *seen]
"""
SERVE = "vllm|serve|my model|--host=0.0.0.0|--port=8000|--tensor-parallel-size=8|--pipeline-parallel-size=2"
NODES = "--nnodes=2|--node-rank={}|--master-addr=127.0.0.1"


@pytest.fixture
def calls(fleet, tmp_path):
    """Runs a pod's command in an image that has these programs."""
    (tmp_path / "ray.py").write_text(RAY_MODULE)
    (tmp_path / "python3").symlink_to(os.path.realpath(sys.executable))
    for name in ("bash", "sleep"):
        (tmp_path / name).symlink_to(shutil.which(name))

    def run(role, *programs, more=""):
        objects = rendered(
            fleet, f"engine: vllm\naccelerator: h100\ngpus: 8\nnodes: 2\nargs: {{--model: my model, {more}}}"
        )
        for name in programs:
            (tmp_path / name).write_text(f'#!{shutil.which("bash")}\nIFS="|"; echo "{name}|$*"\n')
            (tmp_path / name).chmod(0o755)
        group = {"LWS_GROUP_SIZE": "2", "LWS_WORKER_INDEX": str(int(role == "worker"))}
        env = group | {"LWS_LEADER_ADDRESS": "127.0.0.1", "PATH": str(tmp_path), "PYTHONPATH": str(tmp_path)}
        main = containers(objects, role)["main"]
        with socket.create_server(("127.0.0.1", 0)) as head:
            port = str(head.getsockname()[1])
            words = [word.replace("$$", "$").replace(str(RAY_PORT), port) for word in main["command"] + main["args"]]
            done = subprocess.run(words, env=env, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.replace(port, "PORT").splitlines()

    return run


def test_with_ray_vllm_starts_once_every_host_has_joined(calls):
    assert calls("leader", "vllm", "ray") == [
        "ray|start|--head|--port=PORT",
        "nodes 1",
        "nodes 2",
        f"{SERVE}|--distributed-executor-backend=ray",
    ]
    assert calls("worker", "vllm", "ray") == ["ray|start|--address=127.0.0.1:PORT|--block"]


def test_without_ray_each_host_runs_vllm(calls):
    assert calls("leader", "vllm") == [f"{SERVE}|{NODES.format(0)}"]
    assert calls("worker", "vllm") == [f"{SERVE}|{NODES.format(1)}|--headless"]


def test_headless_workers_get_no_api_servers(calls):
    assert calls("worker", "vllm", more="-asc: 4")[0].endswith("|--headless|--api-server-count=0")
    assert "--api-server-count=0" not in calls("leader", "vllm", more="-asc: 4")[0]


def test_ray_is_told_how_many_data_parallel_ranks_a_node_holds(calls):
    assert "--data-parallel-" not in calls("leader", "vllm", more="-dp: 8")[-1]
    line = calls("leader", "vllm", "ray", more="-dp: 8")[-1]
    assert line.endswith("=ray|--data-parallel-backend=ray|--data-parallel-size-local=4")
