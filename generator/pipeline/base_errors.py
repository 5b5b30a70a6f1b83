"""With `render: ci`, the errors that a branch only inherits from the sync branch.

They must not block a stop, or the fix for one of two errors. They do block a branch that would start something, since
the workflow would not start it. And an error can hide others, so everything that the branch changes must be checked.
"""

from collections import Counter
from collections.abc import Iterable

from generator.diagnostics import Finding, Findings
from generator.lifecycle.base import Base
from generator.lifecycle.changes import documents_of
from generator.lifecycle.state import RunState
from generator.pipeline import Build
from generator.pipeline.unrendered import check_emergency_stops, rendered_base
from generator.resolve.fleet import Fleet
from generator.spec.layout import CONFIG, EXTRAS, RENDERED, SPECS, included_folders
from generator.spec.load.document import Document


def errors_of_the_base(built: Build, thorough: bool) -> frozenset[Finding]:
    """All of the build's errors, or none."""
    base = built.base
    if not (built.findings.errors and base.is_rendered_by_ci and _is_a_branch(base) and _changes_were_checked(built)):
        return frozenset()
    if (rendered := rendered_base(base, thorough)) is None:
        return frozenset()
    before, errors = rendered[1], _errors(built.findings)
    check_emergency_stops(before)
    is_nothing_new = _without_lines(errors) <= _without_lines(_errors(before.findings))
    return frozenset(errors if is_nothing_new and not _starts_something(built, before) else ())


def _starts_something(built: Build, before: Build) -> bool:
    """Apart from the runs and Servers that the branch fixes."""
    fixed_workloads, fixed_servers = left_out(before)
    for key, slot in built.slots.items():
        is_wanted = slot.entry.state in (RunState.LISTED, RunState.WAITING)
        is_new = key not in before.slots or before.slots[key].entry != slot.entry
        if is_wanted and is_new and slot.entry.workload not in fixed_workloads:
            return True
    return any(
        key not in before.servers or before.servers[key].objects != serving.objects
        for key, serving in built.servers.items()
        if serving.server.origin.document.name not in fixed_servers
    )


def _errors(findings: Findings) -> list[Finding]:
    return [finding for finding in findings.sorted() if finding.severity == "error"]


def left_out(built: Build) -> tuple[set[str], set[str]]:
    """The Workloads and the Servers that an error kept from being rendered."""
    workloads = built.reconciler.uncertain | {slot.entry.workload for slot in built.slots.values() if slot.is_faulty}
    names = {draft.name for draft in built.reconciler.drafts}
    for run in (run for name, runs in built.base.frozen.items() if name not in names for run in runs):
        if run.entry.state.is_active and run.key not in built.records:
            workloads.add(run.entry.workload)  # Its spec was deleted.
    complete = {each.server.origin.document.name for each in built.servers.values() if each.objects}
    return workloads, {document.name for document in built.project.documents["Server"]} - complete


def _without_lines(errors: list[Finding]) -> Counter[tuple[str, ...]]:
    return Counter((each.position.file, each.code, each.message, each.note) for each in errors)


def _is_a_branch(base: Base) -> bool:
    """The sync branch itself has its errors, also with a stray file in the work tree."""
    if not (base.git and base.changed and base.fork is base):
        return False
    has_commits = base.git.commit("HEAD") != base.git.merge_base(base.commit)
    return has_commits or any(path.startswith((f"{SPECS}/", f"{RENDERED}/")) for path in base.changed)


def _changes_were_checked(built: Build) -> bool:
    base, project = built.base, built.project
    Fleet(project, platform := Findings())
    if project.unread or platform.errors or any(path.split("/")[0] in (CONFIG, EXTRAS) for path in base.changed):
        return False
    # While there are errors, nothing checks that a dropped folder holds no volume of a launched run.
    if included_folders(base.files) - included_folders(built.files):
        return False
    paths = set(base.changed)
    now = (each for of_kind in project.documents.values() for each in of_kind if each.source.file in paths)
    changed = _contents(documents_of(base.sources(base.commit, base.changed))) ^ _contents(now)
    workloads, servers = left_out(built)
    unchecked = {"workload": workloads, "server": servers, "template": set()}
    return all(kind in unchecked and name not in unchecked[kind] for kind, name, _ in changed)


def _contents(documents: Iterable[Document]) -> set[tuple[str, str, str]]:
    return {
        (str(each.data.get("kind")).lower(), str(each.data.get("name")), repr(each.data | {"kind": ""}))
        for each in documents
    }
