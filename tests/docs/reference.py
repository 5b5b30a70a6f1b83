"""The parts of the manual that are made from the code. Each follows the comment that ends its page's own text."""

import re

from generator.diagnostics.codes import CODES
from generator.spec.config import Config, RecordFile
from generator.spec.json_schema import SPECS, definitions, forms
from tests.support.repo import PROJECT

_TYPES = {"string": "text", "integer": "number", "number": "number", "boolean": "flag", "object": "map"}
_TITLES = {"Config": "gen.yaml", "RecordFile": "runs.yaml"}


def fields():
    known = definitions(Config, RecordFile, *SPECS)
    workload, server = known["Workload"]["properties"], known["Server"]["properties"]
    shared = {name: field for name, field in workload.items() if server.get(name) == field}
    every = {name: shared.pop(name) for name in ("name", "description", "ignore")}
    yield from _section("##", "Every spec", known["Workload"] | {"properties": every, "description": ""})
    for name in ("Config", "Cluster", "Queue", "Team"):
        yield from _section("##", name, known.pop(name), *(every if name != "Config" else ()))
    both = known["Workload"] | {"properties": shared, "description": "The fields that both have."}
    yield from _section("##", "Workload and Server", both)
    for name in ("Workload", "Server"):
        yield from _section("##", name, known.pop(name), *every, *shared)
    yield from _section("##", "RecordFile", known.pop("RecordFile") | {"description": "`gen status` writes it."})
    yield "## Parts\n"
    for name, model in known.items():
        yield from _section("###", name, model)


def _section(level, name, model, *without):
    yield f"{level} {_TITLES.get(name, name)}\n"
    if model.get("description"):
        yield f"{model['description']}\n"
    yield "| Field | Type | Default | Meaning |\n|---|---|---|---|"
    for key, field in model["properties"].items():
        if key not in ("kind", *without):
            default = "required" if key in model.get("required", ()) else _default(field)
            yield f"| `{key}` | {_type(field)} | {default} | {_cell(field.get('description', ''))} |"
    yield ""


def _type(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if forms(schema):
        return ", or ".join(map(_type, forms(schema)))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{choice}`" for choice in schema.get("enum") or [schema["const"]])
    inner = schema.get("items") or schema.get("additionalProperties")
    outer = "list" if schema.get("type") == "array" else schema.get("title") or _TYPES[schema.get("type", "string")]
    if isinstance(inner, dict) and _type(inner) not in ("text", "map"):
        return f"{outer} of ({_type(inner)})" if forms(inner) else f"{outer} of {_type(inner)}"
    return outer


def _default(field):
    """Durations and lists say theirs in words."""
    default = field.get("default")
    is_plain = isinstance(default, str | int) and default != "" and field.get("title") != "duration"
    return f"`{str(default).lower() if isinstance(default, bool) else default}`" if is_plain else ""


def codes():
    for severity in ("error", "warning"):
        yield f"## {severity.title()}s\n\n| Code | Meaning |\n|---|---|"
        for name, code in sorted(CODES.items()):
            if code.severity == severity:
                note = " (may be ignored)" if code.ignorable and severity == "error" else ""
                yield f"| `{name}`{note} | {_cell(code.meaning)} |"
        yield ""


def _cell(text):
    """A dollar sign outside code could start a formula, and an asterisk emphasis."""
    parts = text.replace("|", "\\|").split("`")
    parts[::2] = [re.sub(r"[$*]", r"\\\g<0>", part).replace("<", "&lt;") for part in parts[::2]]
    return "`".join(parts).replace("\n", "<br><br>")


PAGES = {"docs/specs.md": fields, "docs/findings.md": codes}


def current(page):
    own = re.match(r"(?s).*<!-- scripts/reference .*?-->\n", (PROJECT / page).read_text())[0]
    return own + "\n" + "\n".join(PAGES[page]()).rstrip() + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (PROJECT / name).write_text(current(name))
