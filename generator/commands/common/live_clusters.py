"""Which clusters a command reads, and reading all of them at once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from generator.diagnostics import Failure, some, suggest
from generator.kube.api.client import CONNECTIONS, connect
from generator.kube.api.errors import ClusterError
from generator.kube.api.inventory import Inventory, in_parallel
from generator.kube.api.kubeconfig import Kubeconfig
from generator.pipeline import Build

R = TypeVar("R")


def contexts_of(built: Build, names: Sequence[str], context: str | None) -> dict[str, str]:
    """By cluster; no `names` means all. One whose spec is gone or faulty can still be read, given its context."""
    known = {name: cluster.context for name, cluster in built.fleet.reachable.items()}
    for name in names:
        if name in known:
            continue
        if name not in built.base.entries and not built.fleet.may_have(name):
            raise Failure(f"there is no Cluster {name}", suggest(name, known))
        if not context:
            raise Failure(f"the spec of the Cluster {name} is gone or has an error", "Fix it, or pass --context.")
    chosen = sorted(set(names or known))
    if not chosen and not built.findings.errors:
        raise Failure("there is no Cluster to read", "Declare one with: gen new cluster NAME")
    if not context:
        return {name: known[name] for name in chosen}
    if not names and len(chosen) > 1:
        chosen = [name for name in chosen if known[name] == context] or chosen
    if len(chosen) > 1:
        raise Failure(f"--context is for one cluster, not for {some(chosen)}", "Name one with --cluster.")
    return dict.fromkeys(chosen, context)


def read_all(
    contexts: dict[str, str], kubeconfig: str | None, read: Callable[[Inventory, str], R]
) -> dict[str, R | ClusterError]:
    """By cluster: the result of `read`, or why it cannot be read."""
    allow_sockets(len(contexts) * CONNECTIONS)
    shared = Kubeconfig(kubeconfig)
    results = in_parallel(lambda name: read(Inventory(connect(shared, contexts[name])), name), contexts, len(contexts))
    return dict(zip(contexts, results, strict=True))


def allow_sockets(count: int) -> None:
    """A shell on macOS allows 256 open files unless a program asks for more."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft != resource.RLIM_INFINITY:
            wanted = soft + count if hard == resource.RLIM_INFINITY else min(soft + count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
