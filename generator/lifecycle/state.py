"""The states of a run in Git, and the transitions between them."""

from enum import StrEnum
from functools import cached_property
from typing import Literal


class RunState(StrEnum):
    """The values are stored in workloads/kustomization.yaml. A Server is only ever waiting or listed."""

    WAITING = "waiting"
    LISTED = "listed"
    PAUSED = "paused"
    ENDED = "ended"
    ARCHIVED = "archived"
    REMOVED = "removed"

    @cached_property
    def is_applied(self) -> bool:
        """The applier keeps it on the cluster."""
        return self is RunState.LISTED

    @cached_property
    def is_active(self) -> bool:
        """It was launched and has not ended, so its spec and everything that it uses must stay."""
        return self in (RunState.LISTED, RunState.PAUSED)

    @cached_property
    def is_unfinished(self) -> bool:
        return self.is_active or self is RunState.WAITING

    @cached_property
    def is_removed(self) -> bool:
        return self is RunState.REMOVED

    def can_become(self, other: "RunState") -> bool:
        return other is self or (self, other) in TRANSITIONS


Transition = Literal["launch", "wait", "cancel", "pause", "resume", "finish", "stop", "archive", "remove"]

TRANSITIONS: dict[tuple[RunState | None, RunState], Transition] = {
    (None, RunState.WAITING): "wait",
    (None, RunState.LISTED): "launch",
    (None, RunState.PAUSED): "pause",
    (None, RunState.ARCHIVED): "archive",
    (RunState.WAITING, RunState.LISTED): "launch",
    (RunState.WAITING, RunState.PAUSED): "pause",
    (RunState.WAITING, RunState.ENDED): "cancel",
    (RunState.WAITING, RunState.ARCHIVED): "cancel",
    (RunState.WAITING, RunState.REMOVED): "cancel",
    (RunState.LISTED, RunState.ENDED): "finish",
    (RunState.LISTED, RunState.ARCHIVED): "stop",
    (RunState.LISTED, RunState.REMOVED): "stop",
    (RunState.LISTED, RunState.PAUSED): "pause",
    (RunState.PAUSED, RunState.LISTED): "resume",
    (RunState.PAUSED, RunState.ENDED): "finish",
    (RunState.PAUSED, RunState.ARCHIVED): "stop",
    (RunState.PAUSED, RunState.REMOVED): "stop",
    (RunState.ENDED, RunState.ARCHIVED): "archive",
    (RunState.ENDED, RunState.REMOVED): "remove",
    (RunState.ARCHIVED, RunState.REMOVED): "remove",
}
"""What one revision of a run may do, with the action that `gen plan` shows. A new revision starts from None."""
