"""Settings, through `gen check` and `gen explain`."""

import ast
import json

import pytest

from generator.features.trainers.settings import server
from generator.features.trainers.settings.release import DEFAULT_RELEASE, MAXDIFFUSION_RELEASE
from tests.support.repo import PROJECT

TRAIN = "python3 -m maxtext.trainers.pre_train.train"
OURS, THEIRS = "example.com/gen-maxtext:1.0-tpu", "example.com/maxtext:1.0"
WAN = "python src/maxdiffusion/generate_wan.py src/maxdiffusion/configs/base_wan_14b.yml"
DIFFUSION = "example.com/gen-maxdiffusion:1.0-tpu"
SERVER = "example.com/gen-server:1.0-tpu"


def check(repo, kind="Workload", **fields):
    """Each finding as one line, with the start of what it points at."""
    spec = {"kind": kind, "name": "a", "cluster": "east", "accelerator": "v5e-4"} | fields
    repo.write("specs/a.yaml", json.dumps({key: value for key, value in spec.items() if value}, indent=1))
    lines = repo.read("specs/a.yaml").split("\n")
    return [
        f"{f['severity']}[{f['code']}] at {lines[f['line'] - 1][f['column'] - 1 :].strip(chr(34))}: "
        f"{f['message']} {f['hint']}"
        for f in repo.findings()
    ]


def train(repo, args="", **fields):
    usual = {"image": OURS, "command": TRAIN, "args": ["base_output_directory=gs://runs", *args.split()]}
    return check(repo, **usual | fields)


def assert_one(found, start, *parts):
    assert len(found) == 1, found
    assert found[0].startswith(start), found
    assert all(part in found[0] for part in parts), found


@pytest.mark.parametrize(
    ("args", "at", "text"),
    [
        ("per_device_batchsize=2", "per_device_batchsize", "Did you mean per_device_batch_size?"),
        ("stpes=10", "stpes", "Did you mean steps?"),
        ("lr=1e-4", "lr", "Did you mean learning_rate?"),
        ("lora_rank=8", "lora_rank", "Did you mean lora.lora_rank?"),
        ("lora.rank=8", "lora.rank", "has no key lora.rank"),
        ("pure_nnx=true", "pure_nnx", "It is a key of maxtext@0.2.4"),
        ("model_name=llama3.1-8B", "model_name", "Did you mean llama3.1-8b?"),
        ("dtype=bf16", "dtype", "bfloat16"),
        ("mu_dtype=Bfloat16", "mu_dtype", "Did you mean bfloat16?"),
        ("mu_dtype=fp32", "mu_dtype", "float32"),
        ("steps=2.5", "steps", "must be a whole number"),
        ("warmup_steps_fraction=10", "warmup", "a number from 0 to 1, not 10"),
        ("run_name=2024", "run_name", "must be a string"),
        ("scan_layers=maybe", "scan_layers", "true or false"),
        ("steps", "steps", "not empty"),
        ("hf_train_files=*.json", "hf_train_files", "not valid YAML"),
        ("--steps=10", "--steps", "Write steps=10, or in a map steps: 10."),
        ("base.yml", "base.yml", "only from its first argument"),
        ("model_name=llama2-7b base_emb_dim=8", "base_emb_dim", "override_model_config=true"),
        ("dataset_type=hf", "dataset_type", "It needs hf_path to be set."),
        ("load_parameters_path=/a load_full_state_path=/b", "load_full_state_path", "load_parameters_path to be unset"),
        (
            "quantization=fp8 gradient_accumulation_steps=2",
            "gradient_acc",
            "gradient_accumulation_steps to be at most 1",
        ),
        ("shard_optimizer_over_data=true", "shard_optimizer", "FSDP size"),
        ("model_name=gemma4-e2b", "model_name", "scan_layers=false"),
        ("model_name=deepseek3.2-671b", "model_name", "(the default) with model_name=deepseek3.2-671b"),
        ("global_parameter_scale=3", "global_parameter_scale", "power of two"),
        ("steps=0", "steps", "no steps"),
        ("per_device_batch_size=0.5 attention=flash", "per_device_batch_size", "per_device_batch_size=1,"),
        ("per_device_batch_size=0.3 attention=dot_product", "per_device_batch_size", "multiple of num_vocab_tiling"),
        ("use_ring_of_experts=true", "use_ring", "or ici_expert_parallelism to be set"),
    ],
)
def test_what_maxtext_refuses_is_an_error_at_its_argument(repo, args, at, text):
    assert_one(train(repo, args), f"error[setting] at {at}", text)


