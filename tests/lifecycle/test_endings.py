"""A name is launched once, and nothing that a listed run uses may go. Each refusal is followed by its cure."""

import re
import shutil

import pytest

from generator.lifecycle.ledger import LaunchNotes, read_notes
from tests.support import tools

pytestmark = pytest.mark.slow

LIST = "rendered/east/workloads/kustomization.yaml"


@pytest.fixture
def live(repo):
    repo.workload("a", "accelerator: v5p-32\nslices: 2\nnamespace: team\nserviceAccount: trainer")
    repo.launch()
    return repo


def refusal(repo):
    (finding,) = [finding for finding in repo.findings() if finding["severity"] == "error"]
    return finding["code"], f"{finding['message']}\n{finding['hint']}"


def test_an_ended_run_keeps_its_folder_and_then_only_its_line(live):
    before = live.tree("rendered/east/workloads/a")
    live.record("a", "failed")
    live.launch()
    assert (live.listed(), live.tree("rendered/east/workloads/a")) == ([], before)
    spec = live.read("specs/a.yaml")
    (live.root / "specs/a.yaml").unlink()
    live.launch()
    live.launch()
    assert list(live.tree("rendered/east/workloads")) == [LIST]
    assert "# a: removed revision=1 launched=1\n" in live.read(LIST)

    live.write("specs/a.yaml", spec)
    code, words = refusal(live)
    assert (code, "gen rerun a" in words) == ("revision", True)
    live.gen("rerun", "a")
    live.launch()
    assert live.object("east/workloads/a", "JobSet")["metadata"]["name"] == "a-r2"


def test_an_unfinished_run_is_archived_only_with_stop(live):
    before = live.read("specs/a.yaml")
    result = live.gen("archive", "a")
    assert (result.code, live.read("specs/a.yaml")) == (1, before)
    assert "gen archive a --stop" in result.out
    live.record("a")
    assert live.gen("archive", "a").code == 0


def test_an_archived_run_does_not_resume(live):
    live.gen("archive", "a", "--stop")
    live.launch()
    assert live.listed() == []
    live.edit("specs/a.yaml", "archived: true\n", "")
    assert refusal(live)[0] == "revision"
    live.gen("rerun", "a")
    live.launch()
    assert live.listed() == ["a"]


def test_a_revision_never_falls_and_rises_once_a_merge(live):
    for _ in range(2):
        assert live.gen("rerun", "a").code == 0
    live.launch()
    live.edit("specs/a.yaml", "revision: 2", "revision: 1")
    assert live.errors() == [("specs/a.yaml", 3, "revision")]
    live.gen("rerun", "a")
    assert ("revision: 3" in live.read("specs/a.yaml"), live.errors()) == (True, [])


@pytest.mark.parametrize("by_hand", ["# - a  #", "#- a  #", "# gone:"])
def test_a_run_that_was_unlisted_by_hand_does_not_start_again(live, by_hand):
    live.edit(LIST, "- a  #", by_hand)
    live.commit()
    code, words = refusal(live)
    assert (code, "gen archive a\n" in words) == ("revision", True)
    assert live.gen("archive", "a").code == 0
    live.launch()
    assert live.listed() == []


