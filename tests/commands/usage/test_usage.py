"""`gen usage` and the notices, against a scripted history: the test plays Kueue and sets the dates of commits."""

import csv
import json
import os
from unittest.mock import patch

import pytest

from tests.support.live.cluster import apply, edit, end, path_of

HEADER = "cluster,run,revision,uid,team,owner,pool,chips,hourly_cost,start,end,estimated\n"


def at(hour):
    return f"2026-01-{1 + hour // 24:02}T{hour % 24:02}:00:00Z"


def merge(site, hour):
    with patch.dict(os.environ, GIT_COMMITTER_DATE=at(hour)):
        site.launch()


def kueue(site, jobset, admitted=None, past=0, evicted=None):
    """The Workload of a JobSet that was admitted at this hour, after `past` hours of earlier admissions."""
    live = edit(site.plane, jobset, "kueue", ("/spec/suspend", admitted is None))["metadata"]
    owner = {key: jobset[key] for key in ("apiVersion", "kind")} | {"name": live["name"], "uid": live["uid"]}
    metadata = {"name": live["name"], "namespace": site.name, "ownerReferences": [owner]}
    pod_set = {"name": "slice", "count": 4, "template": {"spec": {"containers": [{"name": "main"}]}}}
    workload = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "metadata": metadata}
    apply(site.plane, workload | {"spec": {"podSets": [pod_set]}})
    conditions = [
        {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": at(hour)}
        for kind, hour in (("Admitted", admitted), ("Evicted", evicted))
        if hour is not None
    ]
    status = {"conditions": conditions, "accumulatedPastExecutionTimeSeconds": past * 3600 or None}
    site.plane.patch(f"{path_of(workload)}/status", {"status": status})


def record(site, *words):
    result = site.read_live("status", "--record", "--keep-failed", "0", *words)
    assert result.code == 0, result
    return result.err


def usage(repo, *words):
    return {
        each["name"]: (each["chipHours"], each["cost"])
        for each in repo.gen("usage", "--format", "json", *words).json["usage"]
    }


def test_a_history_with_known_answers(site, tmp_path):
    """Each run has 16 chips at $2 an hour."""
    site.edit("specs/cluster.yaml", "slices: 2}", "slices: 2, price: 2}")
    a, b = site.find("JobSet/train-a"), site.find("JobSet/train-b")
    edit(site.plane, a, "test", ("/metadata/labels/gen.dev~1owner", "ada"), ("/metadata/labels/gen.dev~1team", "nlp"))
    launch = site.git("rev-parse", "HEAD")

    kueue(site, a, admitted=2)  # It waited for two hours.
    kueue(site, b)
    assert "usage.csv: updated" in record(site)
    assert record(site) == "Nothing to record\n"

    kueue(site, a, past=3, evicted=5)
    kueue(site, b, admitted=5)
    record(site)

    # Between two records, a ran for another hour, was preempted again, came back and failed.
    kueue(site, a, admitted=24, past=4)
    failed = {"type": "Failed", "status": "True", "reason": "Told", "lastTransitionTime": at(30)}
    site.plane.patch(f"{path_of(a)}/status", {"status": {"conditions": [failed | {"message": "@all `x` | <b>"}]}})
    # b was replaced after four hours, and its next revision ran for two.
    assert site.gen("rerun", "train-b").code == 0
    merge(site, 9)
    site.plane.call("DELETE", path_of(b))
    b2 = apply(site.plane, site.find("JobSet/train-b-r2"))
    kueue(site, b2, admitted=10)
    end(site.plane, path_of(b2), "Completed", at(12))
    record(site, "--notices", tmp_path / "notices")

    assert usage(site, "--by", "run") == {"train-a": (10 * 16, 320), "train-b": (6 * 16, 192)}
    assert usage(site) == {"nlp": (160, 320), None: (96, 192)}
    assert usage(site, "--by", "pool") == {f"{site.name}-tpu": (256, 512)}
    assert usage(site, "--by", "owner", "--since", "2026-01-01T11:00", "--until", "2026-01-02T01:00") == {
        "ada": (2 * 16, 64),
        None: (16, 32),
    }
    assert site.gen("usage", "--format", "json").json["total"]["estimatedChipHours"] == 4 * 16

    notices = {
        each["commit"]: each["body"] for each in map(json.loads, (tmp_path / "notices").read_text().splitlines())
    }
    assert {commit: body.splitlines()[-1] for commit, body in notices.items()} == {
        launch: f"| `train-a` | `{site.name}` | **failed** | "
        "10h0m | 160.0 | &#36;320.00 | `` Told: @all `x` \\| <b> `` |",
        site.git("rev-parse", "HEAD"): f"| `train-b` (revision 2) | `{site.name}` | **succeeded** | "
        "2h0m | 32.0 | &#36;64.00 |  |",
    }
    assert record(site) == "Nothing to record\n"


def test_the_table_marks_what_is_unknown_or_has_no_price(repo):
    repo.record("from-format-1")
    rows = [f"east,big,1,u,,,gone,64,128,{at(0)},{at(10)},", f"east,small,1,v,,,gone,16,,{at(0)},{at(10)},true"]
    repo.write("usage.csv", HEADER + "\n".join(rows))
    result = repo.gen("usage")
    assert result.out.splitlines() == [
        "  RUN            RUNS  CHIP-HOURS  COST",
        "  big            1     640.0       $1,280.00   ████████████████████",
        "  small          1     160.0       unknown     █████",
        "  from-format-1  1     unknown     unknown",
        "  Total          3     800.0+      $1,280.00+",
    ]
    assert "Unknown, and not counted: 1 run" in result.err and "160.0 chip-hours have no cost" in result.err
    assert usage(repo)["from-format-1"] == (None, None)
    table = list(csv.DictReader(repo.gen("usage", "--format", "csv").out.splitlines()))
    assert [(row["name"], row["chipHours"], row["cost"]) for row in table] == [
        ("big", "640.0", "1280.0"),
        ("small", "160.0", ""),
        ("from-format-1", "", ""),
    ]


def test_a_run_that_git_has_stopped_counts_up_to_that_commit(repo):
    repo.workload("train", "accelerator: v5p-32")
    merge(repo, 0)
    assert usage(repo) == {"train": (None, None)}
    repo.write("usage.csv", f"{HEADER}east,train,1,u,,,big,16,1,{at(1)},,")
    assert repo.gen("archive", "train", "--stop").code == 0
    merge(repo, 4)
    assert usage(repo) == {"train": (48, 3)}
    assert usage(repo, "--since", "2026-01-02") == {}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("<<<<<<< HEAD", "usage.csv:2: cluster"),
        ("east,a,1,u,=cmd(),,big,16,1,,,", "usage.csv:2: team"),
        ("east,a,1,u,,,big,nan,1,,,", "usage.csv:2: chips"),
        ("east,a,1,u,,,big,16,1,yesterday,,", "usage.csv:2: start"),
        ("east,a,1,u,,,big,16,1,,,,more", "usage.csv:2: an extra column"),
    ],
)
def test_a_broken_file_is_refused_at_its_line(repo, row, message):
    repo.write("usage.csv", HEADER + row)
    result = repo.gen("usage")
    assert (result.code, result.out) == (2, "") and message in result.err


def test_a_broken_file_holds_up_no_record(site):
    site.write("usage.csv", broken := HEADER + "<<<<<<< HEAD\n")
    site.end("train-a")
    assert site.read_live("status", "--record").code == 2
    assert ("train-a" in site.read("runs.yaml"), site.read("usage.csv")) == (True, broken)


def test_a_failure_is_told_once_and_before_it_is_recorded(site, tmp_path):
    kueue(site, site.find("JobSet/train-a"), admitted=1)
    site.end("train-a", "Failed", hours_ago=1)
    told = []
    for keep in "6h", "6h", "0":
        site.read_live("status", "--record", "--keep-failed", keep, "--notices", tmp_path / "notices")
        told.append(((tmp_path / "notices").read_text().count("**failed**"), (site.root / "runs.yaml").exists()))
    assert told == [(1, False), (0, False), (0, True)]
