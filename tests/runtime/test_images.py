"""The images, built with buildah, given the examples' rendered commands and nothing of `gen run`.

Needs root, buildah and debootstrap, and takes half an hour and some 25 GB of disk.
"""

import os
import re
import signal
from contextlib import ExitStack

import pytest

from tests.runtime import images
from tests.runtime.node import launcher_of, started_node
from tests.runtime.server import support
from tests.runtime.server.reference_answers import CLIENTS, PORTS, SLOTS, calls, expected, reference_answers

pytestmark = [pytest.mark.by_hand, pytest.mark.runtime]

SMALL = [
    *("steps=2", "global_parameter_scale=1", "base_emb_dim=32", "base_mlp_dim=64", "base_num_decoder_layers=1"),
    *("head_dim=8", "vocab_size=64", "max_target_length=32", "base_output_directory=/data", "attention=dot_product"),
]
# Fails if a library that JAX's plugin needs is missing from gpu.lock, or older than the one it was built with.
LOAD_CUDA = """
import ctypes, jax_plugins.xla_cuda12 as plugin
plugin._load_nvidia_libraries()
from jax_cuda12_plugin import _linalg, _solver, _sparse, _versions
for library in ["xla_cuda_plugin.so", "../../nvidia/nccl/lib/libnccl.so.2"]:
    ctypes.CDLL(f"{plugin.__path__[0]}/{library}")
for name in "cudnn", "cufft", "cusolver", "cupti", "cublas", "cusparse":
    assert getattr(_versions, f"{name}_get_version")() >= getattr(_versions, f"{name}_build_version")()
"""


@pytest.fixture
def node(tmp_path, build):
    """It asks for `build` so that its containers go before their images."""
    with started_node(tmp_path) as node:
        yield node


@pytest.fixture
def build():
    built = []
    yield lambda *given, **named: built.append(images.build(*given, **named)) or built[-1]
    for image in reversed(built):
        images.buildah("rmi", image)


def test_the_trainer_saves_and_resumes_and_the_server_serves_its_checkpoint(node, build):
    trainer = build("maxtext", "gen-maxtext", DEVICE="cpu")
    node.gate.write_text("3")
    for stopped in True, False:
        with ExitStack() as stack:
            pods = [stack.enter_context(node.pod("tiny-train", trainer, rank)) for rank in (0, 1)]
            if stopped:
                pods[1].await_text("completed step: 1,")
                os.kill(launcher_of(pods[1].process.pid), signal.SIGTERM)
                pods[1].await_text(support.AGREED_TO_SAVE)
                node.gate.unlink()
            assert [pod.process.wait(900) for pod in pods] == [0, 143 * stopped], pods[1].output[-4000:]
    saved = int(re.search(r"restoring from this run's directory step (\d+)", pods[0].output)[1])
    assert list(map(int, re.findall(r"completed step: (\d+),", pods[0].output))) == list(range(saved + 1, 40))
    assert saved > 0 and {path.stat().st_uid for path in node.data.rglob("*")} == {1000}

    image, reference = build("server", "gen-server", DEVICE="cpu"), reference_answers(node.root, node.data)
    node.finish("tiny-unscan", image)
    with node.pod("tiny-server", image) as server:
        server.await_text(f"Ready: {SLOTS} slots")
        plan = {"ports": PORTS, "calls": calls(reference), "gate": str(node.gate), "slots": SLOTS}
        got = support.script("clients.py", plan | {"sigterm": launcher_of(server.process.pid)}, prefix=node.network)
        assert got == {"answers": expected(reference), "peak": [CLIENTS - SLOTS, 1]}
        assert server.process.wait(120) == 0 and "Drained" in server.output


def test_the_digits_image_trains_and_predicts_and_takes_an_overlay(node, build, tmp_path):
    image = build("digits", "gen-digits")
    assert float(re.search(r"held-out images: ([\d.]+)%", node.finish("digits-train", image))[1]) >= 95
    assert "wrote 1000 predictions" in node.finish("digits-predict", image)

    code = tmp_path / "code"
    code.mkdir()
    (code / "requirements.txt").write_text("iniconfig==2.1.0\n")
    (code / "mine.py").write_text("import iniconfig, jax, os; print('user', os.getuid())")
    overlay = build("overlay", "gen-digits-mine", context=code, BASE=image)
    assert "user 1000" in node.finish(
        "digits-train", overlay, command=[*images.entry_point(overlay), "python3", "mine.py"]
    )


def python(code):
    return ["/opt/gen/launch.py", "--", "python3", "-c", code]


@pytest.mark.parametrize("device", ["tpu", "gpu"])
def test_the_trainer_for_an_accelerator_trains_on_cpu(node, build, device):
    image = build("maxtext", "gen-maxtext", DEVICE=device)
    assert "[CpuDevice(id=0)]" in node.finish("tiny-tpu", image, command=python("import jax; print(jax.devices())"))
    if device == "gpu":
        node.finish("tiny-tpu", image, command=python(LOAD_CUDA))
    else:
        alone = node.finish("maxtext-8b-single", image, code=1, args=SMALL)
        assert "GetPjrtApi was found for tpu" in alone and "TPU initialization failed" in alone
        assert "launch: exit code 1: AssertionError: Number of devices per slice 1 does not match" in alone
    output = node.finish("maxtext-8b-single", image, args=SMALL, env={"JAX_NUM_CPU_DEVICES": 16})
    assert "completed step: 1," in output and "Num_devices: 16" in output and f"hardware: {device}" in output


@pytest.mark.parametrize("device", ["tpu", "gpu"])
def test_the_server_for_an_accelerator_starts(node, build, device):
    image = build("server", "gen-server", DEVICE=device)
    node.finish("tiny-server", image, command=python("import gen_server.lifecycle, gen_server.maxtext_engine"))
    with node.pod("tiny-server", image) as server:
        assert server.process.wait(900) != 0
    assert "/data/tiny-serving" in server.output and "Traceback" not in server.output, server.output[-4000:]
