"""The work of `gen schemas pull`."""

from collections.abc import Sequence
from pathlib import Path

from generator.commands.common.printing import print_findings, print_unreadable, say
from generator.diagnostics import Failure, Findings, counted, some, suggest
from generator.kube.api.errors import ClusterError
from generator.kube.schema import crds
from generator.resolve.fleet import Fleet
from generator.spec.load.files import find_root
from generator.spec.load.project import load_project


def pull_schemas(clusters: Sequence[str] = (), kubeconfig: str | None = None, context: str | None = None) -> int:
    """Returns the exit code. No `clusters` means all; one that cannot be read does not stop the others.

    Only the Clusters must be valid, since an old schema may be what a run fails on.
    """
    root, findings = find_root("."), Findings()
    project = load_project(root, findings)
    fleet = project and Fleet(project, findings)
    if not fleet or not (fleet.is_whole or (clusters and set(clusters) <= set(fleet.clusters))):
        print_findings(findings.sorted(), "text", root)
        return 1
    for name in clusters:
        if name not in fleet.clusters:
            raise Failure(f"there is no Cluster {name}", suggest(name, fleet.clusters))
    names = list(dict.fromkeys(clusters or fleet.clusters))
    if not names:
        raise Failure("there is no Cluster to pull from", "Declare one with: gen new cluster NAME")
    if context and len(names) > 1:
        raise Failure("--context is for one cluster, and there are several", "Name it with --cluster.")
    code = 0
    for name in names:
        try:
            _pull(Path(root), name, kubeconfig, context or fleet.clusters[name].context)
        except ClusterError as error:
            print_unreadable({name: [str(error)]})
            code = 2
    return code


def _pull(root: Path, cluster: str, kubeconfig: str | None, context: str) -> None:
    from generator.commands.schemas.live import pull
    from generator.kube.api.client import connect

    files, missing = pull(connect(kubeconfig, context), crds.KINDS)
    crds.store(root, cluster, files)
    lacks = f"; the cluster lacks {some(missing, len(missing))}" if missing else ""
    say(f"{crds.FOLDER}/{cluster}/: wrote {counted(len(files), 'file')}{lacks}")
