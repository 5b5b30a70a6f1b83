"""Runs that would save to one folder at the same time."""

import pytest

TRAIN = "python3 -m maxtext.trainers.pre_train.train"
SAME = "{base_output_directory: gs://runs/a, run_name: exp}"


def run(repo, name, args=SAME, more="", command=TRAIN):
    repo.workload(name, f"args: {args}\ncommand: {command}\n{more}")


def shared(repo):
    return [(f["file"], f["line"], f["message"]) for f in repo.findings() if f["code"] == "shared-output"]


def test_a_sweep_with_a_fixed_run_name_gets_one_warning(repo):
    run(repo, "tune", SAME.replace("}", ', learning_rate: "${{ sweep.lr }}"}'), "sweep: {lr: {a: 1e-4, b: 2e-4}}")
    message = "tune-a and tune-b would save to gs://runs/a/exp at the same time, and restore each other's checkpoints"
    assert shared(repo) == [("specs/tune.yaml", 3, message)]
    repo.edit("specs/tune.yaml", "run_name: exp", 'run_name: "${{ run }}"')
    assert shared(repo) == []


@pytest.mark.parametrize(
    "first",
    [
        f"command: {TRAIN}\nargs: {SAME}",
        f"command: {TRAIN} base_output_directory=gs://runs/a/ run_name=exp\naccelerator: v5p-32",
        'script: python3 MaxText/train.py base_output_directory="gs://runs/a" run_name="exp" | tee log',
        "command: python3 src/maxdiffusion/train_sdxl.py\nargs: [output_dir=gs://runs/a, run_name=exp]",
    ],
)
def test_a_copy_of_a_launched_run_is_warned_until_that_has_ended(repo, first):
    repo.workload("first", first)
    repo.launch()
    run(repo, "copy")
    assert [(file, message.partition(" would")[0]) for file, _, message in shared(repo)] == [
        ("specs/copy.yaml", "copy and first")
    ]
    repo.record("first")
    assert shared(repo) == []


@pytest.mark.parametrize(
    "other",
    [
        {"more": "after: first"},
        {"more": "archived: true"},
        {"more": "ignore: [shared-output]"},
        {"args": SAME.replace("runs/a", "runs/b")},
        {"args": SAME.replace("exp", "exp2")},
        {"args": SAME.replace("}", ", enable_checkpointing: False}")},
        {"command": "python3 -m maxtext.inference.decode"},
        {"command": f"{TRAIN}_compile"},
        {"command": "python3 train.py"},
    ],
)
def test_what_does_not_overwrite_a_launched_run(repo, other):
    run(repo, "first")
    repo.launch()
    run(repo, "second", **other)
    assert shared(repo) == []


def test_a_name_that_only_the_pod_knows_is_not_compared(repo):
    for name in "ab":
        repo.workload(name, f'script: {TRAIN} base_output_directory=gs://runs run_name="exp-$(date +%s)"')
    assert shared(repo) == []


def test_runs_that_wait_for_the_same_one_start_together(repo):
    repo.workload("prepare")
    for name in "ab":
        run(repo, name, more="after: prepare")
    assert [file for file, _, _ in shared(repo)] == ["specs/a.yaml", "specs/b.yaml"]
