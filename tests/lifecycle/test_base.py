"""Which commit says what is launched, and what happens between branches."""

import re
import shlex
import shutil

import pytest

from tests.support.repo import Repo

pytestmark = pytest.mark.slow

URL = "https://git.example.com/ml/platform.git"
LIST = "rendered/east/workloads/kustomization.yaml"


@pytest.fixture
def live(repo):
    repo.workload("a")
    repo.workload("b")
    repo.launch()
    return repo


def clone(repo, *options):
    repo.git("clone", "-q", *options, f"file://{repo.root}", repo.root.with_name("clone"))
    return Repo(repo.root.with_name("clone"))


def is_frozen(repo, *words):
    repo.edit("specs/a.yaml", ":1.0", ":2.0")
    codes = [code for _, _, code in repo.errors(*words)]
    repo.edit("specs/a.yaml", ":2.0", ":1.0")
    assert codes in ([], ["frozen"])
    return bool(codes)


def test_where_nothing_is_launched(live):
    assert is_frozen(live)
    assert not is_frozen(live, "--base", "none")
    shutil.rmtree(live.root / ".git")
    assert not is_frozen(live)
    live.git("init", "-b", "main")
    assert not is_frozen(live)
    live.write("gen.yaml", "format: 1\n")
    live.commit()
    assert not is_frozen(live)
    assert is_frozen(live, "--base", "HEAD")


def test_with_a_remote_the_local_branch_does_not_count(live):
    other = clone(live)
    other.workload("c")
    other.launch()
    other.edit("specs/c.yaml", ":1.0", ":2.0")
    assert is_frozen(other)


@pytest.mark.parametrize(
    "url", [URL, "git@git.example.com:ml/platform", "ssh://git@git.example.com:2222/ML/platform.git/"]
)
def test_the_remote_of_sync_repo_wins_over_a_fork(live, url):
    other = clone(live)
    other.git("remote", "add", "upstream", url)
    other.git("update-ref", "refs/remotes/upstream/main", "HEAD")
    assert other.gen("plan", "--format", "json").json["base"] == "upstream/main"


def test_a_clone_that_cannot_see_the_branch_is_told_how_to(live):
    live.git("branch", "work")
    live.workload("c")
    live.launch()
    other = clone(live, "--depth", "1", "--branch", "work")
    result = other.gen("render")
    assert result.code == 2
    assert "git fetch origin +refs/heads/main:refs/remotes/origin/main\n" in result.err
    other.git(*shlex.split(result.err.partition("Run: git ")[2].split("\n")[0]), "--depth", "1")
    (finding,) = other.findings()
    assert "whether the branch is only behind origin/main" in finding["hint"]


@pytest.mark.parametrize("ref", ["nowhere", "--all", "HEAD:gen.yaml", ""])
def test_a_base_that_is_no_commit(live, ref):
    assert live.gen("check", f"--base={ref}").code == 2


def test_a_worktree_a_detached_head_and_a_hook(live, monkeypatch):
    live.git("worktree", "add", "--detach", live.root.with_name("tree"))
    tree = Repo(live.root.with_name("tree"))
    monkeypatch.setenv("GIT_DIR", ".git")
    assert is_frozen(tree)


def test_a_root_that_moves_within_the_repository_thaws_nothing(live):
    (live.root / "ml [new]").mkdir()
    live.git("mv", "gen.yaml", "specs", "rendered", "ml [new]")
    moved = Repo(live.root / "ml [new]")
    assert is_frozen(moved)
    live.commit()
    assert is_frozen(moved)
    assert moved.gen("plan").out.endswith("Plan against main: no changes.\n")
    assert [finding["code"] for finding in moved.findings()] == ["sync-path"]


@pytest.mark.parametrize("names", [("a", "b"), ("x", "y")])
def test_two_roots_that_move_together_thaw_nothing(tmp_path, names):
    top = Repo(tmp_path)
    for folder, run in (("a", "b"), ("b", "c")):
        root = Repo.small(tmp_path / folder)
        root.workload("a", f"args: [{run}]")
        root.render()
    top.commit()
    (tmp_path / "teams").mkdir()
    for old, new in zip("ab", names, strict=True):
        top.git("mv", old, f"teams/{new}")
    assert all(is_frozen(Repo(tmp_path / "teams" / name)) for name in names)
    assert all(Repo(tmp_path / "teams" / name).errors() == [] for name in names)


