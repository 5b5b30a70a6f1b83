"""`gen explain` as text."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from generator.commands.common.terminal import Paint, printable
from generator.diagnostics import counted, some
from generator.features.trainers.estimate.wording import duration, usage
from generator.lifecycle.state import RunState

Data = dict[str, Any]
Rows = list[tuple[str, str]]

_WIDEST = 72
_PURPOSES = {"allLogs": "all logs"}
_OUTDATED = "These are today's values, which gen rerun would launch. It has others: see them with --launched."


def as_text(subject: Data, paint: Paint) -> Iterator[str]:
    on = f" on {subject['cluster']}" if subject["cluster"] and subject["kind"] != "Cluster" else ""
    kind = "Run" if subject["kind"] == "Workload" else subject["kind"]
    yield paint(f"{kind} {subject['name']}{on}", "bold") + printable(f"  ({subject['file']}:{subject['line']})")
    yield from _table(_summary(subject))
    for name, role in (subject.get("roles") or {"": subject}).items():
        yield from ("", paint(f"Values of {name}" if name else "Values", "bold"))
        yield from _values(role["values"], paint)
    if subject.get("commands"):
        yield from ("", paint("Commands", "bold"))
        yield from _table([(_PURPOSES.get(name, name), line) for name, line in subject["commands"].items()])


def entry_as_text(entry: Data, paint: Paint) -> Iterator[str]:
    """What the manual says of a code or a field."""
    if entry["kind"] == "Code":
        yield paint(f"{entry['severity']}[{entry['name']}]", "bold")
        yield _paragraphs(entry["meaning"])
        if entry["ignorable"]:
            yield f"  Where it is wrong, add to the spec: ignore: [{entry['name']}]"
        return
    yield paint(entry["name"], "bold") + (f"  ({_form(entry)})" if "." in entry["name"] else "")
    yield _paragraphs(entry["meaning"])
    if entry["fields"]:
        yield from ("", paint("Fields", "bold"))
        yield from _table([(each["name"], f"({_form(each)}) {each['meaning']}".strip()) for each in entry["fields"]])


def _paragraphs(text: str) -> str:
    wrapper = textwrap.TextWrapper(
        100, initial_indent="  ", subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n\n".join(map(wrapper.fill, text.splitlines()))


def _form(field: Data) -> str:
    default = "" if field["default"] is None else "; default " + json.dumps(field["default"]).strip('"')
    return f"{field['type']}{'; required' if field['required'] else default}"


def as_line(subject: Data) -> str:
    """For a family that is too large to show in full."""
    shape = subject.get("shape")
    return f"{subject['name']} on {subject['cluster']}" + (f": {subject['state']}, {_size(shape)}" if shape else "")


def _summary(subject: Data) -> Rows:
    if subject["kind"] == "Cluster":
        pools = [(f"pool {pool['name']}", _pool(pool)) for pool in subject["pools"]]
        return [("context", subject["context"]), *pools]
    if subject["kind"] == "Queue":
        return [(f"quota {pool}", "no limit" if n is None else f"{n:,}") for pool, n in subject["quota"].items()]
    if subject["kind"] == "Template":
        return []
    rows = [("state", _state(subject))]
    rows += [("", _OUTDATED)] if subject.get("outdated") else []
    rows += [("as launched", f"by commit {subject['launchedBy'][:12]}")] if subject.get("launchedBy") else []
    for name, role in (subject.get("roles") or {"": {}}).items():
        rows += ([("role", name)] if name else []) + _pod_rows(subject | role)
    return rows + [(f"sweep.{key}", value) for key, value in subject.get("sweep", {}).items()]


def _pod_rows(subject: Data) -> Rows:
    shape, queue = subject["shape"], f", queue {subject['queue'] or 'none'}" if "queue" in subject else ""
    rows = [("placed", f"pool {shape['pool']}, namespace {subject['namespace']}{queue}")]
    rows.append(("shape" if subject["kind"] == "Workload" else "a replica", _size(shape)))
    if shape["devices"]:
        a_slice = f", {shape['devices'] // shape['slices']:,} a slice" if (shape["slices"] or 1) > 1 else ""
        rows.append(("devices", f"{shape['devices']:,} to JAX{a_slice}"))
    if subject["mesh"] is not None:
        axes = (f"{key.removesuffix('_parallelism').replace('_', ' ', 1)} {n}" for key, n in subject["mesh"].items())
        rows.append(("mesh", " x ".join(axes) or "one device"))
    rows += _estimate(subject["estimate"]) if "estimate" in subject else []
    for each in subject["settings"]:
        version = f" of {each['version']}" if each["version"] else ""
        rows += [("checked", f"{each['program']}{version}: {', '.join(each['checked'])}")] if each["checked"] else []
        rows.append(("not checked", "; ".join(each["notChecked"])))
    return rows


def _estimate(estimate: Data) -> Rows:
    rows = []
    if needed := estimate["memoryGiB"]:
        rows.append(("memory", f"about {needed:,.1f} of {estimate['deviceGiB']:g} GiB per device"))
    if step := estimate["stepSeconds"]:
        rows.append(("step", duration(step)))
    if hours := estimate["hours"]:
        rows.append(("duration", duration([end * 3600 for end in hours])))
        rows.append(("cost", usage(estimate["chipHours"], estimate["cost"])))
    return rows + ([("not estimated", estimate["missing"])] if estimate["missing"] else [])


def _state(subject: Data) -> str:
    revision = f", revision {subject['revision']}" if "revision" in subject else ""
    frozen = ", launched and frozen" if subject.get("frozen") else ""
    if subject["state"] is RunState.LISTED and subject["kind"] == "Workload" and not frozen:
        frozen = ", launches once it is merged and rendered"
    outcome = f" ({subject['outcome']})" if subject.get("outcome") else ""
    waits = f", waits for {some(subject['waitsFor'])}" if subject["waitsFor"] else ""
    return f"{subject['state'] or 'not rendered here'}{outcome}{revision}{frozen}{waits}"


def _size(shape: Data) -> str:
    pods = f"{counted(shape['pods'], 'pod')} on {shape['machineType']}"
    if shape["topology"]:
        slices = f"{counted(shape['slices'], 'slice')} of {shape['accelerator']} ({shape['topology']})"
        return f"{slices}: {counted(shape['chips'], 'chip')}, {pods}"
    return f"{counted(shape['chips'], shape['accelerator'] + ' GPU')}, {pods}" if shape["accelerator"] else pods


def _pool(pool: Data) -> str:
    nodes = f"up to {counted(pool['nodes'], 'node')} of {pool['machineType']}"
    unit = "chip" if pool["topology"] else "GPU"
    size = f"{pool['accelerator']}, {counted(pool['chips'], unit)}, {nodes}" if pool["accelerator"] else nodes
    if pool["price"] is None:
        return size
    return f"{size}, ${pool['price']:,g} per {unit if pool['accelerator'] else 'node'}-hour"


def _table(rows: Rows) -> Iterator[str]:
    width = max((len(name) for name, _ in rows), default=0)
    return (printable(f"  {name:{width}}  {text}") for name, text in rows)


def _values(values: list[Data], paint: Paint) -> Iterator[str]:
    rows = list(_rows(values))
    width = max((len(text) for text, source in rows if source and len(text) <= _WIDEST), default=0)
    for text, source in rows:
        yield printable(f"  {text:{width}}  " if source else f"  {text}") + (source and paint(printable(source), "dim"))


def _rows(values: list[Data]) -> Iterator[tuple[str, str]]:
    above: list[str] = []
    for value in values:
        *parents, key = value["path"]
        for depth, parent in enumerate(parents):
            if parents[: depth + 1] != above[: depth + 1]:
                yield f"{'  ' * depth}{parent}:", ""
        above, indent = parents, "  " * len(parents)
        first, *lines = _shown(value)
        places = [f"{value['file']}:{value['line']}" if value["file"] else "from the engine"]
        places += [f"{each['name']} {each['file']}:{each['line']}" for each in value["vars"]]
        yield f"{indent}{key}: {first}".rstrip(), f"# {', '.join(places)}"
        yield from ((f"{indent}  {line}", "") for line in lines)


def _shown(described: Data) -> list[str]:
    value, typed = described["value"], described["typed"]
    if isinstance(typed, str) and "${{" not in typed and not isinstance(value, str):
        value = typed  # 48h says more than 172800.
    if not isinstance(value, str):
        return ["" if value is None else json.dumps(value, ensure_ascii=False)]
    return ["|", *value.splitlines()] if "\n" in value else [value or '""']
