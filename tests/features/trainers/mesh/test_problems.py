import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.catalog import tpus
from generator.features.trainers.mesh import judge, mesh_sizes, read_launch
from tests.features.trainers.mesh.cases import MAXTEXT, SHARDINGS, codes, maxdiffusion, problems

WAN = maxdiffusion("base_wan_14b.yml")


def said(*args, **options):
    [problem] = problems(*args, **options)
    return problem.setting and problem.setting.name, problem.message, problem.hint


def test_cores_taken_for_devices():
    assert said("ici_data_parallelism=64 ici_fsdp_parallelism=4", "v5p-256", command=WAN) == (
        "ici_data_parallelism",
        "the ICI axes multiply to 256, but a v5p-256 slice has 128 devices",
        "v5p sizes count cores, two per chip. Use ici_data_parallelism: 32, or accelerator: v5p-512.",
    )
    assert codes("ici_data_parallelism=32 ici_fsdp_parallelism=4", "v5p-256", command=WAN) == []


def test_a_layout_names_the_nearest_that_fit():
    assert said("ici_fsdp_parallelism=8 ici_tensor_parallelism=2") == (
        "ici_tensor_parallelism",
        "JAX cannot lay fsdp 8 by tensor 2 onto the 4x4 chips of a v5e-16 slice",
        "Each mesh axis must span whole physical axes. Use ici_fsdp_parallelism: 4 with ici_tensor_parallelism: 4; "
        "or ici_fsdp_parallelism: 16 with ici_tensor_parallelism: 1; "
        "or allow_split_physical_axes: true, which can be slower.",
    )


def test_a_default_counts_as_a_second_fill():
    assert said("ici_tensor_parallelism=-1") == (
        "ici_tensor_parallelism",
        "only one ICI axis may be -1, but ici_fsdp_parallelism and ici_tensor_parallelism are",
        "ici_fsdp_parallelism is -1 in base.yml. Use ici_fsdp_parallelism: 1, or another size.",
    )


def test_dcn_against_slices():
    assert said("dcn_data_parallelism=4", slices=2) == (
        "dcn_data_parallelism",
        "the DCN axes multiply to 4, but the run has 2 slices",
        "Use dcn_data_parallelism: 2, or slices: 4.",
    )
    assert codes("dcn_fsdp_parallelism=-1", slices=2) == ["mesh-fill"]
    assert codes("dcn_fsdp_parallelism=-1", slices=1) == []
    assert codes("dcn_diloco_parallelism=-1", slices=2) == []


@pytest.mark.parametrize(("command", "severity"), [(MAXTEXT, "error"), (WAN, "warning")])
def test_on_one_slice_maxtext_refuses_dcn_and_maxdiffusion_ignores_it(command, severity):
    assert [problem.severity for problem in problems("dcn_data_parallelism=2", command=command)] == [severity]


def test_a_gpu_node_is_a_slice_with_no_layout():
    [launch] = read_launch(tuple(MAXTEXT.split()), None, ("ici_tensor_parallelism=2", "dcn_fsdp_parallelism=4"), None)
    assert judge(launch, 8, 4, None) == []
    assert mesh_sizes(launch, 8, 4) == {
        "ici_fsdp_parallelism": 4,
        "ici_tensor_parallelism": 2,
        "dcn_fsdp_parallelism": 4,
    }
    assert [problem.hint for problem in judge(launch, 8, 2, None)] == ["Use dcn_fsdp_parallelism: 2, or nodes: 4."]
    assert mesh_sizes(launch, 8, 2) is None


@pytest.mark.parametrize(
    ("args", "slices", "expected"),
    [
        ("--ici_fsdp_parallelism=16", 1, []),
        ("-if 16 -dd 2 -b 8", 2, []),
        ("--ici_f 4 --ici_tensor 4", 1, []),
        ("-it 4", 1, []),
        ("", 1, ["mesh-size"]),
        ("-if 16", 2, ["mesh-size"]),
        ("-if 16 -df 2", 2, ["mesh-size"]),
        ("--ici_fsdp_parallelism -1", 1, ["mesh-size"]),
        ("-if 8 -it 2", 1, ["mesh-layout"]),
        ("ici_fsdp_parallelism=16", 1, ["mesh-axis"]),
    ],
)
def test_shardings(args, slices, expected):
    assert codes(args, slices=slices, command=SHARDINGS) == expected


@pytest.mark.parametrize(
    "typed",
    [
        *("ici_fdsp_parallelism", "ici_fsdp_paralellism", "ici_fspd_parallelism", "ici_fsdp", "ici_fsdp_parallel"),
        *("ici-fsdp-parallelism", "ICI_FSDP_PARALLELISM", "icl_fsdp_parallelism", "ici_fsd_parallelism"),
    ],
)
def test_a_near_miss_of_an_axis(typed):
    assert said(f"{typed}=16") == (typed, f"{typed} is not a mesh axis", "Did you mean ici_fsdp_parallelism?")


