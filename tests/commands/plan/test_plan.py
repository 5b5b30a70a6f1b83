"""What gen plan says of runs, servers and the platform."""

import re
from unittest.mock import ANY

import pytest

TEMPLATE = """\
kind: Template
name: usual
cluster: east
namespace: team
serviceAccount: trainer
image: example.com/trainer:1.0
accelerator: v5p-32
args: {base_output_directory: 'gs://${{ vars.bucket }}/out', run_name: '${{ run }}', steps: 10}
"""


@pytest.fixture
def live(repo):
    """With the run `a` launched, and the Server `web`."""
    repo.write("specs/usual.yaml", TEMPLATE)
    repo.workload("a", "extends: usual")
    repo.server("web", "ports: {http: 80}\nreplicas: 3")
    repo.launch()
    return repo


def plan(repo, *words):
    result = repo.gen("plan", "--format", "json", *words)
    assert result.code == 0, result
    return result.json


def actions(repo, part="runs"):
    return [(change["action"], change[part[:-1]]) for change in plan(repo)[part]]


def differences(change):
    return {each["field"]: (each["before"], each["after"]) for each in change["differences"]}


def test_no_change_is_said_in_a_line_and_nothing_is_written(live):
    (live.root / "specs/a.yaml").rename(live.root / "specs/moved.yaml")
    (live.root / "specs/web.yaml").rename(live.root / "specs/site.yaml")
    live.edit("specs/usual.yaml", "name: usual", "name: usual  # shared")
    before = live.tree()
    assert live.gen("plan").out == "Plan against main: no changes.\n"
    assert live.tree() == before


def test_a_whole_plan(live):
    live.workload("b", "extends: usual\nslices: 2")
    live.workload("c", "after: [b]")
    live.edit("specs/usual.yaml", ":1.0", ":1.1")
    live.edit("specs/web.yaml", ":1.0", ":2.0")
    assert live.gen("plan").out == (
        "Runs that launch (1)\n"
        "  b on east: 32 chips of v5p-32, pool big, queue main\n\n"
        "Runs that wait (1)\n"
        "  c on east: CPU, pool cpu; waits for b\n\n"
        "Runs that are kept as launched, although what they inherit has changed (1)\n"
        "  a on east: image: example.com/trainer:1.0 -> example.com/trainer:1.1\n\n"
        "Chips that listed runs ask for, by queue (1)\n"
        "  main on east: pool big: 16 -> 48 of 32; 16 must wait their turn\n\n"
        "Servers that roll out (1)\n"
        "  web on east: image: example.com/trainer:1.0 -> example.com/trainer:2.0\n\n"
        "Plan against main: 1 run to launch (32 chips), 1 run to wait, 1 run kept as launched, 1 server to roll out.\n"
    )


def test_the_json_of_a_launch(live):
    live.workload("b", "extends: usual")
    assert plan(live) == {
        "findings": [],
        "base": "main",
        "commit": live.git("rev-parse", "HEAD"),
        "runs": [
            {"action": "launch", "cluster": "east", "run": "b", "workload": "b", "revision": 1}
            | {"size": {"pool": "big", "accelerator": "v5p-32", "slices": 1, "chips": 16, "queue": "main"}}
            | {"previous": None, "unfinished": False, "reason": "", "waitsFor": [], "differences": [], "output": None}
            | {"owner": None, "team": None, "estimate": ANY}
        ],
        "queues": [
            {"cluster": "east", "queue": "main", "pool": "big", "before": 16, "after": 32, "quota": 32}
            | {"borrowed": 0, "reclaimed": 0, "waiting": 0}
        ],
        "servers": [],
        "platform": [],
        "teams": [],
        "pools": [],
    }


def test_without_a_base_all_is_new(live):
    found = plan(live, "--base", "none")
    assert (found["base"], found["runs"][0]["action"], found["servers"][0]["action"]) == (None, "launch", "create")


