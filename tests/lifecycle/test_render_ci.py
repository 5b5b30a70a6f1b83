"""`sync.render: ci`: a branch changes only specs, and a workflow renders some time after the merge."""

import pytest

pytestmark = pytest.mark.slow

LIST = "rendered/east/workloads/kustomization.yaml"
TEMPLATE = "kind: Template\nname: usual\ncluster: east\nimage: x:1\n"


@pytest.fixture
def lab(repo):
    """`a` and `web` are rendered; `x` is merged, and the workflow has not run yet."""
    repo.edit("gen.yaml", ".git}", ".git, render: ci}")
    repo.write("specs/usual.yaml", TEMPLATE)
    repo.workload("a")
    repo.server("web")
    repo.launch()
    repo.workload("x", "extends: usual\nargs: [one]")
    repo.commit()
    return repo


def codes(repo):
    return [code for _, _, code in repo.errors()]


def actions(repo):
    return [(each["action"], each["run"]) for each in repo.gen("plan", "--format", "json").json["runs"]]


def test_a_branch_needs_no_render_and_its_plan_has_only_its_own_runs(lab):
    assert (actions(lab), lab.gen("render", "--check").code) == ([("launch", "x")], 1)
    lab.workload("b")
    assert (actions(lab), codes(lab), lab.gen("render", "--check").code) == ([("launch", "b")], [], 0)
    diff = lab.gen("plan", "--format", "diff").out
    assert "+++ b/rendered/east/workloads/b/job.yaml" in diff and "workloads/x/" not in diff


def test_a_merged_run_is_frozen_before_it_is_rendered(lab):
    lab.edit("specs/x.yaml", "one", "two")
    assert (lab.errors(), lab.gen("render").code) == ([("specs/x.yaml", 4, "frozen")], 1)
    lab.gen("rerun", "x")
    assert ("revision: 2" in lab.read("specs/x.yaml"), actions(lab)) == (True, [("replace", "x")])
    (lab.root / "specs/x.yaml").unlink()
    assert codes(lab) == ["in-use"]
    lab.git("checkout", "specs")
    assert (lab.gen("archive", "x").code, lab.gen("archive", "x", "--stop").code) == (1, 0)
    assert actions(lab) == [("stop", "x")]
    lab.commit()
    lab.edit("specs/x.yaml", "archived: true\n", "")
    assert codes(lab) == ["revision"]


def test_until_then_it_follows_its_templates(lab):
    lab.edit("specs/usual.yaml", "x:1", "x:2")
    (run,) = lab.gen("plan", "--format", "json").json["runs"]
    assert (run["action"], run["differences"]) == ("launch", [{"field": "image", "before": "x:1", "after": "x:2"}])
    lab.launch()
    assert lab.pod("x")["spec"]["containers"][0]["image"] == "x:2"


@pytest.mark.parametrize("fault", ["accelerator: v6e-4", "mounts: {/a: {files: nowhere}}"])
def test_a_run_that_cannot_render_may_be_edited_or_deleted_but_no_other(lab, fault):
    lab.workload("bad", fault)
    lab.commit()
    lab.workload("bad")
    assert (codes(lab), actions(lab)) == ([], [("launch", "bad"), ("launch", "x")])
    (lab.root / "specs/bad.yaml").unlink()
    assert codes(lab) == []
    lab.edit("specs/x.yaml", "one", "two")
    assert codes(lab) == ["frozen"]


@pytest.mark.parametrize("file", ["specs/x.yaml", "specs/y.yaml"])
def test_either_of_two_merged_runs_with_one_name_may_be_renamed(lab, file):
    lab.write("specs/y.yaml", lab.read("specs/x.yaml").replace("one", "two"))
    lab.commit()
    lab.edit(file, "name: x", "name: other")
    assert codes(lab) == []


def test_what_a_merged_run_needs_must_stay(two):
    two.edit("gen.yaml", ".git}", ".git, render: ci}")
    two.launch()
    two.workload("x", "cluster: {labels: {tier: any}, every: true}\naccelerator: v5e-4")
    two.commit()
    two.edit("specs/west.yaml", "  small: {accelerator: v5e-4}\n", "")
    assert codes(two) == ["in-use"]
    two.gen("archive", "x", "--stop")
    assert codes(two) == []


HAND_EDITS = {
    "an object": lambda repo: repo.edit("rendered/east/workloads/a/job.yaml", ":1.0", ":2.0"),
    "a new file": lambda repo: repo.write("rendered/east/platform/mine.yaml", "kind: Role\n"),
    "a deletion": lambda repo: (repo.root / "rendered/east/workloads/a/job.yaml").unlink(),
    "a further resource": lambda repo: repo.edit(LIST, "resources:\n", "resources:\n- ../../../mine\n"),
}


