"""Pause, resume and priority: the edits that a launched run takes."""

import pytest

from generator.spec.layout import PRIORITY_LABEL

pytestmark = pytest.mark.slow

FOLDER = "rendered/east/workloads/a"
TEMPLATE = "kind: Template\nname: base\ncluster: east\nnamespace: team\nimage: example.com/trainer:1.0\npriority: low\n"


@pytest.fixture
def live(repo):
    repo.write("specs/base.yaml", TEMPLATE)
    repo.workload("a", "extends: base\naccelerator: v5p-32")
    repo.launch()
    return repo


def do(repo, *words):
    result = repo.gen(*words)
    assert result.code == 0, result.out + result.err
    return result


def planned(repo):
    return [(each["run"], each["action"]) for each in do(repo, "plan", "--format", "json").json["runs"]]


def codes(repo):
    return [code for _, _, code in repo.errors()]


def label(repo, run="a", kind="JobSet"):
    return repo.object(f"east/workloads/{run}", kind)["metadata"]["labels"][PRIORITY_LABEL]


def test_a_resumed_run_has_the_bytes_and_the_spec_that_it_had(live):
    before, spec = live.tree(), live.read("specs/a.yaml")
    do(live, "pause", "a")
    assert planned(live) == [("a", "pause")]
    live.launch()
    assert (live.listed(), planned(live)) == ([], [])
    live.edit("specs/base.yaml", "trainer:1.0", "trainer:2.0")
    live.launch()
    do(live, "resume", "a")
    assert planned(live) == [("a", "resume")]
    live.launch()
    assert (live.tree(), live.read("specs/a.yaml")) == (before, spec)


@pytest.mark.parametrize(
    ("file", "old", "new", "code"),
    [
        ("specs/a.yaml", "v5p-32", "v5e-4", "frozen"),
        ("specs/cluster.yaml", "  big: {accelerator: v5p-32, slices: 2}\n", "", "in-use"),
        ("specs/a.yaml", "name: a", "name: b", "in-use"),
        ("specs/base.yaml", "priority: low", "paused: true", "unknown-field"),
    ],
)
def test_a_paused_run_is_guarded_like_a_listed_one(live, file, old, new, code):
    do(live, "pause", "a")
    live.launch()
    assert live.gen("archive", "a").code == 1
    live.edit(file, old, new)
    assert code in codes(live)


def test_a_rerun_stays_paused_and_what_follows_waits(live):
    live.workload("b", "after: a")
    do(live, "pause", "a")
    live.launch()
    do(live, "rerun", "a")
    assert planned(live) == [("a", "replace")]
    live.launch()
    assert live.listed() == []
    do(live, "resume", "a")
    live.launch()
    assert (live.listed(), live.object("east/workloads/a", "JobSet")["metadata"]["name"]) == (["a"], "a-r2")


def test_a_recorded_end_wins(live):
    do(live, "pause", "a")
    live.launch()
    live.record("a")
    do(live, "resume", "a")
    live.launch()
    assert live.listed() == []


def test_a_run_that_is_paused_while_it_waits_does_not_start(live):
    live.workload("b", "after: a\npaused: true")
    live.launch()
    live.record("a")
    live.launch()
    assert (live.listed(), planned(live)) == ([], [])
    do(live, "resume", "b")
    live.launch()
    assert live.listed() == ["b"]


def test_a_plan_shows_that_a_waiting_run_is_paused_or_resumed(live):
    live.workload("b", "after: a\nvariants: {x: {}, y: {}}")
    live.launch()
    for verb in ("pause", "resume"):
        do(live, verb, "b-x")
        assert planned(live) == [("b-x", verb)]
        assert "b-x on east: waits for a" in do(live, "plan").out
        live.launch()
        assert planned(live) == []


@pytest.mark.parametrize("words", ["pause web", "resume web", "pause w*", "archive web --stop"])
def test_a_server_is_stopped_in_its_spec(live, words):
    live.server("web")
    result = live.gen(*words.split())
    assert (result.code, "set stopped: true in specs/web.yaml" in result.err) == (2, True)


def test_a_pattern_pauses_some_points_of_a_sweep(repo):
    repo.workload("tune", "sweep: {lr: [a1, a2, b1]}\nenv: {LR: '${{ sweep.lr }}'}")
    repo.launch()
    spec = repo.read("specs/tune.yaml")
    do(repo, "pause", "tune-*a?")
    repo.launch()
    assert [name[-2:] for name in repo.listed()] == ["b1"]
    do(repo, "resume", "tune*")
    assert repo.read("specs/tune.yaml") == spec
    assert repo.gen("pause", "other-*").code == 2


