"""The one path from a repository's files and its base to findings and rendered files. It writes nothing."""

from functools import partial
from typing import NamedTuple

from generator.diagnostics import Findings
from generator.features.cross_spec import check_across_specs
from generator.features.defaults import DEFAULTS
from generator.features.policy.codeowners import unreviewed_platform
from generator.features.policy.layout import layout_problems
from generator.features.sync.checks import sync_problems
from generator.features.trainers.outputs import shared_outputs
from generator.lifecycle.base import Base
from generator.lifecycle.find_base import read_base
from generator.lifecycle.guard import guard_volumes
from generator.lifecycle.inputs import server_waits
from generator.lifecycle.reconcile import Reconciler
from generator.lifecycle.records import Records, read_records
from generator.lifecycle.slots import Slots
from generator.lifecycle.unknown_records import report_unknown_records
from generator.pipeline.clusters import render_clusters, render_lists
from generator.pipeline.renderer import Renderer
from generator.pipeline.runs import render_runs
from generator.pipeline.servers import Servers, render_servers
from generator.resolve.fleet import Fleet
from generator.resolve.resolver import Resolver
from generator.spec.layout import FilesView
from generator.spec.load.project import Project, load_project


class Build(NamedTuple):
    """If `findings.errors` is not 0, the rest is incomplete."""

    project: Project
    base: Base
    records: Records
    findings: Findings
    fleet: Fleet
    reconciler: Reconciler
    servers: Servers
    files: FilesView
    """All of rendered/, by path from the root."""

    @property
    def slots(self) -> Slots:
        return self.reconciler.slots

    def resolver(self, findings: Findings) -> Resolver:
        """Resolves specs again, without adding to the build's own findings."""
        return Resolver(self.project, self.fleet, DEFAULTS, findings)


def build(root: str, findings: Findings, base: str | None = None, thorough: bool = False) -> Build | None:
    """`base` is the value of --base. `thorough` validates every object against its schema, not only patched ones.

    Returns None if gen.yaml or runs.yaml has an error.
    """
    project = load_project(root, findings)
    records = read_records(root, findings)
    if project is None or records is None:
        return None
    return build_project(project, read_base(project, base, records), records, findings, thorough)


def build_project(project: Project, base: Base, records: Records, findings: Findings, thorough: bool = False) -> Build:
    findings.report(project.config_document.origin, sync_problems(project.config.sync, base))
    fleet = Fleet(project, findings)
    resolver = Resolver(project, fleet, DEFAULTS, findings)
    reconciler = Reconciler(base, records, fleet, resolver, project.unread, findings)
    renderer = Renderer(project.root, fleet.teams, thorough, findings)

    run_files = render_runs(project, base, reconciler, renderer)
    waits = partial(server_waits, gates=reconciler.gates, records=records, run_files=run_files)
    servers, server_files = render_servers(project, base, resolver, waits, renderer)
    platforms, cluster_files = render_clusters(project, base, fleet, reconciler.slots, servers, renderer)
    files = run_files.new_child(server_files | cluster_files | render_lists(fleet, reconciler.slots, servers))

    resolver.check_unused_templates()
    served = [(each.server, each.objects) for each in servers.values()]
    check_across_specs(project, reconciler.slots, served, platforms, files, findings)
    for origin, problem in (
        *shared_outputs(reconciler.slots, base),
        *layout_problems(project, fleet),
        *unreviewed_platform(project, fleet.teams),
    ):
        findings.report(origin, [problem])
    if not findings.errors:  # An error may be why a folder or a run seems to be missing.
        guard_volumes(reconciler.slots, base, files, fleet, project.root, findings)
        report_unknown_records(project.root, records, base, reconciler.slots, findings)
    return Build(project, base, records, findings, fleet, reconciler, servers, files)
