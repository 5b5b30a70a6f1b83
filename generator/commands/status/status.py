"""The work of `gen status`. Errors in the specs do not stop it, since recording a run fixes some."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from generator.commands.common.live_clusters import contexts_of, read_all
from generator.commands.common.printing import print_findings, print_lines, print_unreadable, say
from generator.commands.common.terminal import painter
from generator.commands.plan.outdated import outdated_runs
from generator.commands.status import recording, report
from generator.commands.status.chips import pool_uses
from generator.commands.status.notices import write_notices
from generator.commands.status.observe import Observed, observe
from generator.commands.status.progress import read_all_progress
from generator.commands.status.report import ClusterStatus
from generator.commands.status.rows import RunStatus, run_statuses, server_statuses
from generator.commands.status.selection import StatusFilter
from generator.commands.usage.file import USAGE
from generator.commands.usage.periods import record_usage
from generator.diagnostics import some
from generator.kube.api.errors import ClusterError
from generator.kube.api.logs import LOG_READER_HINT
from generator.pipeline import Build
from generator.pipeline.review import Review, as_merged
from generator.spec.layout import RECORDS, RENDERED
from generator.spec.load.files import find_root

_CLEAR_SCREEN = "\x1b[H\x1b[2J"


class Request(NamedTuple):
    only: StatusFilter
    record: bool
    keep_failed: timedelta
    notices: str | None
    every: bool
    watch: bool
    clusters: list[str]
    kubeconfig: str | None
    context: str | None


def status(request: Request, base: str | None, form: str) -> int:
    with ExitStack() as copies:
        return _status(request, lambda: copies.enter_context(as_merged(find_root("."), base)), form)


def _status(request: Request, load: Callable[[], Review], form: str) -> int:
    review = load()
    root, built = review.root, review.built
    if built is None:
        print_findings(review.errors(), form, root, clusters=[], runs=[], servers=[], pools=[], recorded=[])
        return 1
    contexts = contexts_of(built, request.clusters, request.context)
    seen, now = read_all(contexts, request.kubeconfig, observe), datetime.now(UTC)
    everything = [_cluster_status(built, name, contexts[name], seen[name]) for name in contexts]
    errors = {cluster.name: cluster.errors for cluster in everything if cluster.errors}
    if not (errors or review.collected.errors):
        request.only.require_names([row for each in everything for row in each.rows], list(contexts))
    ended = [
        run for each in everything for run in each.runs if request.only.admits(run) and recording.is_unrecorded(run)
    ]
    due = [run for run in ended if request.record and recording.is_due(run, now, request.keep_failed)]
    own = built._replace(project=built.project._replace(root=root))  # Not the merged copy of a branch that is behind.
    usage_changed = request.record and _record(own, everything, due, now, request.notices)
    if due:
        built = (review := load()).built or built
        everything = [_cluster_status(built, name, contexts[name], seen[name]) for name in contexts]
    shown = [_shown(built, cluster, seen[cluster.name], request.only) for cluster in everything]
    if form == "json":
        print_findings(review.errors(), form, root, **report.as_json(shown, due))
    else:
        if form == "github":
            print_lines(report.as_annotations(shown))
        else:
            _print_tables(shown, now, request)
        print_findings(review.errors(), form, root)
        _advise(due, [run for run in ended if run not in due], request.record)
        if usage_changed:
            say(f"{USAGE}: updated; commit it too")
        elif request.record and not (ended or errors):
            say("Nothing to record")
        if any(cluster.lacks_log_role for cluster in shown):
            say(f"Progress comes from logs, which you may not read. {LOG_READER_HINT}")
    print_unreadable(errors)
    return 2 if errors else int(bool(review.collected.errors))


def _cluster_status(built: Build, name: str, context: str, seen: Observed | ClusterError) -> ClusterStatus:
    observed, cluster = seen if isinstance(seen, Observed) else None, built.fleet.clusters.get(name)
    return ClusterStatus(
        name,
        context,
        errors=[] if observed else [str(seen)],
        appliers=observed.appliers if observed else [],
        runs=list(run_statuses(built, name, observed)),
        servers=list(server_statuses(built, name, observed)),
        pools=list(pool_uses(cluster, observed)) if cluster and observed else [],
    )


def _record(
    built: Build, clusters: list[ClusterStatus], due: list[RunStatus], now: datetime, notices: str | None
) -> bool:
    """Whether the usage has changed. It comes second, so that a broken usage.csv holds up no run."""
    ended = [run for cluster in clusters for run in cluster.runs if recording.is_unrecorded(run)]
    if due:
        recording.record(built.project.root, due)
    live = {
        each.name: [run.on_cluster for run in each.runs if run.on_cluster and run.launched]
        for each in clusters
        if not each.errors
    }
    periods, changed = record_usage(built, live, now)
    if notices:
        # A failure is reported when its period ends, hours before it is due.
        started = {period.key for period in periods if period.start}
        news = [run for run in ended if (run.key in changed if run.key in started else run in due)]
        write_notices(notices, built, news, periods)
    return bool(changed)


def _shown(built: Build, cluster: ClusterStatus, seen: Observed | ClusterError, only: StatusFilter) -> ClusterStatus:
    """Adds what is too slow to find out for rows that are not shown."""
    runs = list(filter(only.admits, cluster.runs))
    outdated = outdated_runs(built, {run.name for run in runs})
    running = [run.on_cluster for run in runs if run.on_cluster and run.now.state == "running"]
    progress, refused = read_all_progress(seen.client, running) if isinstance(seen, Observed) else ({}, False)
    runs = [
        run._replace(
            progress=progress.get((run.name, run.revision)),
            outdated=run.now.state not in recording.ENDS and run.launched and (run.cluster, run.name) in outdated,
        )
        for run in runs
    ]
    return cluster._replace(runs=runs, servers=list(filter(only.admits, cluster.servers)), lacks_log_role=refused)


def _print_tables(clusters: list[ClusterStatus], now: datetime, request: Request) -> None:
    paint, is_filtered = painter(sys.stdout), any(request.only)
    every = request.every or bool(request.only.names)
    tables = [
        "\n".join(report.as_text(cluster._replace(pools=[]) if is_filtered else cluster, now, every, paint)) + "\n"
        for cluster in clusters
        if cluster.runs or cluster.servers or not is_filtered
    ]
    if request.watch:
        print(_CLEAR_SCREEN * sys.stdout.isatty() + paint(f"{now.astimezone():%H:%M:%S}; Ctrl-C ends this", "dim"))
    sys.stdout.write("\n".join(tables))
    if is_filtered and not tables:
        say("No run or Server matches")


def _advise(recorded: list[RunStatus], left: list[RunStatus], asked: bool) -> None:
    if recorded:
        names = some(run.name for run in recorded)
        say(f"{RECORDS}: recorded {names}. Next: gen render, then commit and merge {RECORDS} and {RENDERED}/")
    if left and asked:
        names = some(run.name for run in left)
        say(f"Not recorded yet, so that the logs stay: {names}. To record now: --keep-failed 0")
    elif left:
        say(f"Ended, but not recorded: {some(run.name for run in left)}. Run: gen status --record")
