"""Sets and deletes keys in the text of one YAML document. ruamel.yaml finds them; its dump would reflow the rest."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events

from generator.diagnostics import Path
from generator.kube.yaml_text import scalar
from generator.spec.load.source import HIDE_SEPARATORS

Fields = dict[str, Any]
"""Numbers and booleans to set, nested as in the document."""
Splice = tuple[int, int, str]

_NEIGHBOURS = ("revision", "sweep", "variants", "name")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMA = re.compile(r"\s*,[ \t]*")
_END_OF_LINE = re.compile(r"[ \t]*(#[^\r\n]*)?(\r\n?|\n)")


class YamlNode(NamedTuple):
    event: Any
    end: int
    """Of its last value; a block's own end mark lies behind the comments that follow it."""
    pairs: dict[str, tuple["YamlNode", "YamlNode"]]

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)


def with_fields(text: str, fields: Fields, newline: str, in_front: bool) -> str:
    """A new key goes beside related keys, or with `in_front` before the first key of its map."""
    splices = _splices(text, _parsed(text), fields, in_front)
    return _applied(text, ((start, end, new.replace("\n", newline)) for start, end, new in splices))


def without_keys(text: str, paths: Collection[Path]) -> str:
    """A comment on a key's own line goes with it; lines that are only comments stay."""
    if not text.endswith(("\r", "\n")):
        return re.sub(r"(\r\n?|\n)\Z", "", without_keys(f"{text}\n", paths))
    return _applied(text, _deletions(text, _parsed(text), (), paths))


def _parsed(text: str) -> YamlNode:
    # Tabs that libyaml takes as blanks stop ruamel.yaml.
    stream = iter(YAML(typ="base", pure=True).parse(text.translate(HIDE_SEPARATORS).replace("\t", " ")))
    return _node(next(event for event in stream if isinstance(event, events.MappingStartEvent)), stream)


def _applied(text: str, splices: Iterable[Splice]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[0]):
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def _node(event: Any, stream: Iterator[Any]) -> YamlNode:
    if not isinstance(event, events.CollectionStartEvent):
        return YamlNode(event, event.end_mark.index, {})
    items = []
    while not isinstance(inner := next(stream), events.CollectionEndEvent):
        items.append(_node(inner, stream))
    pairs = zip(items[::2], items[1::2], strict=True) if isinstance(event, events.MappingStartEvent) else ()
    named = {getattr(key.event, "value", ""): (key, _located(key, value)) for key, value in pairs}
    last = next(reversed(named.values()))[1] if named else items[-1] if items else None
    return YamlNode(event, last.end if last and not event.flow_style else inner.end_mark.index, named)


def _located(key: YamlNode, value: YamlNode) -> YamlNode:
    """Where a missing value is reported differs between releases of ruamel.yaml."""
    return value._replace(end=key.end) if value.start == value.end else value


def _splices(text: str, node: YamlNode, fields: Fields, in_front: bool) -> Iterator[Splice]:
    for name in [name for name in fields if name in node.pairs]:
        key, value = node.pairs[name]
        if isinstance(value.event, events.MappingStartEvent) and isinstance(fields[name], dict):
            yield from _splices(text, value, fields[name], in_front)
        else:
            yield _replacement(text, key, value, fields[name])
    if new := {name: value for name, value in fields.items() if name not in node.pairs}:
        yield _addition(text, node, new, in_front)


def _deletions(text: str, node: YamlNode, path: Path, paths: Collection[Path]) -> Iterator[Splice]:
    last_kept = max((value.end for name, (_, value) in node.pairs.items() if (*path, name) not in paths), default=0)
    for name, (key, value) in node.pairs.items():
        if (*path, name) not in paths:
            yield from _deletions(text, value, (*path, name), paths)
        elif 0 < last_kept < key.start and not re.search(r"[\r\n]", text[last_kept : key.start]):
            yield last_kept, value.end, ""  # The last key of a flow map takes the comma before it.
        else:
            yield _deletion(text, key.start, comma.end() if (comma := _COMMA.match(text, value.end)) else value.end)


def _deletion(text: str, start: int, end: int) -> Splice:
    """Takes whole lines if nothing else is on them."""
    line_start = start
    while text.endswith((" ", "\t"), 0, line_start):
        line_start -= 1
    rest = _END_OF_LINE.match(text, end)
    if not rest or (line_start and text[line_start - 1] not in "\r\n"):
        return start, end, ""
    lines = text[line_start:end].splitlines(keepends=True)
    return line_start, rest.end(), "".join(line for line in lines if line.lstrip().startswith("#"))


def _replacement(text: str, key: YamlNode, value: YamlNode, new: Any) -> Splice:
    if value.end == key.end:
        colon = re.compile(r"(\s*:)?").match(text, key.end)
        return key.end, colon.end() if colon else key.end, f": {_flow(new)}"
    if isinstance(value.event, events.AliasEvent) and isinstance(new, dict):
        return value.start, value.end, f"{{<<: {_own(text, value)}, {_flow(new)[1:]}"
    properties = _PROPERTIES.match(text, value.start, value.end)
    return properties.end() if properties else value.start, value.start + len(_own(text, value)), _flow(new)


def _own(text: str, value: YamlNode) -> str:
    return text[value.start : value.end].rstrip()


def _addition(text: str, node: YamlNode, new: Fields, in_front: bool) -> Splice:
    if not node.pairs:
        return node.end - 1, node.end - 1, _flow(new)[1:-1]
    first = next(iter(node.pairs.values()))[0]
    related = [name for name in _NEIGHBOURS if name in node.pairs and (name in ("sweep", "variants")) == _has_maps(new)]
    end = node.pairs[related[0] if related else next(reversed(node.pairs))][1].end
    if node.event.flow_style:
        inner = _flow(new)[1:-1]
        return (first.start, first.start, f"{inner}, ") if in_front else (end, end, f", {inner}")
    indent = "\n" + " " * first.event.start_mark.column
    lines = indent.join(_block(new))
    if in_front:
        return first.start, first.start, lines + indent
    if text[end - 1] in "\r\n":  # A block of text ends with its line break.
        return end, end, f"{indent[1:]}{lines}\n"
    rest = _REST_OF_LINE.match(text, end)
    end = rest.end() if rest else end
    return end, end, indent + lines


def _has_maps(fields: Fields) -> bool:
    return any(isinstance(value, dict) for value in fields.values())


def _block(fields: Fields) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, dict) and _has_maps(value):
            yield f"{scalar(name)}:"
            yield from (f"  {line}" for line in _block(value))
        else:
            yield f"{scalar(name)}: {_flow(value)}"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(name)}: {_flow(item)}" for name, item in value.items()) + "}"
    return str(value).lower()
