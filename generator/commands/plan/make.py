"""What merging would do, in runs and servers instead of lines of YAML."""

from generator.commands.plan.estimates import with_estimates
from generator.commands.plan.kept import kept_runs
from generator.commands.plan.model import Plan, RunChange
from generator.commands.plan.platform import platform_changes
from generator.commands.plan.pools import pool_changes
from generator.commands.plan.runs import run_changes
from generator.commands.plan.servers import server_changes
from generator.commands.plan.sizes import queue_uses
from generator.commands.plan.teams import team_changes, with_owner
from generator.commands.plan.unrendered import stops_by_hand
from generator.pipeline import Build
from generator.pipeline.base_errors import left_out
from generator.spec.layout import by_folder, run_folder, server_folder


def make_plan(built: Build) -> Plan:
    """The build may have errors that come from the base; the plan then leaves out what those make uncertain.

    Its warnings join the build's findings."""
    base, folders = built.base, by_folder(built.files)
    edited, is_complete = base.edited(), not built.findings.errors
    faulty_workloads, faulty_servers = (set(), set()) if is_complete else left_out(built)
    runs = [*run_changes(built, folders, edited, faulty_workloads), *kept_runs(built, edited)]
    servers = list(server_changes(built, folders, edited, faulty_servers))
    for change in stops_by_hand(built):
        if isinstance(change, RunChange):
            runs.append(change)
        else:
            servers.append(change)
    runs = list(with_estimates(built, runs))
    files = base.folders | folders
    runs = [with_owner(each, files.get(run_folder(each.cluster, each.run), {})) for each in runs]
    servers = [with_owner(each, files.get(server_folder(each.cluster, each.server), {})) for each in servers]
    return Plan(
        base.name or None,
        base.commit or None,
        sorted(runs, key=lambda change: (change.cluster, change.run, change.revision)),
        list(queue_uses(built) if is_complete else ()),
        sorted(servers, key=lambda change: (change.cluster, change.server)),
        list(platform_changes(built, folders, edited) if is_complete else ()),
        tuple(team_changes(built, edited)),
        tuple(pool_changes(built, edited)),
    )
