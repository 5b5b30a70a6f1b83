"""The base: what the sync branch has rendered and recorded, as plain data."""

import os
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from generator.kube.objects import dig
from generator.lifecycle.git import Git
from generator.lifecycle.ledger import SCHEDULED, LaunchNotes, ListEntry, read_entries, read_notes
from generator.lifecycle.priority import digest_without_priority, own_priority, priority_in
from generator.lifecycle.records import Records, records_of
from generator.lifecycle.recover import is_whole, last_whole
from generator.lifecycle.state import RunState
from generator.lifecycle.stored_root import sync_of
from generator.resolve.drafts import Draft
from generator.spec.config import Sync
from generator.spec.layout import (
    CONFIG,
    EXTRAS,
    KUSTOMIZATION,
    RECORDS,
    RENDERED,
    SPECS,
    Files,
    by_folder,
    is_ours,
    run_folder,
    source_of,
)

_ALL_BUT_RUNS = ("platform", "servers", "sync", "infra", f"workloads/{KUSTOMIZATION}")


class FrozenRun(NamedTuple):
    """A run that the base has frozen on one cluster."""

    cluster: str
    entry: ListEntry
    notes: LaunchNotes
    files: Files

    @property
    def key(self) -> tuple[str, str, int]:
        """In `Records`."""
        return self.cluster, self.entry.name, self.entry.revision

    @property
    def index_file(self) -> str:
        return f"{run_folder(self.cluster, self.entry.name)}/{KUSTOMIZATION}"

    @property
    def source(self) -> str:
        """The file that held its spec at launch."""
        return source_of(self.files[self.index_file])

    def is_launch_of(self, draft: Draft) -> bool:
        """Whether the spec is unchanged, apart from what a launched run may change."""
        if draft.digest == self.notes.spec:
            return True
        return digest_without_priority(draft) == str(dig(dict(self.notes.details), "priority", "spec"))

    def new_priority(self, draft: Draft) -> str | None:
        """What its own spec asks for, if it has another."""
        if not (otherwise := dig(dict(self.notes.details), "priority", "otherwise")):
            return None
        wanted = own_priority(draft.fields) or own_priority({"priority": otherwise})
        return wanted if priority_in(self.files) not in (wanted, None) else None


