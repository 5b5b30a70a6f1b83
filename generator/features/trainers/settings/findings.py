"""The `setting` findings of a run or Server."""

from collections.abc import Iterator

from generator.diagnostics import Problem, Refusal
from generator.features.trainers.settings import maxdiffusion
from generator.features.trainers.settings.effective import TRAIN
from generator.features.trainers.settings.entry_points import missing_config, missing_module
from generator.features.trainers.settings.maxtext import SERVE, check_maxtext
from generator.features.trainers.settings.objection import Objection
from generator.features.trainers.settings.programs import TrainerProgram, trainer_programs
from generator.features.trainers.settings.server import UNSCAN, check_server, check_unscan
from generator.features.trainers.settings.versions import declared_trainer, named_release, own_image
from generator.resolve.model import Run, Server

# Values for which MaxText imports a package that runtime/maxtext/requirements.in leaves out.
_NOT_IN_IMAGE = {
    "dataset_type": (("tfds", "c4_mlperf"), "tensorflow and tensorflow-datasets"),
    "attention": (("cudnn_flash_te",), "transformer-engine[jax]"),
}


def setting_problems(subject: Run | Server) -> Iterator[Problem]:
    try:
        if "@" in (declared := declared_trainer(subject) or ""):
            named_release(subject.placement.cluster.root, declared)
        programs = trainer_programs(subject)
    except Refusal as refusal:
        yield refusal.problem
        return
    for program in programs:
        reported: set[int | str] = set()
        for objection, is_certain in _reportable(program):
            if objection.source not in reported:
                is_warning = not (is_certain and objection.fatal) or program.conditional
                yield program.problem("setting", objection.source, objection.message, objection.hint, is_warning)
            if objection.source is not None:
                reported.add(objection.source)
        if program.certain and program.call.module == TRAIN:
            yield from _missing_packages(program)
    if programs and programs[0].call.module != UNSCAN:
        yield from _image_for_another_device(programs[0])


def _reportable(program: TrainerProgram) -> Iterator[tuple[Objection, bool]]:
    """Each objection, and whether it holds for the version that will run."""
    for objection in _objections(program):
        if program.certain or objection.is_near_miss:
            yield objection, program.certain
    if program.name.trainer == "maxdiffusion":
        _, devices, slices = program.hardware
        yield from ((objection, True) for objection in maxdiffusion.empty_batch(program.call, devices * slices))


def _objections(program: TrainerProgram) -> Iterator[Objection]:
    call = program.call
    if call.module == UNSCAN:
        yield from check_unscan(call)
        return
    yield from missing_module(program)
    yield from missing_config(program)
    if program.name.trainer == "maxdiffusion":
        yield from maxdiffusion.check_maxdiffusion(program.release, call)
        return
    yield from check_maxtext(call, program.settings, program.hardware, program.certain)
    if call.module == SERVE:
        yield from check_server(call, program.settings)


def _missing_packages(program: TrainerProgram) -> Iterator[Problem]:
    spec, settings = program.subject.spec, program.settings
    if own_image(spec.image)[0] != "gen-maxtext" or "install" in f"{spec.command} {spec.script}":
        return
    for key, (values, packages) in _NOT_IN_IMAGE.items():
        if key in settings.stated and settings.get(key) in values:
            message = f"{key}={settings[key]} needs {packages}, which the image gen-maxtext lacks"
            hint = f"Choose another {key}, or build an overlay image with that in its requirements.txt."
            yield program.problem("missing-package", settings.stated[key], message, hint)


def _image_for_another_device(program: TrainerProgram) -> Iterator[Problem]:
    """JAX falls back to the CPU where the image lacks the library for the accelerator."""
    (image, device), has = own_image(program.subject.spec.image), program.hardware.kind
    is_client = isinstance(program.subject, Run) and program.subject.spec.pathways is not None
    if device and has not in (device, "cpu") and not is_client:
        message = f"this tag of {image} is built for the {device.upper()}, so JAX would not use the {has.upper()}s"
        yield Problem("engine-image", ("image",), message, f"Use the tag that ends in -{has}.")
