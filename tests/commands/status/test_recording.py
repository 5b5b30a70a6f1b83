"""`gen status --record`."""

import os

import pytest

from tests.support.live.cluster import apply, end, path_of
from tests.support.live.site import SERVER


def test_what_a_record_releases_says_what_to_do_next(site):
    site.workload("later", "extends: here\ncommand: a\nafter: [train]")
    site.server("late", SERVER + "after: [train]")
    site.launch()
    for run in ("train-a", "train-b"):
        site.end(run, "Completed")
    result = site.read_live("status", "--record")
    notes = {line.split()[0]: line for line in result.out.splitlines()}
    for name in ("later", "late"):
        assert notes[name].endswith("its wait is over; to start it: gen render, commit and merge")
    assert "Next: gen render, then commit and merge runs.yaml and rendered/" in result.err
    site.launch()
    orphans = {one["name"]: one["note"] for one in site.drift() if one["drift"] == "orphan"}
    assert orphans == dict.fromkeys(("train-a", "train-b"), "its end is recorded, and nothing has pruned it yet")


def test_recording_keeps_comments_and_leaves_a_fresh_failure(site):
    other = "- {cluster: zone, run: old, revision: 1, outcome: failed}"
    site.write("runs.yaml", f"format: 1\nruns:\n# The disk was full.\n{other}")
    at = site.end("train-a", "Failed", hours_ago=7)
    site.end("train-b", "Failed", hours_ago=5)
    result = site.read_live("status", "--record")
    outcome = f'outcome: failed, ended: "{at}", reason: "Told: by the test"'
    new = f"- {{cluster: {site.name}, run: train-a, revision: 1, {outcome}}}"
    assert site.read("runs.yaml") == f"format: 1\nruns:\n{new}\n# The disk was full.\n{other}\n"
    assert "so that the logs stay: train-b" in result.err
    assert site.status("--record")["recorded"] == []
    assert [one["run"] for one in site.status("--record", "--keep-failed", "4h")["recorded"]] == ["train-b"]


@pytest.mark.parametrize("runs", [" []", "\n  - cluster: zone\n    run: old\n    revision: 1\n    outcome: failed"])
def test_records_in_another_layout_are_kept(site, runs):
    site.write("runs.yaml", f"format: 1\nruns:{runs}\n")
    site.end("train-a")
    site.end("train-b")
    assert site.read_live("status", "--record", "train-b").code == 0
    assert [one["name"] for one in site.status()["runs"] if one["recorded"]] == ["train-b"]
    assert ("run: old" in site.read("runs.yaml")) == ("old" in runs)


def test_recording_cures_a_deleted_spec_and_other_errors_do_not_stop_it(site):
    site.end("train-a")
    site.end("train-b")
    (site.root / "specs/train.yaml").unlink()
    site.edit("specs/serve.yaml", "replicas", "replikas")
    assert site.read_live("drift").code == 1
    assert {one["code"] for one in site.status()["findings"]} == {"in-use", "unknown-field"}
    status = site.status("--record")
    assert [one["run"] for one in status["recorded"]] == ["train-a", "train-b"]
    assert [one["code"] for one in status["findings"]] == ["unknown-field"]
    assert [(one["name"], one["listed"]) for one in status["servers"]] == [("serve", True)]


def test_the_end_of_a_copy_or_of_a_run_that_git_does_not_know_is_not_recorded(site):
    ours = site.find("JobSet/a")
    labels = ours["metadata"]["labels"]
    for change in (
        {"name": "copy"},
        {"namespace": "default"},
        {"name": "train-a-r2", "labels": labels | {"gen.dev/revision": "2"}},
    ):
        end(site.plane, path_of(apply(site.plane, ours | {"metadata": ours["metadata"] | change})), "Completed")
    status = site.status("--record", "train-a")
    assert [(one["revision"], one["state"], one["listed"]) for one in status["runs"]] == [
        (1, "starting", True),
        (2, "succeeded", False),
    ]
    assert status["recorded"] == []


def test_a_full_disk_leaves_the_records_as_they_were(site, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    site.record("old", cluster="zone")
    site.end("train-a")
    before = site.read("runs.yaml"), sorted(site.root.iterdir())
    monkeypatch.setattr(os, "fsync", fail)
    result = site.read_live("status", "--record")
    assert (result.code, "No space left" in result.err) == (2, True)
    assert (site.read("runs.yaml"), sorted(site.root.iterdir())) == before


def test_a_token_in_a_failure_is_masked(site):
    token = "hf_" + "aB3x" * 9
    failed = {"type": "Failed", "status": "True", "reason": "Told", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    failed["message"] = f"{'x' * 280} {token}"
    site.plane.patch(f"{path_of(site.find('JobSet/a'))}/status", {"status": {"conditions": [failed]}})
    result = site.read_live("status", "--record")
    assert "x ***" in site.read("runs.yaml") and "hf_" not in site.read("runs.yaml") + result.out


def test_a_branch_that_is_behind_is_read_as_merged_and_gets_the_record(site):
    site.git("branch", "work")
    site.gen("rerun", "convert")
    site.launch()
    site.git("switch", "work")
    site.end("train-a")
    assert sorted((one["name"], one["drift"]) for one in site.drift()) == [
        ("convert", "orphan"),
        ("convert-r2", "missing"),
    ]
    status = site.status("--record")
    assert (status["findings"], [one["run"] for one in status["recorded"]]) == ([], ["train-a"])
    assert "train-a" in site.read("runs.yaml") and "train-a" in site.read("usage.csv")


def test_a_typo_in_a_pool_does_not_keep_its_cluster_from_being_recorded(site):
    site.end("train-a")
    site.edit("specs/cluster.yaml", "slices: 2}", "slices: 2, prize: 2}")
    result = site.read_live("status", "--record")
    assert result.code == 1 and "train-a" in site.read("runs.yaml")
    assert [each["name"] for each in site.gen("explain", "--format", "json").json["explained"]] == [site.name]
