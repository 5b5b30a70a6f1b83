"""The listed runs that a change does not affect: they keep their bytes, although what they inherit has changed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from generator.commands.plan.model import Difference, RunChange
from generator.commands.plan.values import run_differences
from generator.diagnostics import Findings, Refusal
from generator.features.batch.render import run_objects
from generator.kube.manifest import Manifest
from generator.kube.similar import object_bodies, run_objects_in
from generator.kube.yaml_text import dump
from generator.lifecycle.base import FrozenRun
from generator.lifecycle.changes import documents_of, is_spec
from generator.lifecycle.priority import own_priority
from generator.lifecycle.slots import Slot
from generator.pipeline import Build
from generator.pipeline.batches import batches
from generator.resolve.drafts import Draft
from generator.resolve.model import Run
from generator.resolve.resolver import Resolver
from generator.spec.layout import CONFIG, PRIORITY_LABEL, Files
from generator.spec.load.document import Data, Document

_FOLLOWS = "merged but not rendered yet, so it follows its Templates"
_UNRESOLVED = "its spec no longer resolves"


class ActiveRun(NamedTuple):
    slot: Slot
    draft: Draft
    kept: FrozenRun


def kept_runs(built: Build, edited: Files) -> Iterator[RunChange]:
    """Resolving is slow, and an old difference is no news, so only the runs that the edits can reach are compared."""
    impact = _Impact(built, edited)
    reached = (each for each in active_runs(built) if impact.includes(each.draft, each.kept))
    for run, change in compared_with_specs(impact.resolver, reached):
        if change.differences or change.reason:
            yield change._replace(action="launch", reason=_FOLLOWS) if run.slot.is_unrendered else change


def active_runs(built: Build) -> Iterator[ActiveRun]:
    for name, runs in built.base.frozen.items():
        for run in runs:
            slot = built.slots.get((run.cluster, name))
            if slot and slot.frozen and slot.entry.state.is_active and slot.draft:
                yield ActiveRun(slot, slot.draft, run)


def compared_with_specs(resolver: Resolver, runs: Iterable[ActiveRun]) -> Iterator[tuple[ActiveRun, RunChange]]:
    for batch in batches(runs):
        resolved = [resolver.runs(each.draft) for each in batch]
        today = list(map(_objects_today, batch, resolved))
        launched = list(map(_objects_if_changed, batch, today))
        for run, old, new in zip(batch, launched, today, strict=True):
            change = RunChange("keep", run.slot.cluster, run.draft.name, run.draft.workload, run.draft.revision)
            if isinstance(new, str):
                change = change._replace(reason=new)
            elif old is not None:
                change = change._replace(differences=inherited_differences(old, new, run.draft))
            yield run, change


def _objects_today(active: ActiveRun, resolved: list[Run]) -> list[Manifest] | str:
    """What a rerun would put on its cluster, or the reason why it would put nothing there."""
    runs = {run.placement.cluster.name: run for run in resolved}
    if runs and active.slot.cluster not in runs:
        return f"a rerun would go to {', '.join(runs)}"
    with suppress(Refusal):
        if runs:
            return run_objects(runs[active.slot.cluster])
    return _UNRESOLVED


def _objects_if_changed(active: ActiveRun, today: list[Manifest] | str) -> list[Manifest] | None:
    """As launched. Most edits of a Cluster change no run, and writing YAML is far quicker than reading it."""
    files = active.kept.files
    if isinstance(today, str) or set(object_bodies(files)) == {dump(each).encode() for each in today}:
        return None
    return run_objects_in(files)


def inherited_differences(old: list[Manifest], new: list[Manifest], draft: Draft) -> tuple[Difference, ...]:
    """An own priority takes effect without a rerun, and an inherited one need not show twice."""
    skipped = (PRIORITY_LABEL, "priorityClassName") if own_priority(draft.fields) else (PRIORITY_LABEL,)
    return tuple(each for each in run_differences(old, new) if not each.field.endswith(skipped))


class _Impact:
    def __init__(self, built: Build, edited: Files) -> None:
        self.resolver = built.resolver(Findings())  # A launched run has no findings.
        documents = [document for of_kind in built.project.documents.values() for document in of_kind]
        old = _parents_and_data(documents_of(edited))
        new = _parents_and_data(document for document in documents if document.source.file in edited)
        self._changed = {key for key in old | new if old.get(key) != new.get(key)}
        self._all = CONFIG in edited or any(kind in ("cluster", "queue") for kind, _ in self._changed)
        self._other_files = any(not (is_spec(path) or path == CONFIG) for path in edited)
        templates = built.project.documents["Template"]
        self._templates = {name for kind, name in self._changed if kind == "template"}
        while children := {t.name for t in templates if self._extends_a_change(t.data)} - self._templates:
            self._templates |= children

    def includes(self, draft: Draft, kept: FrozenRun) -> bool:
        if self._all or ("workload", draft.workload) in self._changed:
            return True
        if self._other_files and any("/configmap" in path for path in kept.files):
            return True
        return bool(self._templates) and any(map(self._extends_a_change, draft.parts))

    def _extends_a_change(self, data: Data) -> bool:
        return str(data.get("extends")) in self._templates


def _parents_and_data(documents: Iterator[Document]) -> dict[tuple[str, str], list[Any]]:
    """By kind and name. Of a launched Workload, nothing but `extends` can change what it inherits."""
    found: dict[tuple[str, str], list[Any]] = {}
    for document in documents:
        kind = document.kind.lower()
        stated = _parents(document.data) if kind == "workload" else document.data | {"kind": kind}
        found.setdefault((kind, document.name), []).append(stated)
    return found


def _parents(data: Data) -> dict[str, Any]:
    variants = data["variants"] if isinstance(data.get("variants"), dict) else {}
    parts = {"": data} | {name: part for name, part in variants.items() if isinstance(part, dict)}
    return {name: part["extends"] for name, part in parts.items() if "extends" in part}
