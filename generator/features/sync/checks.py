"""Whether the applier reads what gen.yaml says. If not, runs freeze as launched although nothing applies them."""

import json
import posixpath
from collections.abc import Iterator

from generator.diagnostics import Problem
from generator.features.sync import tool_of
from generator.lifecycle.base import Base
from generator.lifecycle.git import normal_url
from generator.resolve.model import Cluster
from generator.spec.config import Sync
from generator.spec.layout import CONFIG, RENDERED
from generator.spec.load.document import Origin

_APPLIERS = {"argocd": ("Argo CD", "Application"), "configsync": ("Config Sync", "RootSync")}


def sync_problems(sync: Sync | None, base: Base) -> Iterator[Problem]:
    yield from _migration(sync, base)
    if sync is None or not base.commit:
        return
    here, stated = posixpath.normpath(base.here), posixpath.normpath(sync.path)
    if here != stated:
        place = "at the top" if here == "." else f"in {here}"
        read = posixpath.normpath(f"{stated}/{RENDERED}")
        message = f"the applier would read {read}/, but {CONFIG} is {place} of the Git repository"
        hint = f"Write path: {json.dumps(here, ensure_ascii=False)} under sync, and apply sync/ again."
        yield Problem("sync-path", ("sync", "path"), message, hint)


def tool_change(cluster: Cluster, sync: Sync, base: Base, config: Origin) -> Iterator[tuple[Origin, Problem]]:
    """An applier prunes only what it has applied, and `argocd app delete` deletes all of that."""
    folder, fork = f"{RENDERED}/{cluster.name}/sync", base.fork
    before = b"".join(fork.files_of(folder).values())
    old = next((tool for tool, (_, kind) in _APPLIERS.items() if f"\nkind: {kind}\n".encode() in before), None)
    entries = (*base.entries.get(cluster.name, {}).values(), *base.servers.get(cluster.name, {}).values())
    if old is None or old == (new := tool_of(cluster, sync)) or not any(each.state.is_applied for each in entries):
        return
    (old_name, old_kind), new_name = _APPLIERS[old], _APPLIERS[new][0]
    message = f"{cluster.name} moves to {new_name}, but {old_name} applies its runs and Servers until it is removed"
    hint = (
        f"Merge this alone, delete each {old_kind} of gen's with kubectl, and apply {folder}/. "
        "Merge nothing else in between: no tool would prune a run that leaves the list."
    ) + ("\nargocd app delete, without --cascade=false, would end every run." if old == "argocd" else "")
    is_in_config = not cluster.spec.sync and fork.sync and fork.sync.tool != sync.tool
    origin, path = (config, ("sync", "tool")) if is_in_config else (cluster.origin, ("sync",))
    yield origin, Problem("sync-change", path, message, hint)


def _migration(sync: Sync | None, base: Base) -> Iterator[Problem]:
    """Compares with the fork, so that a branch that is only behind is not blamed."""
    before = base.fork.sync
    if before and not sync:
        hint = "Its runs stay frozen. Delete the Applications or RootSyncs by hand, or restore sync."
        yield Problem("sync-change", (), f"sync is gone, but the applier still reads {base.name}", hint)
    if not sync:
        return
    changed = [field for field, value in _source(before).items() if _source(sync)[field] != value] if before else []
    if changed or base.is_former:
        field = changed[0] if changed else "branch"
        steps = "Merge this alone"
        if base.is_former or field != "path":
            steps += f", then push {base.name} to the branch {sync.branch} of {sync.repo}"
        message = f"sync.{field} has changed, but the applier reads {base.name} as before until it is told"
        hint = f"{steps}, then apply {RENDERED}/*/sync/ again. Merge nothing else in between."
        yield Problem("sync-change", ("sync", field), message, hint)


def _source(sync: Sync) -> dict[str, str]:
    return {"branch": sync.branch, "repo": normal_url(sync.repo), "path": sync.path}
