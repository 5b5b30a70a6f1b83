"""The base is what the applier reads today, whatever a branch says in gen.yaml."""

import pytest

from tests.lifecycle.test_base import URL, clone, is_frozen

pytestmark = pytest.mark.slow

EDITS = {
    "an older branch": f"sync: {{repo: {URL}, branch: old}}\n",
    "a branch that is not there": f"sync: {{repo: {URL}, branch: new}}\n",
    "another repository": "sync: {repo: https://git.example.com/other.git}\n",
    "another path": f"sync: {{repo: {URL}, path: ml}}\n",
    "no sync": "",
}


@pytest.fixture
def live(repo):
    repo.launch()
    repo.git("branch", "old")
    repo.workload("a")
    repo.launch()
    return repo


def base(repo):
    return repo.gen("plan", "--format", "json").json["base"]


def codes(repo):
    return {finding["code"] for finding in repo.findings()} - {"sync-path"}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_of_sync_is_a_finding_and_thaws_nothing(live, edit):
    live.git("switch", "-c", "work")
    live.write("gen.yaml", f"format: 1\n{EDITS[edit]}")
    assert (codes(live), is_frozen(live)) == ({"sync-change"}, True)
    live.launch()
    (live.root / "specs/a.yaml").unlink()
    assert codes(live) == {"sync-change", "in-use"}
    live.git("checkout", "specs")
    live.git("switch", "main")
    live.git("merge", "work")
    live.workload("b")
    live.launch()
    assert (base(live), is_frozen(live)) == ("main", True)


@pytest.mark.parametrize("edit", ["an older branch", "no sync"])
def test_in_a_shallow_clone(live, edit):
    live.git("switch", "-c", "work")
    live.write("gen.yaml", f"format: 1\n{EDITS[edit]}")
    live.commit()
    live.git("switch", "main")
    assert is_frozen(clone(live, "--depth", "1", "--no-single-branch", "--branch", "work"))


@pytest.mark.parametrize("branch", ["old", "new"])
def test_the_steps_in_the_hint_complete_a_move_to_another_branch(live, branch):
    other = clone(live)
    other.git("branch", "stale")
    other.edit("gen.yaml", ".git}", f".git, branch: {branch}}}")
    (finding,) = other.findings()
    assert f"Merge this alone, then push origin/main to the branch {branch} of {URL}, then apply" in finding["hint"]
    other.launch()
    live.git("pull", other.root, "main")
    other.git("fetch")
    assert (base(other), codes(other)) == ("origin/main", {"sync-change"})
    other.git("push", "origin", f"origin/main:refs/heads/{branch}")
    assert (base(other), codes(other), is_frozen(other)) == (f"origin/{branch}", set(), True)
    other.git("switch", "stale")
    assert base(other) == f"origin/{branch}"


def test_a_stale_branch_that_names_itself_after_other_commits(live):
    live.git("branch", "-m", "main", "live")
    live.git("branch", "main", "old")
    live.edit("gen.yaml", ".git}", ".git, branch: live}")
    live.launch()
    live.git("switch", "-c", "work")
    live.commit()
    live.edit("gen.yaml", "branch: live", "branch: main")
    assert (base(live), is_frozen(live)) == ("live", True)
    live.commit()
    assert (base(live), is_frozen(live)) == ("live", True)


def test_a_move_to_another_repository(live, tmp_path):
    other, new = clone(live), str(tmp_path / "new.git")
    other.git("init", "--bare", new)
    other.git("remote", "add", "new", new)
    other.git("push", "new", "origin/old:refs/heads/main")
    other.edit("gen.yaml", URL, new)
    other.launch()
    live.git("pull", other.root, "main")
    other.git("fetch")
    assert (base(other), is_frozen(other)) == ("origin/main", True)
    other.git("push", "new", "main")
    assert (base(other), codes(other)) == ("new/main", set())


def test_a_branch_that_names_itself_counts_only_with_the_runs_that_it_inherited(live):
    live.git("switch", "-c", "staging")
    live.edit("gen.yaml", ".git}", ".git, branch: staging}")
    live.launch()
    assert base(live) == "staging"
    (live.root / "specs/a.yaml").unlink()
    live.render("--base", "none")
    live.commit()
    assert codes(live) == {"sync-change", "in-use"}


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("gen.yaml", ".git}", ".git, tool: configsync}"), ("specs/cluster.yaml", "pools:", "sync: configsync\npools:")],
)
def test_another_applier_gets_a_warning_while_something_is_listed(repo, file, old, new):
    def warnings():
        return [
            (each["file"], each["message"].split(",")[0]) for each in repo.findings() if each["code"] == "sync-change"
        ]

    repo.launch()
    repo.edit(file, old, new)
    assert warnings() == []
    repo.git("checkout", file)
    repo.workload("a")
    repo.launch()
    repo.edit(file, old, new)
    assert warnings() == [(file, "east moves to Config Sync")]
    repo.launch()
    assert warnings() == []
    repo.edit(file, new, old)
    assert warnings() == [(file, "east moves to Argo CD")]
