"""What a finding's code, a kind of spec or a field means, for those who have gen and not its manual."""

from functools import cache
from typing import Any

from generator.diagnostics import Failure, nearest, suggest
from generator.diagnostics.codes import CODES
from generator.resolve.templates import OF_ONE_WORKLOAD
from generator.spec.json_schema import REFERENCE, SPECS, Schema, definitions, forms
from generator.spec.load.project import KINDS
from generator.spec.template import TemplateSpec

_TYPES = {
    "string": "text",
    "integer": "number",
    "number": "number",
    "boolean": "flag",
    "object": "map",
    "array": "list",
}


def entry(name: str) -> dict[str, Any] | None:
    """For a code like mesh-size, a kind like Workload, or a path like Workload.mounts.bucket."""
    if code := CODES.get(name):
        return {"kind": "Code", "name": name, **code._asdict()}
    first, *keys = name.split(".")
    if (path := first.capitalize()) not in KINDS:
        return None
    known = _definitions()
    field: Schema = {"$ref": REFERENCE + path}
    required = False
    for key in keys:
        model = _model(field, known)
        fields = model.get("properties", {})
        if key not in fields:
            raise Failure(f"{path} has no field {key}", suggest(key, fields, f"See: gen explain {path}"))
        field, required, path = fields[key], key in model.get("required", ()), f"{path}.{key}"
    model = _model(field, known)
    inner = [
        _described(key, each, key in model.get("required", ()))
        for key, each in model.get("properties", {}).items()
        if key != "kind"
    ]
    summary, *details = field.get("description", "").split("\n")
    meaning = "\n".join([" ".join(dict.fromkeys(filter(None, (summary, model.get("description"))))), *details])
    return {"kind": "Field", **_described(path, field, required), "meaning": meaning, "fields": inner}


def meant(name: str) -> str | None:
    """The entry for a field that is named without its kind, or for a mistyped name."""
    known = _definitions()
    kinds = ("Workload", "Server", "Cluster", "Queue")
    paths = {key: f"{kind}.{key}" for kind in reversed(kinds) for key in known[kind]["properties"] if key != "kind"}
    near = name if name in paths else nearest(name, [*CODES, *KINDS, *paths])
    return near and paths.get(near, near)


@cache
def _definitions() -> dict[str, Schema]:
    known = definitions(*SPECS)
    either = known["Workload"]["properties"] | known["Server"]["properties"]
    inheritable = {key: field for key, field in either.items() if key not in OF_ONE_WORKLOAD}
    return known | {"Template": {"description": TemplateSpec.__doc__, "properties": inheritable, "required": ["name"]}}


def _model(schema: Schema, known: dict[str, Schema]) -> Schema:
    """The fields that stand under this one, also by way of a list or a map."""
    if "$ref" in schema:
        return known[schema["$ref"].removeprefix(REFERENCE)]
    within = [*forms(schema), schema.get("items"), schema.get("additionalProperties")]
    return next(filter(None, (_model(each, known) for each in within if isinstance(each, dict))), {})


def _described(name: str, field: Schema, required: bool) -> dict[str, Any]:
    default = field.get("default")
    # A duration's default is in seconds here, and its meaning says it in words.
    plain = isinstance(default, str | int) and default != "" and field.get("title") != "duration"
    return {
        "name": name,
        "type": _type(field),
        "required": required,
        "default": default if plain else None,
        "meaning": field.get("description", "").partition("\n")[0],
    }


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return "map"
    if forms(schema):
        return " or ".join(dict.fromkeys(map(_type, forms(schema))))
    if "enum" in schema or "const" in schema:
        return "|".join(map(str, schema.get("enum") or [schema["const"]]))
    return str(schema.get("title") or _TYPES[schema.get("type", "string")])
