"""Warns of a run that is too large for this machine, before it takes all of its memory."""

import os

from generator.commands.explain.explainer import Explainer
from generator.commands.run.job import LocalJob
from generator.commands.run.processes import say
from generator.pipeline import Build


def warn_if_too_large(built: Build, job: LocalJob) -> None:
    """By the estimate for the spec's own arguments."""
    estimates = (each.get("estimate", {}) for each in Explainer(built).named(job.name) if each["name"] == job.name)
    needed = job.devices * max((estimate.get("memoryGiB") or 0 for estimate in estimates), default=0)
    available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    if needed > available:
        say(
            f"warning: {job.name} needs about {needed:,.0f} GiB of memory, and this machine has {available:,.0f} GiB. "
            "To try a smaller model, add its settings after --"
        )
