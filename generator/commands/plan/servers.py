"""Which Servers start, roll out and stop, and warnings about risky changes."""

from collections.abc import Iterator

from generator.commands.plan.extras import extra_differences
from generator.commands.plan.model import Difference, ServerAction, ServerChange
from generator.commands.plan.public import public_problems
from generator.commands.plan.sizes import size_of
from generator.commands.plan.values import Values, differences, values_of
from generator.diagnostics import Problem
from generator.features.serving.render import server_objects
from generator.kube.manifest import Manifest
from generator.kube.workload import objects_in, roles_of
from generator.lifecycle.base import Base
from generator.lifecycle.changes import is_spec
from generator.lifecycle.needs import needs_of
from generator.pipeline import Build
from generator.pipeline.servers import Serving
from generator.resolve.model import Server
from generator.spec.layout import CONFIG, Files, server_folder

_AUTOSCALER = "HorizontalPodAutoscaler"


def server_changes(built: Build, folders: dict[str, Files], edited: Files, faulty: set[str]) -> Iterator[ServerChange]:
    base = built.base
    for (cluster, name), serving in built.servers.items():
        if not serving.objects:
            continue
        folder = server_folder(cluster, name)
        new = folders[folder]
        old = base.files_of(folder) if _is_listed(base, cluster, name) else {}
        if base.fork.files_of(folder) == new and _is_listed(base.fork, cluster, name) == serving.listed:
            old = new  # What only the base has changed stays as the base has it.
        if change := _change(built, serving, old, new, edited):
            yield change
    for cluster, entries in base.fork.servers.items():
        for name in entries:
            is_gone = (cluster, name) not in built.servers and faulty.isdisjoint((name, name.removesuffix("-canary")))
            if is_gone and _is_listed(base, cluster, name):
                yield ServerChange("remove", cluster, name)


def _is_listed(base: Base, cluster: str, name: str) -> bool:
    entry = base.servers.get(cluster, {}).get(name)
    return entry is not None and entry.state.is_applied


def _change(built: Build, serving: Serving, old: Files, new: Files, edited: Files) -> ServerChange | None:
    server = serving.server
    size = size_of(needs_of(server.placement), server.placement.cluster)
    change = ServerChange("wait", server.placement.cluster.name, server.name, size, tuple(serving.waits_for))
    if serving.waits_for:
        # A live one keeps its bytes while it waits, so they cannot tell whether it was edited.
        if old == new and not (serving.listed and _may_have_changed(server, edited)):
            return None
        is_live = old and serving.listed
        pending = differences(values_of(objects_in(old)), values_of(serving.objects)) if is_live else ()
        if old == new and not pending and server.origin.document.source.file not in edited:
            return None
        # This is the change that gets a review: the one that ends the wait only records a run.
        built.findings.report(server.origin, public_problems(server, objects_in(old), server_objects(server)))
        return change._replace(differences=pending)
    extras = extra_differences(old, new, edited)
    if old == new and not extras:
        return None
    old_objects, new_objects = objects_in(old), objects_in(new)
    before, after = values_of(old_objects), values_of(new_objects)
    built.findings.report(server.origin, _warnings(server.name, before, after))
    built.findings.report(server.origin, public_problems(server, old_objects, new_objects))
    built.findings.report(server.origin, _cold_canary(built, server) if old else ())
    if not old:
        idle = (Difference("replicas", None, "0"),) if after.get("replicas") == "0" else ()
        return change._replace(action="create", differences=idle)
    action: ServerAction = "update"
    if after.get("replicas") == "0":
        action = "update" if before.get("replicas") == "0" else "stop"
    elif _pods(old_objects) != _pods(new_objects) or before.get("namespace") != after.get("namespace"):
        action = "rollout"
    found = differences(before, after) + extras
    change = change._replace(downtime=action == "rollout" and _has_downtime(server, after))
    return change._replace(action=action, differences=found) if found or action == "rollout" else None


def _may_have_changed(server: Server, edited: Files) -> bool:
    """By an edit of its spec, its Templates, its Cluster, gen.yaml, or a file that it may mount."""
    layers = (*server.origin.layers, *server.placement.cluster.origin.layers)
    if CONFIG in edited or any(document.source.file in edited for document, _ in layers):
        return True
    return bool(server.files) and not all(map(is_spec, edited))


def _has_downtime(server: Server, values: Values) -> bool:
    ends_first = any(field.endswith(".maxSurge") and value == "0" for field, value in values.items())
    return ends_first and server.spec.replica_range[0] == 1


def _cold_canary(built: Build, server: Server) -> Iterator[Problem]:
    weight = server.spec.canary.weight if server.spec.canary else 0
    cluster = server.placement.cluster.name
    if weight and server.canary and not _is_listed(built.base, cluster, server.canary.name):
        message = f"the canary is new, so {weight}% of the requests fail until its first replica is ready"
        yield Problem(
            "canary", ("canary", "weight"), message, "Merge it with weight: 0, and raise that once it is ready."
        )


def _pods(objects: list[Manifest]) -> list[tuple[Manifest, int]]:
    """A Server's pods are replaced when these change."""
    return [(role.template, role.parallelism) for role in roles_of(*objects)]


def _warnings(name: str, before: Values, after: Values) -> Iterator[Problem]:
    if _AUTOSCALER in after and (replicas := before.get("replicas", "0")) != "0":
        message = f"{name} goes from replicas: {replicas} to autoscaling, and falls to one until the autoscaler acts"
        hint = "The applier removes `replicas`, which then takes its default. Merge when the load is low."
        yield Problem("to-autoscale", ("autoscale",), message, hint)
