"""What release 1.1 added to format 1 opens whole. tests/data/release-1.1 is never rendered again, nor edited."""

import shutil

import pytest

from tests.support.repo import PROJECT, Repo

LAUNCHED = ("embed", "evaluate", "rl", "train", "tune-a", "tune-b")
RUNS = "specs/vision/runs.yaml"


@pytest.fixture
def stored(tmp_path):
    repo = Repo(shutil.copytree(PROJECT / "tests/data/release-1.1", tmp_path / "stored"))
    repo.commit()
    return repo


def folders(repo):
    return {run: repo.tree(f"rendered/east/workloads/{run}") for run in LAUNCHED}


def actions(repo):
    return {run["run"]: run["action"] for run in repo.gen("plan", "--format", "json").json["runs"]}


def test_launched_runs_keep_their_bytes_and_their_states(stored):
    before = folders(stored)
    assert all(before.values()) and stored.errors() == []
    assert actions(stored).keys().isdisjoint(LAUNCHED)
    stored.render()
    assert folders(stored) == before
    assert stored.listed() == ["embed", "nightly", "train", "tune-b"]
    assert stored.listed(section="servers") == ["chat"]


def test_a_paused_run_comes_back_with_its_bytes(stored):
    before = folders(stored)
    assert stored.gen("resume", "rl").code == 0
    assert actions(stored)["rl"] == "resume"
    stored.render()
    assert folders(stored) == before and "rl" in stored.listed()


def test_a_priority_can_still_change_without_a_rerun(stored):
    stored.edit(RUNS, "priority: high", "priority: low")
    assert actions(stored)["train"] == "reprioritize"


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("stallAfter: 30m", "stallAfter: 1h", {"frozen"}),
        ("count: 20", "count: 21", {"frozen"}),
        ("endsWith: trainer", "endsWith: sampler", {"frozen"}),
        ("watchdog: Yes", "watchdog: true", set()),
        ("imagePullPolicy: always", "imagePullPolicy: Always", set()),
    ],
)
def test_the_same_edits_count_as_a_change(stored, old, new, codes):
    stored.edit(RUNS, old, new)
    assert {code for _, _, code in stored.errors()} == codes


def test_a_server_still_knows_which_input_was_evaluated(stored):
    before = stored.tree("rendered/east/servers/chat")
    stored.edit("gen.yaml", "chat/2", "chat/3")
    stored.render()
    assert stored.tree("rendered/east/servers/chat") == before


def test_recorded_usage_still_adds_up(stored):
    (row,) = stored.gen("usage", "--by", "team", "--format", "json").json["usage"]
    assert (row["name"], row["chipHours"], row["cost"]) == ("vision", 160, 496)
