"""workloads/kustomization.yaml, which has an entry for each run, and the notes in a run's own kustomization.yaml.

Both are part of format 1. An entry holds a digest of the run's files, so two branches that touch one run conflict.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any, NamedTuple

import yaml

from generator.kube.folders import KUSTOMIZATION_HEAD
from generator.lifecycle.state import RunState
from generator.spec.layout import KUSTOMIZATION, Files

_LINE = (
    r"(?m)^ *(?P<off>#[# ]*)?(?:- +(?P<listed>[-a-z0-9]+) *(?:#|\r?$)|(?P<name>[-a-z0-9]+): (?P<state>[a-z]+))"
    r"(?: revision=(?P<revision>\d+))?(?: launched=(?P<launched>\d+))?(?: files=(?P<files>\w+))?"
    r"(?: workload=(?P<workload>[-a-z0-9]+))?"
)
_FOREIGN = r"\n(?!#|\n|- [-a-z0-9]+(?:  #|\n)|apiVersion:|kind:|buildMetadata:|resources:(?: \[\])?\n|\Z)"
"""Finds a line that gen would not have written."""
_NOTES = rb"\n# workload=([-a-z0-9]+) revision=(\d+) spec=(\w+)\r?\n# needs=([^\r\n]*)(?:\r?\n# details=([^\r\n]*))?"
_UNLISTED = {state.value: state for state in RunState if not state.is_applied}
_NOT_STRINGS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
SCHEDULED = "scheduled"
"""The key in a run's `details` that keeps it from being frozen."""


class ListEntry(NamedTuple):
    name: str
    state: RunState
    revision: int
    launched: int
    """The highest revision that was ever listed; 0 if none was."""
    files: str
    workload: str

    @property
    def used_revision(self) -> int:
        """The highest revision that can no longer be launched."""
        return self.launched if self.state is RunState.WAITING else max(self.revision, self.launched)

    @property
    def without_spec(self) -> "ListEntry | None":
        """What stays once the spec is deleted, so that no revision launches twice. None if none was used."""
        if self.state.is_removed and not self.files and self.revision >= max(self.launched, 1):
            return self
        revision = self.used_revision
        return self._replace(state=RunState.REMOVED, revision=revision, files="") if revision else None

    @property
    def line(self) -> str:
        if not self.revision:  # A Server has none.
            return f"- {quoted(self.name)}" if self.state.is_applied else f"# {self.name}: {self.state}"
        files = f" files={self.files}" if self.files else ""
        workload = f" workload={self.workload}" if self.workload != self.name else ""
        if self.state.is_applied:
            return f"- {quoted(self.name)}  # revision={self.revision}{files}{workload}"
        launched = self.revision if self.state.is_active else self.launched
        return f"# {self.name}: {self.state} revision={self.revision} launched={launched}{files}{workload}"


def quoted(name: str) -> str:
    """A name that YAML would take for a number or a boolean is listed as a path."""
    return name if name[0].isalpha() and name not in _NOT_STRINGS else f"./{name}"


class LaunchNotes(NamedTuple):
    workload: str
    revision: int
    spec: str
    """The digest of the run's document."""
    needs: str
    """JSON: what the run uses on its cluster."""
    details: Mapping[str, Any] = MappingProxyType({})
    """Further facts about the launch. Release 1.0 wrote none, so readers must expect any key to be missing."""

    @property
    def comment(self) -> str:
        text = f"# workload={self.workload} revision={self.revision} spec={self.spec}\n# needs={self.needs}\n"
        return text + (f"# details={json.dumps(dict(self.details), sort_keys=True)}\n" if self.details else "")


def ledger(folder: str, top: str, entries: Iterable[ListEntry]) -> Files:
    """A blank line keeps the lines apart, so that Git merges changes to two neighbours.

    Without `buildMetadata`, Kustomize would refuse the file as empty once its last line is commented out."""
    ordered = sorted(entries)
    resources = "resources:\n" if any(entry.state.is_applied for entry in ordered) else "resources: []\n"
    lines = "".join([f"\n{entry.line}\n" for entry in ordered])
    return {
        f"{folder}/{KUSTOMIZATION}": (top + KUSTOMIZATION_HEAD + "buildMetadata: []\n" + resources + lines).encode()
    }


def read_entries(content: bytes) -> dict[str, ListEntry]:
    """Whatever Kustomize would apply counts as listed, even after a person or a formatter has edited the file."""
    entries: dict[str, ListEntry] = {}
    text = content.decode(errors="replace").replace("- ./", "- ")
    for off, listed, name, state, revision, launched, files, workload in re.findall(_LINE, text):
        number = int(revision or 1)
        if off and (former := entries.get(listed or name)) and former.state.is_applied:
            continue
        if listed:  # Commenting a line out is the way to stop a run in an emergency.
            state = RunState.ARCHIVED if off else RunState.LISTED
            entries[listed] = ListEntry(listed, state, number, number, files, workload or listed)
        elif off and state in _UNLISTED:
            entries[name] = ListEntry(name, _UNLISTED[state], number, int(launched or 0), files, workload or name)
    for name in _resources(text) if re.search(_FOREIGN, f"\n{text}") else ():
        if name not in entries or not entries[name].state.is_applied:
            entries[name] = ListEntry(name, RunState.LISTED, 1, 1, "", name)  # Its folder knows the revision.
    return entries


def _resources(text: str) -> list[str]:
    try:
        paths = [posixpath.normpath(path) for path in yaml.load(text, yaml.CBaseLoader)["resources"]]
    except (yaml.YAMLError, TypeError, KeyError):
        return []
    return [path for path in paths if re.fullmatch(r"[-a-z0-9]+", path)]


def read_notes(content: bytes) -> LaunchNotes | None:
    if not (found := re.search(_NOTES, content)):
        return None
    notes = LaunchNotes(found[1].decode(), int(found[2]), found[3].decode(), found[4].decode(errors="replace"))
    with suppress(ValueError):
        if found[5] and isinstance(details := json.loads(found[5]), dict):
            return notes._replace(details=details)
    return notes
