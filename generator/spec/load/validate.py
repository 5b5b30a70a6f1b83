"""Data to a model, with pydantic's errors put in the user's words."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from generator.diagnostics import Path, Problem, Refusal, nearest, some
from generator.spec.base import LIST, MAP, TEXT
from generator.spec.load.hints import fields_of, shape_hint, unknown_field
from generator.spec.load.parse import BLANK

M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "tuple_type": "a list",
    "dict_type": "a map",
    "model_type": "a map",
}
_MAX_PROBLEMS = 200
"""Per spec. A file with more is probably not a spec, and each hint costs a search."""
_TAGS = (TEXT.tag, LIST.tag, MAP.tag)


def validate(model: type[M], data: Any) -> M | list[Problem]:
    try:
        result: M = model.model_validate(data)
    except ValidationError as error:
        return _without_misspelled_missing(
            [_problem(model, each) for each in error.errors(include_url=False)[:_MAX_PROBLEMS]]
        )
    return result


def _without_misspelled_missing(problems: list[Problem]) -> list[Problem]:
    """A misspelled field is reported as unknown, and not also as missing."""
    meant = {(*each.path[:-1], each.meant) for each in problems if each.meant}
    return [each for each in problems if each.code != "missing-field" or each.path not in meant]


def without_nulls(value: Any) -> Any:
    """For data that inherits nothing and has no lookups: a null is left out, and a blank is None."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return None if value is BLANK else value


def _problem(model: type[BaseModel], detail: Any) -> Problem:
    path: Path = tuple(step for step in detail["loc"] if step not in _TAGS and step != "[key]")
    kind, given, context = detail["type"], detail["input"], detail.get("ctx", {})
    field = _field_name(path)
    if isinstance(refusal := context.get("error"), Refusal):
        return refusal.problem._replace(path=path + refusal.problem.path)
    if kind == "missing":
        meaning = fields_of(model, path[:-1]).get(field, "")
        return Problem(
            "missing-field", path, f"{_field_name(path[:-1])} has no {field}", meaning and f"Add {field}. {meaning}"
        )
    if kind == "extra_forbidden":
        return unknown_field(model, path[:-1], field)
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        hint = f"Did you mean {meant}?" if isinstance(given, str) and (meant := nearest(given, choices)) else ""
        return Problem("value", path, f"{field} must be {context['expected'].replace(chr(39), '')}", hint)
    if kind in _EXPECTED or kind == "union_tag_invalid":
        forms = " or ".join(_form(tag) for tag in _TAGS if tag in context.get("expected_tags", ""))
        message = f"{field} must be {forms or _EXPECTED[kind]}, but is {_shape(given)}"
        fields = f"Its fields are {some(fields_of(model, path), 8)}." if kind == "model_type" else ""
        return Problem("value", path, message, shape_hint(path, kind, given) or fields)
    if kind in ("greater_than_equal", "less_than_equal"):
        bound = f"at least {context['ge']}" if "ge" in context else f"at most {context['le']:,}"
        return Problem("value", path, f"{field} must be {bound}")
    if kind in ("too_short", "string_too_short"):
        return Problem("value", path, f"{field} is empty", "Fill it in, or leave it out.")
    return Problem("value", path, f"{field}: {detail['msg']}")


def _field_name(path: Path) -> str:
    if path and isinstance(path[-1], int):
        return f"item {path[-1] + 1} of {_field_name(path[:-1])}"
    return str(path[-1]) if path else "the document"


def _form(tag: str) -> str:
    return {TEXT.tag: "a single value", LIST.tag: "a list", MAP.tag: "a map"}[tag]


def _shape(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    return "a single value" if isinstance(value, str) and value else "empty"