@pytest.mark.parametrize("words", [("check",), ("render", "--base", "none")])
def test_a_sparse_clone_is_refused_unless_it_has_all_specs(live, words):
    live.write("specs/serving/web.yaml", "kind: Server\nname: web\ncluster: east\nimage: x:1\n")
    live.write("notes/a.md", "Text\n")
    live.launch()
    other = clone(live, "--sparse")
    other.git("sparse-checkout", "set", "specs/training", "rendered")
    result = other.gen(*words)
    assert (result.code, "sparse checkout leaves out specs/serving/web.yaml" in result.err) == (2, True)
    other.git("sparse-checkout", "set", "specs", "rendered")
    assert other.gen(*words).code == 0


CHANGES = {
    "add": lambda repo, side: repo.workload("0", f"args: [{side}]"),
    "rerun": lambda repo, side: repo.workload("a", f"revision: 2\nargs: [{side}]"),
    "archive": lambda repo, _: repo.gen("archive", "a", "--stop"),
    "record": lambda repo, _: repo.record("a"),
    "neighbour": lambda repo, _: repo.gen("rerun", "b"),
}


def diverge(repo, ours, theirs):
    """Leaves `work` checked out, behind main."""
    repo.git("checkout", "-b", "work")
    CHANGES[ours](repo, "ours")
    repo.launch()
    repo.git("checkout", "main")
    CHANGES[theirs](repo, "theirs")
    repo.launch()
    repo.git("checkout", "work")


@pytest.mark.parametrize("theirs", ["add", "rerun", "archive", "record"])
def test_a_branch_that_is_behind_must_merge_only_to_render(live, theirs):
    diverge(live, "neighbour", theirs)
    assert live.findings() == []
    assert [(run["action"], run["run"]) for run in live.gen("plan", "--format", "json").json["runs"]] == [
        ("replace", "b")
    ]
    (finding,) = live.gen("render", "--format", "json").json["findings"]
    assert finding["code"] == "behind-base"
    live.git(*finding["hint"].partition("as in: git ")[2].split("\n")[0].split())
    assert live.gen("render", "--check").code == 0


@pytest.mark.parametrize("catch_up", ["merge", "rebase"])
@pytest.mark.parametrize(("ours", "theirs"), [("rerun", "record"), ("record", "archive"), ("archive", "record")])
def test_two_changes_to_one_run_conflict_and_render_is_the_cure(live, ours, theirs, catch_up):
    diverge(live, ours, theirs)
    live.git(catch_up, "main", check=False)
    assert live.git("diff", "--name-only", "--diff-filter=U") == LIST
    live.render()
    assert live.listed() == (["a", "b"] if ours == "rerun" else ["b"])


@pytest.mark.parametrize("both", ["add", "rerun"])
def test_the_second_to_take_a_revision_needs_the_next(live, both):
    diverge(live, both, both)
    live.git("merge", "main", check=False)
    assert LIST in live.git("diff", "--name-only", "--diff-filter=U")
    live.git("checkout", "--ours", "specs")
    assert [code for _, _, code in live.errors()] == ["frozen"]
    live.gen("rerun", "0" if both == "add" else "a")
    live.render()
    assert not any(b"<<<<<<<" in content for content in live.tree().values())


@pytest.mark.parametrize("theirs", ["add", "rerun", "archive", "record"])
def test_a_shallow_clone_that_is_behind_is_not_led_to_undo_anything(live, theirs):
    diverge(live, "neighbour", theirs)
    other = clone(live, "--depth", "1", "--no-single-branch")
    (finding,) = other.findings()
    other.git(*finding["hint"].rpartition("Try: git ")[2].split())
    assert other.errors() == []


