"""What has changed in a frozen run's spec. The digest only says that something has, so the original is read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from generator.diagnostics import Findings, Path
from generator.lifecycle.base import Base, FrozenRun
from generator.resolve.digest import counted_fields
from generator.resolve.drafts import Draft, all_drafts
from generator.spec.layout import SPECS, Files
from generator.spec.load.document import Document
from generator.spec.load.files import documents_in
from generator.spec.load.source import Source, Unreadable

_MAX_SEARCHES = 10
"""Each is a walk through the history."""


SpecChange = tuple[Path, str]
"""A field, and what happened to it, such as `is new`."""


class Originals:
    """The drafts that frozen runs were launched from."""

    def __init__(self, base: Base, runs: list[FrozenRun]) -> None:
        self._base = base
        self._drafts: dict[tuple[str, str], tuple[Draft, str]] = {}
        self._searched: set[str] = set()
        self._read(base.sources(base.commit, sorted({run.source for run in runs})), base.name)

    def find(self, run: FrozenRun) -> tuple[Draft, str] | None:
        """The draft, and a commit that has it: the base, unless the edit was merged without a check."""
        key = run.entry.name, run.notes.spec
        if key not in self._drafts and run.source not in self._searched and len(self._searched) < _MAX_SEARCHES:
            self._searched.add(run.source)
            if commit := self._base.launch_of(run):
                self._read(self._base.sources(commit, [run.source]), commit)
        return self._drafts.get(key)

    def _read(self, files: Files, commit: str) -> None:
        for draft in drafts_in(files):
            self._drafts.setdefault((draft.name, draft.digest), (draft, commit))


def documents_of(files: Files) -> Iterator[Document]:
    """Of the spec files among another commit's files. What cannot be read is skipped."""
    for path, content in files.items():
        with suppress(Unreadable):
            yield from documents_in(Source(path, content), Findings()) if is_spec(path) else ()


def drafts_in(files: Files) -> list[Draft]:
    return all_drafts(workloads_among(documents_of(files)), Findings())[0]


def workloads_among(documents: Iterable[Document]) -> list[Document]:
    return named_of_kind("Workload", documents)


def named_of_kind(kind: str, documents: Iterable[Document]) -> list[Document]:
    """Among documents that were not checked, so `kind` may be in any letter case and `name` may be missing."""
    stated = [each for each in documents if isinstance(each.data.get("name"), str)]
    return [each for each in stated if str(each.data.get("kind")).lower() == kind.lower()]


def is_spec(path: str) -> bool:
    return path.startswith(f"{SPECS}/") and path.lower().endswith((".yaml", ".yml"))


def settings_of(drafts: Iterable[Draft]) -> dict[str, set[tuple[str, str]]]:
    """By run: the values that decide what happens to it."""
    found: dict[str, set[tuple[str, str]]] = {}
    for draft in drafts:
        found.setdefault(draft.name, set()).add((draft.digest, repr(draft.life)))
    return found


def changes(old: Draft, new: Draft) -> list[SpecChange]:
    before, after = (counted_fields(draft.fields) | {"sweep": draft.sweep} for draft in (old, new))
    return list(_changes(before, after, ()))


def _changes(old: Any, new: Any, path: Path) -> Iterator[SpecChange]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            yield from _changes(old[key], value, (*path, key)) if key in old else [((*path, key), "is new")]
        yield from (((*path, key), "is gone") for key in old if key not in new)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, (*path, index))
    elif old != new:
        is_short = isinstance(old, str) and 0 < len(old) <= 80 and "\n" not in old
        yield path, f"has changed from {old}" if is_short else "has changed"
