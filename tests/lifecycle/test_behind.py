"""`gen check` and `gen plan` judge a branch as it would be after its merge."""

from contextlib import contextmanager

import pytest

from tests.support.repo import Repo

pytestmark = pytest.mark.slow

SWEEP = "sweep: {n: [1, 2]}\nargs: ['${{ sweep.n }}']\n\n\n\n"


@pytest.fixture(params=[("author", "."), ("ci", "ml/it's")])
def work(tmp_path, request):
    """On the branch `work`, which `on_main` leaves behind."""
    mode, folder = request.param
    repo = Repo.small(tmp_path / folder)
    repo.edit("gen.yaml", ".git}", f'.git, render: {mode}, path: "{folder}"}}')
    repo.workload("a", SWEEP)
    Repo(tmp_path).git("init", "-q", "-b", "main")
    repo.render()
    Repo(tmp_path).commit()
    repo.git("switch", "-c", "work")
    return repo


@contextmanager
def on_main(repo):
    repo.git("switch", "main")
    yield
    repo.render()
    repo.git("add", "-A")
    repo.git("commit", "-m", "Change")
    repo.git("switch", "work")


def actions(repo):
    plan = repo.gen("plan", "--format", "json").json
    return [(each["action"], each["run"]) for each in plan["runs"]] + plan["servers"] + plan["platform"]


def test_uncommitted_files_meet_what_the_base_has_gained_and_nothing_is_written(work, tmp_path):
    with on_main(work):
        work.write("specs/usual.yaml", "kind: Template\nname: usual\ncluster: east\nimage: x:1\n")
        work.workload("b")
        work.server("web")
        work.record("a-n-1")
        work.edit("specs/cluster.yaml", "  small:", "  added: {accelerator: v6e-4}\n  small:")
    work.write("config/a.txt", "Text\n")
    work.workload("c", "extends: usual\naccelerator: v6e-4\nafter: a-n-1\nmounts: {/config: {files: config}}")
    before = Repo(tmp_path).tree(".")
    assert (work.errors(), actions(work)) == ([], [("launch", "c")])
    assert Repo(tmp_path).tree(".") == before


def test_what_only_the_merge_would_break_is_found(work):
    with on_main(work):
        work.workload("b", "accelerator: v5e-4")
    work.edit("specs/cluster.yaml", "  small: {accelerator: v5e-4}\n", "")
    assert [code for _, _, code in work.errors()] == ["in-use"]


def test_a_finding_has_the_line_of_the_users_own_file(work):
    with on_main(work):
        work.write("specs/a.yaml", ("# One\n# Two\n" + work.read("specs/a.yaml")).encode())
    text = work.read("specs/a.yaml") + "---\nkind: Workload\nname: b\ncluster: east\nimage: x:1\ntimout: 1h\n"
    work.write("specs/a.yaml", text.encode())
    assert work.errors() == [("specs/a.yaml", text.count("\n"), "unknown-field")]


def test_an_edit_follows_a_file_that_the_base_has_moved(work):
    with on_main(work):
        work.git("mv", "specs/a.yaml", "specs/moved.yaml")
    work.gen("rerun", "a-n-1")
    assert actions(work) == [("replace", "a-n-1")]


def test_a_run_that_has_changed_on_both_sides_is_refused(work):
    with on_main(work):
        work.edit("specs/a.yaml", "name: a\n", "name: a\nrevision: 2\n")
    work.write("specs/a.yaml", (work.read("specs/a.yaml") + "archived: true\n").encode())
    assert {code for _, _, code in work.errors()} == {"behind-base"}


def test_after_a_conflict_the_branch_is_judged_as_it_is(work):
    with on_main(work):
        work.workload("b", "args: [theirs]")
    work.workload("b", "args: [ours]")
    assert [code for _, _, code in work.errors()] == ["behind-base"]


def test_a_run_can_be_tried_on_a_branch_that_is_behind(work):
    with on_main(work):
        work.workload("b")
    work.workload("c", "command: ['true']")
    assert work.gen("run", "c").code == 0


def test_a_run_that_only_the_base_has_is_not_called_deleted(work):
    with on_main(work):
        work.workload("new")
    result = work.gen("pause", "new")
    assert (result.code, "git merge main" in result.err) == (2, True)
