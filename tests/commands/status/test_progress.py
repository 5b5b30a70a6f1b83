"""Progress, filters, pools and outdated runs in `gen status`. maxtext-0.2.5.txt is from a real run on CPU."""

import math
from pathlib import Path

import pytest

from generator.commands.status import command, progress
from generator.commands.status.progress import parse_progress
from tests.support.live.cluster import apply, edit, path_of

MAXTEXT = Path(__file__).with_name("maxtext-0.2.5.txt").read_text().splitlines()
MAXDIFFUSION = "completed step: 99, seconds: 2.500, TFLOP/s/device: 101.000, loss: 0.125"


def test_real_maxtext_output():
    found = parse_progress("\n".join(MAXTEXT[:-7]))
    assert (found.step, found.steps, found.step_seconds, found.loss) == (4, 12, 0.172, 10.884)
    assert found.seconds_left == pytest.approx(7 * 0.172)
    assert math.isnan(parse_progress(MAXTEXT[-1].replace(" loss: 10.859", " loss: nan")).loss)
    assert parse_progress("Epoch 1, loss: 3.0") is None


@pytest.mark.parametrize(
    ("words", "steps"),
    [("max_train_steps=300", 300), ("steps=5 eval_steps=9 steps=7", 7), ("steps=$STEPS", None), ("steps=1e5", None)],
)
def test_the_number_of_steps_in_a_command(words, steps):
    assert parse_progress(MAXDIFFUSION, words).steps == steps


def start(site, node, run, lines, image=None):
    jobset = site.find(f"JobSet/{run}")
    counts = {"name": "slice", "ready": 1, "active": 1, "failed": 0, "succeeded": 0, "suspended": 0}
    site.plane.patch(f"{path_of(jobset)}/status", {"status": {"replicatedJobsStatus": [counts]}})
    spec = {"containers": [{"name": "main", "image": image, "args": ["max_train_steps=1540"]}]} if image else {}
    for rank, log in enumerate(lines):
        node.pod(f"JobSet/{run}", str(rank), log, rank=rank, spec=spec, startTime="2026-01-01T00:00:00Z")


def test_progress_comes_from_the_logs_that_the_user_may_read(site, node, reader, monkeypatch):
    monkeypatch.setattr(progress, "TAIL_LINES", 3)  # So that the number of steps is only in the head.
    start(site, node, "train-a", [MAXTEXT[:-7]])
    start(site, node, "train-b", [["only process 0 logs"], [MAXDIFFUSION]], "example.com/maxdiffusion")
    assert {run["name"]: run["progress"] for run in site.status()["runs"]} == {
        "convert": None,
        "train-a": {"step": 4, "steps": 12, "stepSeconds": pytest.approx(0.153), "loss": 10.884, "secondsLeft": 1},
        "train-b": {"step": 99, "steps": 1540, "stepSeconds": 2.5, "loss": 0.125, "secondsLeft": 3600},
    }
    head, row = site.read_live("status", "train-b").out.splitlines()[1:]
    assert (head.split()[-5:-1], row.split()[-4:]) == (
        ["STEP", "S/STEP", "LOSS", "LEFT"],
        ["99/1,540", "2.50", "0.125", "1h0m"],
    )

    site.kubeconfig = site.plane.kubeconfig_for(reader)
    result = site.read_live("status")
    assert (result.code, "STEP" in result.out, "kustomize/log-reader" in result.err) == (0, False, True)


def test_pools_show_what_is_used_idle_and_queued(site, node):
    start(site, node, "train-a", [[]])
    edit(site.plane, site.find("JobSet/train-b"), "kueue", ("/spec/suspend", True))
    pool = {"cluster": site.name, "name": f"{site.name}-tpu", "chips": 32, "used": 16, "idle": 16, "queued": 16}
    assert site.status()["pools"] == [pool]
    last = site.read_live("status").out.splitlines()[-1]
    assert last.split() == [pool["name"], "16", "16", "16", "█" * 10 + "░" * 10 + "+" * 10]


def test_all_roles_and_parallel_tasks_count(site):
    usual = "extends: here\naccelerator: v5p-32\ncommand: a\n"
    site.workload("rl", usual + "roles: {learner: {}, sampler: {}}")
    site.edit("specs/cluster.yaml", "pools:", f"pools:\n  {site.name}-small: {{accelerator: v5e-4, slices: 3}}")
    site.workload("embed", usual.replace("v5p-32", "v5e-4") + "tasks: {count: 9, parallel: 3}")
    site.launch()
    assert [run["chips"] for run in site.status("embed", "rl")["runs"]] == [12, 32]
    for title in "Job/embed", "JobSet/rl":
        apply(site.plane, site.find(title))
    assert [(run["live"], run["chips"]) for run in site.status("embed", "rl")["runs"]] == [(True, 12), (True, 32)]


def test_filters_and_outdated_runs(site):
    labels = ("/metadata/labels/gen.dev~1owner", "ada"), ("/metadata/labels/gen.dev~1team", "vision")
    for title in "JobSet/train-a", "Deployment/serve":
        edit(site.plane, site.find(title), "test", *labels)
    site.end("train-b", "Failed")
    site.workload("later", "extends: here\ncommand: a\nowner: lin\nafter: [train-a]")

    def names(*words):
        found = site.status(*words)
        return [each["name"] for each in found["runs"] + found["servers"]]

    assert names("--owner", "ada") == names("--team", "vision", "--team", "speech") == ["train-a", "serve"]
    assert names("--owner", "lin") == ["later"]
    assert names("--state", "failed,queued") == names("*-b") == ["train-b"]
    assert site.read_live("status", "--owner", "ada", "--state", "failed")[:3] == (0, "", "No run or Server matches\n")
    assert "Did you mean running?" in site.read_live("status", "--state", "runing").err

    assert not any(run["outdated"] for run in site.status()["runs"])
    site.edit("specs/cluster.yaml", "a:1", "a:2")
    assert [run["name"] for run in site.status()["runs"] if run["outdated"]] == ["convert", "train-a"]
    assert "outdated; " in site.read_live("status", "convert").out


def test_watch_reads_the_cluster_again(site, monkeypatch):
    def stop():
        raise OSError("enough")

    rounds = [lambda: site.end("train-a"), stop]
    monkeypatch.setattr(command, "sleep", lambda _: rounds.pop(0)())
    rows = [line.split() for line in site.read_live("status", "train-a", "--watch").out.splitlines()]
    assert [row[2] for row in rows if row[0] == "train-a"] == ["starting", "succeeded"]
