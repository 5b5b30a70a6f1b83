"""Drift over a repository's clusters, with what Git knows of each difference."""

from pathlib import Path

from generator.commands.common.live_clusters import read_all
from generator.commands.drift.cluster import Comparison, Drift, compare_cluster
from generator.kube.api.errors import ClusterError
from generator.kube.api.inventory import Inventory
from generator.kube.manifest import HOLD_DATA
from generator.kube.overlay import Overlay
from generator.pipeline import Build
from generator.spec.layout import RENDERED, REVISION_LABEL, RUN_LABEL, SERVER_LABEL


def survey(built: Build, contexts: dict[str, str], kubeconfig: str | None) -> dict[str, Comparison]:
    overlay = Overlay(Path(built.project.root), built.files)

    def compare(inventory: Inventory, cluster: str) -> Comparison:
        wanted = overlay.objects(f"{RENDERED}/{cluster}") if cluster in built.fleet.clusters else []
        found = compare_cluster(inventory, cluster, wanted)
        return found._replace(drift=[_explained(drift, cluster, built) for drift in found.drift])

    return {
        cluster: Comparison(0, [], [str(found)], []) if isinstance(found, ClusterError) else found
        for cluster, found in read_all(contexts, kubeconfig, compare).items()
    }


def _explained(drift: Drift, cluster: str, built: Build) -> Drift:
    if drift.drift == "not-installed":
        return drift
    if built.base.commit and _is_unmerged(drift, cluster, built):
        return drift._replace(unmerged=True, note=f"{built.base.name} differs from these specs here")
    if drift.drift == "orphan" and drift.key.kind.name in HOLD_DATA:
        return drift._replace(note="never pruned, since it may hold data; delete it by hand")
    if drift.drift == "orphan" and _is_recorded(drift, cluster, built):
        return drift._replace(note="its end is recorded, and nothing has pruned it yet")
    return drift


def _is_recorded(drift: Drift, cluster: str, built: Build) -> bool:
    run, revision = drift.labels.get(RUN_LABEL, ""), drift.labels.get(REVISION_LABEL, "")
    return revision.isdecimal() and (cluster, run, int(revision)) in built.records


def _is_unmerged(drift: Drift, cluster: str, built: Build) -> bool:
    """Whether the base, which the applier reads, differs from these specs here."""
    base, run, server = built.base, drift.labels.get(RUN_LABEL), drift.labels.get(SERVER_LABEL)
    if drift.file and base.files.get(drift.file) != built.files.get(drift.file):
        return True
    if run:
        entry = base.entries.get(cluster, {}).get(run)
        listed = entry and entry.state.is_applied and str(entry.revision) == drift.labels.get(REVISION_LABEL)
        return bool(listed) == (drift.drift == "orphan")
    if server:
        entry = base.servers.get(cluster, {}).get(server)
        serving = built.servers.get((cluster, server))
        return bool(entry and entry.state.is_applied) != bool(serving and serving.listed)
    return False
