"""Each run and server of a cluster: what Git says of it, joined with what the cluster holds."""

from collections.abc import Iterator
from typing import NamedTuple

from generator.commands.status.appliers import is_failing
from generator.commands.status.details import Details, of_object, of_rendered
from generator.commands.status.observe import LiveRun, Observed
from generator.commands.status.progress import TrainingProgress
from generator.commands.status.runs import RunPhase
from generator.commands.status.servers import ServerState
from generator.diagnostics import some
from generator.kube.workload import controller_of
from generator.lifecycle.ledger import ListEntry
from generator.lifecycle.needs import read_needs
from generator.lifecycle.state import RunState
from generator.pipeline import Build
from generator.pipeline.servers import Serving
from generator.spec.layout import run_folder

_NOT_APPLIED = "Git lists it, but the cluster lacks it. Has the applier synced?"
_APPLIER_FAILS = "the applier is failing"
_ONCE_RENDERED = "it starts once it is merged and the workflow has rendered it"
_TO_LAUNCH = "to start it: gen render, commit and merge"
_NOT_STOPPED = "its spec does not stop it; see gen drift"
_NOT_LISTED = "Git does not list it"


class RunStatus(NamedTuple):
    cluster: str
    name: str
    revision: int
    workload: str
    namespace: str
    now: RunPhase
    listed: bool
    on_cluster: LiveRun | None
    recorded: bool
    launched: bool
    """Git knows that this revision was listed, so its end belongs in runs.yaml."""
    details: Details
    outdated: bool = False
    progress: TrainingProgress | None = None

    @property
    def key(self) -> tuple[str, str, int]:
        return self.cluster, self.name, self.revision

    @property
    def live(self) -> bool:
        return self.on_cluster is not None


class ServerStatus(NamedTuple):
    cluster: str
    name: str
    namespace: str
    now: ServerState
    listed: bool
    live: bool
    details: Details


def run_statuses(built: Build, cluster: str, observed: Observed | None) -> Iterator[RunStatus]:
    """`observed` is None if the cluster cannot be read. A run whose spec is gone or faulty is known from the base."""
    entries, needs = _known_runs(built, cluster)
    namespaces = {key: namespace for key, text in needs.items() if (namespace := read_needs(text).get("namespace"))}
    records = built.base.records | built.records
    live = {
        (run.name, run.revision): (key.namespace, run)
        for key, run in (observed.runs if observed else {}).items()
        if namespaces.get((run.name, run.revision), key.namespace) == key.namespace
    }
    for name, revision in sorted(entries.keys() | live.keys()):
        entry, record = entries.get((name, revision)), records.get((cluster, name, revision))
        namespace, found = live.get((name, revision), (namespaces.get((name, revision), ""), None))
        if found:
            now, details = found.state, of_object(found.manifest, found.workload, built.fleet.clusters.get(cluster))
        else:
            now, details = None, of_rendered(built, run_folder(cluster, name), needs[name, revision])
        listed = entry is not None and entry.state.is_applied
        if now is None and record:
            now = RunPhase(record.outcome, record.ended or None, record.reason)
        elif now is None:
            now = _absent_run(built, cluster, entries[name, revision], observed)
        elif not listed and not record:
            now = now._replace(reason=_with_note(now.reason, _NOT_LISTED))
        launched = entry is not None and entry.state is not RunState.WAITING
        workload = entry.workload if entry else name
        yield RunStatus(
            cluster, name, revision, workload, namespace, now, listed, found, bool(record), launched, details
        )


def _known_runs(built: Build, cluster: str) -> tuple[dict[tuple[str, int], ListEntry], dict[tuple[str, int], str]]:
    """Their entries and what they need, by name and revision."""
    listed = [run for runs in built.base.frozen.values() for run in runs if run.entry.state.is_applied]
    entries = {(run.entry.name, run.entry.revision): run.entry for run in listed if run.cluster == cluster}
    needs = {(run.entry.name, run.entry.revision): run.notes.needs for run in listed if run.cluster == cluster}
    for (home, name), slot in built.slots.items():
        if home == cluster and slot.draft:
            entries[name, slot.entry.revision], needs[name, slot.entry.revision] = slot.entry, slot.needs
    return entries, needs


def _absent_run(built: Build, cluster: str, entry: ListEntry, observed: Observed | None) -> RunPhase:
    if entry.state in (RunState.ARCHIVED, RunState.PAUSED):
        return RunPhase(entry.state.value)
    if entry.state is RunState.WAITING:
        return RunPhase("waiting", reason=f"after {some(built.slots[cluster, entry.name].waits_for)}")
    merged = built.base.entries.get(cluster, {}).get(entry.name)
    state, reason = _absence(
        built, observed, "workloads", merged if merged and merged.revision == entry.revision else None
    )
    return RunPhase(state, reason=reason)


def _absence(built: Build, observed: Observed | None, folder: str, merged: ListEntry | None) -> tuple[str, str]:
    """Why something that is listed here is not seen on its cluster. `merged` is its line on the base."""
    if built.base.commit and not (merged and merged.state.is_applied):
        why = (
            "its wait is over" if merged and merged.state is RunState.WAITING else f"{built.base.name} does not list it"
        )
        return "unmerged", f"{why}; {_ONCE_RENDERED if built.base.is_rendered_by_ci else _TO_LAUNCH}"
    if observed is None:
        return "unknown", ""
    return "missing", f"Git lists it, but {_APPLIER_FAILS}" if is_failing(observed.appliers, folder) else _NOT_APPLIED


def server_statuses(built: Build, cluster: str, observed: Observed | None) -> Iterator[ServerStatus]:
    merged = built.base.servers.get(cluster, {})
    servings = {name: serving for (home, name), serving in built.servers.items() if home == cluster}
    namespaces = {name: serving.server.placement.namespace for name, serving in servings.items()}
    live = {(key.name, key.namespace): found for key, found in (observed.servers if observed else {}).items()}
    for name, namespace in sorted(live.keys() | namespaces.items()):
        serving = servings[name] if namespaces.get(name) == namespace else None
        now, manifest = live.get((name, namespace), (None, controller_of(serving.objects if serving else ())))
        # A Server with an error is not among the servings.
        listed = serving.listed if serving else bool(built.findings.errors) and name in merged
        waits = f"after {some(serving.waits_for)}" if serving and serving.waits_for else ""
        if now is None and listed:
            now = ServerState(*_absence(built, observed, "servers", merged.get(name)))
        elif now is None:
            now = ServerState("waiting", waits)
        elif not listed:
            now = now._replace(reason=_with_note(now.reason, _NOT_LISTED))
        elif waits:
            now = now._replace(reason=_with_note(now.reason, f"its change waits, {waits}"))
        elif now.state == "stopped" and serving and not _is_meant_to_stop(serving):
            now = now._replace(reason=_NOT_STOPPED)
        elif observed and is_failing(observed.appliers, "servers"):
            now = now._replace(reason=_with_note(now.reason, f"may be out of date: {_APPLIER_FAILS}"))
        details = of_object(manifest, None, built.fleet.clusters.get(cluster))
        yield ServerStatus(cluster, name, namespace, now, listed, (name, namespace) in live, details)


def _is_meant_to_stop(serving: Serving) -> bool:
    return serving.server.spec.stopped or serving.server.spec.replicas == 0


def _with_note(reason: str, note: str) -> str:
    return f"{reason}; {note}" if reason else note