@pytest.mark.parametrize(
    "args",
    [
        "steps=1e4 enable_checkpointing=no quantization=none learning_rate=3e-4 run_name=2026-01-01",
        "steps=oops steps=10",
        "model_name=llama2-7b base_emb_dim=4096",
        "model_name=llama2-7b base_num_decoder_layers=2 override_model_config=true",
        "lora.enable_lora=true student_overrides.model_name=llama2-7b train_data_columns=messages",
        "--alsologtostderr --verbosity 1",
        "steps=$(STEPS) dataset_type=$(KIND)",
        "mu_dtype=float64 hardware=tpu run_name='2024'",
    ],
)
def test_what_maxtext_accepts_has_no_finding(repo, args):
    assert [each for each in train(repo, args) if "[setting]" in each] == []


@pytest.mark.parametrize(
    ("args", "text"),
    [
        ("dataset_path=gs://data", "trains on synthetic data"),
        ("dataset_type=synthetic hf_path=allenai/c4", "Use dataset_type=hf"),
        ("decoder_layer_input=offload", "Add remat_policy=custom"),
        ("learning_rate_schedule_steps=100", "the learning rate is 0 after step 100"),
        ("dpo.betta=0.1", "has no key dpo.betta"),
    ],
)
def test_a_silent_trap_is_a_warning(repo, args, text):
    assert_one(train(repo, args), "warning[setting]", text)
    assert repo.gen("check").code == 0
    assert repo.gen("check", "--strict").code == 1


def test_checkpoints_need_a_place_outside_the_container(repo):
    assert_one(check(repo, image=OURS, command=TRAIN), "warning[setting] at command", "base_output_directory")


def test_the_default_dataset_depends_on_the_version(repo):
    assert train(repo, "dataset_path=gs://data", trainer="maxtext@0.2.4") == []


@pytest.mark.parametrize(
    ("env", "args", "start"),
    [
        ({"M_STEPS": "10"}, "steps=5", "error[setting] at M_STEPS"),
        ({"M_STEPS": "1e4"}, "", "error[setting] at M_STEPS"),
        ({"M_DATASET_TYPE": "hf"}, "", "error[setting] at M_DATASET_TYPE"),
        ({"M_BASE_EMB_DIM": "4096"}, "model_name=llama2-7b", "error[setting] at M_BASE_EMB_DIM"),
        ({"M_STEP": "10"}, "", "warning[setting] at M_STEP"),
        ({"M_MODEL_NAME": "llama2-7b"}, "", "warning[setting] at M_MODEL_NAME"),
    ],
)
def test_variables_are_settings_too(repo, env, args, start):
    assert_one(train(repo, args, env=env), start)


def test_a_variable_can_meet_a_rule(repo):
    assert train(repo, "dataset_type=hf", env={"M_HF_PATH": {"secret": "data", "key": "path"}}) == []


UNKNOWN_VERSIONS = [
    {"image": THEIRS},
    {"image": THEIRS, "trainer": "maxtext"},
    {"image": "example.com/gen-maxtext-mine:1.0"},
    {"env": {"PYTHONPATH": "/fork"}},
    {"command": None, "script": f'pip install maxtext==0.2.1\n{TRAIN} "$@"'},
    {"command": None, "script": f'cd /fork\n{TRAIN} "$@"'},
]


@pytest.mark.parametrize("fields", UNKNOWN_VERSIONS)
def test_with_an_unknown_version_only_a_near_miss_is_reported(repo, fields):
    others = "our_own_key=1 pure_nnx=true model_name=llama3.2-8b dataset_type=hf steps=2.5 remat_policy=ours"
    assert train(repo, others, **fields) == []
    assert_one(train(repo, "per_device_batchsize=2", **fields), "warning[setting]", "per_device_batch_size")
    assert_one(train(repo, "model_name=llama3.1-8B", **fields), "warning[setting]", "llama3.1-8b")


def test_trainer_names_the_version_for_any_image_or_wrapper(repo):
    assert train(repo, "pure_nnx=true", trainer="maxtext@0.2.4") == []
    assert_one(train(repo, "pure_nnx=true", image=THEIRS, trainer="MaxText@0.2.7"), "error[setting]", "MaxText 0.2.7")
    assert_one(train(repo, "stepz=1", command="bash run.sh", trainer="maxtext@0.2.5"), "error[setting] at stepz")
    assert train(repo, "stepz=1", command="bash run.sh") == []
    assert train(repo, "stepz=1", trainer="none") == []
    assert train(repo, "stepz=1", ignore=["setting"]) == []


