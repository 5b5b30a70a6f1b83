"""Finds a run or a server among the rendered files."""

from generator.commands.run.job import LocalJob, read_job
from generator.diagnostics import Failure, suggest
from generator.kube.workload import objects_in
from generator.spec.layout import Files, FilesView

PREFIXES = {"workloads": "", "servers": "server/"}


def choose(files: FilesView, name: str, cluster: str | None = None) -> LocalJob:
    found: dict[str, dict[str, Files]] = {}
    for path, content in files.items():
        match path.split("/"):
            case [_, on, "workloads" | "servers" as section, folder, _]:
                found.setdefault(PREFIXES[section] + folder, {}).setdefault(on, {})[path] = content
    clusters = found.get(name) or found.get(f"server/{name}")
    name = name.removeprefix("server/")
    if not clusters:
        known = [each.removeprefix("server/") for each in found]
        variants = [each for each in known if each.startswith(f"{name}-")]
        raise Failure(f"there is no run or server named {name}", suggest("" if variants else name, variants or known))
    if cluster and cluster not in clusters:
        raise Failure(f"{name} is not on the cluster {cluster}", suggest(cluster, clusters))
    first, *others = (read_job(name, objects_in(clusters[on])) for on in ([cluster] if cluster else clusters))
    if any((each.container, each.pods, each.tpu) != (first.container, first.pods, first.tpu) for each in others):
        raise Failure(f"{name} differs between {', '.join(sorted(clusters))}", "Choose one with --cluster.")
    return first