@dataclass(eq=False)
class Base:
    files: Files
    name: str = ""
    """Such as origin/main. Empty where nothing is launched."""
    commit: str = ""
    git: Git | None = None
    prefix: str = ""
    """The root within the Git repository, with a slash at its end unless it is the top."""

    def __post_init__(self) -> None:
        self.here = self.prefix
        """The prefix in the work tree, where the root may have moved."""
        self.is_former = False
        """Whether `sync` names another branch, which has not taken over yet."""
        self.folders = by_folder(self.files)
        self.entries = self._lists("workloads")
        """By cluster and run."""
        self.servers = self._lists("servers")
        self.frozen: dict[str, list[FrozenRun]] = {}
        """By run."""
        self.waiting: dict[tuple[str, int, str], list[str]] = {}
        """Clusters, by run, revision and digest."""
        self.scheduled: dict[tuple[str, str], ListEntry] = {}
        """By cluster and run. These follow their specs, as Servers do."""
        self.damaged: set[str] = set()
        """The folders of listed runs that could not be restored."""
        if self.git:
            self._restore_broken_folders(self.git)
        for folder in self.folders:
            steps = folder.split("/")
            if len(steps) == 4 and steps[2] == "workloads":
                self._freeze(steps[1], steps[3])

    def _lists(self, section: str) -> dict[str, dict[str, ListEntry]]:
        return {
            folder.split("/")[1]: read_entries(contents.get(f"{folder}/{KUSTOMIZATION}", b""))
            for folder, contents in self.folders.items()
            if folder.endswith(f"/{section}") and folder.count("/") == 2
        }

    def _restore_broken_folders(self, git: Git) -> None:
        for cluster, entries in self.entries.items():
            for entry in [entry for entry in entries.values() if entry.state.is_active]:
                folder = run_folder(cluster, entry.name)
                if is_whole(folder, self.folders.get(folder, {})):
                    continue
                if files := last_whole(git, self.commit, self.prefix, folder, entry):
                    self.folders[folder] = files
                    self.files |= files
                else:
                    self.folders.pop(folder, None)  # There is nothing to keep, so it takes a new revision.
                    self.damaged.add(folder)

    def _freeze(self, cluster: str, name: str) -> None:
        folder = run_folder(cluster, name)
        if (notes := read_notes(self.files.get(f"{folder}/{KUSTOMIZATION}", b""))) is None:
            return
        entries = self.entries.setdefault(cluster, {})
        # An entry that was deleted by hand may have been listed, so the run must not start again.
        revision, workload = notes.revision, notes.workload
        entry = entries.get(name) or ListEntry(name, RunState.ARCHIVED, revision, revision, "", workload)
        if entry.state is RunState.WAITING:
            self.waiting.setdefault((name, notes.revision, notes.spec), []).append(cluster)
        elif SCHEDULED in notes.details:
            self.scheduled[cluster, name] = entry
        elif entry.state is not RunState.REMOVED:
            launched = revision if entry.launched == entry.revision else entry.launched
            entry = entries[name] = entry._replace(revision=revision, launched=launched, workload=workload)
            self.frozen.setdefault(name, []).append(FrozenRun(cluster, entry, notes, self.files_of(folder)))

    def schedules_stopped_by_hand(self, cluster: str) -> list[ListEntry]:
        """Their lines were commented out or deleted. One that its spec archived may come back at the same revision."""
        text = self.files.get(f"{RENDERED}/{cluster}/workloads/{KUSTOMIZATION}", b"")
        entries = (entry for (home, _), entry in self.scheduled.items() if home == cluster)
        return [e for e in entries if e.state is RunState.ARCHIVED and f"# {e.name}: {e.state}".encode() not in text]

    def files_of(self, folder: str) -> Files:
        """The files that gen wrote in a folder, without any that someone has added."""
        index = self.files.get(f"{folder}/{KUSTOMIZATION}", b"")
        return {
            path: content
            for path, content in self.folders.get(folder, {}).items()
            if is_ours(content) or content is index or os.fsencode(path.rpartition("/")[2]) in index
        }

    @cached_property
    def records(self) -> Records:
        return records_of(self.files.get(RECORDS, b""))

    def adopt(self, records: Records, root: str) -> None:
        """Takes the root's parsed records as its own if the files are the same, since there may be many."""
        if records and Path(root, RECORDS).read_bytes() == self.files.get(RECORDS):
            self.records = records

    @cached_property
    def sync(self) -> Sync | None:
        return sync_of(self.files.get(CONFIG, b""))

    @cached_property
    def fork(self) -> "Base":
        """The base as this branch last saw it. A shallow clone that cannot tell counts as up to date."""
        if self.git is None or (commit := self.merge_base) is None or commit == self.commit:
            return self
        paths = [f"{RENDERED}/{cluster}/{part}" for cluster in self.entries for part in _ALL_BUT_RUNS]
        return Base(self.git.files(commit, self.prefix, [CONFIG, RECORDS, *paths]), self.name, commit)

    @cached_property
    def fork_extras(self) -> Files:
        """kustomize/, as this branch found it."""
        return self.git.files(self.fork.commit, self.prefix, [EXTRAS]) if self.git else {}

    @cached_property
    def merge_base(self) -> str | None:
        return self.git.merge_base(self.commit) if self.git else None

    def sources(self, commit: str, paths: list[str]) -> Files:
        inside = [path for path in paths if path.startswith(f"{SPECS}/") and "/../" not in path and path.isprintable()]
        return self.git.files(commit, self.prefix, inside) if self.git else {}

    def launch_of(self, run: FrozenRun) -> str | None:
        """The commit that wrote its folder."""
        commits = self.git.changes(self.commit, self.prefix + run.index_file, 1) if self.git else []
        return commits[0] if commits else None

    @cached_property
    def changed(self) -> list[str]:
        """The paths that this branch has changed since the fork."""
        return self.git.changed_since(self.fork.commit) if self.git else []

    def edited(self) -> Files:
        """The inputs that this branch has changed, with what they held at the fork; a new one held nothing."""
        paths = [path for path in self.changed if path != RECORDS and not path.startswith(f"{RENDERED}/")]
        return dict.fromkeys(paths, b"") | self.git.files(self.fork.commit, self.prefix, paths) if self.git else {}

    def merged(self, changed: list[str]) -> "Base":
        """This base, for a copy of the root that contains it and differs from it in these paths."""
        base = copy(self)
        vars(base).pop("fork_extras", None)
        base.merge_base, base.fork, base.changed = self.commit, base, changed
        return base

    @property
    def is_rendered_by_ci(self) -> bool:
        return self.sync is not None and self.sync.render == "ci"
