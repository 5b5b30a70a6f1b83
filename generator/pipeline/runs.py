"""The stage that gives the folders of runs. New runs are rendered a batch at a time; launched ones keep their bytes."""

from collections import ChainMap

from generator.features.policy.rules import new_priority_problems
from generator.features.trainers.outputs import output_folder
from generator.kube.folders import files_digest, header_of, object_files, with_index
from generator.kube.packed import PackedFiles
from generator.lifecycle.base import Base, FrozenRun
from generator.lifecycle.inputs import input_details
from generator.lifecycle.ledger import SCHEDULED, LaunchNotes
from generator.lifecycle.priority import priority_details, with_priority
from generator.lifecycle.reconcile import Reconciler
from generator.lifecycle.slots import Slot
from generator.pipeline.batches import batches
from generator.pipeline.limits import within_run_limit
from generator.pipeline.renderer import Renderer, RunOutput
from generator.resolve.drafts import Draft, all_drafts
from generator.spec.layout import Files, run_folder
from generator.spec.load.project import Project


def render_runs(project: Project, base: Base, reconciler: Reconciler, renderer: Renderer) -> ChainMap[str, bytes]:
    new, launched_files = PackedFiles(), dict[str, bytes]()
    drafts, faulty = all_drafts(project.documents["Workload"], renderer.findings)
    if not within_run_limit(drafts, project, reconciler.fleet, renderer.findings):
        drafts, faulty = [], {document.name for document in project.documents["Workload"]}
    reconciler.uncertain |= faulty
    for batch in batches(reconciler.add_runs(drafts)):
        for (_, slot, draft), output in zip(batch, renderer.runs([run for run, _, _ in batch]), strict=True):
            own = _folder(output, slot, draft, base)
            slot.entry = slot.entry._replace(files=files_digest(own))
            slot.is_faulty |= output.is_faulty
            slot.output = output_folder(output.objects)
            new.update(own)
    reconciler.finish()
    for name, kept in base.frozen.items():
        for launched in kept:
            slot = reconciler.slots[launched.cluster, name]
            if slot.frozen and slot.draft:
                launched_files |= (
                    _reprioritized(launched, slot, slot.priority, reconciler, renderer)
                    if slot.priority
                    else launched.files
                )
    return ChainMap(launched_files, new)


def _folder(output: RunOutput, slot: Slot, draft: Draft, base: Base) -> Files:
    run = output.run
    folder, top = run_folder(slot.cluster, run.name), header_of(run.origin)
    details = input_details(run, slot, base)
    details |= {SCHEDULED: True} if slot.is_scheduled else priority_details(run, draft)
    notes = LaunchNotes(slot.entry.workload, run.spec.revision, draft.digest, slot.needs, details)
    return with_index(folder, object_files(folder, output.objects, top), top + notes.comment)


def _reprioritized(run: FrozenRun, slot: Slot, priority: str, reconciler: Reconciler, renderer: Renderer) -> Files:
    team = reconciler.fleet.teams.of(slot.origin.document)
    renderer.findings.report(slot.origin, new_priority_problems(team, priority, slot.entry.name, slot.entry.workload))
    files = with_priority(run.files, priority)
    slot.entry = slot.entry._replace(files=files_digest(files))
    return files
