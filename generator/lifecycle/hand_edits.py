"""With `render: ci`, what a branch may change in rendered/: what `gen render` writes, and the emergency stop."""

import re
from collections.abc import Iterator
from pathlib import Path

from generator.diagnostics import Finding, Position
from generator.lifecycle.base import Base
from generator.lifecycle.ledger import ListEntry, read_entries
from generator.spec.layout import KUSTOMIZATION, RENDERED, FilesView
from generator.spec.load.files import is_inside

_LIST = re.compile(rf"{RENDERED}/([^/]+)/(workloads|servers)/{KUSTOMIZATION}")


def hand_edit_findings(root: str, base: Base, rendered: FilesView) -> Iterator[Finding]:
    """A shallow clone cannot tell an edit from what the base has gained."""
    for path in base.changed if base.merge_base else ():
        if path.startswith(f"{RENDERED}/") and (content := _read(root, path)) != rendered.get(path):
            allowed = (base.fork.files.get(path, b""), rendered.get(path, b""))
            if not (content and _LIST.fullmatch(path) and any(_only_stops(each, content) for each in allowed)):
                hint = "Undo it: a workflow renders after the merge. If it is from an earlier gen render, render again."
                yield Finding(Position(path), "stale", "this change is not what the specs give", hint)


def emergency_stops(root: str, base: Base) -> Iterator[tuple[str, str, ListEntry]]:
    """The cluster, section and entry of each line that the branch comments out."""
    for found in filter(None, map(_LIST.fullmatch, base.changed)):
        content, before = _read(root, found[0]) or b"", base.fork.files.get(found[0], b"")
        off = _applied(_uncommented(content)) - _applied(content)
        for name, entry in read_entries(before).items():
            if name in off and entry.state.is_applied:
                yield found[1], found[2], entry


def _only_stops(before: bytes, after: bytes) -> bool:
    return _uncommented(before) == _uncommented(after) and _applied(after) <= _applied(before)


def _uncommented(content: bytes) -> bytes:
    return re.sub(rb"(?m)^ *#[# ]*- ", b"- ", content)


def _applied(content: bytes) -> set[str]:
    return {name for name, entry in read_entries(content).items() if entry.state.is_applied}


def _read(root: str, path: str) -> bytes | None:
    file = Path(root, path)
    if file.is_symlink():
        return b""
    return file.read_bytes() if file.is_file() and is_inside(root, path) else None
