"""Objects of different specs that would have the same name, including those that a controller makes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from generator.diagnostics import Problem
from generator.kube.manifest import Manifest
from generator.kube.workload import documents, roles_of
from generator.lifecycle.slots import Slot, Slots
from generator.resolve.model import Cluster
from generator.spec.layout import RERUN_SUFFIX, FilesView, object_name, run_folder
from generator.spec.load.document import Origin

Key = tuple[str, str, str]
"""A cluster, a namespace and a name."""


def shared_buckets(clusters: Iterable[Cluster]) -> Iterator[tuple[Origin, Problem]]:
    """A bucket's name is unique in the world, so it has one project and one location."""
    firsts: dict[str, tuple[str, str]] = {}
    for cluster in clusters:
        for name, bucket in cluster.spec.buckets.items():
            form = "hierarchical bucket" if bucket.hierarchical else "bucket"
            made = f"a {form} of {cluster.spec.project} in {(bucket.location or cluster.region).lower()}"
            owner, first = firsts.setdefault(name, (cluster.name, made))
            if first != made:
                message = f"this makes {name} {made}, and the Cluster {owner} makes it {first}"
                hint = "Declare it on one Cluster. Mounts and roles can name any bucket."
                yield cluster.origin, Problem("shared-bucket", ("buckets", name), message, hint)


class Clashes:
    """Runs are looked up by name and read from their files, which is all that there is of a launched one."""

    def __init__(self, slots: Slots, files: FilesView) -> None:
        self._slots = slots
        self._files = files
        self._services: dict[Key, Origin] = {}

    def of_server(self, cluster: str, objects: list[Manifest], origin: Origin) -> Iterator[Problem]:
        for manifest in objects:
            if manifest["kind"] in ("Service", "LeaderWorkerSet"):  # The second gets a Service of its own name.
                name, namespace = manifest["metadata"]["name"], manifest["metadata"]["namespace"]
                first = self._services.setdefault((cluster, namespace, name), origin)
                if first is not origin:
                    owner = f"the Server {first.document.name} ({first.position()})"
                elif slot := self._jobset((cluster, namespace, name))[0]:
                    owner = f"the JobSet of the run {slot.entry.name} ({slot.origin.position()})"
                else:
                    continue
                hint = "Give one another name." if manifest["kind"] != "Service" else "Name this one with service:."
                yield Problem("duplicate", ("service",), f"{owner} also has a Service {name} in {namespace}", hint)

    def of_runs(self) -> Iterator[tuple[Origin, Problem]]:
        """A JobSet names its Jobs NAME-REPLICATEDJOB-INDEX."""
        for slot in self._slots.values():
            name = slot.entry.name
            child = (
                slot.entry.state.is_unfinished
                and name[-1].isdigit()
                and re.fullmatch(r"(.+)-(slice|node|worker|pathways-head)-(\d+)", name)
            )
            if not (child and slot.entry.revision == 1 and (job := self._read(slot, "job"))):
                continue
            owner, jobset = self._jobset((slot.cluster, job["metadata"]["namespace"], child[1]))
            if owner is None or (slot.frozen and owner.frozen):
                continue
            if any(role.name == child[2] and role.replicas > int(child[3]) for role in roles_of(jobset)):
                message = f"the run {name} and the JobSet {child[1]} would both have a Job called {name}"
                yield (owner if slot.frozen else slot).origin, Problem("duplicate", (), message, "Rename this one.")

    def _jobset(self, key: Key) -> tuple[Slot | None, Any]:
        cluster, namespace, name = key
        slot = self._slots.get((cluster, RERUN_SUFFIX.sub("", name)))
        if slot and object_name(slot.entry.name, slot.entry.revision) == name:
            jobset = self._read(slot, "jobset")
            if jobset and jobset["metadata"]["namespace"] == namespace:
                return slot, jobset
        return None, None

    def _read(self, slot: Slot, kind: str) -> Any:
        content = self._files.get(f"{run_folder(slot.cluster, slot.entry.name)}/{kind}.yaml")
        if content is None or not slot.entry.state.is_unfinished:
            return None
        return next(iter(documents(content)), None)
