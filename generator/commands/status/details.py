"""The owner, team, pool and chips of a run or Server."""

from typing import NamedTuple

from generator.commands.status.chips import allocations
from generator.kube.objects import Json, label
from generator.kube.workload import CONTROLLERS, controller_of, documents
from generator.lifecycle.needs import needs_by_role
from generator.pipeline import Build
from generator.resolve.model import Cluster
from generator.spec.layout import OWNER_LABEL, TEAM_LABEL


class Details(NamedTuple):
    owner: str = ""
    team: str = ""
    pool: str = ""
    """Of several, the one with the most chips."""
    chips: int | None = None
    """For a Server, of one replica."""


def of_object(controller: Json, workload: Json | None, cluster: Cluster | None) -> Details:
    taken = allocations(controller, workload, cluster)
    pool = max(taken, key=lambda each: each.chips).pool if taken else ""
    chips = sum(each.chips for each in taken) if taken else None
    return Details(label(controller, OWNER_LABEL), label(controller, TEAM_LABEL), pool, chips)


def of_rendered(built: Build, folder: str, needs: str) -> Details:
    """Reading YAML is slow, and a repository may hold thousands of ended runs that have neither label."""
    paths = (f"{folder}/{kind.lower()}.yaml" for kind in CONTROLLERS)
    text = b"".join(built.files.get(path) or b"" for path in paths)
    is_labelled = OWNER_LABEL.encode() in text or TEAM_LABEL.encode() in text
    controller, noted = controller_of(documents(text) if is_labelled else ()), needs_by_role(needs)
    pool, chips = (noted[0]["pool"], sum(each["chips"] for each in noted)) if noted else ("", None)
    return Details(label(controller, OWNER_LABEL), label(controller, TEAM_LABEL), pool, chips)