def test_without_the_git_program(live, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = live.gen("render")
    assert (result.code, "Install Git." in result.err) == (2, True)
    assert live.gen("render", "--check", "--base", "none").code == 0


def test_the_commands_in_hints_work_from_any_folder(live):
    live.record("b")
    live.render()
    (live.root / "ml").mkdir()
    for name in ("gen.yaml", "runs.yaml", "specs", "rendered"):
        (live.root / name).rename(live.root / "ml" / name)
    live.edit("ml/gen.yaml", "sync: {", "sync: {path: ml, ")
    Repo(live.root / "ml").render()
    live.commit()
    spec, inner = live.read("ml/specs/a.yaml"), Repo(live.root / "ml/specs")
    live.git("rm", "ml/specs/a.yaml", "ml/runs.yaml")
    show, restore = (shlex.split(f["hint"].partition(": git ")[2].split("\n")[0]) for f in inner.findings())
    assert inner.git(*show) == live.git(*show) == spec.strip()
    inner.git(*restore)
    inner.write("a.yaml", spec)
    assert live.gen("-C", "ml", "render", "--check").code == 0


@pytest.mark.parametrize("with_attributes", [True, False])
def test_two_branches_that_record(live, with_attributes):
    if with_attributes:
        assert live.gen("init").code == 0
    live.commit()
    live.git("checkout", "-b", "work")
    live.record("b")
    live.launch()
    live.git("checkout", "main")
    live.record("a")
    live.launch()
    live.git("checkout", "work")
    live.git("merge", "main", check=False)
    if not with_attributes:
        (finding,) = live.findings()
        assert (finding["file"], finding["line"], "both sides" in finding["hint"]) == ("runs.yaml", 3, True)
        live.write("runs.yaml", re.sub(r"(?m)^[<=>]{7}.*\n", "", live.read("runs.yaml")))
    live.render()
    assert live.listed() == []


@pytest.mark.parametrize(("mended", "cure"), [((), 0), (("kustomization.yaml",), 0), (("kustomization.yaml",), 1)])
def test_a_conflict_that_was_merged_into_a_run_is_not_kept_in_silence(live, mended, cure):
    diverge(live, "rerun", "rerun")
    live.git("merge", "main", check=False)
    live.git("checkout", "--ours", "specs", *(f"rendered/east/workloads/a/{name}" for name in mended))
    live.commit()
    live.git("branch", "--force", "main")
    (finding,) = live.findings()
    assert finding["code"] == ("merge-conflict" if mended else "revision")
    live.gen(*re.findall(r": gen (.*)", finding["hint"])[cure].split())
    live.render()
    assert not any(b"<<<<<<<" in live.tree()[f"rendered/east/workloads/{run}/job.yaml"] for run in live.listed())


def test_a_conflict_within_a_conflict_has_longer_markers(live):
    nested = "<<<<<<< HEAD\n<<<<<<<< HEAD:a\n{}========\n>>>>>>>> main:b\n=======\n>>>>>>> main\n"
    live.write("rendered/east/workloads/c/job.yaml", nested.format(live.read("rendered/east/workloads/a/job.yaml")))
    live.render()
    assert not live.tree("rendered/east/workloads/c")
    live.write("specs/c.yaml", "kind: Workload\n<<<<<<<< HEAD:a\nname: c\n========\nname: d\n>>>>>>>> main:b\n")
    assert live.errors() == [("specs/c.yaml", 2, "merge-conflict")]


def test_a_partial_clone(live):
    live.git("config", "uploadpack.allowFilter", "true")
    live.git("branch", "work")
    live.gen("rerun", "b")
    live.launch()
    other = clone(live, "--filter=blob:none", "--branch", "work")
    other.git("remote", "set-url", "origin", f"file://{live.root}-gone")
    result = other.gen("check")
    assert (result.code, "lacks the content of rendered/east/workloads/" in result.err) == (2, True)
    other.git("remote", "set-url", "origin", f"file://{live.root}")
    assert other.errors() == []


@pytest.mark.parametrize(
    ("folder", "path", "is_wrong"),
    [
        ("ml/gen", None, True),
        ("ml/gen", "ml", True),
        ("ml/gen", "ml/gen/", False),
        (".", "ml", True),
        (".", None, False),
    ],
)
def test_the_applier_must_be_pointed_at_the_root(tmp_path, folder, path, is_wrong):
    top = Repo(tmp_path)
    sync = f"sync:\n  repo: {URL}\n" + (f"  path: {path}\n" if path else "")
    top.write(f"{folder}/gen.yaml", f"format: 1\n{sync}")
    top.git("init", "-b", "main")
    top.git("add", "-A")
    top.git("commit", "-m", "Start")
    found = Repo(tmp_path / folder).gen("check", "--format", "json").json["findings"]
    expected = [("sync-path", "warning", 4 if path else 2)] if is_wrong else []
    assert [(each["code"], each["severity"], each["line"]) for each in found] == expected
    assert all(f'path: "{folder}"' in each["hint"] for each in found)
