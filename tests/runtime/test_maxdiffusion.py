"""The rendered pod of `sd2-base` fine-tunes a tiny Stable Diffusion on CPU, in a ready gen-maxdiffusion image.

MAXDIFFUSION_IMAGE names one for TPUs in the store of tests/runtime/images.py. Needs root and buildah.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from generator.commands.status.progress import parse_progress
from generator.features.trainers.settings.release import DATA, MAXDIFFUSION_RELEASE
from tests.runtime import images
from tests.runtime.node import launcher_of, started_node
from tests.support.repo import Repo

IMAGE = os.environ.get("MAXDIFFUSION_IMAGE")
pytestmark = [pytest.mark.by_hand, pytest.mark.runtime, pytest.mark.skipif(not IMAGE, reason="no MAXDIFFUSION_IMAGE")]

HERE = Path(__file__).parent
CONFIGS = json.loads((DATA / f"{MAXDIFFUSION_RELEASE}.json").read_text())["configs"]
TINY = ["output_dir=/data/sd2", "pretrained_model_name_or_path=/data/model", "dataset_name=/data/images"]
TINY += ["resolution=16"]
ON_CPU = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": 4, "HF_HUB_OFFLINE": 1}


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """With the model and its data in the bucket, written by an overlay image."""
    code = tmp_path_factory.mktemp("code")
    shutil.copy(HERE / "tiny_diffusion.py", code)
    (code / "requirements.txt").write_text("diffusers==0.35.2\n")
    overlay = images.build("overlay", "gen-maxdiffusion-mine", context=code, BASE=IMAGE)
    with started_node(tmp_path_factory.mktemp("node")) as node:
        node.finish("sd2-base", overlay, command=[*images.entry_point(overlay), "python", "tiny_diffusion.py", "/data"])
        yield node
    images.buildah("rmi", overlay)


def steps(output):
    return [int(step) for step in re.findall(r"completed step: (\d+),", output)]


def saved(node, run):
    return sorted(int(folder.name) for folder in (node.data / "sd2" / run / "checkpoints").iterdir())


def test_it_trains_and_resumes_and_gen_reads_its_progress(node):
    output = node.finish("sd2-base", IMAGE, args=TINY, env=ON_CPU)
    progress = parse_progress(output)
    assert (progress.step, progress.steps) == (19, 20) and 0 < progress.loss < 10
    assert saved(node, "sd2-base") == [19]

    output = node.finish("sd2-base", IMAGE, args=[*TINY, "max_train_steps=22"], env=ON_CPU)
    assert steps(output) == [20, 21] and saved(node, "sd2-base") == [19, 21]


def test_two_nodes_train_together_and_stop_on_sigterm_without_a_save(node):
    """`hardware=gpu` is the default of the image for GPUs, and makes MaxDiffusion read the launcher's variables."""
    args = [*TINY, "run_name=two", "hardware=gpu", "max_train_steps=100000"]

    def pod(rank):
        # MaxDiffusion rewrites a model's config files as it reads them, so pods cannot share them.
        subprocess.run(["cp", "-a", node.data / "model", node.data / f"model-{rank}"], check=True)
        own = f"pretrained_model_name_or_path=/data/model-{rank}"
        env = ON_CPU | {"JAX_NUM_CPU_DEVICES": 1, "GEN_LEADER": "127.0.0.1", "GEN_NODES": 2, "GEN_RANK": rank}
        return node.pod("sd2-base", IMAGE, rank, args=[*args, own], env=env)

    with pod(0) as leader, pod(1) as other:
        leader.await_text("completed step: 2,")
        os.kill(launcher_of(other.process.pid), signal.SIGTERM)
        assert [leader.process.wait(600), other.process.wait(600)] == [0, 143], other.output[-4000:]
    assert "num_devices: 2" in leader.output and steps(other.output) == [] and saved(node, "two") == []


def random_command_line(chance):
    """A CPU has no physical axes, so gen's rule for those is lifted."""
    config = chance.choice(["base14", "base_2_base", "base_xl", "base_flux_dev", "base_wan_14b", "base_wan_1_3b"])
    keys = sorted(set(CONFIGS[f"{config}.yml"]) - {"save_config_to_gcs", "hardware", "allow_split_physical_axes"})
    args = {"run_name": "a", "allow_split_physical_axes": "true"}
    for _ in range(chance.randint(0, 2)):
        axis = f"{chance.choice(['ici', 'ici', 'dcn'])}_{chance.choice(['data', 'fsdp', 'context', 'tensor'])}"
        args[f"{axis}_parallelism"] = chance.choice([-1, 1, 1, 2, 2, 3, 4, 8, 16])
    if chance.random() < 0.6:
        key = chance.choice(keys)
        args[key[:-1] if chance.random() < 0.15 else key] = chance.choice(["2", "0.5", "1e3", "True", "abc", "[1]"])
    return chance.choice([1, 2]), [f"src/maxdiffusion/configs/{config}.yml", *(f"{k}={v}" for k, v in args.items())]


def test_gen_refuses_only_the_settings_and_meshes_that_maxdiffusion_refuses(node, tmp_path):
    chance = random.Random(os.environ.get("SETTINGS_SEED", "0"))
    cases = [random_command_line(chance) for _ in range(400)]
    repo = Repo.small(tmp_path)
    repo.edit("specs/cluster.yaml", "  small:", "  half: {accelerator: v5p-16, slices: 2}\n  small:")
    for number, (slices, words) in enumerate(cases):
        shape = f"accelerator: v5p-{32 // slices}\nslices: {slices}\nimage: example.com/gen-maxdiffusion:1"
        repo.workload(f"r{number}", f"{shape}\ncommand: python src/maxdiffusion/train.py\nargs: {json.dumps(words)}")
    errors = {int(re.search(r"\d+", file)[0]) for file, _, _ in repo.errors()}

    (node.data / "cases.json").write_text(json.dumps(cases))
    shutil.copy(HERE / "diffusion_verdicts.py", node.data)
    command = [*images.entry_point(IMAGE), "python", "/data/diffusion_verdicts.py", "/data/cases.json"]
    output = node.finish("sd2-base", IMAGE, command=command, env=ON_CPU | {"JAX_NUM_CPU_DEVICES": 16})
    refusals = json.loads(re.search(r"(?m)^\[(null|\").*", output)[0])
    missed = [(cases[number], why) for number, why in enumerate(refusals) if why and number not in errors]
    print(*missed, f"{sum(map(bool, refusals))} refused, {len(missed)} missed", sep="\n")
    assert [cases[number] for number in errors if not refusals[number]] == []
    assert len(errors) > 100 and len(missed) < len(errors) / 10
