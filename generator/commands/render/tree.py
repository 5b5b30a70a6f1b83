"""How rendered/ on the disk differs from what the specs give."""

import os
from typing import NamedTuple

from generator.diagnostics import Failure
from generator.spec.layout import KUSTOMIZATION, MARK, RENDERED, FilesView, is_ours

STAGING = f"{RENDERED}/.staging"
_HOLD_OBJECTS = ("platform", "sync", "infra")
_HOLD_FOLDERS = ("workloads", "servers")


class Changes(NamedTuple):
    written: list[str]
    removed: list[str]
    folders: set[str]
    """The folders that exist already."""
    headerless: list[str]
    """Those of `written` where there is a file without gen's header."""


def changes(root: str, files: FilesView) -> Changes:
    """A file is ours to remove only if it is at a path that gen writes, and has our header."""
    same, removed, folders, headerless = set(), [], set(), []
    pending = [RENDERED] if _is_folder(root, RENDERED) else []
    while pending:
        folders.add(folder := pending.pop())
        with os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}"
                if entry.is_dir(follow_symlinks=False):
                    if path in files:
                        raise Failure(f"{path} is a folder, but gen writes a file there", "Move it away.")
                    pending += [path] if _is_our_folder(path) else []
                elif not entry.is_file(follow_symlinks=False):
                    continue
                elif (wanted := files.get(path)) is not None:
                    if read(entry.path, len(wanted) + 1) == wanted:
                        same.add(path)
                    elif _lacks_header(read(entry.path, 512)):
                        headerless.append(path)
                elif _is_our_path(path) and is_ours(read(entry.path, 512)):
                    removed.append(path)
    return Changes([path for path in files if path not in same], sorted(removed), folders, sorted(headerless))


def read(path: str, most: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        return os.read(descriptor, most)
    finally:
        os.close(descriptor)


def _lacks_header(start: bytes) -> bool:
    """A file of ours may have been emptied by a crash, reformatted, or left in a merge conflict."""
    return bool(start.strip()) and MARK.encode() not in start and not start.startswith(b"<<<<<<<")


def _is_folder(root: str, path: str) -> bool:
    return os.path.isdir(f"{root}/{path}") and not os.path.islink(f"{root}/{path}")


def _is_our_folder(path: str) -> bool:
    steps = path.split("/")
    if len(steps) == 2:
        return not steps[1].startswith(".")
    return (steps[2] in _HOLD_FOLDERS and len(steps) <= 4) or (steps[2] in _HOLD_OBJECTS and len(steps) == 3)


def _is_our_path(path: str) -> bool:
    *folders, name = path.split("/")
    holds_only_a_list = len(folders) == 2 or (len(folders) == 3 and folders[2] in _HOLD_FOLDERS)
    return name == KUSTOMIZATION if holds_only_a_list else len(folders) > 2 and name.endswith(".yaml")
