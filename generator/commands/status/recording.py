"""Writes the ends of runs to runs.yaml."""

import os
import re
from datetime import datetime, timedelta

from generator.commands.render.write import repository_lock
from generator.commands.status.rows import RunStatus
from generator.diagnostics import Failure, Findings
from generator.lifecycle.records import Records, RunEnd, read_records, records_in, records_text
from generator.spec.layout import RECORDS
from generator.spec.load.atomic import replace_file
from generator.spec.load.files import documents_in
from generator.spec.load.source import Source, Unreadable

ENDS = ("succeeded", "failed")
MAX_REASON_LENGTH = 300
_KEY = re.compile(r"- \{cluster: ([-\w]+), run: ([-\w]+), revision: (\d+),")


def is_unrecorded(run: RunStatus) -> bool:
    return run.now.state in ENDS and run.launched and not run.recorded


def is_due(run: RunStatus, now: datetime, keep_failed: timedelta) -> bool:
    """A record takes the run off the list, and its pods and their logs go with it."""
    if run.now.state != "failed" or not keep_failed or not run.now.since:
        return True
    return now - datetime.fromisoformat(run.now.since) >= keep_failed


def record(root: str, runs: list[RunStatus]) -> None:
    new = {run.key: _record_of(run) for run in runs}
    with repository_lock(root):
        # Read again: the clusters took a while to answer.
        if (present := read_records(root, Findings())) is None:
            raise Failure(f"{RECORDS} has an error, so nothing was recorded", "Run: gen check")
        if new.keys() - present.keys():
            replace_file(root, RECORDS, _merged(os.path.join(root, RECORDS), present, new))


def _record_of(run: RunStatus) -> RunEnd:
    reason = run.now.reason if run.now.state == "failed" else ""
    shown = "".join(c if c.isprintable() else " " for c in reason[:MAX_REASON_LENGTH])
    return RunEnd(run.now.state, run.now.since or "", shown)


def _merged(path: str, present: Records, new: Records) -> bytes:
    """The file with the new lines put in, so that comments stay; rewritten if it has another layout."""
    records = new | present
    if present:
        with open(path, "rb") as file:
            lines = file.read().decode(errors="surrogateescape").splitlines(keepends=True)
        added = records_text({key: one for key, one in new.items() if key not in present}).splitlines(keepends=True)
        text = "".join(_interleaved(lines, [line for line in added if line.startswith("- ")]))
        if _read(content := text.encode(errors="surrogateescape")) == records:
            return content
    return records_text(records).encode()


def _interleaved(lines: list[str], added: list[str]) -> list[str]:
    """A new line goes before the first record that sorts after it, and before the comments over that record."""
    merged: list[str] = []
    comments: list[str] = []
    for line in lines:
        if line.startswith("#"):
            comments.append(line)
            continue
        while added and _key(line) > _key(added[0]):
            merged.append(added.pop(0))
        merged += [*comments, line]
        comments = []
    return [line if line.endswith("\n") else f"{line}\n" for line in merged + comments + added]


def _key(line: str) -> tuple[str, str, int]:
    found = _KEY.match(line)
    return (found[1], found[2], int(found[3])) if found else ("", "", 0)


def _read(content: bytes) -> Records | None:
    try:
        documents = list(documents_in(Source(RECORDS, content), Findings()))
    except Unreadable:
        return None
    return records_in(documents[0], Findings()) if len(documents) == 1 else None
