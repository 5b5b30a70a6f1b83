"""How a spec overrides its Template, and a variant its spec."""

from typing import Any

from generator.diagnostics import Path, Problem
from generator.spec.base import camel
from generator.spec.load.document import Data
from generator.spec.load.parse import BLANK
from generator.spec.markers import Excludes
from generator.spec.template import TemplateSpec

_EXCLUSIVE = [
    (marker.other, camel(name))
    for name, field in TemplateSpec.model_fields.items()
    for marker in field.metadata
    if isinstance(marker, Excludes)
]


def merge(inherited: Data, own: Data, problems: list[Problem], path: Path = ()) -> Data:
    """Maps merge, the rest is replaced, and a null removes. Neither input is changed."""
    merged = inherited.copy()
    for key, value in own.items():
        if type(value) is dict:
            below = inherited.get(key)
            merged[key] = merge(below if type(below) is dict else {}, value, problems, (*path, key))
        elif value is None and not _keeps_null(path):
            if merged.pop(key, None) is None and path:
                hint = f'Remove the line. For the text, write "null" in quotes; for no value, write {key}: alone.'
                problems.append(Problem("null", (*path, key), f"null removes {key}, which is not inherited", hint))
        elif value is not BLANK or path:
            merged[key] = value
    return merged


def _keeps_null(path: Path) -> bool:
    """In a podPatch a null removes from the pod as well, and in a role or canary from what it overrides."""
    return path[:1] in (("podPatch",), ("canary",)) or (path[:1] == ("roles",) and len(path) > 1)


def unless_engine(problems: list[Problem], data: Data) -> list[Problem]:
    """A null may remove an engine's default, so it is checked once those are known."""
    return [problem for problem in problems if problem.code != "null"] if "engine" in data else problems


def overlay(below: Data, above: Data) -> Data:
    """Like merge, but keeps each null, for what may still be inherited."""
    merged = below.copy()
    for key, value in above.items():
        under: Any = below.get(key)
        merged[key] = overlay(under, value) if type(value) is dict and type(under) is dict else value
    return merged


def clashes(data: Data, prefix: Path = ()) -> list[Problem]:
    """Fields that exclude each other. Inheriting one and setting the other is the usual way to get both."""
    return [
        Problem("conflict", (*prefix, second), f"{first} and {second} exclude each other", _drop(first, second))
        for first, second in _EXCLUSIVE
        if first in data and second in data
    ]


def _drop(first: str, second: str) -> str:
    return f"Keep one. To drop an inherited one, write {first}: null or {second}: null."
