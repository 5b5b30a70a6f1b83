"""Writes rendered/. All new files are staged before the first is moved in, so a full disk changes nothing."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from generator.commands.render.tree import STAGING, Changes, changes
from generator.diagnostics import Failure, some
from generator.diagnostics.progress import track
from generator.lifecycle.base import Base
from generator.spec.layout import CONFIG, EXTRAS, KUSTOMIZATION, RENDERED, FilesView, is_ours
from generator.spec.load.atomic import hide_from_git

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def write_tree(root: str, files: FilesView, base: Base) -> Changes:
    try:
        with repository_lock(root):
            return _write(root, files, base)
    except OSError as error:
        hint = "Fix that, then run gen render again."
        raise Failure(f"{RENDERED}/ cannot be written: {error.strerror}", hint) from None


def _write(root: str, files: FilesView, base: Base) -> Changes:
    if not os.path.lexists(f"{root}/{RENDERED}"):
        os.mkdir(f"{root}/{RENDERED}")
    found = changes(root, files)
    _refuse_obstacle(root, RENDERED, found)
    if foreign := [path for path in found.headerless if not _was_rendered(path, base)]:
        message = f"gen would overwrite {some(foreign)}, which it did not write"
        raise Failure(message, f"Move hand-written objects to {EXTRAS}/. If it is a damaged file of gen's, delete it.")
    _clear_staging(root)
    try:
        moves = _stage(root, files, found)
        with _uninterrupted():
            # The deepest first, so that no list ever names a folder that is not there yet.
            for path in sorted(moves, key=lambda path: (-path.count("/"), path.endswith(KUSTOMIZATION))):
                os.replace(f"{root}/{STAGING}/{path}", f"{root}/{path}")
            _remove(root, found.removed)
    finally:
        _clear_staging(root)
    return found


def _was_rendered(path: str, base: Base) -> bool:
    """Whether the sync branch shows the path to be gen's, even if an edit by hand has removed its header."""
    overlay = "/".join([*path.split("/")[:2], KUSTOMIZATION])
    folder = path.rpartition("/")[0]
    is_ours_there = path in base.files_of(folder) or (folder in base.damaged and path.endswith(KUSTOMIZATION))
    return is_ours(base.files.get(overlay, b"")) and is_ours_there


def _stage(root: str, files: FilesView, found: Changes) -> set[str]:
    """Returns what is to be moved: a new folder is moved as a whole."""
    staging = f"{root}/{STAGING}/"
    moves = set()
    made: set[str] = set()

    def make(folder: str) -> None:
        parent = folder.rpartition("/")[0]
        if folder and parent not in made:
            make(parent)
        if parent in found.folders and folder not in found.folders:
            _refuse_obstacle(root, folder, found)
            moves.add(folder)
        os.mkdir(staging + folder)
        made.add(folder)
        if not folder:
            hide_from_git(staging)

    for path in track(found.written, "Writing files"):
        folder = path.rpartition("/")[0]
        if folder not in made:
            make(folder)
        if folder in found.folders:
            moves.add(path)
        _create(staging + path, files[path])
    return moves


def _create(path: str, content: bytes) -> None:
    descriptor = os.open(path, _CREATE, 0o666)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def _refuse_obstacle(root: str, folder: str, found: Changes) -> None:
    if folder not in found.folders and os.path.lexists(f"{root}/{folder}"):
        what = "a link" if os.path.islink(f"{root}/{folder}") else "in the way"
        raise Failure(f"{folder} is {what}, and gen writes a folder of its own there", "Move it away.")


def _remove(root: str, paths: list[str]) -> None:
    for path in paths:
        os.unlink(f"{root}/{path}")
        with suppress(OSError):  # A folder that still holds something stays.
            while (path := path.rpartition("/")[0]) != RENDERED:
                os.rmdir(f"{root}/{path}")


def _clear_staging(root: str) -> None:
    staging = f"{root}/{STAGING}"
    if os.path.islink(staging) or os.path.isfile(staging):
        os.unlink(staging)
    for folder, folders, names in os.walk(staging, topdown=False):
        for name in names + [name for name in folders if os.path.islink(f"{folder}/{name}")]:
            os.unlink(f"{folder}/{name}")
        os.rmdir(folder)


@contextmanager
def repository_lock(root: str) -> Iterator[None]:
    """An editor's save hook and a commit hook may both render."""
    with open(os.path.join(root, CONFIG), "rb") as config:
        with suppress(ImportError, OSError):  # Windows and some network disks have no such lock.
            import fcntl

            fcntl.flock(config, fcntl.LOCK_EX)
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
