"""Each walkthrough in a real shell. Programs that need Google Cloud, a registry or a cluster only note their words."""

import json
import os
import re
import subprocess

import pytest
import typer.main

from generator.commands.app import application
from tests.docs.pages import blocks
from tests.runtime import environment
from tests.runtime.examples import GEN
from tests.runtime.server import support
from tests.support.netns import run_isolated
from tests.support.objects import build
from tests.support.repo import PROJECT, Repo
from tests.support.tools import tool

STAND_INS = ("gcloud", "docker", "kubectl", "helm", "curl", "tar")
NOTE = """line=$(printf '%s\\t' "${0##*/}" "$@"); echo "$line" >> "$HOME/calls"\n"""
# The page, its cluster, and what its first commit launches.
WALKTHROUGHS = [
    ("maxdiffusion", "tpu-training", ["sd2-base"]),
    ("maxtext", "tpu-training", ["maxtext-8b-multi", "maxtext-8b-single"]),
    ("jetstream", "jetstream-maxtext", ["data-loader-7b"]),
    ("mnist", "gke-gpu-cluster", ["mnist-training-job", "test-tensorflow"]),
    ("ui", "shared-gpu", ["cuda-test"]),
]
# What a page must install if its manifests hold the text.
CONTROLLERS = {
    "kind: JobSet": "/jobset/releases/",
    "kind: ClusterQueue": "/kueue/releases/",
    "kind: HorizontalPodAutoscaler": "custom-metrics-stackdriver-adapter/deploy",
    "external-dns.kubernetes.io/hostname": "helm install external-dns",
}


def shell_blocks(page):
    return blocks(f"docs/walkthroughs/{page}.md", "sh")


def follow(page, home):
    """Returns the words of each call of a stand-in."""
    scripts = dict.fromkeys(STAND_INS, NOTE)
    scripts["gen"] = f'case $1 in status|logs|run) {NOTE};; *) exec "{GEN}" "$@";; esac\n'
    (home / "bin").mkdir()
    for name, text in scripts.items():
        (home / "bin" / name).write_text(f"#!/bin/sh\n{text}")
        (home / "bin" / name).chmod(0o755)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    # The stand-in for `gen status --record` records nothing, so a later commit may be empty.
    script = "".join(shell_blocks("project") + shell_blocks(page)).replace("git commit", "git commit --allow-empty")
    env = {"HOME": str(home), "PATH": f"{home}/bin{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-euo", "pipefail", "-c", f"{script}wait"]
    done = subprocess.run(command, cwd=PROJECT, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return [line.split("\t")[:-1] for line in (home / "calls").read_text().splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize(("page", "cluster", "launched"), WALKTHROUGHS)
def test_a_walkthrough_makes_all_that_its_specs_need(page, cluster, launched, tmp_path):
    calls = follow(page, tmp_path)
    repo, said = Repo(tmp_path / "walkthrough"), "\n".join(map(" ".join, calls)) + "\n"
    assert repo.findings() == []
    assert sorted(repo.listed(cluster)) == launched
    assert f"kubectl apply --server-side -k rendered/{cluster}\n" in said
    assert build(repo.root / "rendered" / cluster)

    manifests = b"".join(repo.tree().values()).decode()
    assert "example-project" not in manifests
    for image in re.findall(r"image: (\S+/my-project/\S+)", manifests):
        assert f" -t {image} " in said and f"docker push {image}\n" in said
    for bucket in re.findall(r"(?:gs://|bucketName: )([-\w]+)", manifests):
        assert f"gcloud storage buckets create gs://{bucket} " in said and "--role=roles/storage.object" in said
    assert [install for text, install in CONTROLLERS.items() if text in manifests and install not in said] == []
    (location,) = re.findall(rf"clusters create {cluster} .*--location=(\S+)", said)
    assert all(f"clusters {verb} {cluster} --location {location}\n" in said for verb in ("get-credentials", "delete"))

    verbs = typer.main.get_command(application()).commands
    for program, verb, *words in calls:
        if program == "docker" and "-f" in words:
            assert os.path.isfile(words[words.index("-f") + 1])
        if program == "gen":
            verbs[verb].make_context(verb, list(words))
            assert verb != "logs" or (repo.root / "rendered" / cluster / "workloads" / words[0]).is_dir()


def run_locally(script, tmp_path):
    """In a copy of the examples, with the packages that the page installs."""
    root = Repo.of_example(tmp_path / "clone").root
    env = support.variables(PYTHONPATH=support.stubs(), HOME=tmp_path)
    folders = environment.maxtext().parent, GEN.parent, os.path.dirname(tool("curl")), os.environ["PATH"]
    env["PATH"] = os.pathsep.join(map(str, folders))
    done = run_isolated(
        ["bash", "-ec", f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"], cwd=root, env=env
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


@pytest.mark.by_hand
@pytest.mark.runtime
def test_the_maxtext_examples_run_on_cpu(tmp_path):
    output = run_locally(shell_blocks("maxtext")[-1], tmp_path)
    assert "completed step: 1," in output and output.count("TFLOP/s is") == 4 + 2


@pytest.mark.by_hand
@pytest.mark.runtime
def test_the_tiny_chain_ends_in_an_answer(tmp_path):
    _install, *steps = shell_blocks("tiny-chain")
    output = run_locally("".join(steps), tmp_path)
    assert "tiny-serving/39/items" in output and "Config param" not in output
    assert len(json.loads(re.search(r'"token_ids": ?(\[.*?\])', output)[1])) == 8
    assert re.search(r"jetstream_request_success_count_total\S* 1\.0", output)
