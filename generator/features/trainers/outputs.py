"""Where a trainer saves: a folder that is lost with its container, or one that another run writes to as well."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from generator.diagnostics import Problem, some
from generator.features.trainers.estimate.runs import training_programs
from generator.features.trainers.settings.versions import WORKING_DIRECTORY
from generator.kube.manifest import Manifest
from generator.kube.similar import run_objects_in
from generator.kube.workload import roles_of, user_command
from generator.lifecycle.base import Base
from generator.lifecycle.slots import Slot, Slots
from generator.resolve.model import Run
from generator.spec.load.document import Origin
from generator.spec.mounts import normal_path

_KEY = "base_output_directory"
_TRAINER = re.compile(
    r"(?i:maxtext|maxdiffusion)[./](?:[\w./]*[./])?(?:train|train_(?!compile)\w+|elastic_train|sft_trainer)(?:\.py)?\s"
)
_RUN_NAME = re.compile(r"""run_name=['"]?([^\s'"]*)""")
_OUTPUT = re.compile(r"""\s(?:base_output_directory|output_dir)=['"]?([^\s'"]*)""")
_NO_CHECKPOINTS = re.compile(r"""enable_checkpointing=['"]?(?i:false)""")


def lost_outputs(run: Run) -> Iterator[Problem]:
    spec = run.spec
    # Otherwise the pod may have further mounts, or copy its output elsewhere.
    is_plain = not (spec.script or spec.pod_patch or spec.sidecars or "-c" in (spec.command or ()))
    for program in training_programs(run):
        source, folder = program.settings.stated.get(_KEY), program.settings.get(_KEY)
        if source is None or not isinstance(folder, str) or re.search(r"://|[$\0]", folder):
            continue
        path = PurePosixPath(WORKING_DIRECTORY, folder)
        saves = program.certain and program.settings.known("enable_checkpointing") is True
        if typo := re.match(r"(?i)gc?s:/?(.*)", folder):
            message = f"{_KEY} is not a Cloud Storage path, so MaxText takes it for a folder in the container"
            yield program.problem("lost-output", source, message, f"Write gs://{typo[1]}.")
        elif is_plain and saves and not any(path.is_relative_to(normal_path(mount)) for mount in spec.mounts):
            message = f"{_KEY} is on no mount, so MaxText saves checkpoints in the container, and they are lost with it"
            hint = "Use a gs:// path or a mounted folder, or add enable_checkpointing=false."
            yield program.problem("lost-output", source, message, hint)


def output_folder(objects: Iterable[Manifest]) -> str:
    """Where MaxText or MaxDiffusion saves. Empty if that is not certain, or not in a bucket that the path names."""
    for role in roles_of(*objects):
        main = role.main
        words, script, _ = user_command(main.get("command", ()))
        text = " ".join(map(str, (*words, script or "", *main.get("args", ()), "")))
        if len(names := set(_RUN_NAME.findall(text))) != 1 or len(bases := set(_OUTPUT.findall(text))) != 1:
            continue
        base, name = bases.pop().rstrip("/"), names.pop()
        is_literal = name and base.startswith("gs://") and not re.search("[$`]", base + name)
        if is_literal and _TRAINER.search(text) and not _NO_CHECKPOINTS.search(text):
            return f"{base}/{name}"
    return ""


def shared_outputs(slots: Slots, base: Base) -> Iterator[tuple[Origin, Problem]]:
    """Runs start together if they wait for the same ones. A run that comes after another may go on from its state."""
    writers: dict[tuple[str, frozenset[str]], list[Slot]] = {}
    for slot in slots.values():
        if slot.output and slot.entry.state.is_unfinished:
            writers.setdefault((slot.output, frozenset(slot.waits_for)), []).append(slot)
    for slot, folder in _launched_writers(slots, base, {folder.rpartition("/")[2] for folder, _ in writers}):
        writers.get((folder, frozenset()), []).append(slot)
    for (folder, _), alike in writers.items():
        if len(alike) > 1:
            names = [slot.entry.name for slot in alike]
            runs = names if len(set(names)) == len(names) else [f"{s.entry.name} on {s.cluster}" for s in alike]
            message = f"{some(runs)} would save to {folder} at the same time, and restore each other's checkpoints"
            hint = "Give each its own run_name, such as ${{ run }}, or order them with after."
            if runs is not names:
                hint = "Put ${{ run }} and ${{ cluster.name }} in run_name."
            for slot in {id(slot.origin.document): slot for slot in reversed(alike) if not slot.frozen}.values():
                yield slot.origin, Problem("shared-output", ("args", "run_name"), message, hint)


def _launched_writers(slots: Slots, base: Base, run_names: set[str]) -> Iterator[tuple[Slot, str]]:
    """Parsing YAML is slow, so only the runs whose text has one of these names are read."""
    for run in (run for runs in base.frozen.values() for run in runs) if run_names else ():
        slot = slots.get((run.cluster, run.entry.name))
        if slot and slot.frozen and slot.entry.state.is_active:
            text = b"".join(run.files.values()).decode(errors="replace").replace("\\", "")
            if any(name.rpartition("/")[2] in run_names for name in _RUN_NAME.findall(text)):
                yield slot, output_folder(run_objects_in(run.files))
