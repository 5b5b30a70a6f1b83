"""Writes fields such as `revision` into spec files. An edit is read back, and kept only if it changed no other run."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from ruamel.yaml.error import YAMLError

from generator.commands.editing.spec_edits import SpecEdit
from generator.commands.editing.spec_file import SpecFile
from generator.commands.editing.splice import Fields, with_fields, without_keys
from generator.diagnostics import Failure, Findings, Path, some
from generator.lifecycle.changes import drafts_in
from generator.resolve.drafts import Draft, all_drafts
from generator.spec.load.atomic import replace_file
from generator.spec.load.parse import BLANK
from generator.spec.values import truth


def edit_specs(root: str, edits: list[SpecEdit]) -> list[Draft]:
    """Returns the runs that changed, as they are now. Writes no file unless it can edit all."""
    by_file: dict[str, dict[int, list[SpecEdit]]] = {}
    for edit in edits:
        document = edit.draft.origin.document
        by_file.setdefault(document.source.file, {}).setdefault(document.number, []).append(edit)
    contents: dict[str, bytes] = {}
    changed = []
    for file, by_document in by_file.items():
        spec_file = SpecFile(root, file)
        texts = {}
        for number, own in by_document.items():
            texts[number], drafts = _edited(file, spec_file.document(number), spec_file.newline, own)
            changed += drafts
        contents[file] = spec_file.with_documents(texts).encode(spec_file.encoding)
    for file, content in contents.items():
        replace_file(root, file, content)
    return changed


def _edited(file: str, text: str, newline: str, edits: list[SpecEdit]) -> tuple[str, list[Draft]]:
    drafts = all_drafts([edits[0].draft.origin.document], Findings())[0]
    is_mixed = bool(_suffix(edits[0].draft)) and any(edit.fields.get("asRan") for edit in edits)
    is_mixed |= any(edit.fields.get("paused") for edit in edits) and not all(edit.fields for edit in edits)
    is_resume = any(edit.fields.get("paused") is False for edit in edits)
    for fields, in_front in product(_placements(edits, len(edits) == len(drafts) and not is_mixed), (False, True)):
        with suppress(YAMLError):
            new = with_fields(text, fields, newline, in_front)
            after = drafts_in({file: new.encode()})
            if changed := _verified(drafts, after, edits):
                return _without_unpaused(file, new, after) if is_resume else new, changed
    wanted = some(f"{field}: {str(value).lower()}" for field, value in edits[0].fields.items())
    raise Failure(
        f"{edits[0].draft.origin.position()}: an edit of {edits[0].draft.name} would reach other values too",
        f"An alias probably repeats it. Write {wanted} by hand.",
    )


def _without_unpaused(file: str, text: str, drafts: list[Draft]) -> str:
    """Deletes each `paused: false` that overrides no `paused: true`, and what that empties under `combinations`."""
    needless: dict[Path, bool] = {}
    for draft in drafts:
        overrides = False
        for part, (_, path) in zip(draft.parts, reversed(draft.origin.layers), strict=True):
            if part.get("paused") not in (None, BLANK):
                key, is_paused = (*path, "paused"), truth(part["paused"])
                needless[key] = needless.get(key, True) and not (is_paused or overrides)
                overrides = overrides or is_paused
    paths = {path for path, is_needless in needless.items() if is_needless}
    combinations = drafts[0].origin.document.data.get("combinations")
    if isinstance(combinations, dict):
        emptied = [path[:2] for path in paths if path[0] == "combinations" and len(combinations[path[1]]) == 1]
        paths.update(emptied if len(emptied) < len(combinations) else [("combinations",)])
    shorter = without_keys(text, paths)
    return shorter if list(map(_meaning, drafts_in({file: shorter.encode()}))) == list(map(_meaning, drafts)) else text


def _meaning(draft: Draft) -> tuple[object, ...]:
    return draft.name, draft.digest, draft.life.model_dump()


def _placements(edits: list[SpecEdit], whole: bool) -> Iterator[Fields]:
    """Where a person would write it; then under `combinations`, which serves variants that share an anchor too."""
    natural: Fields = {}
    for draft, fields in edits:
        for field, value in fields.items():
            place = natural
            for step in _path_for(draft, field, whole):
                place = place.setdefault(step, {})
            place[field] = max(value, place.get(field, value))
    yield natural
    if _suffix(edits[0].draft):
        yield {"combinations": {_suffix(draft): fields for draft, fields in edits if fields}}


def _path_for(draft: Draft, field: str, whole: bool) -> list[str]:
    paths = [[str(step) for step in path] for _, path in draft.origin.layers]
    parts = reversed(draft.parts)
    stating = [path for path, part in zip(paths, parts, strict=True) if part.get(field, BLANK) is not BLANK]
    if whole:
        return stating[0] if stating else []
    if draft.sweep:
        return ["combinations", _suffix(draft)]
    return stating[0] if stating and stating[0] else paths[-2]


def _suffix(draft: Draft) -> str:
    return draft.name[len(draft.workload) + 1 :]


def _verified(before: list[Draft], after: list[Draft], edits: list[SpecEdit]) -> list[Draft]:
    """The runs that changed; none if an edit did not take effect, or anything else has changed."""
    if [(draft.name, draft.digest) for draft in before] != [(draft.name, draft.digest) for draft in after]:
        return []
    wanted = {edit.draft.name: edit.fields for edit in edits}
    changed = []
    for old, new in zip(before, after, strict=True):
        fields = wanted.get(old.name, {})
        expected, found = old.life.model_dump(by_alias=True) | fields, new.life.model_dump(by_alias=True)
        if found.pop("revision") < expected.pop("revision") or found != expected:
            return []
        if new.life.model_dump() != old.life.model_dump():
            changed.append(new)
    return changed if all(draft.name in wanted for draft in changed) else []
