"""A claim that a listed run mounts, and the volume behind it, must stay in the overlay that brought them."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from generator.kube.kustomize import FIELDS, NAMES
from generator.kube.objects import dig, maps_at
from generator.kube.workload import documents, objects_in, roles_of
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.needs import read_needs
from generator.spec.layout import EXTRAS, RENDERED, FilesView, below, included_folders
from generator.spec.load.files import is_inside, read_source
from generator.spec.load.source import Unreadable

Read = Callable[[str], bytes | str]
"""A file by its path from the root; nothing where there is none."""

_CLAIM, _VOLUME = "PersistentVolumeClaim", "PersistentVolume"


class Storage(NamedTuple):
    kind: str
    namespace: str
    name: str


def lost_volumes(runs: list[FrozenRun], base: Base, files: FilesView, root: str) -> Iterator[tuple[FrozenRun, Storage]]:
    """`runs` share a cluster. A claim that was made outside the repository is not checked."""
    cluster, extras = runs[0].cluster, base.fork_extras
    before = _provided(cluster, base.fork.files, lambda path: extras.get(path, b""))
    after = _provided(cluster, files, lambda path: _from_disk(root, path))
    lost = {
        claim: gone
        for claim, volume in before.items()
        for gone in (Storage(_VOLUME, "", volume), claim)
        if claim.kind == _CLAIM and gone in before and gone not in after
    }
    for run in runs if lost else ():
        namespace = read_needs(run.notes.needs).get("namespace", "")
        for volume in (each for role in roles_of(*objects_in(run.files)) for each in maps_at(role.pod, "volumes")):
            if gone := lost.get(Storage(_CLAIM, namespace, str(dig(volume, "persistentVolumeClaim", "claimName")))):
                yield run, gone


def _provided(cluster: str, files: FilesView, read: Read) -> dict[Storage, str]:
    """Each with the volume that it is bound to by name, if any."""
    folders = included_folders(below(files, f"{RENDERED}/{cluster}/platform", f"{RENDERED}/{cluster}/servers"))
    seen: set[tuple[str, str]] = set()
    return dict(found for folder in sorted(folders) for found in _walk(folder, "", read, seen))


def _walk(path: str, namespace: str, read: Read, seen: set[tuple[str, str]]) -> Iterator[tuple[Storage, str]]:
    """`path` is a file or a folder. The outermost `namespace` wins, as in Kustomize."""
    if (path, namespace) in seen or path.partition("/")[0] != EXTRAS:
        return
    seen.add((path, namespace))
    for each in documents(read(path)):
        kind, metadata = each.get("kind"), _part(each, "metadata", dict)
        if kind in (_CLAIM, _VOLUME):
            home = "" if kind == _VOLUME else namespace or _part(metadata, "namespace", str) or "default"
            yield Storage(kind, home, _part(metadata, "name", str)), _part(_part(each, "spec", dict), "volumeName", str)
    for index in (each for name in NAMES for each in documents(read(f"{path}/{name}"))):
        for entry in (entry for field in FIELDS for entry in _part(index, field, list)):
            inner = posixpath.normpath(posixpath.join(path, str(entry)))
            yield from _walk(inner, namespace or _part(index, "namespace", str), read, seen)


def _part(data: dict[str, Any], key: str, kind: type) -> Any:
    return data[key] if isinstance(data.get(key), kind) else kind()


def _from_disk(root: str, path: str) -> str:
    with suppress(Unreadable):
        return read_source(root, path).text if path.isprintable() and is_inside(root, path) else ""
    return ""
