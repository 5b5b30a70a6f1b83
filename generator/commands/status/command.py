"""gen status"""

import gc
import sys
from datetime import timedelta
from time import sleep
from typing import Annotated

import typer

from generator.commands.common.completion import run_and_server_names
from generator.commands.common.options import BaseRef, Clusters, Context, Kubeconfig, LiveFormat
from generator.diagnostics import Failure, Refusal, suggest
from generator.spec.values import INT32, seconds

WATCH_SECONDS = 15
STATES = (
    *("waiting", "unmerged", "missing", "unknown", "queued", "suspended", "paused", "starting", "running", "finishing"),
    *("succeeded", "failed", "archived", "scheduled", "ready", "updating", "stopped", "degraded"),
)


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            autocompletion=run_and_server_names,
            help="Only these Workloads, runs, Servers or patterns.",
        ),
    ] = None,
    teams: Annotated[list[str] | None, typer.Option("--team", metavar="NAME", help="Only this team's.")] = None,
    owners: Annotated[list[str] | None, typer.Option("--owner", metavar="NAME", help="Only this owner's.")] = None,
    states: Annotated[list[str] | None, typer.Option("--state", metavar="STATE", help="Only those in it.")] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help=f"Show it again every {WATCH_SECONDS} seconds.")] = False,
    record: Annotated[
        bool, typer.Option("--record", help="Write ended runs to runs.yaml, and usage to usage.csv.")
    ] = False,
    keep_failed: Annotated[
        str,
        typer.Option(
            "--keep-failed", metavar="TIME", help="How long --record leaves a failed run, so that its logs can be read."
        ),
    ] = "6h",
    notices: Annotated[
        str | None, typer.Option("--notices", metavar="FILE", help="With --record: write comments for pull requests.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Also list runs that ended long ago.")] = False,
    clusters: Clusters = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    base: BaseRef = None,
    form: LiveFormat = "text",
) -> None:
    """Show the state of runs and servers on the live clusters.

    Progress is read from the last 500 log lines of a MaxText or MaxDiffusion run. Step time is the median of the last
    ten steps, so the time left excludes saves and evaluations. A failure's cause is that of the first pod to die: its
    exit code and termination log, or else the end of its log.

    A pool's used chips are those of runs, of Servers, and of other jobs that Kueue has admitted to it. The rest of its
    largest size is idle, whether or not those nodes exist.

    --record takes only what Git lists or has listed: no copy made by hand, and no revision that this clone has not
    seen. Comments in runs.yaml stay, as long as each record is on one line as gen wrote it.

    Failed runs and errors of the applier give exit 0. Errors in the specs give 1, but the report and the records are
    still made. A cluster that cannot be read gives 2.

    \b
    Examples:
      gen status
      gen status --owner ada --state running --watch
      gen status --record && gen render            frees finished runs, and starts those that wait for them
      gen status llama --record --keep-failed 0    records a failure at once
    """
    from generator.commands.status.selection import StatusFilter
    from generator.commands.status.status import Request, status

    only = StatusFilter(names or [], _values(teams), _values(owners), [state.lower() for state in _values(states)])
    if unknown := [state for state in only.states if state not in STATES]:
        raise Failure(f"there is no state {unknown[0]}", suggest(unknown[0], STATES))
    if (watch and record) or (notices and not record):
        raise Failure("--watch does not go with --record" if record else "--notices needs --record")
    request = Request(only, record, _duration(keep_failed), notices, every, watch, clusters or [], kubeconfig, context)
    while True:
        code = status(request, base, form)
        if not watch:
            raise typer.Exit(code)
        sys.stdout.flush()
        gc.collect()  # Automatic collection is off.
        sleep(WATCH_SECONDS)


def _values(options: list[str] | None) -> list[str]:
    return [value for option in options or () for value in option.split(",")]


def _duration(text: str) -> timedelta:
    try:
        return timedelta(seconds=min(int(seconds(text)), INT32))
    except Refusal as refusal:
        raise Failure(f"--keep-failed: {refusal.problem.message}", refusal.problem.hint) from None
