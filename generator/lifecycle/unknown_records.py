"""A new entry of runs.yaml that fits no run. Once merged it cannot be removed, so a typo must show before."""

from generator.diagnostics import Findings, Problem, suggest
from generator.lifecycle.base import Base
from generator.lifecycle.records import Records, records_document
from generator.lifecycle.slots import Slots


def report_unknown_records(root: str, records: Records, base: Base, slots: Slots, findings: Findings) -> None:
    new = records.keys() - base.records.keys() if base.name and records is not base.records else ()
    problems = {key: problem for key in new if (problem := _problem(*key, slots))}
    if not problems or not (document := records_document(root, findings)):
        return
    for index, entry in enumerate(document.data["runs"]):
        if problem := problems.get((entry["cluster"], entry["run"], int(entry["revision"]))):
            findings.report(document.origin, [problem._replace(path=("runs", index, *problem.path))])


def _problem(cluster: str, run: str, revision: int, slots: Slots) -> Problem | None:
    final = "An entry cannot be removed once it is merged."
    if slot := slots.get((cluster, run)):
        message = f"{run} has no revision {revision} on {cluster}; its latest is {slot.entry.revision}"
        return Problem("unknown-record", ("revision",), message, final) if revision > slot.entry.revision else None
    if clusters := [each for each, name in slots if name == run]:
        return Problem("unknown-record", ("cluster",), f"{run} is not on {cluster}", suggest(cluster, clusters, final))
    names = (name for _, name in slots)
    return Problem("unknown-record", ("run",), f"there is no run {run}", suggest(run, names, final))