def test_a_rerun_is_compared_with_what_was_launched(live):
    live.edit("specs/usual.yaml", "steps: 10", "steps: 20")
    live.launch()
    assert actions(live) == []
    live.workload("a", "extends: usual\nrevision: 2\nenv: {A: b}")
    found = plan(live)
    (change,) = found["runs"]
    assert (change["action"], change["previous"], change["unfinished"]) == ("replace", 1, True)
    assert differences(change) == {"args.steps": ("10", "20"), "env.A": (None, "b")}
    assert change["output"] == {"before": ["gs://team-data/out/a"], "after": ["gs://team-data/out/a"], "same": True}
    assert [(f["code"], f["file"], f["line"]) for f in found["findings"]] == [("shared-output", "specs/a.yaml", 4)]
    assert live.gen("plan", "--strict").code == 1


@pytest.mark.parametrize(
    ("fields", "paths"),
    [
        ("args: ['--output-dir', 'gs://b/r@']", ["gs://b/r1", "gs://b/r2"]),
        ("env: {CKPT_DIR: 'gs://b/r@/'}", ["gs://b/r1", "gs://b/r2"]),
        ("script: python t.py --workdir='gs://b/r@'", ["gs://b/r1", "gs://b/r2"]),
        ("args: {out: '/gcs/r@'}\nmounts: {/gcs: {claim: data}}", ["/gcs/r1", "/gcs/r2"]),
        ("args: {out: '/tmp/r@', load_checkpoint: 'gs://b/x', checkpoint_period: 5}", None),
    ],
)
def test_where_a_rerun_writes(repo, fields, paths):
    repo.workload("a", fields.replace("@", "${{ revision }}"))
    repo.launch()
    repo.gen("rerun", "a")
    found = plan(repo)
    assert found["runs"][0]["output"] == (paths and {"before": paths[:1], "after": paths[1:], "same": False})
    assert found["findings"] == []


@pytest.mark.parametrize("fields", ["nodes: 2", "accelerator: v5p-32\nslices: 2", "mounts: {/c: {files: code}}"])
def test_the_names_of_a_revision_are_no_difference(repo, fields):
    repo.write("code/main.py", "pass\n")
    repo.workload("a", fields)
    repo.launch()
    repo.gen("rerun", "a")
    assert plan(repo)["runs"][0]["differences"] == []


def test_each_way_to_leave_the_list(live):
    live.workload("b", "after: [a]")
    live.launch()
    live.record("a")
    assert actions(live) == [("finish", "a"), ("launch", "b")]
    assert plan(live)["queues"][0]["after"] == 0
    live.launch()
    live.gen("archive", "a", "b", "--stop")
    assert actions(live) == [("archive", "a"), ("stop", "b")]
    assert live.gen("plan").out.startswith("Runs that end unfinished (1)\n  b on east: CPU, pool cpu; archived\n")
    live.launch()
    (live.root / "specs/b.yaml").unlink()
    assert actions(live) == [("remove", "b")]


def test_a_rerun_that_waits_ends_the_former_revision_at_once(live):
    live.workload("first")
    live.workload("a", "extends: usual\nrevision: 2\nafter: [first]")
    assert actions(live) == [("stop", "a"), ("wait", "a"), ("launch", "first")]


def test_a_rerun_on_another_cluster(live):
    live.write("specs/west.yaml", live.read("specs/cluster.yaml").replace("name: east", "name: west").split("---")[0])
    live.workload("a", "extends: usual\nrevision: 2\ncluster: west")
    changes = [(c["action"], c["cluster"], c["previous"]) for c in plan(live)["runs"]]
    assert changes == [("stop", "east", None), ("launch", "west", 1)]


def test_a_waiting_run_is_cancelled(live):
    live.workload("b", "after: [a]")
    live.launch()
    assert actions(live) == []
    (live.root / "specs/b.yaml").unlink()
    assert actions(live) == [("cancel", "b")]