DAMAGE = {
    "folder": shutil.rmtree,
    "object": lambda folder: (folder / "jobset.yaml").unlink(),
    "notes": lambda folder: (folder / "kustomization.yaml").write_text("resources: [jobset.yaml]\n"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_folder_that_was_broken_on_the_base_comes_back_as_launched(live, damage):
    before = live.tree()
    DAMAGE[damage](live.root / "rendered/east/workloads/a")
    live.commit()
    live.render()
    assert live.tree() == before


@pytest.mark.parametrize("damage", DAMAGE)
def test_without_that_history_it_takes_a_rerun(live, damage):
    DAMAGE[damage](live.root / "rendered/east/workloads/a")
    shutil.rmtree(live.root / ".git")
    live.commit()
    assert refusal(live)[1].endswith("gen rerun a")
    live.gen("rerun", "a")
    changes = live.gen("plan", "--format", "json").json["runs"]
    assert [(change["action"], change["revision"]) for change in changes] == [("stop", 1), ("launch", 2)]
    live.launch()
    assert live.listed() == ["a"]


@pytest.mark.parametrize("text", [" [a]", '\n  - "a" # revision=1', "\n- ./a/", "\n- a\n# a: waiting revision=1"])
def test_a_list_that_was_reformatted_on_the_base_stops_nothing(live, text):
    live.write(LIST, f"resources:{text}\n")
    live.commit()
    assert live.gen("plan").out == "Plan against main: no changes.\n"
    live.render()
    assert live.listed() == ["a"]


def test_a_plan_tells_that_a_folder_listed_by_hand_is_pruned(live):
    live.write(LIST, live.read(LIST) + "- mine\n")
    live.commit()
    assert "1 run to end unfinished" in live.gen("plan").out


def test_a_value_leaves_a_sweep_once_its_run_is_archived(repo):
    repo.workload("a", "sweep: {n: [1, 2]}\nargs: ['${{ sweep.n }}']")
    repo.launch()
    repo.gen("archive", "a-n-2", "--stop")
    repo.launch()
    repo.edit("specs/a.yaml", "[1, 2]", "[1]")
    assert "remove this entry too" in refusal(repo)[1]
    repo.edit("specs/a.yaml", "  n-2: {archived: true}\n", "")
    repo.launch()
    assert repo.listed() == ["a-n-1"]


@pytest.mark.parametrize("merged", [False, True])
def test_a_listed_run_keeps_its_spec(live, merged):
    spec = live.read("specs/a.yaml")
    (live.root / "specs/a.yaml").unlink()
    if merged:
        live.commit()
    code, words = refusal(live)
    assert code == "in-use"
    assert live.git(*words.partition("see: git ")[2].split("\n")[0].split()) == spec.strip()
    live.record("a")
    live.launch()


def test_a_deleted_sweep_is_one_finding(repo):
    repo.workload("a", "args: ['${{ sweep.n }}']\nsweep: {n: [1, 2, 3, 4, 5, 6]}")
    repo.launch()
    (repo.root / "specs/a.yaml").unlink()
    assert refusal(repo)[1].startswith("a-n-1, a-n-2, a-n-3 and 3 more are listed on east, but their spec is gone")


def test_a_spec_that_cannot_be_read_is_not_also_gone(live):
    live.edit("specs/a.yaml", "slices: 2", "slices: [2")
    assert refusal(live)[0] == "syntax"


@pytest.mark.parametrize("text", ["", "format: 1\nruns: [{cluster: east, run: a, revision: 1, outcome: succeeded}]\n"])
def test_no_record_is_lost_or_altered(live, text):
    live.record("a", "failed")
    live.launch()
    live.write("runs.yaml", text)
    code, words = refusal(live)
    assert code == "record-lost"
    live.git(*words.partition("Restore it: git ")[2].split())
    assert live.errors() == []


def test_records_that_are_broken_on_the_base_can_be_mended(live):
    live.write("runs.yaml", "<<<<<<< HEAD\n")
    live.commit()
    assert refusal(live)[0] == "merge-conflict"
    (live.root / "runs.yaml").unlink()
    assert live.errors() == []


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"name: east": "name: north", "cluster: east": "cluster: north"}, "the Cluster east is gone"),
        ({"us-east5-b": "us-east5-a"}, "east is no longer the cluster in example-project/us-east5-b"),
        ({"  big:": "  large:"}, "the pool big is gone"),
        ({"slices: 2": "slices: 2, spot: true"}, "the nodes of the pool big are of another kind now"),
        ({"slices: 2": "slices: 1"}, "the pool big is now smaller than 2"),
        ({"name: main": "name: other"}, "the Queue main is gone"),
        ({"[team]": "{team: local}"}, "the LocalQueue main in team is gone"),
        ({"[team]": "[team]\nquota: {small: 4}"}, "the quota for the pool big is gone"),
        ({"[team]": "[team]\nquota: {big: 16}"}, "the quota for the pool big is now below 32"),
        ({"      trainer:": "      other:"}, "the account trainer is gone"),
        ({"  team:": "  crew:", "[team]": "[crew]"}, "the namespace team is gone"),
    ],
)
def test_what_a_listed_run_uses_stays(live, edits, words):
    for old, new in edits.items():
        live.edit("specs/cluster.yaml", old, new)
    found = [finding for finding in live.findings() if finding["severity"] == "error"]
    assert f"{words}, but a needs it" in [finding["message"] for finding in found]
    assert live.gen(*found[0]["hint"].rpartition(": gen ")[2].split()).code == 0
    live.launch()
    assert "# a: archived" in live.read(LIST)


