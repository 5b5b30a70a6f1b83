"""Findings about memory and time, and the estimates of gen explain and gen plan."""

import re

import pytest

from tests.support.marks import assert_as_marked

CLUSTER = """
kind: Cluster
name: lab
project: example-project
location: us-east5-b
pools:
  v5e: {accelerator: v5e-16, slices: 4}
  v5e-large: {accelerator: v5e-32}
  v5p: {accelerator: v5p-32, price: 2}
  flex: {accelerator: v6e-16, flexStart: true}
  spot: {accelerator: v6e-32, spot: true}
  h100: {accelerator: h100, gpus: 8, nodes: 16, spot: true}
  cpu: {machineType: e2-standard-16}
---
kind: Template
name: maxtext
cluster: lab
image: example.com/gen-maxtext:1.0
command: python3 -m maxtext.trainers.pre_train.train
ignore: [slow-network, lost-output]
args: {steps: 10, base_output_directory: /out}
"""
LLAMA = "model_name: llama3.1-8b, per_device_batch_size: 2"


@pytest.fixture
def lab(repo):
    repo.write("specs/lab.yaml", CLUSTER)
    return repo


def run(repo, pool, args, more="", name="a"):
    repo.workload(name, f"extends: maxtext\npool: {pool}\n{more}\nargs:\n" + re.sub(r"(^|, )", "\n  ", args))


def estimate(repo, name="a"):
    return repo.gen("explain", name, "--format", "json").json["explained"][0]["estimate"]


def test_a_model_that_cannot_fit_is_an_error_at_its_name(lab):
    run(lab, "v5e", "per_device_batch_size: 1, model_name: llama3.1-405b  #! memory")
    (found,) = assert_as_marked(lab)
    assert found["severity"] == "error" and "a v5e device has 15.75" in found["message"]
    assert "410 billion weights and their optimizer take 283.5 GiB per device" in found["hint"]


@pytest.mark.parametrize(
    ("model", "severity"), [("llama3.1-405b", "error"), ("llama3.1-70b", "warning")], ids=["weights", "optimizer"]
)
def test_in_an_unknown_version_only_16_bit_weights_are_certain(lab, model, severity):
    run(lab, "v5e", f"model_name: {model}  #! memory", "image: example.com/fork:1")
    assert assert_as_marked(lab)[0]["severity"] == severity


def test_a_branch_of_a_script_gets_a_warning(lab):
    script = 'command: null\nscript: if [ -d /x ]; then python3 -m maxtext.trainers.pre_train.train "$@"; fi'
    run(lab, "v5e", "model_name: llama3.1-405b  #! memory", script)
    assert assert_as_marked(lab)[0]["severity"] == "warning"


def test_each_change_in_the_hint_fits(lab):
    args = "model_name: llama3.1-8b, remat_policy: save_dot_except_mlp"
    run(lab, "v5e", f"{args}, per_device_batch_size: 3  #! memory")
    (found,) = assert_as_marked(lab)
    assert found["severity"] == "warning"
    changes = "per_device_batch_size=2, remat_policy=full or accelerator: v5e-32"
    assert found["hint"].endswith(f"it fits with {changes}.")
    for pool, changed in [
        ("v5e", f"{args}, per_device_batch_size: 2"),
        ("v5e", "model_name: llama3.1-8b, per_device_batch_size: 3"),
        ("v5e-large", f"{args}, per_device_batch_size: 3"),
    ]:
        run(lab, pool, changed)
        assert lab.findings() == []


def test_more_slices_copy_the_model_unless_they_shard_it(lab):
    args = "weight_dtype: bfloat16, model_name: qwen3-32b, per_device_batch_size: 1"
    run(lab, "v5e", f"{args}  #! memory", "slices: 4")
    assert "dcn_data_parallelism=1 dcn_fsdp_parallelism=-1" in assert_as_marked(lab)[0]["hint"]
    run(lab, "v5e", f"{args}, dcn_data_parallelism: 1, dcn_fsdp_parallelism: 4", "slices: 4")
    assert lab.findings() == []


def test_on_gpus_the_hint_shards_over_nodes(lab):
    run(lab, "h100", "per_device_batch_size: 1, model_name: llama3.1-70b  #! memory", "gpus: 8")
    assert "nodes: 4 and dcn_data_parallelism=1 dcn_fsdp_parallelism=-1" in assert_as_marked(lab)[0]["hint"]