def test_each_thing_that_a_run_inherits(repo):
    repo.write("specs/usual.yaml", TEMPLATE + "---\nkind: Template\nname: heir\nextends: usual\n")
    repo.write("specs/other.yaml", TEMPLATE.replace("usual", "other").replace("10", "30"))
    repo.write("code/main.py", "one\n")
    repo.workload("a", "extends: heir\nmounts: {/code: {files: code}}\nscript: echo 1\nhostNetwork: true")
    repo.workload("unrelated")
    repo.launch()
    for path, old, new, field in [
        ("gen.yaml", "team-data", "elsewhere", "args.base_output_directory"),
        ("specs/usual.yaml", "steps: 10", "steps: 11", "args.steps"),
        ("specs/a.yaml", "heir", "other", "args.steps"),
        ("code/main.py", "one", "two", "files.main.py"),
    ]:
        repo.edit(path, old, new)
        assert [(c["action"], c["run"], list(differences(c))) for c in plan(repo)["runs"]] == [("keep", "a", [field])]
        repo.edit(path, new, old)
    (repo.root / "specs/usual.yaml").unlink()
    assert [change["reason"] for change in plan(repo)["runs"]] == ["its spec no longer resolves"]


@pytest.mark.parametrize(
    ("new", "action", "warnings"),
    [
        ("replicas: 4", "update", []),
        ("replicas: 3\nenv: {A: b}", "rollout", []),
        ("replicas: 3\nnamespace: team", "rollout", []),
        ("replicas: 3\nstopped: true", "stop", []),
        ("replicas: 3\nenv: {A: b}\nafter: [a]", "wait", []),
        ("replicas: 3\nexpose: {}", "update", []),
        ("replicas: 3\nexpose: {public: true}", "update", ["to-public"]),
        ("autoscale: {max: 5, metrics: {cpu: 500m}}", "update", ["to-autoscale"]),
    ],
)
@pytest.mark.slow
def test_servers(live, new, action, warnings):
    live.edit("specs/web.yaml", "replicas: 3", new)
    assert actions(live, "servers") == [(action, "web")]
    assert [f["code"] for f in plan(live)["findings"] if f["code"].startswith("to-")] == warnings
    live.launch()
    assert actions(live, "servers") == []
    (live.root / "specs/web.yaml").unlink()
    assert actions(live, "servers") == [("remove", "web")]


def test_the_platform(scenarios):
    scenarios.launch()
    (path,) = (scenarios.root / "kustomize/namespace-limits").glob("kustomization.yaml")
    path.write_text(path.read_text() + "# edited\n")
    (change,) = plan(scenarios)["platform"]
    assert differences(change) == {"kustomize/namespace-limits": ("included", "edited")}


def test_a_quota(live):
    live.edit("specs/cluster.yaml", "slices: 2", "slices: 3")
    (change,) = plan(live)["platform"]
    assert (change["kind"], change["name"], *differences(change).values()) == ("ClusterQueue", "main", ("32", "48"))
    assert actions(live) == []


def test_what_only_the_base_has_changed_is_no_part_of_the_merge(live):
    live.workload("b", "after: [a]")
    live.launch()
    live.git("branch", "work")
    live.edit("specs/web.yaml", ":1.0", ":2.0")
    live.edit("specs/b.yaml", ":1.0", ":2.0")
    live.edit("specs/cluster.yaml", "slices: 2", "slices: 3")
    live.workload("c", "after: [a]")
    live.server("api")
    live.launch()
    live.git("checkout", "work")
    assert live.gen("plan").out == "Plan against main: no changes.\n"


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_an_error_gives_no_plan(live, form):
    live.workload("a", "extends: usual\nslices: 2")
    result = live.gen("plan", "--format", form)
    assert result.code == 1
    assert "gen rerun a" in result.out


def test_the_settings_of_argo_cd_are_patched_and_never_created_or_removed(scenarios):
    def said():
        lines = scenarios.gen("plan").out.splitlines()
        return [line.partition(": ")[2] for line in lines if "argocd-cm on tpu-training" in line]

    assert {change["action"] for change in plan(scenarios)["platform"] if "argocd-cm" in change["name"]} == {"patch"}
    assert said() == ["to patch with the health checks: kubectl patch, never apply"]
    scenarios.launch()
    scenarios.edit("gen.yaml", "tool: argocd", "tool: configsync")
    assert said() == ["its patch leaves Git; keep the object, which is Argo CD's"]
    assert "gen-tpu-training-runs on tpu-training: leaves Git, but stays until" in scenarios.gen("plan").out


