import pytest


@pytest.fixture
def lab(repo):
    repo.workload("train")
    repo.workload("evaluate", "after: train")
    repo.launch()
    return repo


@pytest.mark.parametrize(
    ("entry", "message", "hint"),
    [
        ({"run": "trian"}, "there is no run trian", "Did you mean train?"),
        ({"run": "train", "revision": 2}, "train has no revision 2 on east; its latest is 1", "cannot be removed"),
        ({"run": "train", "cluster": "eats"}, "train is not on eats", "Did you mean east?"),
    ],
)
def test_a_typo_is_warned_of_at_its_line_until_it_is_merged(lab, entry, message, hint):
    lab.record("evaluate")
    lab.record(**entry)
    (found,) = lab.findings()
    assert (found["code"], found["severity"], found["line"], found["message"]) == (
        "unknown-record",
        "warning",
        4,
        message,
    )
    assert hint in found["hint"]
    lab.commit()
    assert lab.findings() == []


def test_a_run_may_be_recorded_and_deleted_in_one_change(lab):
    lab.record("train")
    for name in "train", "evaluate":
        (lab.root / f"specs/{name}.yaml").unlink()
    assert lab.findings() == []
