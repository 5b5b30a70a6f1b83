"""runs.yaml: how each revision of a run ended on each cluster."""

import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from generator.diagnostics import Findings, Problem
from generator.spec.config import FORMAT, RecordFile
from generator.spec.layout import RECORDS
from generator.spec.load.document import Document
from generator.spec.load.files import documents_in, is_inside, read_root_file, read_source
from generator.spec.load.parse import BLANK
from generator.spec.load.source import Source, Unreadable
from generator.spec.load.validate import validate


class RunEnd(NamedTuple):
    outcome: str
    ended: str = ""
    reason: str = ""


Records = dict[tuple[str, str, int], RunEnd]
"""By cluster, run and revision."""

_MAX_BYTES = 64 * 2**20
_HEAD = f"""\
# How runs ended. Written by `gen status --record`; never remove an entry.
format: {FORMAT}
# prettier-ignore
runs:
"""  # Git's union merge would break records that a formatter has spread over several lines.
_NAME = r"(?!null,)([a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)"
_TEXT = r'"((?:[ !#-\[\]-~]++|\\["\\])*+)"'
_LINE = (
    rf"(?m)^- \{{cluster: {_NAME}, run: {_NAME}, revision: ([1-9][0-9]{{0,8}}), outcome: (succeeded|failed)"
    rf"(?:, ended: {_TEXT})?(?:, reason: {_TEXT})?\}}\n"
)


def read_records(root: str, findings: Findings) -> Records | None:
    """None after an error."""
    if not os.path.lexists(os.path.join(root, RECORDS)):
        return {}
    with suppress(Unreadable):
        if is_inside(root, RECORDS) and (records := _as_written(read_source(root, RECORDS, _MAX_BYTES).text)):
            return records
    errors = findings.errors
    document = records_document(root, findings)
    records = records_in(document, findings) if document else {}
    return records if findings.errors == errors else None


def records_document(root: str, findings: Findings) -> Document | None:
    return read_root_file(root, RECORDS, findings, _MAX_BYTES)


def records_of(content: bytes) -> Records:
    """Of another commit. Entries that cannot be read are dropped, or the file could never be fixed."""
    if records := _as_written(content.decode(errors="replace")):
        return records
    try:
        documents = list(documents_in(Source(RECORDS, content), Findings()))
    except Unreadable:
        return {}
    return records_in(documents[0], Findings()) if documents else {}


def _as_written(text: str) -> Records | None:
    """Reads a file that has only plain lines as `records_text` writes them. None for any other, valid or not.

    The file grows for years and every command reads it. As YAML, that takes some ten times as long."""
    if not (text.startswith(_HEAD) and text.endswith("\n")):
        return None
    records = {
        (cluster, run, int(revision)): RunEnd(outcome, ended, reason)
        for cluster, run, revision, outcome, ended, reason in re.findall(_LINE, text)
    }
    if "\\" in text:
        records = {
            key: RunEnd(*(json.loads(f'"{each}"') for each in end)) if "\\" in end.ended + end.reason else end
            for key, end in records.items()
        }
    return records if len(records) == text.count("\n", len(_HEAD)) else None


def records_in(document: Document, findings: Findings) -> Records:
    file = validate(RecordFile, _without_blanks(document.data))
    if isinstance(file, list):
        findings.report(document.origin, [problem for problem in file if problem.code == "format"] or file)
        return {}
    records: Records = {}
    for index, record in enumerate(file.runs):
        end = RunEnd(record.outcome, record.ended, record.reason)
        if records.setdefault((record.cluster, record.run, record.revision), end).outcome != end.outcome:
            message = f"revision {record.revision} of {record.run} on {record.cluster} has two outcomes"
            findings.report(document.origin, [Problem("duplicate", ("runs", index), message, "Keep the true one.")])
    return records


def _without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_blanks(item) for key, item in value.items() if item not in (None, BLANK)}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value


def records_text(records: Records) -> str:
    """One line per record, sorted, so that two branches that record different runs seldom conflict."""
    lines = [_HEAD]
    for (cluster, run, revision), end in sorted(records.items()):
        fields = {"cluster": cluster, "run": run, "revision": revision} | end._asdict()
        lines.append("- {" + ", ".join(f"{key}: {_scalar(key, each)}" for key, each in fields.items() if each) + "}\n")
    return "".join(lines)


def _scalar(key: str, value: object) -> str:
    if key not in ("ended", "reason") and value != "null":
        return str(value)
    return json.dumps("".join(c if c.isprintable() else " " for c in str(value)), ensure_ascii=False)