def test_a_version_must_be_known(repo):
    assert_one(
        train(repo, trainer="maxtext@9.9"), "error[reference] at trainer", "maxtext@0.2.5", "gen schemas trainer"
    )
    assert_one(train(repo, trainer="maxtext@../x"), "error[value] at trainer")


@pytest.mark.parametrize(
    ("command", "start", "text"),
    [
        ("python3 -m MaxText.train", "error[setting]", "Use python3 -m maxtext.trainers.pre_train.train."),
        ("python3 -m maxtext.trainers.pretrain.train", "error[setting]", "maxtext.trainers.pre_train.train"),
        ("python3 MaxText/train.py", "warning[setting]", "has no module MaxText.train"),
        (f"{TRAIN} MaxText/configs/base.yml", "warning[setting]", "Use src/maxtext/configs/base.yml."),
        (f"{TRAIN} src/maxtext/configs/bsae.yml", "warning[setting]", "Did you mean base.yml?"),
    ],
)
def test_the_entry_point_must_exist(repo, command, start, text):
    assert_one(train(repo, command=command), start, text)


def test_an_old_entry_point_may_exist_in_an_unknown_version(repo):
    assert train(repo, image=THEIRS, command="python3 -m MaxText.train MaxText/configs/base.yml") == []
    assert train(repo, command="python3 /src/maxtext/our_script.py") == []


def test_each_program_has_its_own_config_and_keys(repo):
    sft = "python3 -m maxtext.trainers.post_train.sft.train_sft"
    assert_one(train(repo, "use_dpo=true packing=false", command=sft), "error[setting]", "use_sft")
    reinforcement = "python3 -m maxtext.trainers.post_train.rl.train_rl"
    assert train(repo, "rl.num_generations=4 num_batches=10", command=reinforcement) == []
    assert_one(train(repo, "num_bathces=10", command=reinforcement), "error[setting] at num_bathces")


@pytest.mark.parametrize(
    "fields",
    [
        {"command": f"{TRAIN} /config/ours.yml"},
        {"podPatch": {"spec": {"containers": [{"name": "main", "envFrom": [{"configMapRef": {"name": "a"}}]}]}}},
        {"command": None, "script": f'{TRAIN} $EXTRA "$@"'},
        {"command": None, "script": f'export M_HF_PATH=a\n{TRAIN} "$@"'},
    ],
)
def test_settings_that_we_cannot_see_may_meet_a_rule_but_add_no_key(repo, fields):
    assert train(repo, "dataset_type=hf", **fields) == []
    assert_one(train(repo, "stepz=1", **fields), "error[setting] at stepz")


def test_a_finding_in_a_script_points_at_its_word(repo):
    fields = f"""
        image: {OURS}
        accelerator: v5e-4
        script: |
          KIND=hff
          {TRAIN} base_output_directory=gs://runs \\
            steps=10 dataset_type=$KIND
          if [ -n "$DEBUG" ]; then {TRAIN} enable_checkpointing=false stepz=1; fi
        """
    repo.workload("a", fields)
    found = [(f["line"], f["column"], f["severity"]) for f in repo.findings()]
    assert found == [(8, 14, "error"), (9, 99, "warning")]


def test_each_run_of_a_sweep_is_judged_on_its_own_values(repo):
    fields = f"""
        image: {OURS}
        accelerator: v5e-4
        command: {TRAIN}
        sweep: {{tiles: [1, 2, 7, 4]}}
        args: {{steps: 10, enable_checkpointing: false, num_vocab_tiling: "${{{{ sweep.tiles }}}}"}}
        """
    repo.workload("a", fields)
    (finding,) = repo.findings()
    assert "num_vocab_tiling=7" in finding["message"]


def test_arguments_from_a_pod_patch_are_checked_too(repo):
    patch = {"spec": {"containers": [{"name": "main", "args": ["enable_checkpointing=false", "stepz=1"]}]}}
    assert_one(train(repo, podPatch=patch), "error[setting] at stepz")


def test_a_mesh_fault_is_reported_once(repo):
    assert_one(train(repo, "ici_fdsp_parallelism=4"), "error[mesh-axis]")
    assert_one(train(repo, "dcn_data_parallelism=2"), "error[mesh-size]")


def test_a_launched_run_is_not_judged_again(repo):
    repo.write("gen.yaml", repo.read("gen.yaml") + "ignore: [setting]\n")
    assert train(repo, "stepz=1") == []
    repo.launch()
    repo.edit("gen.yaml", "ignore: [setting]\n", "")
    assert repo.findings() == []


