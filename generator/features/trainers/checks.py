"""A trainer's arguments: its settings against its version, and its mesh and memory against its devices."""

from collections.abc import Iterator

from generator.diagnostics import Path, Problem
from generator.diagnostics.codes import CODES
from generator.features.check_kinds import Checks
from generator.features.trainers import mesh
from generator.features.trainers.estimate.checks import estimate_problems
from generator.features.trainers.outputs import lost_outputs
from generator.features.trainers.places import problem_at
from generator.features.trainers.settings.findings import setting_problems
from generator.resolve.model import Placement, Run, Server
from generator.spec.command import arg_words
from generator.spec.pod import Program


def launches(subject: Run | Server) -> list[mesh.Launch]:
    """The programs with a mesh that the main container starts."""
    spec = subject.spec
    if isinstance(subject, Run):
        trainer: str | None = subject.spec.trainer and subject.spec.trainer.partition("@")[0]
    else:
        trainer = "maxengine" if subject.spec.engine == "jetstream" else None
    return mesh.read_launch(spec.command or (), spec.script, arg_words(spec.args), trainer, spec.env)


def mesh_problems(subject: Run | Server) -> Iterator[Problem]:
    placement = subject.placement
    for launch in launches(subject):
        for problem in mesh.judge(launch, _devices(placement), placement.slices, placement.tpu):
            yield _in_spec(problem, subject.spec)


def _devices(placement: Placement) -> int:
    """0 for unknown: an image or a flag can make a CPU any number of devices."""
    return placement.devices if placement.pool.accelerator else 0


def _in_spec(problem: mesh.MeshProblem, program: Program) -> Problem:
    is_harmless = problem.severity == "warning" and problem.code != "batch-size"
    unplaced = Problem("mesh-unused" if is_harmless else problem.code, (), problem.message, problem.hint)
    return problem_at(unplaced, problem.place, problem.setting.typed if problem.setting else "", program)


def argument_problems(subject: Run | Server) -> list[Problem]:
    """One finding per argument. The mesh check says more about an axis than the trainer's own rules do."""
    of_mesh, of_settings = list(mesh_problems(subject)), list(setting_problems(subject))
    if not (of_mesh and of_settings):
        return of_mesh + of_settings
    if any(CODES[problem.code].severity == "error" for problem in of_mesh):
        axes = [_place(problem) for problem in of_mesh if problem.code != "batch-size"]
        of_settings = [each for each in of_settings if _place(each) not in axes and not _is_at_axis(each)]
    refused = [_place(problem) for problem in of_settings if not problem.is_warning]
    return [problem for problem in of_mesh if _place(problem) not in refused] + of_settings


def trainer_problems(subject: Run | Server) -> list[Problem]:
    """Memory and time are judged once the program would start."""
    problems = argument_problems(subject)
    if isinstance(subject, Run) and not any(CODES[p.code].severity == "error" and not p.is_warning for p in problems):
        problems += estimate_problems(subject)
    return problems


def silent_pods(run: Run) -> Iterator[Problem]:
    is_watched = run.spec.stall_after and run.placement.pods > 1
    if is_watched and any(launch.trainer == "maxdiffusion" for launch in launches(run)):
        message = "MaxDiffusion logs its steps in one pod only, so the others will look stalled and end the run"
        yield Problem("silent-pods", ("stallAfter",), message, "Remove stallAfter, and limit the run with timeout.")


def _place(problem: Problem) -> tuple[Path, str, int]:
    return problem.path, problem.text, problem.skip


def _is_at_axis(problem: Problem) -> bool:
    return (problem.text or str(problem.path[-1])).endswith("_parallelism")


CHECKS = Checks(run=(silent_pods, lost_outputs), run_or_server=(trainer_problems,))
