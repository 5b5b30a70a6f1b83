"""The stages that give each cluster's platform/, infra/ and sync/, and its lists of runs and Servers."""

from generator.features import checks
from generator.features.infra.checks.immutable import immutable_edits
from generator.features.infra.checks.provision import provision_problems
from generator.features.infra.connector import connector_objects
from generator.features.platform import platform_objects
from generator.features.queues.kueue import queue_objects
from generator.features.queues.pool_lists import Orders, flavor_orders
from generator.features.serving.adapter import adapter_objects
from generator.features.sync import sync_objects
from generator.features.sync.checks import tool_change
from generator.kube.folders import header_of, index, object_files, with_index
from generator.kube.manifest import Manifest
from generator.kube.workload import objects_in
from generator.kube.yaml_text import dump
from generator.lifecycle.base import Base
from generator.lifecycle.ledger import ListEntry, ledger
from generator.lifecycle.slots import Slots
from generator.lifecycle.state import RunState
from generator.pipeline.renderer import Renderer
from generator.pipeline.servers import Servers
from generator.resolve.fleet import Fleet
from generator.resolve.model import Cluster
from generator.spec.layout import CONFIG, RENDERED, Files, header
from generator.spec.load.document import Origin
from generator.spec.load.project import Project

Parts = list[tuple[Origin, list[Manifest]]]
"""Objects, with the spec that they come from."""


def render_clusters(
    project: Project, base: Base, fleet: Fleet, slots: Slots, servers: Servers, renderer: Renderer
) -> tuple[list[tuple[Cluster, list[Manifest]]], Files]:
    """Returns the objects of each platform/, and all files."""
    platforms, orders = [], flavor_orders(slots.values(), renderer.findings)
    files: Files = {}
    for cluster in fleet.clusters.values():
        origin, top, home = cluster.origin, header_of(cluster.origin), f"{RENDERED}/{cluster.name}"
        parts = _platform(cluster, orders, servers, renderer)
        platforms.append((cluster, [each for _, objects in parts for each in objects]))
        files |= _folder(cluster, "platform", parts, renderer) | index(home, top, ("platform", "workloads", "servers"))
        if cluster.spec.provision:
            renderer.findings.report(origin, provision_problems(cluster))
            before = base.fork.files_of(f"{home}/infra") if f"{home}/infra" in base.folders else {}
            files |= _folder(cluster, "infra", [(origin, connector_objects(cluster, objects_in(before)))], renderer)
            renderer.findings.report(origin, immutable_edits(cluster, before, files))
        if sync := project.config.sync:
            for place, problem in tool_change(cluster, sync, base, project.config_document.origin):
                renderer.findings.report(place, [problem])
            objects, patches = sync_objects(cluster, sync)
            files |= _folder(cluster, "sync", [(origin, objects)], renderer)
            files |= {f"{home}/sync/{name}": (top + dump(patch)).encode() for name, patch in patches.items()}
    return platforms, files


def _platform(cluster: Cluster, orders: Orders, servers: Servers, renderer: Renderer) -> Parts:
    renderer.findings.report(cluster.origin, checks.cluster_problems(cluster))
    parts = [(cluster.origin, platform_objects(cluster))]
    for queue in cluster.queues.values():
        renderer.findings.report(queue.origin, checks.queue_problems(queue, cluster))
        parts.append((queue.origin, queue_objects(cluster, queue, orders[cluster.name, queue.name])))
    own = [serving.server for (name, _), serving in servers.items() if name == cluster.name]
    return [*parts, (cluster.origin, adapter_objects(cluster, own, dump))]


def _folder(cluster: Cluster, section: str, parts: Parts, renderer: Renderer) -> Files:
    folder = f"{RENDERED}/{cluster.name}/{section}"
    files: Files = {}
    for origin, objects in parts:
        if renderer.thorough and not renderer.findings.errors:
            renderer.findings.report(origin, renderer.schemas.problems(cluster.name, objects))
        files |= object_files(folder, objects, header_of(origin), by_name=True)
    extras = cluster.spec.kustomize if section == "platform" else None
    return with_index(folder, files, header_of(cluster.origin), extras)


def render_lists(fleet: Fleet, slots: Slots, servers: Servers) -> Files:
    """A cluster that is gone keeps its list of runs, so that their names stay taken."""
    runs: dict[str, list[ListEntry]] = {name: [] for name in fleet.clusters}
    served: dict[str, list[ListEntry]] = {name: [] for name in fleet.clusters}
    for slot in slots.values():
        runs.setdefault(slot.cluster, []).append(slot.entry)
    for (cluster, name), serving in servers.items():
        served[cluster].append(ListEntry(name, RunState.LISTED if serving.listed else RunState.WAITING, 0, 0, "", name))
    files: Files = {}
    for section, lists in (("workloads", runs), ("servers", served)):
        for cluster, entries in lists.items():
            known = fleet.clusters.get(cluster)
            top = header_of(known.origin) if known else header(CONFIG, "former Cluster", cluster)
            files |= ledger(f"{RENDERED}/{cluster}/{section}", top, entries)
    return files
