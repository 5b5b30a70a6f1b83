"""gen usage"""

import sys
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from generator.commands.common.options import BaseRef
from generator.commands.common.printing import print_errors, print_lines, say
from generator.commands.common.terminal import painter
from generator.commands.usage.file import read_periods
from generator.commands.usage.history import closed
from generator.diagnostics import Failure, Findings
from generator.pipeline import build
from generator.spec.load.files import find_root


def command(
    by: Annotated[
        Literal["team", "owner", "pool", "run"] | None,
        typer.Option("--by", help="Default: team, or run if no run has a team."),
    ] = None,
    since: Annotated[str | None, typer.Option("--since", metavar="DATE", help="Such as 2026-03-01; in UTC.")] = None,
    until: Annotated[str | None, typer.Option("--until", metavar="DATE", help="Up to its start. Default: now.")] = None,
    base: BaseRef = None,
    form: Annotated[
        Literal["text", "json", "csv"], typer.Option("--format", help="For people, programs or spreadsheets.")
    ] = "text",
) -> None:
    """Show the chip-hours and the cost of runs.

    It reads usage.csv, which `gen status --record` writes, and Git, but no cluster.

    A share of a GPU counts as that fraction, all roles count, and tasks count as `parallel` pods throughout. On a CPU
    pool, a pod pays for the share of a node that it requests, or for a whole node if it requests no CPU. A period costs
    the pool's price when it was recorded, or today's if it had none.

    A run that was stopped, paused or replaced counts up to the commit that took it off the list. That estimate misses
    the applier's delay, and is too high if the run had just ended unrecorded. A run that still runs counts up to now.
    --since and --until cut a run that spans them.

    \b
    Examples:
      gen usage --by owner --since 2026-03-01
      gen usage --by pool --format csv
    """
    from generator.commands.usage import report
    from generator.commands.usage.totals import totals

    now = datetime.now(UTC)
    start, end = _time("--since", since or "1970-01-01"), _time("--until", until) if until else now
    root, findings = find_root("."), Findings()
    if (built := build(root, findings, base)) is None:
        print_errors(findings, "json" if form == "json" else "text", root, usage=[])
        raise typer.Exit(1)
    periods = [closed(period, built, now) for period in read_periods(root)]
    by = by or ("team" if any(period.team for period in periods) else "run")
    groups, everything = totals(built, periods, by, start, end)
    if form == "json":
        usage = [{"name": name or None} | report.as_json(total) for name, total in groups.items()]
        print_errors(Findings(), form, root, by=by, usage=usage, total=report.as_json(everything))
        return
    if form == "csv":
        report.print_csv(groups)
    else:
        print_lines(report.as_text(by, groups, everything, painter(sys.stdout)) if groups else ["No usage"])
    for line in report.exactness(everything):
        say(line)


def _time(option: str, text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise Failure(f"{option}: {text!r} is not a date", "Write it like 2026-03-01, or 2026-03-01T12:00Z.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
