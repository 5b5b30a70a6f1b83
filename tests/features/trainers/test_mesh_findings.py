"""Meshes, through `gen check`."""

import json
from collections import defaultdict

import pytest

from generator.catalog import accelerator
from tests.data import rows
from tests.features.trainers.mesh.cases import MAXTEXT, VERDICTS, maxdiffusion
from tests.support.marks import assert_as_marked

FORMS = {
    "map": lambda command, args: {"command": command, "args": dict(word.split("=", 1) for word in args)},
    "list": lambda command, args: {"command": command.split(), "args": args},
    "command": lambda command, args: {"command": " ".join([command, *args])},
    "script": lambda command, args: {"script": "echo start\n" + " \\\n  ".join([command, *args])},
}


def error_codes(repo, jobs, form):
    """For each job, given as (accelerator, slices, command, args)."""
    shapes = dict.fromkeys(accelerator(job[0]) for job in jobs)
    pools = {f"p{index}": {"accelerator": tpu.name, "slices": 64} for index, tpu in enumerate(shapes)}
    cluster = {"kind": "Cluster", "name": "east", "project": "example-project", "location": "us-east5-b"}
    repo.write("specs/cluster.yaml", json.dumps(cluster | {"pools": pools}))
    specs = [
        {"kind": "Workload", "name": f"job-{index}", "cluster": "east", "image": "example.com/maxtext:1.0"}
        | {"accelerator": tpu, "slices": slices, **FORMS[form](command, args.split())}
        for index, (tpu, slices, command, args) in enumerate(jobs)
    ]
    repo.write("specs/jobs.yaml", "".join(f"--- {json.dumps(spec)}\n" for spec in specs))
    found = defaultdict(list)
    for file, line, code in repo.errors():
        assert file == "specs/jobs.yaml"
        found[line - 1].append(code)
    return [found[index] for index in range(len(jobs))]


@pytest.mark.parametrize("form", FORMS)
def test_the_verdicts_are_maxtexts(repo, form):
    cases = rows("maxtext-verdicts.csv")
    found = error_codes(repo, [(row["accelerator"], row["slices"], MAXTEXT, row["args"]) for row in cases], form)
    verdicts = [max((VERDICTS[code] for code in codes), default="ok") for codes in found]  # Sizes come first.
    assert verdicts == [row["verdict"] for row in cases]


@pytest.mark.parametrize("form", ["map", "script"])
def test_published_jobs_pass_and_fail_with_one_axis_wrong(repo, form):
    right, wrong = [], []
    for job in rows("real-meshes.csv"):
        command = MAXTEXT if job["trainer"] == "maxtext" else maxdiffusion(job["config"])
        start, args = (job["accelerator"], job["slices"], command), f"{job['args']} allow_split_physical_axes=true"
        right.append((*start, args))
        wrong.append((*start, f"{args} ici_tensor_parallelism=7"))
    assert error_codes(repo, right + wrong, form) == [[]] * len(right) + [["mesh-size"]] * len(wrong)


@pytest.mark.parametrize(
    "program",
    [
        f"command: {MAXTEXT}\nargs:\n  steps: 1\n  ici_fsdp_parallelism: 32 #! mesh-size",
        f"command: {MAXTEXT}\nargs:\n- steps=1\n- ici_fsdp_parallelism=32 #! mesh-size",
        f"command: >-\n  {MAXTEXT}\n  ici_tensor_parallelism=1\n  ici_fsdp_parallelism=32 '#! mesh-size'",
        "command:\n- python3\n- -m\n- MaxText.train\n- ici_fdsp_parallelism=16 #! mesh-axis",
        f"script: |\n  # ici_fsdp_parallelism=16\n  {MAXTEXT} ici_fsdp_parallelism=16\n"
        f"  {MAXTEXT} \\\n    ici_fsdp_parallelism=32 #! mesh-size",
        f'script: {MAXTEXT} "$@"\nargs:\n  ici_tensor_parallelism: -1 #! mesh-fill',
        f"command: [bash, -c]\nargs:\n- |\n  date\n  {MAXTEXT} ici_fsdp_parallelism=32 #! mesh-size",
        "script: |\n  date\n  python3 pedagogical_examples/shardings.py #! mesh-size",
        f"command: {MAXTEXT}\nargs:\n  per_device_batch_size: 0.3 #! batch-size",
        f"command: {maxdiffusion('base_xl.yml')}\nargs:\n  dcn_data_parallelism: 2 #! mesh-unused",
        "command: ./wrapper\ntrainer: maxtext\nargs:\n  ici_fsdp_parallelism: 8 #! mesh-size",
        f"command: {MAXTEXT}\ntrainer: none\nargs:\n  ici_fsdp_parallelism: 32",
        f"command: {MAXTEXT}\nargs:\n  ici_fsdp_parallelism: ${{{{ devices }}}}",
    ],
)
def test_a_finding_stands_at_the_line_to_change(repo, program):
    repo.workload("train", f"accelerator: v5p-32\n{program}")
    assert_as_marked(repo)


def test_an_inherited_mesh_is_one_finding_in_its_template(repo):
    repo.spec("Template", "base", f"command: {MAXTEXT}\nargs:\n  ici_fsdp_parallelism: 32 #! mesh-size")
    repo.workload("train", "extends: base\naccelerator: v5p-32\nvariants: {a: , b: , c: }")
    (finding,) = assert_as_marked(repo)
    assert finding["note"] == "inherited by train-a (specs/train.yaml:5) and 2 more"
    assert "v5p sizes count cores" in finding["hint"]


def test_gpu_nodes_are_slices_and_cpus_have_no_known_devices(repo):
    args = f"command: {MAXTEXT}\nargs:\n  ici_fsdp_parallelism: 4"
    repo.workload("gpu", f"accelerator: l4\ngpus: 2\nnodes: 2\n{args} #! mesh-size")
    repo.workload("cpu", args)
    assert_as_marked(repo)


def test_a_jetstream_server_has_a_mesh(repo):
    repo.edit("specs/cluster.yaml", "{accelerator: v5e-4}", "{accelerator: v5e-4, slices: 2}")
    fields = "engine: jetstream\naccelerator: v5e-4\nargs:\n  ici_fsdp_parallelism: 1\n  ici_tensor_parallelism: "
    repo.server("right", fields + "4")
    repo.server("wrong", fields + "8 #! mesh-size")
    assert_as_marked(repo)


def test_stall_after_would_end_a_healthy_maxdiffusion_run_of_several_pods(repo):
    command = "command: python src/maxdiffusion/train.py src/maxdiffusion/configs/base_2_base.yml"
    repo.workload("several", f"accelerator: v5p-32\n{command}\nstallAfter: 30m #! silent-pods")
    repo.workload("one", f"accelerator: v5e-4\n{command}\nstallAfter: 30m")
    repo.workload("maxtext", f"accelerator: v5p-32\ncommand: {MAXTEXT}\nstallAfter: 30m")
    assert_as_marked(repo)
