import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.catalog import (
    CatalogError,
    accelerator,
    allocatable,
    gpu_counts,
    gpu_machine,
    gpus,
    machine,
    tpu_machine,
    tpus,
)


def refusal(function, *arguments):
    with pytest.raises(CatalogError) as caught:
        function(*arguments)
    return f"{caught.value.message} | {caught.value.hint}"


@pytest.mark.parametrize(
    ("text", "name", "chips", "devices"),
    [
        ("V5P-256", "v5p-256", 128, 128),
        ("v5p-4x4x8", "v5p-256", 128, 128),
        ("v5p-4x4x16", "v5p-4x4x16", 256, 256),
        ("v4-8x4x4", "v4-8x4x4", 128, 128),
        ("v5litepod-16", "v5e-16", 16, 16),
        ("v6e-2X4", "v6e-8", 8, 8),
        ("tpu7x-8", "tpu7x-8", 4, 8),
    ],
)
def test_a_slice_has_one_name(text, name, chips, devices):
    tpu = accelerator(text)
    assert (tpu.name, tpu.chips, tpu.devices) == (name, chips, devices)


def test_everything_listed_is_found_by_its_name_and_has_a_machine():
    for tpu in tpus():
        assert accelerator(tpu.name) == tpu
        assert tpu.chips % tpu_machine(tpu, None).count == 0
    for gpu in gpus():
        assert accelerator(gpu.name) == accelerator(gpu.label.upper()) == gpu
        hosts = [gpu_machine(gpu, count, None) for count in gpu_counts(gpu)]
        assert [(host.accelerator, host.count) for host in hosts] == [(gpu.name, n) for n in gpu_counts(gpu)] != []


@pytest.mark.parametrize(("text", "name"), [("a100-40gb", "a100"), ("h100-80gb", "h100"), ("nvidia-t4", "t4")])
def test_gpu_aliases(text, name):
    assert accelerator(text).name == name


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("v5p-100", "count cores, two per chip. Use v5p-64 or v5p-128."),
        ("v5p-4", "Use v5p-8."),
        ("v5e-512", "count chips. Use v5e-256."),
        ("v5p-8x4x4", "Use v5p-4x4x8."),
        ("v5e-4x2", "Use v5e-2x4."),
        ("v5p-4x4", "Use v5p-2x2x4."),
        ("v6e-3x3", "Use v6e-2x4 or v6e-4x4."),
        ("v5p", "v5p-64 or v5p-2x4x4"),
        ("v5p_32", "Did you mean v5p-32?"),
        ("v5p32", "Did you mean v5p-32?"),
        ("tpu-v6e-8", "Did you mean v6e-8?"),
        ("v7x-8", "Did you mean tpu7x-8?"),
        ("h100mega", "Did you mean h100-mega?"),
        ("a3-highgpu-8g", "machineType; it carries h100."),
        ("cpu", "Leave accelerator out"),
        ("mi300x", "GPUs go by model: t4,"),
    ],
)
def test_an_unknown_accelerator_gets_the_way_on(text, hint):
    assert hint in refusal(accelerator, text)


@pytest.mark.parametrize(
    ("name", "cpus", "memory"),
    [
        ("c3-standard-22", 22, 88),
        ("c3-standard-22-lssd", 22, 88),
        ("c3-highcpu-192-metal", 192, None),
        ("n2d-highmem-8", 8, 64),
        ("n2-highmem-128", 128, 864),
        ("E2-Medium", 2, 4),
        ("n2-custom-8-16384", 8, 16),
        ("custom-6-23040-ext", 6, 22.5),
        ("m3-ultramem-32", 32, None),
        ("z3-highmem-88-highlssd", 88, None),
        ("c9-standard-12", 12, None),
    ],
)
def test_other_machines_go_by_rule(name, cpus, memory):
    assert machine(name)[1:3] == (cpus, memory)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("e2-standard-6", "Use e2-standard-4 or e2-standard-8."),
        ("e2-standrad-4", "Did you mean e2-standard-4?"),
        ("n2standard8", "Did you mean n2-standard-8?"),
        ("a3-highgpu-3g", "a3-highgpu-4g"),
        ("n2-custom-8-32", "counts MiB"),
        ("big", "reads like e2-standard-4"),
    ],
)
def test_a_mistyped_machine_is_refused(name, hint):
    assert hint in refusal(machine, name)


def test_eight_chips_are_one_vm_unless_the_pool_says_otherwise():
    assert tpu_machine(accelerator("v5e-8"), None).name == "ct5lp-hightpu-8t"
    assert tpu_machine(accelerator("v6e-8"), None).name == "ct6e-standard-8t"
    assert tpu_machine(accelerator("v6e-8"), "ct6e-standard-4t").count == 4


def test_a_machine_that_cannot_carry_the_load_is_refused():
    t4, l4 = accelerator("t4"), accelerator("l4")
    assert "Use machineType: ct5lp-hightpu-4t," in refusal(tpu_machine, accelerator("v5e-16"), "ct5lp-hightpu-8t")
    assert "it has 4 v5p" in refusal(tpu_machine, accelerator("v4-8"), "ct5p-hightpu-4t")
    assert "Use machineType: g2-standard-24," in refusal(gpu_machine, l4, 2, "g2-standard-32")
    assert "Use gpus: 1, 2, 4 or 8." in refusal(gpu_machine, l4, 3, None)
    assert "only to N1" in refusal(gpu_machine, t4, 1, "e2-standard-4")
    assert "at most 48 vCPUs | Use a smaller n1 machine, or gpus: 4." in refusal(gpu_machine, t4, 1, "n1-standard-64")


def test_allocatable_follows_gkes_formula():
    millicores, memory = allocatable(machine("ct5lp-hightpu-4t"))
    assert (millicores, round(memory / 2**30)) == (111_650, 178)
    assert allocatable(machine("e2-standard-4"))[0] == 3920
    assert allocatable(machine("e2-medium"))[0] == 940
    assert allocatable(machine("m3-ultramem-32")) is None


PIECES = ["v4", "v5e", "tpu7x", "n2", "a3", "custom", "standard", "ext", "-", "-", "x", "0", "4", "²", "9" * 5000, " "]


@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text())
@pytest.mark.slow
def test_any_text_is_found_or_refused(text):
    for find in accelerator, machine:
        with contextlib.suppress(CatalogError):
            assert find(text).name
