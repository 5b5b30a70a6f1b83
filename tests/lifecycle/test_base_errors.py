"""With `render: ci`, an error on the sync branch fails a branch that it would hold up, or whose mistake it hides."""

import pytest

pytestmark = pytest.mark.slow

TEMPLATE = "kind: Template\nname: usual\ncluster: east\nimage: x:1\n"
LIST = "rendered/east/workloads/kustomization.yaml"
BREAKS = {
    "a run": lambda repo: repo.workload("bad", "accelerator: v6e-4"),
    "a check of a run": lambda repo: repo.workload("bad", "mounts: {/a: {files: nowhere}}"),
    "two runs of one name": lambda repo: (
        repo.workload("bad"),
        repo.write("specs/z.yaml", repo.read("specs/bad.yaml")),
    ),
    "a launched run": lambda repo: repo.workload("b", "args: [edited]"),
    "a deleted spec": lambda repo: (repo.root / "specs/b.yaml").unlink(),
    "a Server": lambda repo: repo.server("web", "extends: gone"),
    "an emergency stop": lambda repo: repo.edit(LIST, "- b", "# - b"),
}


@pytest.fixture
def lab(repo):
    repo.edit("gen.yaml", ".git}", ".git, render: ci}")
    repo.write("specs/usual.yaml", TEMPLATE)
    repo.workload("a")
    repo.workload("b")
    repo.server("web")
    repo.launch()
    return repo


def branch_from_broken_main(repo, edit=BREAKS["a run"]):
    edit(repo)
    repo.commit()
    repo.git("switch", "-c", "work")


def exits(repo):
    return [repo.gen(*words.split()).code for words in ("check", "render --check", "plan")]


@pytest.mark.parametrize("broken", BREAKS)
def test_a_stop_passes_with_a_warning_and_a_plan(lab, broken):
    branch_from_broken_main(lab, BREAKS[broken])
    lab.write("notes.txt", "Not committed\n")
    assert exits(lab)[::2] == [1, 1]
    lab.gen("pause", "a")
    assert (exits(lab), lab.gen("render").code, lab.gen("check", "--strict").code) == ([0, 0, 0], 1, 1)
    plan = lab.gen("plan", "--format", "json").json
    assert ["main has this error already" in each["note"] for each in plan["findings"]] == [True]
    assert [(each["action"], each["run"]) for each in plan["runs"]] == [("pause", "a")]
    assert (plan["servers"], lab.gen("plan", "--format", "diff").out) == ([], "")


def test_each_of_two_errors_can_be_fixed_alone(lab):
    lab.workload("worse", "accelerator: v6e-4")
    branch_from_broken_main(lab)
    lab.workload("bad")
    assert exits(lab) == [0, 0, 0]


def test_an_emergency_stop_and_a_change_outside_the_specs_pass(lab):
    branch_from_broken_main(lab)
    lab.write("README.md", "Text\n")
    lab.commit()
    assert exits(lab) == [0, 0, 0]
    lab.edit(LIST, "- a", "# - a")
    assert exits(lab) == [0, 0, 0]


OWN = {
    "a new run": lambda repo: repo.workload("new"),
    "a run that waits": lambda repo: repo.workload("new", "after: a"),
    "a rerun": lambda repo: repo.workload("a", "revision: 2"),
    "a rollout": lambda repo: repo.server("web", "args: [edited]"),
    "the same mistake in another spec": lambda repo: repo.workload("new", "accelerator: v6e-4"),
    "an edit of the faulty spec": lambda repo: repo.workload("bad", "accelerator: v6e-4\nargs: [more]"),
    "an edit of a launched run": lambda repo: repo.workload("a", "args: [edited]"),
    "an edit of a merged run": lambda repo: repo.workload("merged", "args: [edited]"),
    "a deletion": lambda repo: (repo.root / "specs/a.yaml").unlink(),
    "an edit of rendered/": lambda repo: repo.edit("rendered/east/workloads/a/job.yaml", ":1.0", ":2.0"),
    "an edit of the Cluster": lambda repo: repo.edit("specs/cluster.yaml", "nodes: 2}", "nodes: 3}"),
}


@pytest.mark.parametrize("edit", OWN)
def test_a_branch_still_fails_for_what_it_does_or_what_cannot_be_checked(lab, edit):
    lab.workload("merged")
    branch_from_broken_main(lab)
    OWN[edit](lab)
    assert exits(lab) == [1, 1, 1]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("specs/usual.yaml", TEMPLATE + "imagee: y\n"),
        ("specs/team.yaml", "kind: Team\nname: ml\nfolders: [specs]\nmaxChip: 1\n"),
        ("specs/other.yaml", "kind: Team\nname: [\n"),
    ],
)
def test_an_error_that_hides_checks_of_the_branch_fails_it(lab, file, text):
    branch_from_broken_main(lab, lambda repo: repo.write(file, text))
    lab.workload("new", "extends: usual")
    assert exits(lab) == [1, 1, 1]
