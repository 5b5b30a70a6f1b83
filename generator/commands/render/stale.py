"""What `gen render --check` found stale."""

import os
from collections.abc import Iterator
from difflib import unified_diff

from generator.commands.common.terminal import Paint, printable
from generator.commands.render.tree import Changes, read
from generator.diagnostics import Finding, Position
from generator.spec.layout import FilesView
from generator.spec.load.files import is_inside

_MAX_FILES = 100
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def stale_findings(root: str, found: Changes) -> list[Finding]:
    states = {path: "out of date" if os.path.lexists(f"{root}/{path}") else "missing" for path in found.written}
    states |= dict.fromkeys(found.removed, "no longer rendered")
    return [
        Finding(Position(path), "stale", f"this file is {states[path]}", "Run: gen render") for path in sorted(states)
    ]


def stale_diff(root: str, found: Changes, files: FilesView, paint: Paint) -> Iterator[str]:
    paths = sorted(found.written + found.removed)
    for path in paths[:_MAX_FILES]:
        on_disk = os.path.isfile(f"{root}/{path}") and is_inside(root, path)
        before = read(f"{root}/{path}", 2**24) if on_disk else b""
        if before and before.replace(b"\r\n", b"\n") == files.get(path):
            yield f"{path} differs only in its line ends. Add `rendered/** eol=lf` to .gitattributes."
            continue
        yield from file_diff(path, before if on_disk else None, files.get(path), paint)
    if len(paths) > _MAX_FILES:
        yield f"... and {len(paths) - _MAX_FILES:,} more files"


def file_diff(path: str, before: bytes | None, after: bytes | None, paint: Paint) -> Iterator[str]:
    names = "/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}"
    for line in unified_diff(_lines(before or b""), _lines(after or b""), *names, lineterm=""):
        yield paint(printable(line), _COLOURS[line[0]]) if line[0] in _COLOURS else printable(line)


def _lines(content: bytes) -> list[str]:
    return content.decode(errors="replace").removesuffix("\n").split("\n") if content else []
