"""The objects that point an applier at a cluster's overlay. They are applied by hand, outside that overlay."""

from generator.features.sync.argocd import applications, health_checks
from generator.features.sync.configsync import root_sync
from generator.kube.manifest import Manifest
from generator.resolve.model import Cluster
from generator.spec.config import Sync

PATCHED_KIND = "ConfigMap"
"""Files of this kind in sync/ are patches, not complete objects."""


def tool_of(cluster: Cluster, sync: Sync) -> str:
    return cluster.spec.sync or sync.tool


def sync_objects(cluster: Cluster, sync: Sync) -> tuple[list[Manifest], dict[str, Manifest]]:
    """The objects to apply, and patches (by file name) for objects of the applier's own installation."""
    if tool_of(cluster, sync) == "configsync":
        return [root_sync(cluster.name, sync)], {}
    return applications(cluster.name, sync), {"health-checks.yaml": health_checks(sync.namespace)}
