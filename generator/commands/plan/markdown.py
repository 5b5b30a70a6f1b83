"""A plan as a pull-request comment. Users' text goes in code spans, where it can mention nobody and link nothing."""

import re
from collections.abc import Iterator

from generator.commands.common.differences import Code, Line
from generator.commands.common.findings import tally
from generator.commands.common.markdown import code_span
from generator.commands.common.terminal import printable
from generator.commands.plan.estimates import total_line
from generator.commands.plan.model import Plan
from generator.commands.plan.sections import Row, sections, summary
from generator.diagnostics import Finding, some

MARKER = "<!-- gen plan -->"
"""By which a workflow finds its former comment."""
_MAX_BYTES = 60_000
"""GitHub takes 65,536 characters, and a workflow may add some of its own."""
_OPEN_ROWS = 10


def plan_markdown(plan: Plan | None, findings: list[Finding]) -> str:
    """Without a plan, the findings say why there is none."""
    tables = []
    if findings:
        ordered = sorted(findings, key=lambda finding: finding.severity != "error")
        tables.append((tally(findings), "| Where | Finding |", [_finding(finding) for finding in ordered]))
    for section in sections(plan) if plan else ():
        tables.append((f"{section.title} ({section.size:,})", "| Name | Cluster | |", [*map(_row, section.rows)]))
    if plan is None:
        top = "**No plan: the specs have errors.**"
    else:
        against = f"Against {code_span(plan.base)} ({str(plan.commit)[:7]})" if plan.base else "With nothing launched"
        top = f"{against}: **{summary(plan)}.**"
        if total := total_line(plan):
            top += f"\n\n{_words(total)}"
    # The short tables go first, and leave the long ones what they did not need.
    room, texts = _MAX_BYTES - len(top.encode()) - 100, {}
    for done, index in enumerate(sorted(range(len(tables)), key=lambda index: sum(map(len, tables[index][2])))):
        texts[index] = "\n".join(_table(*tables[index], room // (len(tables) - done)))
        room -= len(texts[index].encode()) + 2
    return "\n\n".join([f"{MARKER}\n### gen plan", top, *(texts[index] for index in sorted(texts))])


def _table(title: str, head: str, rows: list[str], room: int) -> Iterator[str]:
    folded = len(rows) > _OPEN_ROWS
    yield f"<details><summary><b>{title}</b></summary>\n" if folded else f"#### {title}\n"
    yield head
    yield "|" + "---|" * (head.count("|") - 1)
    room -= 300
    for index, row in enumerate(rows):
        if (room := room - len(row.encode()) - 1) < 0:
            yield f"\n{len(rows) - index:,} more do not fit; `gen plan` prints all."
            break
        yield row
    if folded:
        yield "\n</details>"


def _row(row: Row) -> str:
    return _cells(some(map(code_span, row.names)), code_span(row.cluster), "<br>".join(map(_line, row.lines)))


def _finding(finding: Finding) -> str:
    texts = [finding.message, *filter(None, (finding.note, *finding.hint.split("\n")))]
    lines = "<br>".join(code_span(text[:400]) for text in texts)
    return _cells(code_span(str(finding.position)), f"**{finding.severity}** `{finding.code}`<br>{lines}")


def _cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _line(line: Line) -> str:
    return "".join(code_span(part) if isinstance(part, Code) else _words(part) for part in line)


def _words(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&@#~$]", lambda found: f"&#{ord(found[0])};", printable(text).replace("->", "→"))
