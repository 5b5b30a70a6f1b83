"""The Clusters that the repository has already, and what they lack for the imported specs."""

from collections.abc import Iterator, Mapping

from generator.commands.import_ import marks, writing
from generator.commands.import_.notes import Imported, Note, NoteLog, Spec
from generator.commands.import_.units import accelerator
from generator.diagnostics import Failure, Findings, nearest, some
from generator.resolve.fleet import Fleet
from generator.resolve.model import Cluster, Pool
from generator.spec.load.files import find_root
from generator.spec.load.project import load_project

Clusters = Mapping[str, Cluster]

_POOL_FIELDS = ("spot", "flexStart", "reservation", "reservationProject", "placementPolicy", "partition")


def clusters_around(folder: str) -> Clusters:
    """Empty outside a repository. Errors are left for `gen check` to report."""
    try:
        project = load_project(find_root(folder), Findings())
    except Failure:
        return {}
    return Fleet(project, Findings()).clusters if project else {}


def settle_cluster(user: Imported, known: Clusters, log: list[Note]) -> None:
    """A manifest does not say where it runs."""
    if len(known) == 1 and not marks.known(user.spec["cluster"]):
        (user.spec["cluster"],) = known
        NoteLog(log, user.line).assumed(f"took the cluster to be {user.spec['cluster']}, the repository's only one")


def instead(name: str, known: Clusters) -> str:
    """The end of the note that asks for a new Cluster."""
    if not known:
        return ""
    meant = nearest(name, known) if marks.known(name) else None
    choices = f"one of {some(known)}" if len(known) > 1 else some(known)
    return f", or --cluster takes {meant or choices}"


def report_lacks(cluster: Cluster, needed: Spec, users: list[Imported], notes: NoteLog) -> None:
    """`needed` is the Cluster that would be made for these users alone."""
    if lacking := {key: value for key, value in _lacking(cluster, needed, users) if value}:
        at = cluster.origin.position()
        notes.needs(f"add to the Cluster {cluster.name} ({at.file}:{at.line}): {writing.inline(lacking)}")


def report_queues(cluster: Cluster, queued: list[Imported], log: list[Note]) -> None:
    for user in queued:
        namespace, notes = user.spec.get("namespace", "default"), NoteLog(log, user.line)
        serving = {
            queue.local_queues[namespace]: name
            for name, queue in cluster.queues.items()
            if namespace in queue.local_queues
        }
        if not serving:
            notes.needs(
                f"no Queue of {cluster.name} serves the namespace {namespace}, so the run would start at once; "
                "add it to a Queue's `namespaces`"
            )
        elif user.local_queue not in serving:
            notes.changed(f"the run joins the Queue of its namespace, in place of the LocalQueue {user.local_queue}")
        elif len(serving) > 1:
            user.spec["queue"] = serving[user.local_queue]


def _lacking(cluster: Cluster, needed: Spec, users: list[Imported]) -> Iterator[tuple[str, Spec]]:
    named = {user.spec.get("pool") for user in users}
    pools = {}
    for name, wanted in needed["pools"].items():
        if not any(_fits(pool, wanted) and (name not in named or name == pool.name) for pool in cluster.pools.values()):
            pools[name] = wanted
    yield "pools", pools
    namespaces = {}
    for name, wanted in needed.get("namespaces", {}).items():
        has = cluster.accounts.get(name, {})
        accounts: Spec = {account: {} for account in wanted.get("serviceAccounts", ()) if account not in has}
        if accounts or not has:
            namespaces[name] = {"serviceAccounts": accounts} if accounts else {}
    yield "namespaces", namespaces


def _fits(pool: Pool, wanted: Spec) -> bool:
    """Its size is left for `gen check` to judge."""
    if "accelerator" in wanted and not accelerator(wanted["accelerator"]):
        return pool.accelerator is not None
    stated = pool.spec.model_dump(by_alias=True)
    alike = all(stated[key] == wanted[key] for key in _POOL_FIELDS if key in wanted)
    return alike and pool.accelerator == accelerator(wanted.get("accelerator", ""))