def test_a_server_that_waited_before_is_no_change_when_its_neighbour_is_edited(live):
    live.server("late", "ports: {http: 80}\nafter: [a]")
    live.launch()
    live.write("specs/late.yaml", live.read("specs/late.yaml") + "\n---\nkind: Workload\nname: b\nextends: usual\n")
    assert (actions(live), actions(live, "servers")) == ([("launch", "b")], [])
    live.edit("specs/late.yaml", "http: 80", "http: 81")
    assert actions(live, "servers") == [("wait", "late")]


def test_a_new_server_that_is_stopped_takes_nothing(live):
    live.server("idle", "accelerator: v5p-32\nstopped: true")
    assert "  idle on east: stopped for now, with no replicas\n" in live.gen("plan").out


def test_annotations(live):
    live.edit("specs/web.yaml", "replicas: 3", "replicas: 3\nexpose: {public: true}")
    result = live.gen("plan", "--format", "github")
    warning, notice = result.out.splitlines()
    assert warning.startswith("::warning file=specs/web.yaml,line=")
    assert notice.startswith("::notice title=gen plan::Servers that change without a rollout (1)%0A  web on east")
    assert result.code == 0


@pytest.mark.parametrize(
    ("file", "key", "nothing"),
    [
        ("deployment", "env", " null"),
        ("deployment", "env", " [null]"),
        ("deployment", "template", ""),
        ("service", "ports", ""),
    ],
)
def test_a_field_that_was_emptied_by_hand_on_the_base_comes_back(repo, file, key, nothing):
    repo.server("serve", "ports: {http: 8000}\nenv: {A: a}\nexpose: {public: true}")
    repo.launch()
    path = f"rendered/east/servers/serve/{file}.yaml"
    repo.write(path, re.sub(rf"(?m)^( +){key}:\n(\1[- ] .*\n)+", rf"\1{key}:{nothing}\n", repo.read(path)))
    repo.commit()
    (server,) = repo.gen("plan", "--format", "json").json["servers"]
    assert server["differences"]
    assert {each["before"] for each in server["differences"]} == {None}


def test_the_script_of_a_run_on_a_fast_network_is_shown_without_its_wrappers(repo):
    repo.edit(
        "specs/cluster.yaml", "pools:", "pools:\n  fast: {accelerator: h200, gpus: 8, nodes: 2, fastNetwork: true}"
    )
    repo.workload("train", "pool: fast\ngpus: 8\nnodes: 2\nscript: echo one")
    repo.launch()
    repo.edit("specs/train.yaml", "echo one", "echo two\nrevision: 2")
    assert differences(plan(repo)["runs"][0]) == {"script": ("echo one", "echo two")}


def test_edits_of_pools_are_listed_since_no_merge_makes_them(repo):
    repo.launch()
    repo.edit("specs/cluster.yaml", "v5p-32, slices: 2}", "v5p-32, slices: 3, diskSize: 200Gi, price: 3}")
    repo.edit("specs/cluster.yaml", "small: {accelerator: v5e-4}", "other: {accelerator: v5e-4}")
    repo.edit("specs/cluster.yaml", "gpus: 2, nodes: 2}", "gpus: 2, nodes: 2, price: 1}")
    pools = repo.gen("plan", "--format", "json").json["pools"]
    assert [(each["action"], each["pool"]) for each in pools] == [
        ("update", "big"),
        ("create", "other"),
        ("remove", "small"),
    ]
    changed = {each["field"]: (each["before"], each["after"]) for each in pools[0]["differences"]}
    assert changed == {"slices": ("2", "3"), "diskSize": (None, "200Gi")}
    assert "gen infra east --skip-existing" in repo.gen("plan").out
    repo.edit("specs/cluster.yaml", "pools:", "provision: true\npools:")
    assert repo.gen("plan", "--format", "json").json["pools"] == []


def test_a_waiting_run_shows_what_it_gets_from_an_edit_of_its_template(repo):
    repo.write("specs/usual.yaml", "kind: Template\nname: usual\ncluster: east\nimage: x:1\n")
    repo.workload("first")
    repo.workload("second", "extends: usual\nafter: first")
    repo.launch()
    repo.edit("specs/usual.yaml", "x:1", "x:2")
    (run,) = repo.gen("plan", "--format", "json").json["runs"]
    assert (run["action"], run["differences"]) == ("wait", [{"field": "image", "before": "x:1", "after": "x:2"}])
