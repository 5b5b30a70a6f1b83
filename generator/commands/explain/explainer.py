"""What a name refers to, as plain data: the JSON of `gen explain`, from which its text is made too."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from generator.commands.explain.kubectl import commands
from generator.commands.explain.shape import mesh, pools, shape
from generator.commands.explain.values import typed_values, values
from generator.commands.plan.outdated import RunKey, outdated_runs
from generator.diagnostics import Findings, Refusal
from generator.features import checks
from generator.features.batch.render import run_objects
from generator.features.serving.engines.vllm_settings import vllm_coverage
from generator.features.serving.estimate import estimate_server
from generator.features.trainers.estimate.runs import estimate_run
from generator.features.trainers.settings.coverage import settings_coverage
from generator.kube.folders import object_files
from generator.lifecycle.state import RunState
from generator.pipeline import Build
from generator.resolve.drafts import Draft, all_drafts
from generator.resolve.model import Cluster, Queue, Run, Server
from generator.spec.layout import Files, by_folder, run_folder, server_folder
from generator.spec.load.document import Document, Origin
from generator.spec.load.project import Project

Explanation = dict[str, Any]


def names(project: Project) -> list[str]:
    """Of all specs and runs."""
    drafts, _ = all_drafts(project.documents["Workload"], Findings())
    return [*(each.name for kind in project.documents.values() for each in kind), *(draft.name for draft in drafts)]


class Explainer:
    """Resolves the subject again, even a launched run, so that `findings` holds only its own."""

    def __init__(self, build: Build) -> None:
        self.findings = Findings()
        self.findings.ignored = build.findings.ignored
        self._build = build
        self._resolver = build.resolver(self.findings)
        self._drafts, _ = all_drafts(build.project.documents["Workload"], Findings())

    def clusters(self) -> list[Explanation]:
        return [_cluster(cluster) for cluster in self._build.fleet.reachable.values()]

    def named(self, name: str) -> Iterator[Explanation]:
        """Names are unique within a kind and a cluster, so one name may match several things."""
        drafts = [draft for draft in self._drafts if name in (draft.name, draft.workload)]
        outdated = outdated_runs(self._build, {draft.name for draft in drafts})
        for draft in drafts:
            yield from (self._run(run, draft, outdated) for run in self._resolver.runs(draft))
        for document in self._documents("Server", name) or self._documents("Server", name.removesuffix("-canary")):
            yield from (
                self._server(each) for each in self._resolver.servers(document) if name in (each.name, document.name)
            )
        for cluster in self._build.fleet.clusters.values():
            if cluster.name == name:
                yield _cluster(cluster)
            if name in cluster.queues:
                yield _queue(cluster.queues[name], cluster)
        for document in self._documents("Template", name):
            if inherited := self._resolver.inherit((document.data,), document.origin):
                yield _subject(document.name, None, document.origin) | {"values": typed_values(*inherited)}

    def _documents(self, kind: str, name: str) -> list[Document]:
        return [document for document in self._build.project.documents[kind] if document.name == name]

    def _run(self, run: Run, draft: Draft, outdated: set[RunKey]) -> Explanation:
        cluster = run.placement.cluster.name
        slot = self._build.slots.get((cluster, run.name))
        frozen = bool(slot and slot.frozen)
        is_active = bool(slot and slot.draft and slot.entry.state.is_active)
        entry = slot.entry if slot else None
        if slot and not slot.draft:  # Its edit was refused, so it stays as the base has it.
            entry = self._build.base.entries.get(cluster, {}).get(run.name)
        record = self._build.records.get((cluster, run.name, draft.revision))
        for part in () if frozen else run.parts:
            self.findings.report(part.origin, checks.run_problems(part))
        files = self._folders.get(run_folder(cluster, run.name), {})
        life = {
            "workload": draft.workload,
            "revision": draft.revision,
            "state": entry.state if entry else None,
            "waitsFor": list(slot.waits_for) if slot and slot.entry.state is RunState.WAITING else [],
            "outcome": record.outcome if record else None,
            "frozen": frozen,
            "outdated": (cluster, run.name) in outdated if is_active else frozen and _would_differ(run, files),
            "queue": run.placement.queue.name if run.placement.queue else None,
            "sweep": draft.sweep,
            "estimate": estimate_run(run).as_json(),
        }
        roles = {part.roles[0].name: _pods(part, files) for part in run.parts} if run.spec.roles else None
        return _subject(run.name, cluster, run.origin) | life | _pods(run.parts[0], files) | {"roles": roles}

    def _server(self, server: Server) -> Explanation:
        cluster = server.placement.cluster.name
        self.findings.report(server.origin, checks.server_problems(server))
        serving = self._build.servers.get((cluster, server.name))
        state = {
            "state": serving and (RunState.LISTED if serving.listed else RunState.WAITING),
            "waitsFor": serving.waits_for if serving else [],
            "estimate": estimate_server(server).as_json(),
        }
        files = self._folders.get(server_folder(cluster, server.name), {})
        return _subject(server.name, cluster, server.origin) | state | _pods(server, files)

    @cached_property
    def _folders(self) -> dict[str, Files]:
        return by_folder(self._build.files)


def _subject(name: str, cluster: str | None, origin: Origin) -> Explanation:
    file, line = origin.position()[:2]
    return {"kind": origin.document.kind, "name": name, "cluster": cluster, "file": file, "line": line}


def _pods(subject: Run | Server, files: Files) -> Explanation:
    placement = subject.placement
    return {
        "namespace": placement.namespace,
        "serviceAccount": placement.account,
        "shape": shape(placement),
        "mesh": mesh(subject),
        "settings": _coverage(subject),
        "values": values(subject.spec, subject.origin, placement.cluster.variables),
        "commands": commands(files, placement.cluster.context),
    }


def _coverage(subject: Run | Server) -> list[dict[str, Any]]:
    if isinstance(subject, Server) and subject.spec.engine == "vllm":
        return vllm_coverage(subject)
    return settings_coverage(subject)


def _cluster(cluster: Cluster) -> Explanation:
    spec = cluster.spec
    return _subject(cluster.name, cluster.name, cluster.origin) | {
        "project": spec.project,
        "location": spec.location,
        "context": cluster.context,
        "pools": pools(cluster),
        "values": values(spec, cluster.origin, cluster.variables),
    }


def _queue(queue: Queue, cluster: Cluster) -> Explanation:
    return _subject(queue.name, cluster.name, queue.origin) | {
        "quota": {pool: cluster.nominal_quota(queue, pool) for pool in queue.quota},
        "localQueues": queue.local_queues,
        "values": values(queue.spec, queue.origin, cluster.variables),
    }


def _would_differ(run: Run, launched: Files) -> bool:
    """The header does not count: a spec may move to another file."""
    try:
        today = object_files(run_folder(run.placement.cluster.name, run.name), run_objects(run), "")
    except Refusal:
        return True
    return any(launched.get(path, b"").partition(b"\n")[2] != content for path, content in today.items())
