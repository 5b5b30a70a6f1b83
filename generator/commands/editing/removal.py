"""Deletes whole documents from spec files. A file is read back, and kept only if its other documents are unchanged."""

import os
import re
from contextlib import suppress
from pathlib import Path

from generator.commands.editing.spec_file import SpecFile
from generator.diagnostics import Failure, Findings
from generator.spec.load.atomic import replace_file
from generator.spec.load.document import Document
from generator.spec.load.files import documents_in
from generator.spec.load.source import Source, Unreadable

_MODELINE = re.compile(r"(?m)^# yaml-language-server:[^\n]*\n")
_HEADER = re.compile(r"(?:#.*\n|\r?\n)*(?<=\n)\r?\n")
_ABOVE_MARKER = re.compile(r"(?m)^\r?\n(?:#.*\n)+\Z")
_STRAY_END = re.compile(r"\A(\ufeff?(?:#.*\n|\r?\n)*)(?:\.\.\..*\n)+")


def remove_documents(root: str, documents: list[Document]) -> None:
    """Changes no file unless it can change all. A file goes with its last document."""
    by_file: dict[str, set[int]] = {}
    for document in documents:
        by_file.setdefault(document.source.file, set()).add(document.number)
    contents = {file: _without(root, file, numbers) for file, numbers in by_file.items()}
    for file, content in contents.items():
        if content is None:
            Path(root, file).unlink()
        else:
            replace_file(root, file, content)


def _without(root: str, file: str, numbers: set[int]) -> bytes | None:
    spec_file = SpecFile(root, file)
    if not os.access(Path(root, file).parent, os.W_OK):
        raise Failure(f"the folder of {file} is read-only", "Make it writable.")
    if not (kept := [each.data for each in documents_in(spec_file.source, Findings()) if each.number not in numbers]):
        return None
    original = spec_file.text
    text = spec_file.with_documents({n: _comments_to_keep(original, *spec_file.span(n)) for n in numbers})
    text = _STRAY_END.sub(r"\1", text)
    shorter = (text if original.startswith("---") else re.sub(r"\A---\r?\n", "", text)).encode(spec_file.encoding)
    with suppress(Unreadable):
        if [each.data for each in documents_in(Source(file, shorter), Findings())] == kept:
            return shorter
    raise Failure(f"the specs in {file} cannot be told apart", "Delete those that have ended by hand.")


def _comments_to_keep(text: str, start: int, end: int) -> str:
    """Comments that a blank line separates from the document may be about the file or the next document."""
    is_first = start == int(text.startswith("\ufeff"))
    header = _HEADER.match(text, start, end) if is_first else None
    own = text[header.end() if header else start : end]
    next_comment = _ABOVE_MARKER.search(own) if text.startswith("---", end) else None
    modelines = _MODELINE.findall(own[: next_comment.start()] if next_comment else own)
    return "".join([header[0] if header else "", *modelines, next_comment[0] if next_comment else ""])
