"""gen rerun --outdated, gen explain --launched and gen clean."""

import pytest

pytestmark = pytest.mark.slow

TEMPLATE = "kind: Template\nname: base\ncluster: east\nimage: example.com/trainer:1.0\n"


def document(name, fields=""):
    return f"# About {name}.\nkind: Workload\nname: {name}\nextends: base\n{fields}"


@pytest.fixture
def live(repo):
    repo.write("specs/base.yaml", TEMPLATE)
    repo.write("specs/runs.yaml", "---\n".join(map(document, "abc")))
    repo.workload("own")
    repo.launch()
    return repo


def test_only_unfinished_runs_that_inherit_a_change_are_rerun(live):
    live.record("b")
    live.edit("specs/base.yaml", "1.0", "2.0")
    live.launch()
    assert live.gen("rerun", "--outdated").out == "specs/runs.yaml: a and c: revision 2\n"
    assert live.gen("rerun").code == 2


def test_a_typo_in_a_template_reruns_nothing(live):
    live.edit("specs/base.yaml", "image", "imgae")
    before, result = live.tree("specs"), live.gen("rerun", "--outdated")
    assert (result.code, "gen explain a" in result.err, live.tree("specs")) == (2, True, before)
    assert "imgae" in live.gen("explain", "a").out


def test_what_another_release_rendered_is_not_outdated(live):
    live.edit("rendered/east/workloads/a/job.yaml", "backoffLimit: 0", "backoffLimit: 7")
    live.commit()
    result = live.gen("rerun", "--outdated")
    assert (result.code, result.out) == (0, "")


def test_a_run_is_explained_as_it_was_launched(live):
    live.edit("specs/base.yaml", "1.0", "2.0")
    live.launch()
    assert "trainer:2.0" in live.gen("explain", "a").out
    launched = live.gen("explain", "a", "--launched").out
    assert ("trainer:1.0" in launched, "trainer:2.0" in launched, "launched and frozen" in launched) == (
        True,
        False,
        True,
    )
    live.workload("new")
    assert live.gen("explain", "new", "--launched").code == 2


@pytest.mark.parametrize("ended", ["a", "b", "c", "ac", "ab"])
def test_clean_deletes_the_documents_of_ended_runs(live, ended):
    for name in ended:
        live.record(name, "failed")
    before = live.tree("specs")
    assert (live.gen("clean", "--dry-run").code, live.tree("specs")) == (0, before)
    assert live.gen("clean").code == 0
    assert live.read("specs/runs.yaml") == "---\n".join(document(name) for name in "abc" if name not in ended)
    assert live.errors() == []


def test_clean_keeps_what_is_awaited_or_archived(live):
    live.workload("mid", "after: a")
    live.workload("last", "after: mid")
    for name in ("a", "b", "own"):
        live.record(name)
    live.gen("archive", "b")
    live.launch()
    live.record("mid")
    assert live.gen("clean").out == "specs/own.yaml: own: deleted\n"
    assert not (live.root / "specs/own.yaml").exists()
    live.launch()
    live.record("last")
    assert [line.split(": ")[1] for line in live.gen("clean").out.splitlines()] == ["last", "mid", "a"]
    assert live.errors() == []


def test_clean_leaves_a_sweep_with_a_point_that_is_still_to_be_stopped(repo):
    repo.workload("t", "variants: {x: {}, y: {}}")
    repo.launch()
    repo.record("t-x")
    assert repo.gen("clean").out == ""
    repo.gen("archive", "t-y", "--stop")
    assert repo.gen("clean").out == ""
    repo.launch()
    assert repo.gen("clean", "t").out == "specs/t.yaml: t: deleted\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{a}...\n---\n{b}...\n", "{b}...\n"),
        ("---\n{b}...\n---\n{a}...\n", "---\n{b}...\n...\n"),
        ("# The file.\n\n{a}...\n---\n{b}", "# The file.\n\n---\n{b}"),
        ("{a}\n# Next.\n---\n{b}", "\n# Next.\n---\n{b}"),
        ("{b}---\n{a}\n# slices: 2\n", "{b}"),
    ],
)
def test_clean_keeps_end_markers_valid_and_comments_on_the_rest(repo, before, after, newline):
    def content(layout):
        return layout.format(a=document("a"), b=document("b")).replace("\n", newline).encode()

    repo.write("specs/base.yaml", TEMPLATE)
    (path := repo.root / "specs/runs.yaml").write_bytes(content(before))
    repo.launch()
    repo.record("a")
    assert (repo.gen("clean").code, path.read_bytes(), repo.errors()) == (0, content(after), [])


def test_clean_keeps_what_an_after_with_a_lookup_may_name(repo):
    for name in ("prep-1", "prep-2", "prep", "other"):
        repo.workload(name)
    repo.workload("train", "sweep: {n: [1, 2]}\nafter: 'prep-${{ sweep.n }}'")
    repo.launch()
    for name in ("prep-1", "prep-2", "prep", "other"):
        repo.record(name)
    assert [line.split(": ")[1] for line in repo.gen("clean").out.splitlines()] == ["other", "prep"]


def test_clean_reports_the_exceptions_that_it_leaves_behind(live):
    team = "kind: Team\nname: ml\nfolders: [specs/ml]\nexceptions:\n  b: [maxChips]\n  a: [maxChips]\n"
    live.write("specs/team.yaml", team)
    live.record("a")
    assert "specs/team.yaml:6:3: ask its owner to remove a from exceptions" in live.gen("clean").err
    assert live.read("specs/team.yaml") == team


@pytest.mark.parametrize("words", ["clean", "rerun --outdated", "pause a*"])
def test_a_misspelled_cluster_is_not_taken_for_an_empty_one(live, words):
    result = live.gen(*words.split(), "--cluster", "esat")
    assert (result.code, "Did you mean east?" in result.err) == (2, True)


def test_resuming_an_archived_run_points_to_a_rerun(repo):
    repo.workload("train")
    repo.launch()
    repo.gen("pause", "train")
    repo.gen("archive", "train", "--stop")
    repo.launch()
    result = repo.gen("resume", "train")
    assert (result.code, repo.git("status", "--short")) == (0, "") and "gen rerun train" in result.err


def test_clean_on_a_branch_that_is_behind_says_so(repo):
    repo.workload("train")
    repo.launch()
    repo.git("branch", "work")
    repo.workload("other")
    repo.launch()
    repo.git("switch", "work")
    result = repo.gen("clean")
    assert result.code == 2 and "error[behind-base]" in result.out + result.err
