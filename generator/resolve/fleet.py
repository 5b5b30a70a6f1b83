"""The platform: all Clusters, each with its pools and Queues, and the Teams."""

from generator.diagnostics import Findings, Problem, suggest
from generator.resolve.lookups import Scope, variables_of
from generator.resolve.model import Cluster, Queue
from generator.resolve.pools import resolve_pools
from generator.resolve.teams import Teams
from generator.resolve.templates import twice, unique
from generator.spec.cluster import ClusterSpec, QueueSpec
from generator.spec.load.document import Data, Document
from generator.spec.load.parse import BLANK
from generator.spec.load.project import Project

NO_QUEUE = "none"
_ADDRESS = ("kind", "name", "vars", "project", "location", "context")


class Fleet:
    def __init__(self, project: Project, findings: Findings) -> None:
        self._findings = findings
        self._unread = project.unread
        self._root = project.root
        self.teams = Teams(project, findings)
        self.variables = variables_of(project.config_document, project.config.vars)
        self.declared = unique(project.documents["Cluster"], findings)
        self.clusters: dict[str, Cluster] = {}
        """Those without an error in their fields, in the order of their names."""
        self.reachable: dict[str, Cluster] = {}
        """Also those with an error elsewhere than in their address, which then have nothing but that."""
        for name, document in sorted(self.declared.items()):
            if cluster := self._cluster(document, _stated(document), findings):
                self.clusters[name] = cluster
                cluster.has_all_queues = "Queue" not in project.unread
            address = {key: value for key, value in _stated(document).items() if key in _ADDRESS}
            if cluster := cluster or self._cluster(document, address, Findings()):
                self.reachable[name] = cluster
        for document in project.documents["Queue"]:
            self._add_queue(document)
        self.is_whole = len(self.clusters) == len(self.declared) and "Cluster" not in project.unread

    def may_have(self, name: str) -> bool:
        return name in self.declared or (bool(name) and name in self._unread and "Cluster" in self._unread)

    def missing(self, name: str) -> list[Problem]:
        """Why there is no such cluster, unless that is reported already."""
        if self.may_have(name):
            return []
        hint = suggest(name, self.declared, "Declare it with: gen new cluster NAME")
        return [Problem("reference", ("cluster",), f"there is no Cluster {name}", hint)]

    def _cluster(self, document: Document, data: Data, findings: Findings) -> Cluster | None:
        typed = data.get("vars")
        own = (
            {name: text if isinstance(text, str) else "" for name, text in typed.items()} if type(typed) is dict else {}
        )
        variables = self.variables | variables_of(document, own)
        scope = Scope({"name": document.name, "cluster.name": document.name}, variables, document.origin, findings)
        scope.values["cluster.project"] = str(scope.expand(data.get("project"), ("project",)))
        expanded = scope.expand({key: value for key, value in data.items() if key != "vars"})
        if typed is not None:  # A variable is expanded where it is used, since it may look up the run.
            expanded["vars"] = {k: "" if v is BLANK else v for k, v in typed.items()} if type(typed) is dict else typed
        if (spec := scope.validated(ClusterSpec, expanded)) is None:
            return None
        problems: list[Problem] = []
        cluster = Cluster(spec, document.origin, variables, resolve_pools(spec.pools, problems), self._root)
        findings.report(document.origin, problems)
        return cluster

    def _add_queue(self, document: Document) -> None:
        data = _stated(document)
        scope = Scope({"name": document.name}, self.variables, document.origin, self._findings)
        name = scope.expand(data.get("cluster"), ("cluster",))
        cluster = self.clusters.get(name) if isinstance(name, str) else None
        if cluster:
            scope.variables = cluster.variables
            scope.values |= {"cluster.name": cluster.name, "cluster.project": cluster.spec.project}
        else:
            scope.pending = ("vars", "cluster")
        spec = scope.model(QueueSpec, data)
        if spec and cluster:
            queue = _queue(spec, document, cluster)
            self._findings.report(document.origin, _queue_problems(queue, cluster))
            cluster.queues.setdefault(spec.name, queue)
            return
        self._findings.report(document.origin, self.missing(spec.cluster) if spec else ())
        for affected in [cluster] if cluster else self.clusters.values():
            affected.has_all_queues = False


def _stated(document: Document) -> dict[str, object]:
    return {key: value for key, value in document.data.items() if value is not None and value is not BLANK}


def _queue(spec: QueueSpec, document: Document, cluster: Cluster) -> Queue:
    named = spec.namespaces if isinstance(spec.namespaces, dict) else dict.fromkeys(spec.namespaces)
    quota: dict[str, int | None] = {}
    for name, pool in sorted(cluster.pools.items()):
        if spec.quota is not None and name in spec.quota:
            quota[name] = spec.quota[name]
        elif pool.accelerator is None:  # A quota of chips is not meant to shut CPU runs out.
            quota[name] = None
        elif spec.quota is None:
            quota[name] = pool.capacity
    return Queue(spec, document.origin, {namespace: local or spec.name for namespace, local in named.items()}, quota)


def _queue_problems(queue: Queue, cluster: Cluster) -> list[Problem]:
    problems = []
    if queue.name == NO_QUEUE:
        problems.append(Problem("name", ("name",), "a Queue cannot be called none: `queue: none` means no queue"))
    if first := cluster.queues.get(queue.name):
        return [twice(f"Queue {queue.name} of {cluster.name}", first.origin)]
    for index, (namespace, local) in enumerate(queue.local_queues.items()):
        path = ("namespaces", namespace if isinstance(queue.spec.namespaces, dict) else index)
        if namespace not in cluster.accounts:
            hint = suggest(namespace, cluster.accounts, "Declare it under the Cluster's namespaces.")
            problems.append(Problem("reference", path, f"{cluster.name} has no namespace {namespace}", hint))
        for other in cluster.queues.values():
            if other.local_queues.get(namespace) == local:
                message = f"the Queue {other.name} also has a LocalQueue {local} in {namespace}"
                problems.append(Problem("duplicate", path, message, "Give one of them another name."))
    for pool in queue.spec.quota or ():
        if pool not in cluster.spec.pools:
            hint = suggest(pool, cluster.spec.pools)
            problems.append(Problem("reference", ("quota", pool), f"{cluster.name} has no pool {pool}", hint))
    return problems
