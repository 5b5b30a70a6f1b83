"""Rendered objects as flat values, named as in a spec where it has a name for them.

A launched run is known only by its bytes, so these are what can be compared."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from generator.commands.plan.model import Difference
from generator.kube.manifest import Manifest
from generator.kube.objects import maps_at
from generator.kube.workload import CONTROLLERS, MAIN, RenderedRole, own_fields, roles_of, user_command

Values = dict[str, str]
Pairs = Iterator[tuple[str, str]]

_SPEC_FIELDS = (
    "traffic",
    "image",
    "command",
    "script",
    "args",
    "env",
    "files",
    "replicas",
    "resources",
    "mounts",
    "sidecars",
)
_PER_REVISION = re.compile(
    r"gen\.dev/revision$|env\.GEN_LEADER$|configMap\.name$|podAntiAffinity|backendRefs\.(.*\.weight$|.*-canary(-leader)?\.)"
)
_SETTING = re.compile(r"(-{0,2}[A-Za-z_][-\w.]*)=(.*)", re.DOTALL)


def values_of(objects: Iterable[Manifest]) -> Values:
    """Of one run or server, without the names that change with each revision."""
    values: Values = {}
    for each in objects:
        kind, metadata = each["kind"], each["metadata"]
        if kind == "ConfigMap":
            values.update(flat("files", {**each.get("data", {}), **each.get("binaryData", {})}))
        elif kind in CONTROLLERS:
            values |= {"controller": kind, "namespace": metadata.get("namespace", "")}
            values.update(flat("", {key: metadata.get(key, {}) for key in ("labels", "annotations")}))
            values.update(_controller(each))
        else:
            if kind == "HTTPRoute":
                values["traffic"] = _traffic(each)
            values[kind] = metadata.get("name", "")
            values.update(flat(kind, {"annotations": metadata.get("annotations", {}), **each.get("spec", {})}))
    return {field: value for field, value in values.items() if not _is_per_revision(field)}


@lru_cache(maxsize=1024)
def _is_per_revision(field: str) -> bool:
    return bool(_PER_REVISION.search(field))


def _traffic(route: Manifest) -> str:
    backends = [each for rule in maps_at(route, "spec", "rules") for each in maps_at(rule, "backendRefs")]
    shares = zip(backends, ("stable", "canary"), strict=False)
    return ", ".join(f"{backend.get('weight', 100)}% {name}" for backend, name in shares)


def differences(before: Values, after: Values) -> tuple[Difference, ...]:
    """What a spec states comes first, then what follows from it."""
    fields = [field for field in after | before if before.get(field) != after.get(field)]
    fields.sort(key=lambda field: field.partition(".")[0] not in _SPEC_FIELDS)
    return tuple(Difference(field, before.get(field), after.get(field)) for field in fields)


def run_differences(old: list[Manifest], new: list[Manifest]) -> tuple[Difference, ...]:
    """An edit that thousands of runs inherit leaves most of each the same, and that part need not be flattened."""
    if len(old) == len(new) == 1 and old[0]["kind"] == new[0]["kind"] in ("Job", "JobSet"):
        specs = _without_common_parts(old[0].get("spec", {}), new[0].get("spec", {}))
        old, new = [old[0] | {"spec": specs[0]}], [new[0] | {"spec": specs[1]}]
    return differences(values_of(old), values_of(new))


def _without_common_parts(old: Any, new: Any) -> tuple[Any, Any]:
    """Leaves out the maps and lists that both have under the same key. Names and places in lists stay."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        before, after = {}, {}
        for key, value in old.items():
            if not isinstance(value, dict | list | tuple):
                before[key], after[key] = value, new[key]
            elif not _is_same(value, new[key]):
                before[key], after[key] = _without_common_parts(value, new[key])
        return before, after
    if _are_maps(old) and _are_maps(new) and list(map(_identity, old)) == list(map(_identity, new)):
        pairs = list(map(_without_common_parts, old, new))
        return [before for before, _ in pairs], [after for _, after in pairs]
    return old, new


def _is_same(old: Any, new: Any) -> bool:
    return bool(tuple(old) == tuple(new) if isinstance(old, tuple) and isinstance(new, list) else old == new)


def _are_maps(items: Any) -> bool:
    return isinstance(items, list | tuple) and bool(items) and all(isinstance(item, dict) for item in items)


def _identity(item: Manifest) -> tuple[Any, Any]:
    return item.get("name"), item.get("mountPath")


def flat(path: str, value: Any) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    _flatten(path, value, pairs)
    return pairs


def _flatten(path: str, value: Any, pairs: list[tuple[str, str]]) -> None:
    if type(value) is str:
        pairs.append((path, value))
    elif isinstance(value, dict):
        for key, item in value.items():
            _flatten(f"{path}.{key}" if path else key, item, pairs)
    elif isinstance(value, list | tuple):
        if set(map(type, value)) <= {str, int}:  # Such as a policy's 130 exit codes.
            pairs.append((path, " ".join(map(str, value))))
        elif any(isinstance(item, dict) for item in value):
            _flatten(path, _by_name(value), pairs)
        else:
            pairs.append((path, " ".join(map(_text, value))))
    elif value is not None:
        pairs.append((path, _text(value)))


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else "null" if value is None else str(value)


def _by_name(items: Any, key: str = "name") -> dict[str, Any]:
    names = [item.get(key) if isinstance(item, dict) else None for item in items]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        return {str(index): item for index, item in enumerate(items)}
    return {item[key]: {k: v for k, v in item.items() if k != key} or "" for item in items}


def _controller(manifest: Manifest) -> Pairs:
    spec, roles = manifest.get("spec", {}), list(roles_of(manifest))
    yield from flat("", own_fields(spec, spec.get("leaderWorkerTemplate", {})))
    for role in roles:
        is_plain = len(roles) == 1 or "leaderTemplate" in role.path
        yield from _role("" if is_plain else f"{role.name}.", role)


def _role(prefix: str, role: RenderedRole) -> Pairs:
    yield from flat(prefix.rstrip("."), role.settings)
    for name, container in _by_name(role.containers).items():
        yield from _container(prefix if name == MAIN else f"{prefix}sidecars.{name}.", dict(container))
    pod = {key: value for key, value in role.pod.items() if key not in ("containers", "initContainers")}
    yield from flat(f"{prefix}pod", role.template.get("metadata", {}) | pod)


def _container(prefix: str, container: Manifest) -> Pairs:
    words, script, launcher = user_command(container.pop("command", ()))
    yield from flat(prefix.rstrip("."), {"script": script, "command": words or None, "launcher": launcher or None})
    yield from flat(f"{prefix}args", settings(map(_text, container.pop("args", ()))))
    for name, variable in _by_name(container.pop("env", ())).items():
        yield from flat(f"{prefix}env.{name}", variable and variable.get("value", variable))
    yield from flat(f"{prefix}mounts", _by_name(container.pop("volumeMounts", ()), "mountPath"))
    yield from flat(prefix.rstrip("."), container)


def settings(words: Iterable[str]) -> Values:
    """`key=value` and `--key value` by their keys, and other words by their place among such words."""
    found: Values = {}
    flag, place = "", 0
    for word in words:
        if setting := _SETTING.fullmatch(word):
            key, value = setting.groups()
        elif re.fullmatch(r"--?[A-Za-z][-\w.]*", word):
            key, value = word, ""
        elif flag:
            key, value = flag, word
        else:
            key, value = str(place), word
            place += 1
        found[key] = f"{found[key]} {value}".strip() if key in found else value
        flag = key if key == word and not value else ""
    return found