@pytest.mark.parametrize("edit", HAND_EDITS)
def test_rendered_may_change_only_as_gen_would_write_it(lab, edit):
    lab.render()
    assert codes(lab) == []
    HAND_EDITS[edit](lab)
    assert (codes(lab), lab.gen("render", "--check").code) == (["stale"], 1)


@pytest.mark.parametrize(("section", "name"), [("workloads", "a"), ("servers", "web")])
def test_an_emergency_stop_passes_and_is_never_undone(lab, section, name):
    path = f"rendered/east/{section}/kustomization.yaml"
    lab.edit(path, f"- {name}", f"# - {name}")
    plan = lab.gen("plan", "--format", "json").json
    assert (plan["findings"], len(plan["runs"] + plan["servers"])) == ([], 1)
    lab.commit()
    assert (lab.gen("render").code, lab.gen("render", "--stops-only").code) == (1, 0)
    assert not lab.listed(section=section)
    lab.edit(f"specs/{name}.yaml", "image:", "archived: true\nimage:" if name == "a" else "stopped: true\nimage:")
    assert codes(lab) == []
    lab.edit(path, f"# - {name}", f"- {name}")
    assert codes(lab) == (["stale"] if name == "a" else [])


BREAKS = {
    "a spec": ("specs/bad.yaml", "kind: Workload\nname: [\n"),
    "the cluster": ("specs/cluster.yaml", "kind: Cluster\nname: east\n"),
    "gen.yaml": ("gen.yaml", "format: 1\nformat: 1\n"),
}


@pytest.mark.parametrize("broken", BREAKS)
def test_an_error_holds_back_launches_but_no_stop(lab, broken):
    for name in "bc":
        lab.workload(name)
    lab.launch()
    lab.record("a")
    lab.gen("archive", "b", "--stop")
    lab.gen("rerun", "c")
    lab.workload("new")
    lab.write(*BREAKS[broken])
    lab.commit()
    before = lab.tree()
    assert (lab.gen("render", "--base", "HEAD").code, lab.gen("render", "--base", "HEAD", "--stops-only").code) == (
        1,
        0,
    )
    assert (lab.listed(), [path for path, text in lab.tree().items() if before[path] != text]) == (["c", "x"], [LIST])


def test_a_stop_does_not_reach_a_namesake_on_another_cluster(two):
    two.workload("a")
    two.write("specs/twin.yaml", two.read("specs/a.yaml").replace("east", "west"))
    two.launch()
    two.gen("archive", "a", "--stop", "--cluster", "east")
    two.write("specs/twin.yaml", "name: [\n")
    two.render("--stops-only")
    assert (two.listed("east"), two.listed("west")) == ([], ["a"])


def test_the_switch_back_to_author_renders_what_is_left(lab):
    lab.edit("gen.yaml", "render: ci", "render: author")
    assert lab.gen("render", "--check").code == 1
    lab.render()
    assert (lab.gen("render", "--check").code, codes(lab), lab.listed()) == (0, [], ["a", "x"])


def test_a_plan_shows_a_new_priority_while_the_workflow_lags(lab):
    lab.workload("q", "namespace: team")
    lab.commit()
    lab.workload("q", "namespace: team\npriority: high")
    assert actions(lab) == [("reprioritize", "q")]
    lab.launch()
    lab.edit("specs/q.yaml", "high", "low")
    lab.commit()
    lab.workload("b")
    assert actions(lab) == [("launch", "b")]
    lab.edit("specs/q.yaml", "low", "high")
    assert actions(lab) == [("launch", "b"), ("reprioritize", "q")]


@pytest.mark.parametrize("way_out", ["pause nightly", "archive nightly", "rerun nightly"])
def test_the_emergency_stop_of_a_scheduled_run_is_never_undone(lab, way_out):
    lab.workload("nightly", "schedule: '@daily'")
    lab.launch()
    lab.edit(LIST, "- nightly", "# - nightly")
    lab.record("a")
    lab.commit()
    for _ in range(2):
        assert (codes(lab), lab.gen("render").code) == (["stopped-by-hand"], 1)
        lab.render("--stops-only")
        lab.commit()
        assert lab.listed() == ["x"]
    assert lab.gen(*way_out.split()).code == 0
    lab.launch()
    assert ("nightly" in lab.listed()) == ("archive" not in way_out)


def test_an_error_does_not_keep_an_archived_schedule_going(lab):
    lab.workload("nightly", "schedule: '@daily'")
    lab.launch()
    lab.gen("archive", "nightly", "--stop")
    lab.workload("bad", "accelerator: v6e-4")
    lab.commit()
    lab.render("--stops-only")
    lab.commit()
    assert lab.listed() == ["a", "x"]
    lab.workload("bad")
    lab.workload("nightly", "schedule: '@daily'")
    lab.launch()
    assert lab.listed() == ["a", "bad", "nightly", "x"]
