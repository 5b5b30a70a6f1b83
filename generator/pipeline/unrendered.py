"""With `render: ci`, the sync branch may have specs that its workflow has not rendered yet.

The workflow may launch their runs at any moment, so a branch is also held to the base as it will be once rendered.
"""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from generator.diagnostics import Findings, Problem
from generator.lifecycle import rules
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.changes import documents_of, settings_of, workloads_among
from generator.lifecycle.checkout import Scratch
from generator.lifecycle.guard import guard
from generator.lifecycle.lost import unclaimed_findings
from generator.lifecycle.ownership import claims
from generator.lifecycle.records import read_records
from generator.lifecycle.slots import Slot
from generator.lifecycle.state import RunState
from generator.pipeline import Build, build_project
from generator.resolve.drafts import Draft, all_drafts
from generator.spec.layout import CONFIG, RECORDS
from generator.spec.load.project import load_project


def rendered_base(base: Base, thorough: bool = False) -> tuple[Base, Build] | None:
    """The base as the workflow will leave it, and the build that gives it, which may have errors."""
    if not (base.git and base.is_rendered_by_ci):
        return None
    with TemporaryDirectory() as folder:
        root, findings = Scratch(base.git, folder).check_out(base.commit, base.prefix, []), Findings()
        project, records = load_project(root, findings), read_records(root, findings)
        if project is None or records is None:
            return None
        built = build_project(project, base.merged([]), records, findings, thorough)
    inputs = {path: base.files[path] for path in (CONFIG, RECORDS) if path in base.files}
    return Base({**built.files, **inputs}, base.name, base.commit, base.git, base.prefix).merged(base.changed), built


def unrendered_runs(base: Base, rendered: Base, built: Build) -> dict[str, list[FrozenRun]]:
    """By name: those that the workflow will launch or stop. A run that cannot render is not among them."""
    errors = {finding.position.file for finding in built.findings.sorted() if finding.severity == "error"}
    found: dict[str, list[FrozenRun]] = {}
    for name, runs in rendered.frozen.items():
        for run in runs:
            slot, before = built.slots.get((run.cluster, name)), base.entries.get(run.cluster, {}).get(name)
            if slot and slot.draft and slot.entry != before and not slot.is_faulty and run.source not in errors:
                found.setdefault(name, []).append(run)
    return found


def check_unrendered(built: Build) -> None:
    """Holds a branch to the runs that are merged but not rendered, and to emergency stops."""
    check_emergency_stops(built)
    if not built.findings.errors:
        check_merged_runs(built)


def check_emergency_stops(built: Build) -> None:
    """Servers and scheduled runs are not frozen, so nothing else keeps a render from listing them again."""
    base = built.base
    if not base.is_rendered_by_ci:
        return
    for (cluster, name), serving in built.servers.items():
        entry = base.servers.get(cluster, {}).get(name)
        if entry and entry.state is RunState.ARCHIVED and not serving.server.spec.stopped:
            hint = "Set stopped: true. Once that is rendered, remove it to start the Server again."
            built.findings.report(serving.server.origin, [_stopped_by_hand(name, cluster, hint)])
    for cluster in base.entries:
        for entry in base.schedules_stopped_by_hand(cluster):
            slot = built.slots.get((cluster, entry.name))
            draft = slot.draft if slot and slot.entry.state.is_applied else None
            if draft and draft.revision == entry.revision and not draft.life.paused:
                hint = f"Run: gen pause {entry.name}\nOnce that is rendered, gen resume starts its schedule again."
                built.findings.report(draft.origin, [_stopped_by_hand(entry.name, cluster, hint)])


def _stopped_by_hand(name: str, cluster: str, hint: str) -> Problem:
    message = f"{name} was taken off {cluster} by hand, and a render would list it again"
    return Problem("stopped-by-hand", (), message, hint)


def check_merged_runs(built: Build) -> None:
    base = built.base
    if not base.is_rendered_by_ci:
        return
    # Rendering the base takes as long as a check, and most branches only add runs.
    documents = list(documents_of(base.sources(base.commit, base.changed)))
    before = settings_of(all_drafts(workloads_among(documents), Findings())[0])
    drafts = [draft for draft in built.reconciler.drafts if draft.name in before]
    edits_platform = any(str(each.data.get("kind")).lower() in ("cluster", "queue") for each in documents)
    if (edits_platform or settings_of(drafts) != before) and (rendered := rendered_base(base)):
        runs = unrendered_runs(base, *rendered)
        _check_edits(built, drafts, {name: runs[name] for name in before if name in runs}, rendered[0])
        guard(_still_wanted(built, runs), built.fleet, built.findings)


def _still_wanted(built: Build, runs: dict[str, list[FrozenRun]]) -> Iterator[Slot]:
    for draft in built.reconciler.drafts:
        for run in runs.get(draft.name, ()):
            if draft.revision == run.entry.revision:
                entry = run.entry._replace(state=rules.next_state(draft, run, built.records))
                yield Slot(run.cluster, entry, draft, draft.origin, run.notes.needs)


def _check_edits(built: Build, drafts: list[Draft], runs: dict[str, list[FrozenRun]], base: Base) -> None:
    named: dict[str, list[Draft]] = {}
    for draft in drafts:
        named.setdefault(draft.name, []).append(draft)
    edited, unclaimed = [], []
    for name, launched in runs.items():
        same_name = named.get(name, [])
        claimed = claims(same_name, launched, lambda draft: set(built.reconciler.clusters_of(draft)))
        unclaimed += [run for run in launched if not any(run in own for own in claimed)]
        for draft, own in zip(same_name, claimed, strict=True):
            for run in (run for run in own if draft.revision <= run.entry.revision):
                state = rules.next_state(draft, run, built.records)
                if (problem := rules.edit_problem(draft, run, state, base)) and problem.code == "frozen":
                    edited.append((draft, run, state))
                elif problem:
                    built.findings.report(draft.origin, [problem])
    rules.report_frozen(edited, base, built.findings)
    for finding in unclaimed_findings(unclaimed, base, built.records):
        built.findings.add(finding)