@pytest.mark.parametrize("value", ["[" * 3000, "!!python/object:os.system", "!!int", "[&a [1], *a]", "9" * 5000, "{"])
def test_no_value_crashes_the_check(repo, value):
    found = check(repo, image=OURS, command=TRAIN, args={"enable_checkpointing": "false", "steps": value})
    assert all(each.startswith("error[setting] at steps") for each in found)


def test_an_image_for_another_device_is_a_warning(repo):
    assert_one(train(repo, image="example.com/gen-maxtext:1.0-cpu"), "warning[engine-image]", "ends in -tpu")


def test_a_setting_that_needs_a_package_which_our_image_lacks_is_a_warning(repo):
    args = "dataset_type=tfds dataset_path=gs://team-data/c4"
    assert_one(train(repo, args), "warning[missing-package] at dataset_type", "needs tensorflow")
    assert train(repo, args, image="example.com/gen-maxtext-mine:1") == []
    assert "tensorflow==" not in (PROJECT / "runtime/maxtext/requirements.lock").read_text()


@pytest.mark.parametrize(
    ("args", "text"),
    [
        ("num_frame=81", "Did you mean num_frames?"),
        ("num_frames=8e1", "must be a whole number"),
        ("enable_profiler=yes", "true or false"),
        ("flash_block_sizes=512", "must be a JSON object"),
        ("model_name=wan21", "has no model_name"),
        ("verbose", "takes only key=value"),
    ],
)
def test_maxdiffusion_takes_the_keys_and_types_of_its_config(repo, args, text):
    assert_one(check(repo, image=DIFFUSION, command=WAN, args=args.split()), "error[setting]", text)


def test_maxdiffusion_of_an_unknown_version(repo):
    assert check(repo, image=THEIRS, command=WAN, args=["our_own_key=1", "num_frames=8e1"]) == []
    assert_one(check(repo, image=THEIRS, command=WAN, args=["num_frame=81"]), "warning[setting]")
    assert_one(check(repo, image=THEIRS, command=WAN, args=["per_device_batch_size=.125"]), "error[setting]", "empty")
    assert_one(check(repo, image=THEIRS, command=WAN, args=["per_device_batch_size=.3"]), "warning[batch-size]")


def test_maxdiffusion_needs_a_config(repo):
    found = check(repo, image=DIFFUSION, command="python src/maxdiffusion/train.py", args=["run_name=a"])
    assert_one(found, "error[setting]", "needs a config file")
    assert check(repo, image=DIFFUSION, command="bash run.sh", trainer="maxdiffusion", args=["run_name=a"]) == []


@pytest.mark.parametrize(
    ("args", "text"),
    [
        ({"load_parameters_path": None}, "load_parameters_path is not set"),
        ({"enable_prefix_caching": True}, "does not support enable_prefix_caching=true"),
        ({"max_prefill_predict_length": 4096}, "below max_target_length, 2048"),
        ({"per_device_batch_size": 0.125}, "per_device_batch_size=0.25 or more"),
        ({"attention": "flash"}, "cannot decode"),
        ({"tokeniser_path": "a"}, "Did you mean tokenizer_path?"),
        ({"--port": 1}, "without dashes"),
    ],
)
def test_gen_server(repo, args, text):
    args = {key: value for key, value in ({"load_parameters_path": "/runs/a/0/items"} | args).items() if value}
    assert_one(check(repo, "Server", image=SERVER, engine="jetstream", args=args), "error[setting]", text)


def test_gen_server_as_a_cpu_image_on_a_tpu(repo):
    image, args = SERVER.replace("-tpu", "-cpu"), {"load_parameters_path": "/runs/a/0/items"}
    assert check(repo, "Server", image=SERVER, engine="jetstream", args=args) == []
    assert_one(check(repo, "Server", image=image, engine="jetstream", args=args), "warning[engine-image]")


def test_unscan(repo):
    def unscan(args):
        return check(repo, image=SERVER, accelerator=None, command="unscan", args=args.split())

    assert unscan("load_parameters_path=/a output=/b weight_dtype=bfloat16") == []
    assert_one(unscan("load_parameters_path=/a"), "error[setting]", "needs output")
    assert_one(unscan("load_parameters_path=/a ouput=/b"), "error[setting] at ouput", "Did you mean output?")