def test_no_new_flavor_can_admit_a_listed_run(live):
    pools = "pools:\n  twin: {accelerator: v5p-32}\n  a-spot: {accelerator: v5p-32, spot: true}"
    live.edit("specs/cluster.yaml", "pools:", pools)
    live.render()
    tolerated = [(each["key"], each.get("value")) for each in live.pod("a")["spec"]["tolerations"]]
    flavors = [each for each in live.objects("east/platform") if each["kind"] == "ResourceFlavor"]
    fitting = [f for f in flavors if all((t["key"], t["value"]) in tolerated for t in f["spec"]["nodeTaints"])]
    assert [flavor["metadata"]["name"] for flavor in fitting] == ["big"]


def test_an_emergency_stop_of_the_only_run_still_builds(live):
    live.edit(LIST, "- a  #", "# - a  #")
    built = tools.run("kustomize", "build", live.root / "rendered/east").stdout
    assert "kind: ClusterQueue" in built and "kind: JobSet" not in built


def follow(repo, words, start):
    """Runs the command in a hint that starts so. It must launch nothing."""
    (command,) = [each for each in re.findall(r"(?m): gen (.*)$", words) if each.startswith(start)]
    assert repo.gen(*command.split()).code == 0
    repo.launch()
    assert repo.errors() == []


def test_an_ended_run_can_follow_its_renamed_cluster_without_running(live):
    live.record("a")
    live.launch()
    for path, field in (("cluster", "name"), ("cluster", "cluster"), ("a", "cluster")):
        live.edit(f"specs/{path}.yaml", f"{field}: east", f"{field}: north")
    follow(live, refusal(live)[1], "rerun --unfinished")
    assert (live.listed("north"), live.listed("east")) == ([], [])


def test_a_deleted_spec_can_come_back_without_running(live):
    live.record("a")
    live.launch()
    (live.root / "specs/a.yaml").unlink()
    live.launch()
    live.git("revert", "--no-commit", "HEAD")
    live.workload("b", "after: a")
    follow(live, refusal(live)[1], "archive")
    assert live.listed() == ["b"]
    live.gen("rerun", "a")
    live.render()
    assert live.object("east/workloads/a", "JobSet")["metadata"]["name"] == "a-r2"


@pytest.mark.parametrize(
    "family", ["sweep: {n: [1, 2, 3]}\nenv: {N: '${{ sweep.n }}'}", "variants: {n-1: {}, n-2: {}, n-3: {}}"]
)
def test_an_edit_of_a_whole_sweep_reruns_only_what_is_unfinished(repo, family):
    repo.workload("s", family)
    repo.launch()
    repo.record("s-n-1")
    repo.gen("archive", "s-n-2", "--stop")
    repo.launch()
    before = repo.tree("rendered/east/workloads/s-n-1")
    repo.edit("specs/s.yaml", ":1.0", ":2.0")
    follow(repo, refusal(repo)[1], "rerun --unfinished s")
    assert (repo.listed(), repo.tree("rendered/east/workloads/s-n-1")) == (["s-n-3"], before)
    assert repo.object("east/workloads/s-n-3", "Job")["metadata"]["name"] == "s-n-3-r2"
    assert repo.read("specs/s.yaml").count("asRan: true") == 2
    repo.gen("rerun", "s-n-1")
    repo.render()
    assert (repo.listed(), repo.read("specs/s.yaml").count("asRan: true")) == (["s-n-1", "s-n-3"], 1)


def test_the_mark_does_not_thaw_a_listed_run(live):
    live.edit("specs/a.yaml", "slices: 2", "slices: 1\nasRan: true")
    assert refusal(live)[0] == "frozen"


def test_a_rerun_on_another_cluster_warns_of_a_shared_output(two):
    two.workload("a", "args: {output_dir: gs://team-data/a}")
    two.launch()
    two.edit("specs/a.yaml", "cluster: east", "cluster: west\nrevision: 2")
    assert "shared-output" in [finding["code"] for finding in two.gen("plan", "--format", "json").json["findings"]]


def test_notes_hold_further_details():
    notes = LaunchNotes("a", 2, "ab", "{}", {"owner": "line\nbreak", "inputs": {"n": 1}})
    assert read_notes(f"\n{notes.comment}".encode()) == notes
    assert read_notes(f"\n{notes.comment[:-3]}\n".encode()).details == {}


def test_the_hint_after_an_emergency_stop_on_one_of_two_clusters(two):
    two.workload("a", "cluster: {labels: {tier: any}, every: true}")
    two.launch()
    two.edit(LIST, "- a  #", "# - a  #")
    two.commit()
    assert "and stop it on west too" in refusal(two)[1]
    follow(two, refusal(two)[1], "archive")
    assert two.listed("west") == []
