"""A Server's `autoscale`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from generator.diagnostics import Refusal
from generator.spec.base import Model
from generator.spec.values import Count, DurationOrZero, Positive, amount

LONGEST_WINDOW = 3600


def _metric_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_:][\w:]{0,199}", name, re.ASCII):
        known = re.fullmatch(r"(?:prometheus\.googleapis\.com|kubernetes\.io\W+\w+\W+accelerator)\W+([\w:]+).*", name)
        hint = f"Write {known[1]}; gen spells it for the adapter." if known else "Use letters, digits, _ and :."
        raise Refusal("name", (), f"{name!r} is not valid as a Prometheus metric's name", hint)
    return name


def _target(text: str) -> str:
    if text.endswith("%"):
        if not re.fullmatch(r"[1-9][0-9]{0,3}%", text):
            raise Refusal("value", (), f"{text!r} is not a percentage", "Write a whole one above zero, like 80%.")
    elif text.startswith("-") or amount(text) < 0.001:
        raise Refusal("value", (), f"a target is at least 0.001, and this one is {text}")
    return text


def _least(replicas: int) -> int:
    if replicas == 0:
        hint = "Without a pod there is no metric to wake it by. To turn the Server off, write stopped: true."
        raise Refusal("value", (), "min must be at least 1", hint)
    return replicas


def _window(seconds: int) -> int:
    if seconds > LONGEST_WINDOW:
        raise Refusal("value", (), "an autoscaler looks back one hour at most")
    return seconds


Window = Annotated[DurationOrZero, AfterValidator(_window)]


class Autoscale(Model):
    min: Annotated[Count, AfterValidator(_least)] = Field(1, description="The minimum number of replicas.")
    max: Positive = Field(description="The maximum number of replicas.")
    metrics: dict[Annotated[str, AfterValidator(_metric_name)], Annotated[str, AfterValidator(_target)]] = Field(
        default_factory=dict,
        description="The target for one pod, by metric: one that is scraped, cpu, memory, or a chip's duty_cycle, "
        "memory_used or memory_used_percentage. Default: the engine's queue, else cpu: 80%.\n"
        "A scraped gauge is summed over the pod's series. The target of a counter, whose name ends in _total, is "
        "a rate per second. That of an engine's histogram is its mean over 2m, and needs prometheus-adapter. An "
        "engine's share from 0 to 1 takes `0.8` or `80%`.\n"
        "cpu and memory are the main container's, need no adapter, and take `80%` of the request or a quantity. "
        "duty_cycle is the mean over the pod's chips or GPUs. Engines take most of a chip's memory at their "
        "start, so their queue is a better signal than memory_used.",
    )
    up_after: Window | None = Field(None, description="How long load must stay high to add a replica. Default 1m.")
    down_after: Window | None = Field(
        None,
        description="How long load must stay low to end one. Default: the start-up allowance, from 10m to 1h.\n"
        "So a replica is kept for as long as it would take to get it back. Where a start may take over 5m, "
        "replicas are added one per minute, and ended one every 5m.",
    )
