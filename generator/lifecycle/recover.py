"""A listed run whose folder was damaged on the base still runs as launched, so its files are restored from history."""

import re

from generator.lifecycle.git import Git
from generator.lifecycle.ledger import ListEntry, read_notes
from generator.spec.layout import KUSTOMIZATION, Files

_MAX_COMMITS = 10
_LISTED = rb"\n- ([-\w.]+\.yaml)"


def is_whole(folder: str, files: Files) -> bool:
    """Whether it has its notes, and the files that it lists."""
    index = files.get(f"{folder}/{KUSTOMIZATION}", b"")
    return b"\n# needs=" in index and all(f"{folder}/{name.decode()}" in files for name in re.findall(_LISTED, index))


def last_whole(git: Git, commit: str, prefix: str, folder: str, entry: ListEntry) -> Files | None:
    for former in git.changes(commit, prefix + folder, _MAX_COMMITS):
        files = git.files(former, prefix, [folder])
        if is_whole(folder, files) and (notes := read_notes(files[f"{folder}/{KUSTOMIZATION}"])):
            return files if notes.revision >= entry.revision else None
    return None