@pytest.mark.parametrize(
    ("pool", "args", "more", "why"),
    [
        ("cpu", "steps: 1", "", "no whole accelerator"),
        ("v5e", "per_device_batch_size: $(BATCH)", "env: {BATCH: {secret: a, key: b}}", "per_device_batch_size"),
        ("v5e", "lora.enable_lora: true", "", "lora.enable_lora"),
        ("v5e", "ici_tensor_parallelism: 3", "", "mesh does not match"),
        ("v5e", "ici_tensor_parallelism: 0", "", "mesh does not match"),
        ("v5e", "max_target_length: 1e300", "", "max_target_length"),
        ("v5e", "steps: 1", "command: python3 -m maxtext.trainers.pre_train.train /own.yml", "cannot read"),
        ("v5e", "steps: 1", "command: python3 other.py", "only MaxText"),
    ],
)
def test_what_cannot_be_known_is_not_judged_and_explain_says_why(lab, pool, args, more, why):
    run(lab, pool, f"model_name: llama3.1-405b, {args}", more)
    assert "memory" not in [finding["code"] for finding in lab.findings()]
    found = estimate(lab)
    assert why in found["missing"] and found["memoryGiB"] is found["hours"] is found["cost"] is None


def test_a_run_that_outlasts_all_its_tries(lab):
    args = f"{LLAMA}, steps: 20000, checkpoint_period: 1000"
    run(lab, "v5p", args, "timeout: 1h  #! duration\nmaxRestarts: 1")
    message = "20,000 steps would take 3.1 to 6.2 hours, but 2 tries end after 2 hours"
    assert assert_as_marked(lab)[0]["message"] == message
    run(lab, "v5p", args, "timeout: 1h\nmaxRestarts: 3")
    assert lab.findings() == []
    run(lab, "v5p", f"{args}, enable_checkpointing: false", "timeout: 1h  #! duration\nmaxRestarts: 3")
    assert_as_marked(lab)


def test_a_run_that_outlasts_its_flex_start_nodes(lab):
    run(lab, "flex", f"{LLAMA}, checkpoint_period: 1000, steps: 2000000  #! flex-start")
    assert "after seven days" in assert_as_marked(lab)[0]["message"]


@pytest.mark.parametrize(
    ("pool", "args"),
    [
        ("v5p", "steps: 100000, checkpoint_period: 50000  #! checkpoint-period"),
        ("v5p", "gradient_accumulation_steps: 8, steps: 100000  #! checkpoint-period"),
        ("v5p", "steps: 100000, enable_checkpointing: false  #! checkpoint-period"),
        ("spot", "steps: 100000, enable_checkpointing: false  #! spot-checkpoints"),
        ("v5p", "steps: 100000, checkpoint_period: 3000"),
        ("v5p", "steps: 1000, checkpoint_period: 50000"),
        ("v5p", "steps: 100000, checkpoint_period: 50000, enable_continuous_checkpointing: true"),
        (
            "v5p",
            "steps: 100000, checkpoint_period: 50000, enable_emergency_checkpoint: true, "
            "local_checkpoint_period: 100, local_checkpoint_directory: /local",
        ),
    ],
)
def test_hours_lost_at_a_sudden_failure(lab, pool, args):
    run(lab, pool, f"{LLAMA}, {args}")
    for found in assert_as_marked(lab):
        assert pool == "spot" or re.search(r"checkpoint_period=(3000|400) saves about once an hour", found["hint"])


def test_explain_derives_hours_and_cost_from_the_step(lab):
    run(lab, "v5p", f"{LLAMA}, steps: 3600", "")
    found = estimate(lab)
    step = found["stepSeconds"]
    assert step == pytest.approx([0.555, 1.11], rel=0.01) and found["deviceGiB"] == 95.73
    assert found["hours"] == step and found["missing"] is None
    assert found["chipHours"] == pytest.approx([16 * end for end in step], rel=1e-4)
    assert found["cost"] == pytest.approx([32 * end for end in step], rel=1e-4)
    assert re.search(r"cost +8.9 to 18 chip-hours, \$18 to \$36\n", lab.gen("explain", "a").out)


def test_the_plan_adds_up_what_it_starts_and_says_what_it_left_out(lab):
    run(lab, "v5p", f"{LLAMA}, steps: 99999", name="launched")
    lab.launch()
    run(lab, "v5p", f"{LLAMA}, steps: 3600", "variants: {x: {}, y: {after: launched}}")
    run(lab, "h100", f"{LLAMA}, steps: 1", "gpus: 8", name="unpriced")
    run(lab, "cpu", "steps: 1", "command: python3 other.py", name="other")
    assert lab.errors() == []
    runs = {each["run"]: each["estimate"] for each in lab.gen("plan", "--format", "json").json["runs"]}
    assert runs == {name: estimate(lab, name) for name in ("a-x", "a-y", "other", "unpriced")}
    total = (
        "Estimated total of 3 runs: 18 to 36 chip-hours, $36 to $71, "
        "without the cost of 1 run on a pool that has no price. No estimate for 1 other run."
    )
    assert total in lab.gen("plan").out
    assert total.replace("$", "&#36;") in lab.gen("plan", "--format", "markdown").out