@pytest.mark.parametrize("value", ["0", "-2", "2.5", "four", "", "nan", "inf", "9" * 10_000])
def test_a_value_that_is_no_size(value):
    assert codes(f"ici_tensor_parallelism={value}") == ["mesh-size"]


@pytest.mark.parametrize(
    "args",
    [
        "ici_fsdp_parallelism=4 ici_attn_dp_parallelism=4",
        "ici_fsdp_parallelism=4 ici_dp_parallelism=4",
        "ici_novel_parallelism=-1",
        "ici_fsdp_parallelism=4 ici_sequence_parallelism=4",
        "ici_fsdp_parallelism=4 ici_tensor_transpose_parallelism=4",
        "dcn_bandwidth_limit=10gbit",
        "my/own.yml ici_fsdp_parallelism=8",
        "/mnt/configs/base.yml ici_tensor_parallelism=-1",
        "my/own.yml ici_fsdp_parallelism=8 ici_tensor_parallelism=2",
        "ici_fsdp_parallelism=3 ici_fsdp_parallelism=16",
        "ici_fsdp_parallelism=256 compile_topology=v5e-256",
        "ici_fsdp_parallelism=4 subslice_shape=2,2",
        "ici_fsdp_parallelism=8 num_slices=2",
        "ici_fsdp_parallelism=8 inference_server=ExperimentalMaxtextDisaggregatedServer",
        "ici_tensor_parallelism=3 custom_mesh_and_rule=pure-fsdp",
        "ici_tensor_parallelism=2 model_name=deepseek3-671b-batchsplit",
        "ici_tensor_parallelism=2 allow_split_physical_axes=True",
        "ici_tensor_parallelism=${ici_data_parallelism}",
        "ici_fsdp_parallelism=16.0",
    ],
)
def test_what_may_be_right_is_no_error(args):
    assert codes(args) == []


@pytest.mark.parametrize("command", [f"{MAXTEXT} my/own.yml", "python main.py", "bash run.sh", ""])
def test_without_defaults_only_what_no_default_mends_is_an_error(command):
    assert codes("ici_fsdp_parallelism=8", command=command) == []
    assert codes("ici_fsdp_parallelism=32", command=command) == ["mesh-size"]
    assert codes("ici_fsdp_parallelism=3", command=command) == ["mesh-size"]
    assert codes("dcn_data_parallelism=4", command=command, slices=2) == ["mesh-size"]
    assert codes("ici_fsdp_parallelism=-1 ici_data_parallelism=-1", command=command) == ["mesh-fill"]
    assert codes("ici_tesnor_parallelism=4", command=command) == ["mesh-axis"]


def test_a_custom_mesh_has_its_own_layout_only_across_slices():
    args = "ici_fsdp_parallelism=64 ici_tensor_parallelism=4 custom_mesh=hybrid_ring_64x4"
    assert codes(args, "v6e-256", slices=2) == []
    assert codes(f"{args} allow_split_physical_axes=true", "v6e-256") == []
    assert [problem.severity for problem in problems(args, "v6e-256")] == ["warning"]


def test_flux2klein_chooses_a_mesh_only_when_given_none():
    command = "python src/maxdiffusion/generate_flux2klein.py src/maxdiffusion/configs/base_flux2klein.yml"
    assert codes("", command=command) == []
    assert codes("ici_tensor_parallelism=4", command=command) == ["mesh-size"]


def test_a_global_batch_that_is_not_whole():
    assert said("per_device_batch_size=0.3")[1:] == (
        "the global batch is not whole: 0.3 a device on 16 devices is 4.8",
        "The trainer rounds it down to 4. Use per_device_batch_size: 0.25 or per_device_batch_size: 0.3125.",
    )
    assert codes("per_device_batch_size=0.03125") == ["batch-size"]
    assert codes("per_device_batch_size=0.03125", slices=2) == []
    assert codes("per_device_batch_size=1e999") == []


AXES = st.sampled_from(["data", "pipeline", "fsdp", "context", "tensor", "expert"])
SIZES = st.sampled_from([1, 2, 3, 4, 5, 8, 12, 16, 64, 256, 999_999_937])


@given(st.sampled_from([tpu.name for tpu in tpus() if tpu.chips < 600]), st.dictionaries(AXES, SIZES, min_size=1))
def test_following_a_hint_mends_the_mesh(on, sizes):
    args = " ".join(f"ici_{axis}_parallelism={size}" for axis, size in sizes.items())
    for problem in problems(args, on):
        for option in re.split("[,;] or ", problem.hint.partition("Use ")[2]):
            changes = dict(re.findall(r"(\w+): ([\w-]+)", option))
            other = changes.pop("accelerator", on)
            assert changes or other != on
            assert codes(" ".join([args, *map("=".join, changes.items())]), other) == [], problem.hint
