"""A plan as sections of rows, which text and Markdown both print. What ends something comes first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from generator.commands.common.differences import Line, cut, difference_lines
from generator.commands.plan.estimates import estimate_line
from generator.commands.plan.model import ObjectChange, Plan, PoolChange, QueueUse, RunChange, ServerChange, Size
from generator.diagnostics import counted, some
from generator.features.sync import PATCHED_KIND
from generator.features.trainers.estimate.runs import Estimate
from generator.kube.manifest import HOLD_DATA


class Row(NamedTuple):
    names: list[str]
    cluster: str
    lines: tuple[Line, ...]


class Section(NamedTuple):
    title: str
    colour: str
    size: int
    rows: list[Row]


# By action: the heading, its colour, and the words of the summary.
_RUNS = {
    "stop": ("Runs that end unfinished", "red", "to end unfinished"),
    "replace": ("Runs that are replaced", "yellow", "to replace"),
    "launch": ("Runs that launch", "green", "to launch"),
    "pause": ("Runs that are paused", "yellow", "to pause"),
    "resume": ("Runs that resume", "green", "to resume"),
    "reprioritize": ("Runs whose priority changes, without a restart", "cyan", "to reprioritize"),
    "update": ("Scheduled runs that change, from their next start", "cyan", "to update"),
    "wait": ("Runs that wait", "cyan", "to wait"),
    "finish": ("Runs that have ended, and leave the cluster", "cyan", "finished"),
    "keep": ("Runs that are kept as launched, although what they inherit has changed", "cyan", "kept as launched"),
    "cancel": ("Waiting runs that will not launch", "cyan", "cancelled"),
    "archive": ("Runs that are archived, and were not running", "dim", "archived"),
    "remove": ("Runs that are removed, and were not running", "dim", "removed"),
}
_SERVERS = {
    "remove": ("Servers that are removed", "red", "to remove"),
    "stop": ("Servers that stop", "red", "to stop"),
    "rollout": ("Servers that roll out", "yellow", "to roll out"),
    "create": ("Servers that start", "green", "to start"),
    "update": ("Servers that change without a rollout", "cyan", "to update"),
    "wait": ("Servers that wait", "cyan", "to wait"),
}
_FOLDERS = {"platform": "Platform", "sync": "sync/, to apply by hand", "infra": "infra/, for the management cluster"}
_IN_JSON = {"waits_for": "waitsFor"}
_MAX_SEPARATE_ROWS = 20
"""In a longer section, identical rows are merged."""


def as_json(value: Any) -> Any:
    if isinstance(value, Estimate):
        return value.as_json()
    if hasattr(value, "_asdict"):
        return {_IN_JSON.get(key, key): as_json(item) for key, item in value._asdict().items()}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


def summary(plan: Plan) -> str:
    runs = Counter(change.action for change in plan.runs)
    servers = Counter(change.action for change in plan.servers)
    words = {action: words for action, (_, _, words) in _RUNS.items()}
    if chips := sum(c.size.chips for c in plan.runs if c.size and c.action == "launch"):
        words["launch"] += f" ({counted(chips, 'chip')})"
    if unfinished := sum(change.unfinished for change in plan.runs if change.action == "replace"):
        words["replace"] += f" ({unfinished:,} unfinished)"
    parts = [f"{counted(runs[action], 'run')} {words[action]}" for action in _ordered(runs, _RUNS)]
    parts += [f"{counted(servers[action], 'server')} {_SERVERS[action][2]}" for action in _ordered(servers, _SERVERS)]
    parts += [counted(len(plan.platform), "platform change")] if plan.platform else []
    parts += [f"the rules of {counted(len(plan.teams), 'team')} changed"] if plan.teams else []
    parts += [f"{counted(len(plan.pools), 'pool')} to change by hand"] if plan.pools else []
    return ", ".join(parts) or "no changes"


def _ordered(actions: Iterable[Any], table: dict[str, Any]) -> list[Any]:
    return sorted(actions, key=list(table).index)


def sections(plan: Plan) -> list[Section]:
    rows = [Row([c.team], "all clusters", tuple(difference_lines(c.differences))) for c in plan.teams]
    found = [_section("Teams whose rules change", "red", rows)]
    for action, (title, colour, _) in _RUNS.items():
        rows = [Row([c.run], c.cluster, tuple(_run(c))) for c in plan.runs if c.action == action]
        found.append(_section(title, colour, rows))
    rows = [Row([use.queue or "no queue"], use.cluster, ((_use(use),),)) for use in plan.queues]
    found.append(_section("Chips that listed runs ask for, by queue", "cyan", rows))
    for action, (title, colour, _) in _SERVERS.items():
        rows = [Row([c.server], c.cluster, tuple(_server(c))) for c in plan.servers if c.action == action]
        found.append(_section(title, colour, rows))
    for folder, title in _FOLDERS.items():
        rows = [Row([f"{c.kind} {c.name}"], c.cluster, _object(c)) for c in plan.platform if c.folder == folder]
        found.append(_section(title, "cyan", rows))
    rows = [Row([c.pool], c.cluster, tuple(_pool(c))) for c in plan.pools]
    found.append(_section("Pools, which the merge does not change in Google Cloud", "yellow", rows))
    return sorted((section for section in found if section.rows), key=lambda section: section.colour != "red")


def _section(title: str, colour: str, rows: list[Row]) -> Section:
    if len(rows) <= _MAX_SEPARATE_ROWS:
        return Section(title, colour, len(rows), rows)
    alike: dict[tuple[str, tuple[Line, ...]], list[str]] = {}
    for names, cluster, lines in rows:
        alike.setdefault((cluster, lines), []).extend(names)
    return Section(title, colour, len(rows), [Row(names, *key) for key, names in alike.items()])


def _run(change: RunChange) -> Iterator[Line]:
    words = [_owner(change), _revisions(change), _size(change.size), change.reason, _waits(change.waits_for)]
    if any(words):
        yield ("; ".join(filter(None, words)),)
    if estimate := estimate_line(change.estimate):
        yield (estimate,)
    if change.action == "replace" and change.unfinished:
        yield (f"ends revision {change.previous} unfinished",)
    yield from difference_lines(change.differences)
    if change.action == "replace" and not change.differences:
        yield ("no value differs",)
    if output := change.output:
        before, after = cut(some(output.before or ["unknown"])), cut(some(output.after or ["unknown"]))
        yield ("same output path: ", after) if output.same else ("new output path: ", before, " -> ", after)
    elif change.action == "replace":
        yield ("output path not recognised",)


def _revisions(change: RunChange) -> str:
    if change.previous:
        return f"revision {change.previous} -> {change.revision}"
    return f"revision {change.revision}" if change.revision > 1 else ""


def _owner(change: RunChange | ServerChange) -> str:
    return f"owner {change.owner}" + (f" ({change.team})" if change.team else "") if change.owner else ""


def _server(change: ServerChange) -> Iterator[Line]:
    if change.owner:
        yield (_owner(change),)
    if change.action == "create" and change.differences:
        yield ("stopped for now, with no replicas",)
        return
    if change.downtime:
        yield ("a lone replica is down until its successor is ready; rollout: surge avoids that",)
    if change.action in ("create", "wait"):
        yield ("; ".join(filter(None, (f"a replica takes {_size(change.size)}", _waits(change.waits_for)))),)
    yield from difference_lines(change.differences)


def _object(change: ObjectChange) -> tuple[Line, ...]:
    if change.action == "update":
        return tuple(difference_lines(change.differences))
    if change.action == "patch":
        return (("to patch with the health checks: kubectl patch, never apply",), *difference_lines(change.differences))
    if change.action == "remove" and change.folder == "sync":
        if change.kind == PATCHED_KIND:
            return (("its patch leaves Git; keep the object, which is Argo CD's",),)
        return (("leaves Git, but stays until it is deleted by hand",),)
    if change.action == "remove" and change.kind in HOLD_DATA:
        return (("leaves Git, but is never pruned",),)
    if change.action == "remove" and change.folder == "infra" and change.kind != "IAMPolicyMember":
        return (("leaves Git, but stays in Google Cloud until it is deleted there",),)
    return (("created" if change.action == "create" else "removed",),)


def _pool(change: PoolChange) -> Iterator[Line]:
    if change.action == "create":
        yield ("unless it exists, create it with: ", f"gen infra {change.cluster} --skip-existing")
    elif change.action == "remove":
        yield ("leaves Git, but is billed until it is deleted with gcloud",)
    else:
        yield from difference_lines(change.differences)
        yield ("make the same change with gcloud, or add a pool under a new name",)


def _size(size: Size | None) -> str:
    if size is None:
        return ""
    shape = " of ".join(filter(None, (counted(size.chips, "chip"), size.accelerator))) if size.chips else "CPU"
    return f"{shape}, pool {size.pool}" + (f", queue {size.queue}" if size.queue else "")


def _waits(names: tuple[str, ...]) -> str:
    return f"waits for {some(names)}" if names else ""


def _use(use: QueueUse) -> str:
    text = f"pool {use.pool}: {use.before:,} -> {use.after:,}"
    if use.quota is None:
        return text
    shares = {
        "borrowed from the cohort": use.borrowed,
        "reclaimed by evicting borrowers": use.reclaimed,
        "must wait their turn": use.waiting,
    }
    beyond = "".join(f"; {chips:,} {words}" for words, chips in shares.items() if chips)
    return f"{text} of {use.quota:,}{beyond}"
