"""Each value of a resolved spec, with the place where it was typed."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from generator.diagnostics import Path
from generator.resolve.lookups import Variables
from generator.spec.load.document import Data, Origin
from generator.spec.load.parse import BLANK

_IDENTITY = ("kind", "name")
_VARIABLE = re.compile(r"(?<!\$)\$\{\{ *(vars\.[-\w]+) *\}\}")


def values(spec: BaseModel, origin: Origin, variables: Variables) -> list[Data]:
    """Those that a spec, a Template or an engine states; the rest have their documented defaults."""
    stated = spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
    order = {key: None for document, _ in reversed(origin.layers) for key in document.data} | stated
    leaves = _leaves({key: stated[key] for key in order if key in stated and key not in _IDENTITY})
    return [_value(path, value, origin, variables) for path, value in leaves]


def typed_values(data: Data, origin: Origin) -> list[Data]:
    """For a Template, whose lookups are only made for a spec that extends it."""
    leaves = _leaves({key: value for key, value in data.items() if key not in _IDENTITY})
    return [_value(path, _plain(value), origin, {}) for path, value in leaves]


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict) and (value or not path):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    else:
        yield path, value


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else None if value is BLANK else value


def _value(path: Path, value: Any, origin: Origin, variables: Variables) -> Data:
    described: Data = {"path": list(path), "value": value, "typed": None, "file": None, "line": None, "vars": []}
    if found := _typed(path, origin):
        at, typed = found
        position = origin.position(at)
        used = [_variable(name, variables) for name in _used(repr(typed), variables, {})]
        described |= {"typed": _plain(typed), "file": position.file, "line": position.line, "vars": used}
    return described


def _typed(path: Path, origin: Origin) -> tuple[Path, Any] | None:
    """The path and the value as typed. None for what an engine gives."""
    for document, prefix in origin.layers:
        value: Any = document.data
        at: Path = ()
        for step in (*prefix, *path):
            key = _key(step, value) if isinstance(value, dict) else None
            if key is None:
                break
            at, value = (*at, key), value[key]
        else:
            return at[len(prefix) :], value
    return None


def _key(step: str | int, typed: Data) -> str | None:
    """A key may hold a lookup too."""
    if step in typed:
        return str(step)
    patterns = {key: ".*".join(map(re.escape, re.split(r"\$\{\{.*?\}\}", key))) for key in typed if "${{" in key}
    return next((key for key, pattern in patterns.items() if re.fullmatch(pattern, str(step))), None)


def _used(text: str, variables: Variables, found: dict[str, None]) -> dict[str, None]:
    for name in _VARIABLE.findall(text):
        if name in variables and name not in found:
            found[name] = None
            _used(variables[name][0], variables, found)
    return found


def _variable(name: str, variables: Variables) -> Data:
    position = variables[name][1].origin.position(("vars", name.removeprefix("vars.")))
    return {"name": name, "file": position.file, "line": position.line}
