"""The work of `gen logs`. Errors in the specs do not stop it."""

import shlex
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from generator.commands.common.live_clusters import allow_sockets, contexts_of
from generator.commands.common.printing import print_errors, say
from generator.commands.common.terminal import printable
from generator.commands.logs import streams
from generator.commands.logs.choose import LogSource, PodChoice, choose_sources
from generator.commands.status.pods import why_waiting
from generator.commands.status.rows import run_statuses, server_statuses
from generator.diagnostics import Failure, Findings, some, suggest
from generator.kube.api.client import Client, connect
from generator.kube.api.errors import ClusterError, Forbidden
from generator.kube.api.logs import LOG_READER_HINT, list_pods
from generator.kube.objects import dig
from generator.pipeline import Build, build
from generator.spec.layout import RUN_LABEL, SERVER_LABEL
from generator.spec.load.files import find_root

POLL_SECONDS = 2.0


class LogRequest(NamedTuple):
    name: str
    choice: PodChoice
    follow: bool
    tail: int | None
    timestamps: bool


class LogTarget(NamedTuple):
    cluster: str
    label: str
    name: str
    namespace: str
    is_listed: bool


def print_logs(
    request: LogRequest, clusters: list[str], kubeconfig: str | None, context: str | None, base: str | None
) -> int:
    root, findings = find_root("."), Findings()
    if (built := build(root, findings, base)) is None:
        print_errors(findings, "text", root)
        return 1
    contexts = contexts_of(built, clusters, context)
    targets = _targets(built, list(contexts), request)
    cluster = targets[0].cluster
    try:
        client = connect(kubeconfig, contexts[cluster])
        sources = _sources(client, built, targets, request)
        allow_sockets(len(sources))
        if not request.choice.all_pods:
            say(f"{sources[0].container} in pod {sources[0].pod_name}{sources[0].note}")
        options = streams.LogOptions(request.follow, request.tail, request.timestamps, request.choice.all_pods)
        return 0 if streams.print_all(client, sources, options) else 2
    except ClusterError as error:
        raise Failure(f"{cluster}: {error}", LOG_READER_HINT if isinstance(error, Forbidden) else "") from None


def _targets(built: Build, clusters: list[str], request: LogRequest) -> list[LogTarget]:
    """A run goes before a Server of the same name. What is listed goes before what has ended."""
    pattern, runs, servers, known = request.name.removeprefix("server/"), [], [], set()
    for cluster in clusters:
        for run in run_statuses(built, cluster, None):
            known |= {run.name, run.workload}
            if fnmatchcase(run.name, request.name) or fnmatchcase(run.workload, request.name):
                runs.append(LogTarget(cluster, RUN_LABEL, run.name, run.namespace, run.listed))
        for server in server_statuses(built, cluster, None):
            known.add(server.name)
            if fnmatchcase(server.name, pattern):
                servers.append(LogTarget(cluster, SERVER_LABEL, server.name, server.namespace, server.listed))
    if not (found := runs or servers):
        hint = (
            "Its spec may have an error; run: gen check" if built.findings.errors else suggest(pattern, sorted(known))
        )
        raise Failure(f"there is no run or Server {pattern}", hint)
    found = list(dict.fromkeys([each for each in found if each.is_listed] or found))
    if len(homes := sorted({each.cluster for each in found})) > 1:
        raise Failure(f"{pattern} is on {some(homes)}", "Choose one with --cluster.")
    if len(names := sorted({each.name for each in found})) > 1 and not request.choice.all_pods:
        raise Failure(f"{pattern} matches {some(names)}", "Name one, or read them all with --all.")
    return found


def _sources(client: Client, built: Build, targets: list[LogTarget], request: LogRequest) -> list[LogSource]:
    """With -f it waits until there is something to read."""
    said = ""
    while not (sources := list(_started(found := _chosen(client, targets, request.choice)))):
        target = targets[0]
        if not found and (request.choice.previous or not target.is_listed):
            gone = "no pod of an earlier try left" if request.choice.previous else "no pods"
            raise Failure(f"{target.name} has {gone}", _cloud_logging_hint(built, target))
        reason = why_waiting([source.pod for source in found]) or ("" if found else "it has no pods yet")
        message = f"{target.name} has not started: {reason}".removesuffix(": ")
        if not request.follow or (found and all(dig(each.pod, "status", "phase") == "Failed" for each in found)):
            raise Failure(message, f"To see why, run: gen status {target.name}")
        if message != said:
            say(printable(said := message))
        time.sleep(POLL_SECONDS)
    return found if request.follow else sources


def _chosen(client: Client, targets: list[LogTarget], choice: PodChoice) -> list[LogSource]:
    pods = (list_pods(client, each.namespace, labelSelector=f"{each.label}={each.name}") for each in targets)
    return [source for of_one in pods if of_one for source in choose_sources(of_one, choice)]


def _started(sources: list[LogSource]) -> Iterator[LogSource]:
    return (source for source in sources if source.has_started)


def _cloud_logging_hint(built: Build, target: LogTarget) -> str:
    """Cloud Logging writes the dots of a pod's label as underscores."""
    key = target.label.replace(".", "_")
    query = f'resource.labels.cluster_name="{target.cluster}" labels."k8s-pod/{key}"="{target.name}"'
    cluster = built.fleet.clusters.get(target.cluster)
    project = ["--project", cluster.spec.project] if cluster else []
    command = shlex.join(["gcloud", "logging", "read", query, *project, "--freshness", "30d", "--limit", "200"])
    return f"Logs go with their pods, but Cloud Logging keeps those of pods that have run:\n{command}"