def test_the_tables_are_those_of_the_images():
    def constant(file, name):
        body = ast.parse((PROJECT / "runtime/server/gen_server" / file).read_text()).body
        return next(ast.literal_eval(n.value) for n in body if isinstance(n, ast.Assign) and n.targets[0].id == name)

    assert constant("maxtext_config.py", "UNSUPPORTED") == server.UNSUPPORTED
    for name in ("REQUIRED", "OPTIONAL", "DTYPES"):
        assert constant("unscan.py", name) == getattr(server, f"UNSCAN_{name}")
    assert DEFAULT_RELEASE.replace("@", "==") in (PROJECT / "runtime/maxtext/requirements.lock").read_text()
    commit = MAXDIFFUSION_RELEASE.partition("@")[2]
    assert f"COMMIT={commit}" in (PROJECT / "runtime/maxdiffusion/Dockerfile").read_text()


def test_settings_that_pathways_needs_or_ignores(repo):
    def pathways(args, **fields):
        elastic = {"scratch": "gs://scratch", "elasticSlices": 1}
        shape = {"accelerator": "v5p-32", "slices": 2, "namespace": "team", "serviceAccount": "trainer"}
        return train(
            repo,
            f"enable_single_controller=true {args}",
            image=OURS.replace("-tpu", "-cpu"),
            pathways=elastic,
            **shape,
            **fields,
        )

    assert pathways("elastic_enabled=true") == []
    assert_one(pathways(""), "warning[setting] at elasticSlices", "elastic_enabled")
    found = pathways("elastic_enabled=true", env={"LIBTPU_INIT_ARGS": "--xla_a=1"})
    assert_one(found, "warning[setting] at LIBTPU_INIT_ARGS", "proxyArgs")


@pytest.mark.parametrize(
    ("fields", "version", "checked", "unchecked"),
    [
        ({}, "MaxText 0.2.5", "combinations", "the values of steps, which only the pod knows"),
        ({"command": f"{TRAIN} /ours.yml"}, "MaxText 0.2.5", "keys", "a config file of your own"),
        ({"image": THEIRS}, None, "typos", "the version is unknown (name it, as in trainer: maxtext@0.2.5)"),
        ({"command": "python3 ours.py"}, None, "", "gen does not know this program"),
    ],
)
def test_explain_says_what_was_and_was_not_checked(repo, fields, version, checked, unchecked):
    train(repo, "steps=$(STEPS)", **fields)
    (entry,) = repo.gen("explain", "a", "--format", "json").json["explained"][0]["settings"]
    assert entry["version"] == version
    assert checked in ", ".join(entry["checked"])
    (line,) = [line for line in repo.gen("explain", "a").out.split("\n") if line.startswith("  not checked")]
    assert unchecked in line


@pytest.mark.parametrize(
    ("args", "more", "said"),
    [
        ("base_output_directory=my-bucket/runs", {}, "is on no mount"),
        ("base_output_directory=/tmp/runs", {}, "is on no mount"),
        ("base_output_directory=/data2", {"mounts": {"/data": {"claim": "data"}}}, "is on no mount"),
        ("base_output_directory=gs:/my-bucket/runs", {}, "Write gs://my-bucket/runs."),
        ("base_output_directory=gs:/my-bucket/runs", {"image": THEIRS}, "Write gs://my-bucket/runs."),
        ("base_output_directory=/data/runs", {"mounts": {"/data/": {"claim": "data"}}}, None),
        ("base_output_directory=/tmp/runs enable_checkpointing=false", {}, None),
        ("base_output_directory=/tmp/runs", {"command": None, "script": f'{TRAIN} "$@"; upload /tmp/runs'}, None),
        ("base_output_directory=$(OUTPUT)", {"env": {"OUTPUT": "gs://runs"}}, None),
    ],
)
def test_checkpoints_that_would_stay_in_the_container(repo, args, more, said):
    found = [
        each
        for each in check(repo, **{"image": OURS, "command": TRAIN, "args": args.split()} | more)
        if "[lost-output]" in each
    ]
    if said:
        assert_one(found, "warning[lost-output] at base_output_directory", said)
    else:
        assert found == []


@pytest.mark.parametrize("axis", ["ici_fsdp_parallelism=32", "dcn_data_parallelism=4"])
def test_a_wrong_mesh_is_not_blamed_on_the_batch(repo, axis):
    found = train(repo, f"per_device_batch_size=1 {axis}", accelerator="v5p-32", slices=2)
    assert_one(found, "error[mesh-size]")


def test_a_setting_outside_args_is_pointed_there(repo):
    assert_one(train(repo, learning_rate="3e-4"), "error[unknown-field]", "put it under args")
