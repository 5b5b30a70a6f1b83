"""The objects that a cluster's overlay gives to the applier.

Kustomize needs seconds for a thousand runs, so folders that only list files are read here, and Kustomize builds
just those that patch or generate.
"""

import os
import posixpath
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from generator.kube import kustomize
from generator.kube.api.errors import ClusterError
from generator.kube.objects import Json, dig
from generator.kube.workload import KubeLoader
from generator.spec.layout import EXTRAS, RENDERED, below

LISTING_FIELDS = frozenset({"apiVersion", "kind", "metadata", "resources", "components"})
BUILD_SECONDS = 120


class GitObject(NamedTuple):
    manifest: Json
    file: str  # from the root; the folder, where Kustomize built it


class Overlay:
    def __init__(self, root: Path, files: Mapping[str, bytes]) -> None:
        """`files` is what `gen render` would write, by path from the root. The rest is read from disk."""
        self._root = root
        self._files = files

    def objects(self, folder: str, within: tuple[str, ...] = ()) -> list[GitObject]:
        paths = self._listed(folder, within)
        if paths is None:
            return list(_manifests(self._build(folder), folder))
        found: list[GitObject] = []
        for path in paths:
            text = self._read(path)
            found += self.objects(path, (*within, folder)) if text is None else _manifests(text, path)
        return found

    def needs_kustomize(self, folder: str, within: tuple[str, ...] = ()) -> bool:
        paths = self._listed(folder, within)
        return paths is None or any(self._read(p) is None and self.needs_kustomize(p, (*within, folder)) for p in paths)

    def _listed(self, folder: str, within: tuple[str, ...]) -> list[str] | None:
        """What a folder includes, or None if it takes Kustomize to say."""
        if folder in within:
            raise ClusterError(f"{folder} includes itself")
        texts = (self._read(f"{folder}/{name}") for name in kustomize.NAMES)
        text = next((text for text in texts if text is not None), None)
        if text is None:
            raise ClusterError(
                f"{within[-1] if within else 'gen'} lists {folder}, which is no file and no Kustomization"
            )
        fields = next(iter(_documents(text, folder)), {})
        resources, components = fields.get("resources") or [], fields.get("components") or []
        stated = (field for field, value in fields.items() if value != [])
        if not LISTING_FIELDS.issuperset(stated) or not _are_local(resources) or not _are_local(components):
            return None
        paths = [posixpath.normpath(posixpath.join(folder, entry)) for entry in resources + components]
        # A Component's patches reach all that its includer holds.
        if any(self._listed(path, (*within, folder)) is None for path in paths[len(resources) :]):
            return None
        return paths

    def _read(self, path: str) -> bytes | None:
        if path.startswith(f"{RENDERED}/"):
            return self._files.get(path)
        try:
            return (self._root / path).read_bytes()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None
        except OSError as error:
            raise ClusterError(f"cannot read {path}: {error.strerror}") from None

    def _build(self, folder: str) -> bytes:
        if not (command := kustomize_command()):
            raise ClusterError(f"{folder} patches or generates objects, so it takes kustomize or kubectl on PATH")
        with tempfile.TemporaryDirectory(prefix="gen-drift-") as scratch:
            Path(scratch, EXTRAS).symlink_to(self._root.absolute() / EXTRAS)
            for path, text in below(self._files, folder).items():
                Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, path).write_bytes(text)
            where = Path(scratch) if folder.startswith(f"{RENDERED}/") else self._root.absolute()
            offline = os.environ | {"KUBECONFIG": os.devnull}  # The kubectl of gcloud asks a cluster for its version.
            try:
                done = subprocess.run(
                    [*command, where / folder], capture_output=True, timeout=BUILD_SECONDS, env=offline
                )
            except subprocess.TimeoutExpired:
                raise ClusterError(f"Kustomize did not build {folder} in {BUILD_SECONDS} s") from None
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").replace(f"{scratch}/", "").split())
            raise ClusterError(f"Kustomize cannot build {folder}: {said}")
        return done.stdout


def kustomize_command() -> list[str] | None:
    return next((words for words in (["kustomize", "build"], ["kubectl", "kustomize"]) if shutil.which(words[0])), None)


def _are_local(entries: Any) -> bool:
    return isinstance(entries, list) and all(
        isinstance(entry, str) and ":" not in entry and not entry.startswith("github.com/") for entry in entries
    )


def _documents(text: bytes, file: str) -> list[Json]:
    try:
        documents = [document for document in yaml.load_all(text, KubeLoader) if document is not None]
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ClusterError(f"{file}{f':{mark.line + 1}' if mark else ''} is not YAML") from None
    if not all(isinstance(document, dict) for document in documents):
        raise ClusterError(f"{file} holds something that is not a Kubernetes object")
    return documents


def _manifests(text: bytes, file: str) -> Iterator[GitObject]:
    for document in _documents(text, file):
        is_list = str(document.get("kind")).endswith("List") and "items" in document
        for manifest in (document["items"] or ()) if is_list else [document]:
            identity = (dig(manifest, "apiVersion"), dig(manifest, "kind"), dig(manifest, "metadata", "name"))
            if not all(isinstance(part, str) for part in identity):
                raise ClusterError(f"{file} holds an object without apiVersion, kind or metadata.name")
            if dig(manifest, "metadata", "annotations", "config.kubernetes.io/local-config") in (None, "false"):
                yield GitObject(manifest, file)
