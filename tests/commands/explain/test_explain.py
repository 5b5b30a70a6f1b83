import shlex

import pytest

TEMPLATE = """
kind: Template
name: base
cluster: east
namespace: team
image: example.com/maxtext:1.0
command: python3 -m maxtext.trainers.pre_train.train maxtext/configs/base.yml
args:
  steps: 10
  base_output_directory: gs://${{ vars.bucket }}/${{ run }}
"""
RUN = """
extends: base
accelerator: v5p-32
slices: 2
timeout: 48h
args: {ici_tensor_parallelism: 4}
variants:
  short:
  long: {args: {steps: 1000}}
"""


@pytest.fixture
def llama(repo):
    repo.write("specs/base.yaml", TEMPLATE)
    repo.workload("llama", RUN)
    return repo


def explained(repo, *words):
    return repo.gen("explain", "--format", "json", *words).json["explained"]


def value(subject, *path):
    (found,) = [each for each in subject["values"] if each["path"] == list(path)]
    return found


def test_each_value_names_the_line_that_wins(llama):
    (run,) = explained(llama, "llama-long")
    places = {"/".join(each["path"]): (each["value"], each["file"], each["line"]) for each in run["values"]}
    assert places["args/steps"] == ("1000", "specs/llama.yaml", 10)
    assert places["slices"] == (2, "specs/llama.yaml", 5)
    assert places["args/base_output_directory"] == ("gs://team-data/llama-long", "specs/base.yaml", 9)
    assert value(run, "args", "base_output_directory")["vars"] == [
        {"name": "vars.bucket", "file": "gen.yaml", "line": 2}
    ]


def test_the_shape_and_the_mesh_with_its_defaults_filled_in(llama):
    (run,) = explained(llama, "llama-short")
    assert [run["shape"][key] for key in ("topology", "slices", "pods", "chips", "devices")] == ["2x2x4", 2, 8, 32, 32]
    assert run["mesh"] == {"ici_fsdp_parallelism": 4, "ici_tensor_parallelism": 4, "dcn_data_parallelism": 2}
    text = llama.gen("explain", "llama-short").out
    assert "2 slices of v5p-32 (2x2x4): 32 chips, 8 pods on ct5p-hightpu-4t" in text
    assert "timeout: 48h" in text


def test_the_commands_select_the_pods_that_are_rendered(llama):
    llama.render()
    (run,) = explained(llama, "llama-long")
    words = shlex.split(run["commands"]["pods"])
    assert words[:5] == ["kubectl", "--context", "gke_example-project_us-east5-b_east", "-n", "team"]
    selector = dict(pair.split("=") for pair in words[-1].split(","))
    assert selector.items() <= llama.pod("llama-long")["metadata"]["labels"].items()
    assert not selector.items() <= llama.pod("llama-short")["metadata"]["labels"].items()
    assert run["commands"]["shell"].endswith("exec -it job/llama-long-slice-0 -c main -- bash")


def test_a_context_stays_one_word(llama):
    llama.edit("specs/cluster.yaml", "location:", "context: a b; c\nlocation:")
    assert shlex.split(explained(llama, "llama-long")[0]["commands"]["logs"])[2] == "a b; c"


def test_a_launched_run_says_when_it_would_now_be_different(llama):
    llama.launch()
    assert [(run["frozen"], run["outdated"]) for run in explained(llama, "llama")] == [(True, False)] * 2
    llama.edit("specs/base.yaml", "steps: 10", "steps: 20")
    outdated = {run["name"]: run["outdated"] for run in explained(llama, "llama")}
    assert outdated == {"llama-short": True, "llama-long": False}


def test_an_error_elsewhere_is_not_in_the_way_and_an_own_one_is_shown(llama):
    llama.workload("other", "accelerator: v9")
    assert llama.gen("explain", "llama-long").code == 0
    result = llama.gen("explain", "other")
    assert (result.code, "error[accelerator]" in result.out) == (1, True)


def test_every_kind_can_be_explained(llama):
    llama.server("api", "engine: jetstream\naccelerator: v5e-4\nargs: {model_name: gemma-7b}")
    kinds = {name: explained(llama, name)[0] for name in ("east", "main", "base", "api")}
    assert [each["kind"] for each in kinds.values()] == ["Cluster", "Queue", "Template", "Server"]
    assert kinds["main"]["quota"]["big"] == 32
    assert value(kinds["api"], "ports", "grpc")["file"] is None
    assert explained(llama) == [kinds["east"]]
    assert all(llama.gen("explain", name).out for name in kinds)


def test_a_large_sweep_is_a_line_a_run(repo):
    repo.workload("lr", "args: {lr: '${{ sweep.lr }}'}\nsweep: {lr: [1, 2, 3, 4, 5]}")
    assert repo.gen("explain", "lr").out.splitlines()[1] == "lr-lr-2 on east: listed, 1 pod on e2-standard-16"


def test_an_unknown_name_or_cluster_is_exit_2(llama):
    result = llama.gen("explain", "lama")
    assert (result.code, "Did you mean llama?" in result.err) == (2, True)
    assert llama.gen("explain", "llama", "--cluster", "west").code == 2


def test_the_state_through_the_life_of_a_run(repo):
    def state(name):
        return repo.gen("explain", name).out.splitlines()[1].split(maxsplit=1)[1]

    repo.workload("first", "args: {steps: 1}")
    repo.workload("second", "after: first")
    assert state("first") == "listed, revision 1, launches once it is merged and rendered"
    assert state("second") == "waiting, revision 1, waits for first"
    repo.launch()
    repo.edit("specs/first.yaml", "steps: 1", "steps: 2")
    refused = repo.gen("explain", "first")
    assert (refused.code, "error[frozen]" in refused.out) == (1, True)
    assert state("first") == "listed, revision 1, launched and frozen"
    repo.edit("specs/first.yaml", "steps: 2", "steps: 1")
    repo.record("first", "failed")
    assert state("first") == "ended (failed), revision 1, launched and frozen"


def test_a_waiting_server_whose_file_was_broken_by_hand_gets_no_commands(repo):
    repo.server("serve", "ports: {http: 8000}")
    repo.launch()
    repo.edit("rendered/east/servers/serve/deployment.yaml", "kind: Deployment", "kind: [")
    repo.commit()
    repo.workload("first", "command: a")
    repo.edit("specs/serve.yaml", "ports:", "after: [first]\nports:")
    (server,) = repo.gen("explain", "serve", "--format", "json").json["explained"]
    assert (server["waitsFor"], server["commands"]) == (["first"], {})
