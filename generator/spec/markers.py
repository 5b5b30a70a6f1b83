"""What is true of a field, besides its type. Each is declared on the field, as in `owner: NotFrozen[str]`."""

from typing import Annotated, NamedTuple, TypeVar

T = TypeVar("T")

NOT_FROZEN = object()
NotFrozen = Annotated[T, NOT_FROZEN]
"""It does not count in the freeze digest, so it may change after a run is launched."""

RUN_WIDE = object()
RunWide = Annotated[T, RUN_WIDE]
"""It holds for a whole run or Server, so a role or a canary cannot override it."""

NOT_INHERITED = object()
NotInherited = Annotated[T, NOT_INHERITED]
"""On a Template, it is about that Template, and does not pass to the specs that extend it."""

STABLE_ONLY = object()
StableOnly = Annotated[T, STABLE_ONLY]
"""It does not pass from a Server to its canary."""

PROGRAM_INPUT = object()
ProgramInput = Annotated[T, PROGRAM_INPUT]
"""A variable in it is an input of the program, which a Server's `after` compares with what was evaluated."""

INDEPENDENT = object()
Independent = Annotated[T, INDEPENDENT]
"""No check of another field needs it, so after a fault in it the rest of the spec is still checked."""

INDEPENDENT_IN_PLAIN_RUNS = object()
IndependentInPlainRuns = Annotated[T, INDEPENDENT_IN_PLAIN_RUNS]
"""The same, for a field that a podPatch, Pathways, an engine or an autoscaler may count on."""


class Excludes(NamedTuple):
    """It cannot be set beside this other field."""

    other: str
