"""Drift, for people and for programs."""

import json
from collections.abc import Iterator
from typing import Any

from generator.commands.common.differences import common_prefix_length
from generator.commands.common.findings import annotation
from generator.commands.common.terminal import Paint, printable
from generator.commands.drift.cluster import Comparison, Drift
from generator.commands.drift.compare import FieldChange
from generator.diagnostics import counted
from generator.kube.objects import Key
from generator.spec.layout import RUN_LABEL, SERVER_LABEL

_COLOURS = {"changed": "yellow", "missing": "red", "orphan": "cyan", "not-installed": "red"}
_WIDEST_VALUE = 200


def as_json(results: dict[str, Comparison], contexts: dict[str, str]) -> dict[str, Any]:
    clusters = [
        {
            "name": name,
            "context": contexts[name],
            "errors": result.errors,
            "compared": result.compared,
            "skipped": [_identity(key) for key in result.skipped],
        }
        for name, result in results.items()
    ]
    drift = [_entry(name, one) for name, result in results.items() for one in result.drift]
    return {"clusters": clusters, "drift": drift}


def _entry(cluster: str, one: Drift) -> dict[str, Any]:
    return {
        "cluster": cluster,
        "drift": one.drift,
        **_identity(one.key),
        "run": one.labels.get(RUN_LABEL),
        "server": one.labels.get(SERVER_LABEL),
        "file": one.file,
        "unmerged": one.unmerged,
        "note": one.note,
        "changes": [change._asdict() for change in one.changes],
    }


def _identity(key: Key) -> dict[str, str | None]:
    return {
        "group": key.kind.group,
        "kind": key.kind.name,
        "namespace": key.namespace or None,
        "name": key.name or None,
    }


def as_text(cluster: str, result: Comparison, paint: Paint) -> Iterator[str]:
    """Nothing for a cluster that could not be read at all, which must not look clean."""
    if result.errors and not (result.compared or result.drift):
        return
    verdict = counted(len(result.drift), "difference") if result.drift else "no drift"
    skipped = f"; {counted(len(result.skipped), 'Secret')} not read" if result.skipped else ""
    partly = "; the rest could not be read" if result.errors else ""
    yield f"{paint(cluster, 'bold')}: {verdict} in {counted(result.compared, 'object')}{skipped}{partly}"
    for one in result.drift:
        file = paint(f"  {printable(one.file)}", "dim") if one.file else ""
        yield f"  {paint(one.drift, _COLOURS[one.drift])} {printable(_title(one))}{file}"
        if one.note:
            yield f"    {printable(one.note)}"
        for change in one.changes:
            yield from (f"    {printable(line)}" for line in _change(change))


def as_annotations(cluster: str, result: Comparison, prefix: str) -> Iterator[str]:
    """`prefix` is the root's path within the Git repository."""
    for one in result.drift:
        lines = [f"{cluster}: {one.drift} {_title(one)}", *([one.note] if one.note else [])]
        lines += [line for change in one.changes for line in _change(change)]
        file = prefix + one.file if one.file else None
        yield annotation("error", "\n".join(map(printable, lines)), file=file, title="drift")


def _title(one: Drift) -> str:
    return f"{one.key.kind.name} {'/'.join(filter(None, one.key[1:]))}".rstrip()


def _change(change: FieldChange) -> Iterator[str]:
    who = (f" by {change.by}" if change.by else "") + (f" at {change.at}" if change.at else "")
    yield f"{change.path}: {change.change}{who}"
    git, live = (json.dumps(value, ensure_ascii=False) for value in (change.git, change.live))
    # Two long values are cut around their first difference, or both might look the same.
    start = max(common_prefix_length(git, live) - 40, 0) if max(len(git), len(live)) > _WIDEST_VALUE else 0
    for side, text, value in (("git: ", git, change.git), ("live:", live, change.live)):
        if value is not None:
            end = start + _WIDEST_VALUE
            yield f"  {side} {'...' * (start > 0)}{text[start:end]}{'...' * (end < len(text))}"
