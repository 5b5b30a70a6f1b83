"""What the commands that edit specs must set. They work from drafts, so an error elsewhere does not stop them."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from generator.diagnostics import Failure, Problem, some, suggest
from generator.lifecycle.base import FrozenRun
from generator.lifecycle.rules import catch_up, next_state
from generator.pipeline import Build
from generator.resolve.drafts import Draft


class SpecEdit(NamedTuple):
    draft: Draft
    fields: dict[str, int]
    """Empty if the spec already has these values."""


class EditPlanner:
    def __init__(self, built: Build, unrendered: dict[str, list[FrozenRun]]) -> None:
        """`unrendered` are merged, and count as launched."""
        self._reconciler = built.reconciler
        self._base = base = built.base
        self._records = records = built.records
        self._servers = built.project.documents["Server"]
        self._used: dict[str, dict[str, int]] = {}
        """The highest revision that cannot be launched any more, by run and cluster."""
        for cluster, run, revision in sorted(base.records | records):
            self._used.setdefault(run, {})[cluster] = revision
        self._entries = {cluster: dict(entries) for cluster, entries in base.entries.items()}
        for launched in (each for runs in unrendered.values() for each in runs):
            self._entries.setdefault(launched.cluster, {})[launched.entry.name] = launched.entry
        for cluster, entries in self._entries.items():
            for run, entry in entries.items():
                used = self._used.setdefault(run, {})
                used[cluster] = max(used.get(cluster, 0), entry.revision - 1, entry.used_revision)

    def named(self, name: str, cluster: str | None) -> list[Draft]:
        """The run of that name, else the runs of that Workload. A pattern gives all runs that it matches."""
        drafts = self._reconciler.drafts
        if not set(name).isdisjoint("*?["):
            return self._matching(name, cluster)
        found = [draft for draft in drafts if draft.name == name] or [d for d in drafts if d.workload == name]
        if not found:
            self._refuse_servers(name)
        if not found and name in self._base.frozen and not any(name in e for e in self._base.fork.entries.values()):
            raise Failure(f"{self._base.name} has launched {name}, which this branch lacks", catch_up(self._base))
        if not found and name in self._used:
            raise Failure(f"the spec of {name} is gone", "Bring it back first; gen check says how.")
        if not found:
            names = {each: None for draft in drafts for each in (draft.workload, draft.name)}
            raise Failure(f"there is no run or Workload {name}", suggest(name, names))
        clusters = sorted({each for draft in found for each in self._reconciler.clusters_of(draft)})
        if cluster is not None:
            found = [draft for draft in found if cluster in self._reconciler.clusters_of(draft)]
            if not found:
                raise Failure(f"{name} is not on {cluster}", suggest(cluster, clusters))
        if len({id(draft.origin.document) for draft in found}) > 1:
            hint = f"Choose one with --cluster: {some(clusters, 8)}." if cluster is None and clusters else ""
            raise Failure(f"several Workloads give a run called {name}", hint or "Rename one of them.")
        return found

    def on_cluster(self, cluster: str | None) -> list[Draft]:
        known = sorted({*self._base.entries, *self._reconciler.fleet.declared})
        if cluster is not None and cluster not in known:
            raise Failure(f"there is no Cluster {cluster}", suggest(cluster, known))
        return [d for d in self._reconciler.drafts if cluster is None or cluster in self._reconciler.clusters_of(d)]

    def _matching(self, pattern: str, cluster: str | None) -> list[Draft]:
        drafts = self.on_cluster(cluster)
        found = [draft for draft in drafts if fnmatchcase(draft.name, pattern) or fnmatchcase(draft.workload, pattern)]
        if not found:
            self._refuse_servers(pattern)
            raise Failure(f"no run matches {pattern}" + (f" on {cluster}" if cluster else ""), "gen status lists them.")
        return found

    def _refuse_servers(self, pattern: str) -> None:
        if server := next((each for each in self._servers if fnmatchcase(each.name, pattern)), None):
            hint = f"To stop it, set stopped: true in {server.source.file}. Remove that to start it again."
            raise Failure(f"{server.name} is a Server, and this command is for runs", hint)

    def rerun(self, draft: Draft) -> SpecEdit:
        """A revision that the base has not seen is new enough. Without a base, none is known to be."""
        by_cluster = self._used.get(draft.name, {})
        used = max((by_cluster.get(each, 0) for each in self._reconciler.clusters_of(draft) or by_cluster), default=0)
        revision = max(used + 1, draft.revision + (not self._base.name))
        fields = {"revision": revision} if revision > draft.revision else {}
        marks = {"archived": draft.archived, "asRan": draft.life.as_ran}
        return SpecEdit(draft, fields | {mark: False for mark, is_set in marks.items() if is_set})

    def rerun_unfinished(self, draft: Draft) -> SpecEdit:
        """A run that has ended is marked instead, if its spec has changed."""
        if not self.has_ended(draft):
            return self.rerun(draft)
        is_edited = any(not run.is_launch_of(draft) for run in self._launched(draft))
        return SpecEdit(draft, {"asRan": True} if is_edited and not draft.life.as_ran else {})

    def _launched(self, draft: Draft) -> list[FrozenRun]:
        """At its present revision."""
        clusters = self._reconciler.clusters_of(draft)
        frozen = self._base.frozen.get(draft.name, [])
        return [run for run in frozen if run.cluster in clusters and run.entry.revision == draft.revision]

    def has_ended(self, draft: Draft) -> bool:
        """On all its clusters, or by being archived."""
        ended = {run.cluster for run in self._launched(draft) if not next_state(draft, run, self._records).is_active}
        return draft.archived or (bool(ended) and ended == set(self._reconciler.clusters_of(draft)))

    def is_stopping(self, draft: Draft) -> bool:
        """Whether the base still lists it without a recorded end, so that its spec must stay."""
        return any(self._may_run(draft, cluster) for cluster in self._reconciler.clusters_of(draft))

    def pause(self, draft: Draft) -> SpecEdit:
        return SpecEdit(draft, {} if draft.life.paused or self.has_ended(draft) else {"paused": True})

    def resume(self, draft: Draft) -> SpecEdit:
        return SpecEdit(draft, {"paused": False} if draft.life.paused else {})

    def archive(self, draft: Draft) -> SpecEdit:
        return SpecEdit(draft, {} if draft.archived else {"archived": True})

    def unfinished(self, draft: Draft, command: str) -> list[Problem]:
        """Why archiving it takes --stop."""
        clusters = [] if draft.archived else [c for c in self._reconciler.clusters_of(draft) if self._may_run(draft, c)]
        if not clusters:
            return []
        message = f"{draft.name} has no recorded end on {some(clusters)}, and archiving it would stop it"
        hint = f"If it has finished: gen status --record\nTo stop it: {command} --stop"
        if all((cluster, draft.name) in self._base.scheduled for cluster in clusters):
            message = f"{draft.name} has a schedule on {some(clusters)}, and archiving it would stop a running Job"
            hint = f"To let that finish and start no more: gen pause {draft.name}\nTo stop it: {command} --stop"
        return [Problem("in-use", (), message, hint)]

    def _may_run(self, draft: Draft, cluster: str) -> bool:
        if not self._base.name:
            return (cluster, draft.name, draft.revision) not in self._records
        entry = self._entries.get(cluster, {}).get(draft.name)
        return bool(entry and entry.state.is_active and (cluster, draft.name, entry.revision) not in self._records)
