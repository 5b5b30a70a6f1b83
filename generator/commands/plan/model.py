"""What a merge would do. The fields are those of `gen plan --format json`, and so part of format 1."""

from typing import Literal, NamedTuple

from generator.features.trainers.estimate.runs import Estimate
from generator.lifecycle.state import Transition

RunAction = Transition | Literal["replace", "keep", "reprioritize", "update"]
ServerAction = Literal["create", "rollout", "update", "wait", "stop", "remove"]


class Difference(NamedTuple):
    field: str
    before: str | None
    after: str | None


class Output(NamedTuple):
    """Where two revisions write, as far as the names of their arguments and variables tell."""

    before: list[str]
    after: list[str]
    same: bool


class Size(NamedTuple):
    pool: str
    accelerator: str | None
    slices: int
    """Nodes, for GPUs and CPUs."""
    chips: int
    queue: str | None


class RunChange(NamedTuple):
    action: RunAction
    cluster: str
    run: str
    workload: str
    revision: int
    size: Size | None = None
    previous: int | None = None
    """The revision that a rerun follows."""
    unfinished: bool = False
    """Whether the merge ends a revision that has no recorded end."""
    reason: str = ""
    waits_for: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    output: Output | None = None
    owner: str | None = None
    team: str | None = None
    estimate: Estimate = Estimate()
    """Only for a run that launches, replaces another or waits."""


class ServerChange(NamedTuple):
    action: ServerAction
    cluster: str
    server: str
    size: Size | None = None
    """Of one replica."""
    waits_for: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    owner: str | None = None
    team: str | None = None
    downtime: bool = False
    """Whether its only replica ends before the next one is ready."""


class TeamChange(NamedTuple):
    action: Literal["create", "update", "remove"]
    team: str
    differences: tuple[Difference, ...]


class PoolChange(NamedTuple):
    """Someone has to make it in Google Cloud."""

    action: Literal["create", "update", "remove"]
    cluster: str
    pool: str
    differences: tuple[Difference, ...]


class ObjectChange(NamedTuple):
    action: Literal["create", "update", "remove", "patch"]
    """A patch changes an object that belongs to the applier's installation."""
    cluster: str
    folder: str
    kind: str
    name: str
    differences: tuple[Difference, ...] = ()


class QueueUse(NamedTuple):
    """The chips that listed runs ask of one pool, whether they are admitted or not."""

    cluster: str
    queue: str | None
    pool: str
    before: int
    after: int
    quota: int | None
    """Without a queue, all that the pool can have."""
    borrowed: int
    reclaimed: int
    waiting: int


class Plan(NamedTuple):
    base: str | None
    commit: str | None
    runs: list[RunChange]
    queues: list[QueueUse]
    servers: list[ServerChange]
    platform: list[ObjectChange]
    teams: tuple[TeamChange, ...] = ()
    pools: tuple[PoolChange, ...] = ()
