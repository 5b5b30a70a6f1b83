"""A JAX program of the user's own, on two CPU pods."""

import re

import pytest

from tests.runtime import environment
from tests.runtime.examples import Examples, on_path

pytestmark = pytest.mark.runtime

SPEC = """
kind: Workload
name: mine
extends: runtime-example
image: example.com/{image}:1
nodes: 2
command: python3 mine.py
"""
NUMBERED = 'num_processes=int(os.environ["GEN_NODES"]), process_id=int(os.environ["GEN_RANK"])'
AS_DOCUMENTED = f'os.environ["GEN_LEADER"] + ":1234", {NUMBERED}'


@pytest.mark.parametrize(
    ("image", "arguments", "missing"),
    [("mine", AS_DOCUMENTED, None), ("mine", NUMBERED, "coordinator_address"), ("gen-digits", "", "num_processes")],
    ids=["whole", "numbered", "bare"],
)
def test_the_pods_join_and_a_call_that_would_fail_on_the_cluster_is_pointed_out(tmp_path, image, arguments, missing):
    examples = Examples(tmp_path, on_path(environment.digits()))
    (tmp_path / "specs/mine.yaml").write_text(SPEC.format(image=image))
    program = f"import os, jax; jax.distributed.initialize({arguments}); print('devices', jax.device_count())"
    (tmp_path / "mine.py").write_text(program)
    code, output = examples.run("mine")
    assert (code, output.count("| devices 2\n")) == (0, 2), output
    assert re.findall(r"initialize needs (\w+)", output) == ([missing] * 2 if missing else [])


def test_two_roles_join_one_group_and_the_run_ends_with_the_first(tmp_path):
    examples = Examples(tmp_path, on_path(environment.digits()))
    roles = "roles: {trainer: {args: [0]}, sampler: {args: [1]}}\nendsWith: trainer\ngracePeriod: 1s\n"
    address = "env: {TRAINER: '${{ roles.trainer.host }}:4321'}\n"
    (tmp_path / "specs/mine.yaml").write_text(SPEC.format(image="mine").replace("nodes: 2\n", roles + address))
    (tmp_path / "mine.py").write_text(
        "import os, sys, time, jax\n"
        "jax.distributed.initialize(os.environ['TRAINER'], 2, int(sys.argv[1]))\n"
        "print('devices', jax.device_count())\n"
        "jax.distributed.shutdown()\n"
        "time.sleep(600 * int(sys.argv[1]))\n"
    )
    code, output = examples.run("mine")
    assert code == 0, output
    assert sorted(re.findall(r"(?m)^(\S+) \| devices 2$", output)) == ["mine-sampler-0", "mine-trainer-0"]


@pytest.mark.parametrize(
    ("start", "slices"), [("command", [0] * 16 + [1] * 16), pytest.param("script", [0] * 16, marks=pytest.mark.by_hand)]
)
def test_tpu_pods_join_without_a_call_or_say_why_not(tmp_path, start, slices):
    examples = Examples(tmp_path, on_path(environment.digits()))
    spec = SPEC.format(image="gen-digits").replace("nodes: 2", "accelerator: v5e-16\nslices: 2")
    (tmp_path / "specs/mine.yaml").write_text(spec.replace("command", start))
    (tmp_path / "mine.py").write_text("import jax; print([getattr(d, 'slice_index', 0) for d in jax.devices()])")
    code, output = examples.run("mine", "--pods", "2")
    assert (code, output.count(f"| {slices}\n")) == (0, 2), output
    assert ("With --pods 1, one process has them all" in output) == (start == "script")
