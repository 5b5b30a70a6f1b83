"""Checks that need several specs, or the whole repository."""

from collections import Counter
from collections.abc import Iterator

from generator.diagnostics import Findings, Problem
from generator.features.cross_spec.clashes import Clashes, shared_buckets
from generator.features.cross_spec.extras import Overlays
from generator.features.cross_spec.secrets import secret_findings
from generator.features.queues.checks.servers import crowded_out_runs, runs_beside_servers
from generator.features.serving.checks.cross_server import cross_server_problems
from generator.kube.manifest import Manifest
from generator.lifecycle.slots import Slots
from generator.resolve.model import Cluster, Server
from generator.spec.layout import FilesView
from generator.spec.load.document import Origin
from generator.spec.load.project import Project

MANY_RUNS = 500
"""Kustomize's time grows faster than the number of objects, and an applier builds the overlay at every commit."""


def check_across_specs(
    project: Project,
    slots: Slots,
    servers: list[tuple[Server, list[Manifest]]],
    platforms: list[tuple[Cluster, list[Manifest]]],
    files: FilesView,
    findings: Findings,
) -> None:
    for finding in secret_findings(project, slots):
        findings.add(finding)
    clashes, clusters = Clashes(slots, files), [cluster for cluster, _ in platforms]
    for server, objects in servers:
        findings.report(server.origin, clashes.of_server(server.placement.cluster.name, objects, server.origin))
    across_servers = cross_server_problems([server for server, _ in servers]) if servers[1:] else ()
    for origin, problem in (
        *clashes.of_runs(),
        *across_servers,
        *crowded_out_runs(slots.values(), clusters),
        *runs_beside_servers(slots.values(), clusters),
        *shared_buckets(clusters),
        *_many_runs(slots, clusters),
    ):
        findings.report(origin, [problem])
    folders = [(each.placement.cluster.name, objects, each.spec.kustomize, each.origin) for each, objects in servers]
    folders += [(each.name, objects, each.spec.kustomize, each.origin) for each, objects in platforms]
    overlays = Overlays(project.root, [(cluster, objects) for cluster, objects, _, _ in folders], findings)
    for cluster, _, extras, origin in folders:
        findings.report(origin, overlays.problems(cluster, extras, origin) if extras else ())


def _many_runs(slots: Slots, clusters: list[Cluster]) -> Iterator[tuple[Origin, Problem]]:
    listed = Counter(slot.cluster for slot in slots.values() if slot.entry.state.is_applied)
    for cluster in clusters:
        if (count := listed[cluster.name]) > MANY_RUNS:
            message = f"{cluster.name} lists {count:,} runs, and past {MANY_RUNS} each sync slows down"
            hint = "Take finished runs off the list with: gen status --record"
            yield cluster.origin, Problem("many-runs", (), message, hint)