def test_one_point_of_a_paused_sweep_resumes(repo):
    repo.workload("tune", "paused: true\nvariants: {x: {}, y: {}}")
    repo.launch()
    do(repo, "resume", "tune-x")
    repo.launch()
    assert repo.listed() == ["tune-x"]


def test_a_new_priority_changes_one_line_and_its_removal_restores_it(live):
    before = live.tree(FOLDER)
    live.edit("specs/a.yaml", "name: a\n", "name: a\npriority: High\n")
    assert planned(live) == [("a", "reprioritize")]
    live.launch()
    old, new = f"{PRIORITY_LABEL}: gen-low".encode(), f"{PRIORITY_LABEL}: gen-high".encode()
    assert live.tree(FOLDER) == {path: text.replace(old, new) for path, text in before.items()} != before
    assert (planned(live), "No unfinished run" in do(live, "rerun", "--outdated").err) == ([], True)
    live.edit("specs/a.yaml", "priority: High\n", "")
    live.launch()
    assert live.tree(FOLDER) == before


def test_a_priority_from_the_launch_can_be_removed_and_a_template_moves_nothing(live):
    live.workload("b", "extends: base\npriority: high")
    live.launch()
    live.edit("specs/b.yaml", "priority: high\n", "")
    live.edit("specs/base.yaml", "low", "very-high")
    live.launch()
    assert (label(live), label(live, "b", "Job")) == ("gen-low", "gen-low")


def test_one_point_of_a_sweep_moves_up(live):
    live.workload("t", "extends: base\nsweep: {n: {x: 1, y: 2}}\nenv: {N: '${{ sweep.n }}'}")
    live.launch()
    first, second = (name for name in live.listed() if name != "a")
    live.write("specs/t.yaml", live.read("specs/t.yaml") + f"combinations: {{{first[2:]}: {{priority: high}}}}\n")
    live.launch()
    assert (label(live, first, "Job"), label(live, second, "Job")) == ("gen-high", "gen-low")


@pytest.mark.parametrize("edit", ["priority: high", "combinations: {x: {priority: high}}"])
def test_without_a_queue_the_priority_is_frozen(repo, edit):
    repo.workload("a", "variants: {x: {}}")
    repo.launch()
    repo.workload("a", "variants: {x: {}}\n" + edit)
    assert codes(repo) == ["frozen"]


def test_a_new_priority_hides_no_other_edit_and_no_slip(live):
    live.workload("a", "extends: base\naccelerator: v5p-32\npriority: high\nmaxRestarts: 1")
    assert live.errors() == [("specs/a.yaml", 6, "frozen")]
    live.workload("a", "extends: base\naccelerator: v5p-32\npriority: hihg\nmaxRestarts: 1")
    assert codes(live) == ["value", "frozen"]


@pytest.mark.parametrize(("typo", "code"), [("priority: hihg", "value"), ("pause: true", "unknown-field")])
def test_a_typo_in_a_harmless_edit_does_not_advise_a_rerun(live, typo, code):
    live.workload("a", f"extends: base\naccelerator: v5p-32\n{typo}")
    assert codes(live) == [code]


def test_a_new_priority_is_held_to_the_teams_limit(repo):
    repo.write(
        "specs/team.yaml", "kind: Team\nname: ml\nfolders: [specs/ml]\nnamespaces: [team]\nmaxPriority: medium\n"
    )
    spec = "kind: Workload\nname: a\ncluster: east\nnamespace: team\nowner: ada\nimage: example.com/a:1\n"
    repo.write("specs/ml/a.yaml", spec)
    repo.launch()
    repo.write("specs/ml/a.yaml", spec + "priority: high\n")
    assert repo.errors() == [("specs/ml/a.yaml", 7, "policy")]


def test_resuming_the_rest_of_a_sweep_leaves_no_pause_for_new_points(repo):
    repo.workload("tune", "sweep: {lr: [a, b]}\nenv: {LR: '${{ sweep.lr }}'}")
    repo.launch()
    spec = repo.read("specs/tune.yaml")
    for words in ("pause", "tune"), ("resume", "tune-*a"), ("resume", "tune"):
        do(repo, *words)
    assert repo.read("specs/tune.yaml") == spec


@pytest.mark.parametrize("verb", ["rerun", "resume"])
def test_a_description_keeps_its_lines(repo, verb):
    description = "description: |\n  To go on, write\n  paused: false\n  here.\n"
    repo.workload("a", description + "paused: true")
    do(repo, verb, "a")
    assert description in repo.read("specs/a.yaml")
