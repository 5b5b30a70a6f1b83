"""The names that controllers derive from ours, with the rules of their webhooks and of the API server."""

from collections.abc import Iterator

from generator.diagnostics import Problem, counted
from generator.features.pods.paths import Subject
from generator.kube.manifest import Manifest
from generator.kube.workload import roles_of
from generator.resolve.model import Run, Server

_LONGEST = 63
"""Of a host name, and of a label's value."""


def derived_names(subject: Subject, objects: list[Manifest]) -> Iterator[Problem]:
    for manifest in objects:
        kind, name = manifest["kind"], manifest["metadata"]["name"]
        if kind in ("JobSet", "LeaderWorkerSet", "Service") and name[0].isdigit():
            hint = "Give the Service another name, with service:." if kind == "Service" else "Put a letter in front."
            yield Problem("name", _own_name(subject), f"a {kind}'s name must start with a letter, unlike {name}", hint)
            return
        if longest := _longest(subject, manifest):
            yield from _length(subject, *longest)


def _longest(subject: Subject, manifest: Manifest) -> tuple[str, str] | None:
    """The longest name that is derived from this object's, and what it names."""
    kind, name = manifest["kind"], manifest["metadata"]["name"]
    if kind == "Job":
        return name, "the Job's name"
    if kind == "CronJob":
        return f"{name}-xxxxxxxxxx", "a Job's name"
    if kind == "JobSet":
        pods = (f"{name}-{role.name}-{role.replicas - 1}-{role.parallelism - 1}-xxxxx" for role in roles_of(manifest))
        return max(pods, key=len), "a pod's name"
    if kind == "LeaderWorkerSet" and isinstance(subject, Server):  # Each replica's workers are a StatefulSet.
        replicas = max(subject.spec.replica_range[1], 1) + (subject.spec.rollout == "surge")
        return f"{name}-{replicas - 1}-xxxxxxxxxx", "the workers' revision label"
    return None


def _length(subject: Subject, derived: str, named: str) -> Iterator[Problem]:
    if (excess := len(derived) - _LONGEST) > 0:
        message = f"{named} would be {derived}, which is {len(derived)} characters; the most is {_LONGEST}"
        room = " A rerun adds -r2, so leave room for 3 more." if _is_first_revision(subject) else ""
        hint = f"Shorten the name by {counted(excess, 'character')}.{room}"
        yield Problem("name", _own_name(subject), message, hint)
    elif excess + len("-r2") > 0 and _is_first_revision(subject):
        message = f"{subject.name} could not be run again: with -r2, {named} would pass {_LONGEST} characters"
        hint = f"Shorten the name by {counted(len('-r2') + excess, 'character')} before it is launched."
        yield Problem("name-room", _own_name(subject), message, hint)


def _is_first_revision(subject: Subject) -> bool:
    return isinstance(subject, Run) and subject.spec.revision == 1


def _own_name(subject: Subject) -> tuple[str, ...]:
    """The empty path leads to a variant's suffix."""
    return ("name",) if subject.name == subject.origin.document.name else ()
