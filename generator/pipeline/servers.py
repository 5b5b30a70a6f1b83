"""The stage that gives the folders of Servers."""

from collections.abc import Callable
from typing import NamedTuple

from generator.diagnostics import Problem
from generator.features.policy.rules import size_problems
from generator.features.serving.checks.regions import left_clusters
from generator.features.serving.route import split_backends
from generator.kube.folders import header_of, object_files, with_index
from generator.kube.manifest import Manifest
from generator.kube.objects import maps_at
from generator.kube.workload import documents
from generator.kube.yaml_text import dump
from generator.lifecycle.base import Base
from generator.pipeline.renderer import Renderer
from generator.resolve.model import Server
from generator.resolve.resolver import Resolver
from generator.resolve.templates import twice
from generator.spec.layout import Files, server_folder
from generator.spec.load.project import Project


class Serving(NamedTuple):
    """One Server on one cluster, as it will be after the merge."""

    server: Server
    objects: list[Manifest]
    waits_for: list[str]
    listed: bool
    """A live Server stays listed while it waits, with the bytes that the base has."""


Servers = dict[tuple[str, str], Serving]
"""By cluster and name."""
Waits = Callable[[Server], tuple[list[str], list[Problem]]]


def render_servers(
    project: Project, base: Base, resolver: Resolver, waits: Waits, renderer: Renderer
) -> tuple[Servers, Files]:
    servers: Servers = {}
    files: Files = {}
    for document in project.documents["Server"]:
        errors, resolved = renderer.findings.errors, resolver.servers(document)
        renderer.findings.report(document.origin, left_clusters(resolved, base, resolver.clusters))
        for server in sorted(resolved, key=lambda each: not each.is_canary):  # A route needs to know of its canary.
            key = cluster, name = server.placement.cluster.name, server.name
            if key in servers:
                problem = twice(f"the Server {name} on {cluster}", servers[key].server.origin)
                renderer.findings.report(server.origin, [problem])
                continue
            waits_for, problems = ([], []) if server.spec.stopped else waits(server)
            renderer.findings.report(server.origin, problems)
            canary = servers.get((cluster, server.canary.name)) if server.canary else None
            server = server._replace(canary=canary.server if canary and canary.listed else None)
            servers[key], own = _serving(server, base, waits_for, renderer)
            files |= own
            if canary and renderer.findings.errors == errors:
                renderer.findings.report(server.origin, size_problems(server, canary.objects + servers[key].objects))
    return servers, files


def _serving(server: Server, base: Base, waits_for: list[str], renderer: Renderer) -> tuple[Serving, Files]:
    at, spec = server.placement, server.spec
    folder, top = server_folder(at.cluster.name, server.name), header_of(server.origin)
    objects = renderer.server(server)
    before = base.servers.get(at.cluster.name, {}).get(server.name)
    held = base.files_of(folder) if waits_for and before and before.state.is_applied else None
    serving = Serving(server, objects, waits_for, listed=bool(held) or not waits_for)
    if serving.listed and server.most_chips:
        at.cluster.served.setdefault(at.pool.name, {})[server.name] = server.most_chips
    if held:
        return serving, held | _route_with_todays_split(server, held, top)
    return serving, with_index(folder, object_files(folder, objects, top), top, spec.kustomize)


def _route_with_todays_split(server: Server, held: Files, top: str) -> Files:
    """The route of a Server that waits must still follow its canary, or a rollback would send requests nowhere."""
    for path, content in held.items():
        for route in documents(content) if path.endswith("/httproute.yaml") else ():
            rule = next(iter(maps_at(route, "spec", "rules")), {})
            if (before := maps_at(rule, "backendRefs")) and (after := split_backends(server, before[0])) != before:
                rule["backendRefs"] = after
                return {path: (top + dump(route)).encode()}
    return {}
