"""How far a MaxText or MaxDiffusion run has come, from the end of its log."""

import re
from contextlib import suppress
from statistics import median
from typing import NamedTuple

from generator.commands.status.observe import LiveRun
from generator.commands.status.pods import position
from generator.kube.api.client import Client
from generator.kube.api.errors import ClusterError, Forbidden
from generator.kube.api.inventory import in_parallel
from generator.kube.api.logs import list_pods, log_path
from generator.kube.objects import Json, dig, label
from generator.kube.workload import MAIN, RenderedRole, user_command
from generator.spec.layout import RUN_LABEL

# A checkpoint or an evaluation writes many lines between two steps.
TAIL_LINES = 500
# The settings that a trainer prints when it starts.
HEAD_BYTES = 400_000
STEPS_TIMED = 10
MAX_PODS_SEARCHED = 64
_STEP = re.compile(r"completed step: (\d{1,15}), seconds: (\d{1,9}\.\d+),.*?\bloss: (-?(?:\d+\.\d+|nan|inf))")
_TRAINER = re.compile("maxtext|maxdiffusion", re.IGNORECASE)
_TOTAL_IN_ARGS = re.compile(r"(?<![-\w.])(?:max_train_)?steps=[\"']?(\d{1,15})(?![\w$.])")
_TOTAL_IN_LOG = re.compile(r"Config param (?:max_train_)?steps: (\d{1,15})\b")


class TrainingProgress(NamedTuple):
    step: int
    """The last that was completed. Both trainers count from 0."""
    steps: int | None
    step_seconds: float
    loss: float

    @property
    def seconds_left(self) -> float | None:
        return max(self.steps - self.step - 1, 0) * self.step_seconds if self.steps else None


def parse_progress(log: str, command: str = "") -> TrainingProgress | None:
    """The median leaves out the steps that compile or save."""
    if not (steps := _STEP.findall(log)):
        return None
    totals = _TOTAL_IN_LOG.findall(log) or _TOTAL_IN_ARGS.findall(command)
    seconds = median(float(each[1]) for each in steps[-STEPS_TIMED:])
    return TrainingProgress(int(steps[-1][0]), int(totals[-1]) if totals else None, seconds, float(steps[-1][2]))


def read_all_progress(client: Client, runs: list[LiveRun]) -> tuple[dict[tuple[str, int], TrainingProgress], bool]:
    """By name and revision; and whether a trainer's log was refused. A node that is down affects only its own run."""
    results = list(zip(runs, in_parallel(lambda run: _read(client, run.pods), runs), strict=True))
    refused = any(isinstance(found, Forbidden) and _TRAINER.search(_program(run.pods[0])) for run, found in results)
    return {(run.name, run.revision): found for run, found in results if isinstance(found, TrainingProgress)}, refused


def _read(client: Client, pods: list[Json]) -> TrainingProgress | None:
    if not (pods := _running(pods)[:1]):
        return None
    command, metadata = _program(pods[0]), pods[0]["metadata"]
    if "maxdiffusion" in command.lower():  # Only JAX's process 0 logs, and it may be any pod.
        pods = _running(
            list_pods(client, metadata["namespace"], labelSelector=f"{RUN_LABEL}={label(pods[0], RUN_LABEL)}")
        )
    for pod in pods[:MAX_PODS_SEARCHED]:
        tail = client.text(log_path(pod), container=MAIN, tailLines=str(TAIL_LINES))
        if found := parse_progress(tail, command):
            if found.steps is None:
                with suppress(ClusterError):
                    head = client.text(log_path(pod), container=MAIN, limitBytes=str(HEAD_BYTES))
                    return parse_progress(f"{head}\n{tail}")
            return found
    return None


def _program(pod: Json) -> str:
    main = RenderedRole("", (), pod).main
    own = user_command(main.get("command", ()))
    return " ".join([main.get("image", ""), own.script or "", *own.words, *main.get("args", ())])


def _running(pods: list[Json]) -> list[Json]:
    with_main = (pod for pod in pods if RenderedRole("", (), pod).main)
    return sorted((pod for pod in with_main if dig(pod, "status", "phase") == "Running"), key=position)
