"""Reads the rendered objects of many runs, which have most of their text in common.

The text is split into blocks by its indentation, and a block that was seen before is not parsed again. That suits only
the layout that `dump` writes, so a result counts only if dumping it gives the same bytes.
"""

import re
from functools import cache, lru_cache
from typing import Any

import yaml

from generator.kube.manifest import Manifest, Shared
from generator.kube.objects import map_at
from generator.kube.workload import KubeLoader, objects_in
from generator.kube.yaml_text import dump
from generator.spec.layout import KUSTOMIZATION, Files

_OPENS_BLOCK, _OPENS_MAP = re.compile(r"[A-Za-z]+:\n"), re.compile(r"[A-Za-z]+:[ \n]")


def run_objects_in(files: Files) -> list[Manifest]:
    """The objects of a run's folder. They may share parts with those of other runs, so they must not be changed."""
    return similar_objects(object_bodies(files)) or objects_in(files)


def object_bodies(files: Files) -> list[bytes]:
    """Without their headers."""
    return [
        content.partition(b"\n")[2] for path, content in sorted(files.items()) if not path.endswith(f"/{KUSTOMIZATION}")
    ]


def similar_objects(bodies: list[bytes]) -> list[Manifest] | None:
    """Each body is a file without its header. None if one is not an object as `dump` writes it."""
    try:
        objects = [_map(body.decode().removesuffix("\n"), "") for body in bodies]
    except (yaml.YAMLError, ValueError, TypeError, LookupError, RecursionError):
        return None
    are_objects = all("kind" in each and map_at(each, "metadata") for each in objects)
    return objects if are_objects and [dump(each).encode() for each in objects] == bodies else None


def _map(text: str, indent: str) -> Manifest:
    """Here and below, the first line of `text` lacks its indentation."""
    return dict([_entry(each, indent) for each in _between_entries(indent).split(text)])


@cache
def _between_entries(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n{indent}(?=[^- \n])")


@lru_cache(maxsize=1024)
def _entry(text: str, indent: str) -> tuple[str, Any]:
    if not _OPENS_BLOCK.match(text):
        [(key, value)] = dict(yaml.load(f"{indent}{text}\n", KubeLoader)).items()
        return key, value
    key, _, below = text.partition(":")
    deeper, dash = f"{indent}  ", f"\n{indent}- "
    if below.startswith(dash):
        return key, tuple([_item(each, deeper) for each in below.split(dash)[1:]])
    return key, Shared(_map(below.removeprefix(f"\n{deeper}"), deeper))


@lru_cache(maxsize=1024)
def _item(text: str, indent: str) -> Any:
    if _OPENS_MAP.match(text):
        return Shared(_map(text, indent))
    return yaml.load(f"{indent[2:]}- {text}\n", KubeLoader)[0]
