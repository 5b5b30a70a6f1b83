"""The Cluster that imported Workloads and Servers need: described in a note, or printed with them."""

from generator import catalog
from generator.commands.import_ import marks, names, repository, writing
from generator.commands.import_.notes import Imported, Note, NoteLog, Spec
from generator.commands.import_.units import accelerator
from generator.diagnostics import Refusal
from generator.spec.values import amount

CLIENT_POOL = "cpu-np"  # where xpk runs a Pathways client
CLUSTER_QUEUE, LOCAL_QUEUE = "cluster-queue", "multislice-queue"
_SIZES = ("slices", "nodes")
_CPU_MACHINES = tuple(f"n2-standard-{cores}" for cores in (16, 32, 64, 128))


def pool_name(pool: Spec) -> str:
    name: str = pool.get("accelerator", "cpu")
    return name.lower() if marks.known(name) else "accelerators"


def queue(name: str, cluster: str, local_queues: dict[str, str]) -> Spec:
    """External, since rendering it would overwrite a queue that jobs are using."""
    return {"kind": "Queue", "name": name, "cluster": cluster, "namespaces": local_queues, "external": True}


def merged(specs: list[Imported], log: list[Note]) -> list[Imported]:
    """One Cluster per name: creating a cluster again resizes its pools, or adds to them."""
    first: dict[str, Spec] = {}
    kept = []
    for each in specs:
        if each.spec["kind"] != "Cluster" or first.setdefault(each.spec["name"], each.spec) is each.spec:
            kept.append(each)
            continue
        pools = first[each.spec["name"]]["pools"]
        for name, pool in each.spec["pools"].items():
            if same := next((other for other in pools.values() if _sizeless(other) == _sizeless(pool)), None):
                _grow(same, pool)
            else:
                pools[names.unused(name, set(pools))] = pool
        NoteLog(log, each.line).changed(f"the cluster {each.spec['name']} is created again; one Cluster has all pools")
    return kept


def _sizeless(pool: Spec) -> Spec:
    return {key: value for key, value in pool.items() if key not in _SIZES}


def _grow(pool: Spec, wanted: Spec) -> None:
    for key in _SIZES:
        if isinstance(pool.get(key), int) and isinstance(wanted.get(key), int):
            pool[key] = max(pool[key], wanted[key])


def completed(specs: list[Imported], log: list[Note], make: bool, known: repository.Clusters) -> list[Imported]:
    """Declares on each Cluster what its users need. One that the input lacks is made, or else asked for."""
    declared = {each.spec["name"]: each.spec for each in specs if each.spec["kind"] == "Cluster"}
    users: dict[str, list[Imported]] = {}
    for each in specs:
        if each.spec["kind"] in ("Workload", "Server") or each.parts:
            _assume_the_same(each, list(declared), log)
            if not make and each.spec["cluster"] not in declared:
                repository.settle_cluster(each, known, log)
            users.setdefault(each.spec["cluster"], []).append(each)
    made: list[Imported] = []
    for name, group in users.items():
        place = {key: value for each in group for key, value in each.place.items() if value}
        cluster = declared.get(name) or {"kind": "Cluster", "name": name, **place, "pools": {}}
        parts = [part for each in group for part in each.parts or [each]]
        _assume_the_accelerator(cluster["pools"], parts, log)
        pools = [_declare(cluster, each, name in declared) for each in parts]
        for each in group:
            _make_room_for_all_roles(each, cluster)
        queues = [each.spec for each in specs if each.spec["kind"] == "Queue" and each.spec["cluster"] == name]
        notes = NoteLog(log, group[0].line)
        if name not in declared and name in known:
            if make:
                notes.changed(f"the repository has the Cluster {name} already, so none is printed")
            repository.report_lacks(known[name], cluster, parts, notes)
            repository.report_queues(known[name], _without_a_queue(group, queues), log)
            _choose_queues(group, queues)
            continue
        if name not in declared and not make:
            needed = writing.inline({key: value for key, value in cluster.items() if key not in ("kind", "name")})
            notes.needs(f"a Cluster with {needed}; --with-cluster prints one{repository.instead(name, known)}")
            for missing in _missing_queues(name, group, queues):
                notes.needs(f"a Queue with {writing.inline({key: missing[key] for key in ('namespaces', 'external')})}")
            _choose_queues(group, queues)
            continue
        for each, pool in zip(parts, pools, strict=True):
            if sum(_hardware(other) == _hardware(each.pool) for other in cluster["pools"].values()) > 1:
                each.spec["pool"] = pool
            if "pathways" in each.spec:
                _choose_client_pool(each.spec["pathways"], cluster["pools"])
        added = _missing_queues(name, group, queues)
        _choose_queues(group, queues + added)
        made += [Imported(spec, group[0].line, {}, {}) for spec in [_whole(cluster)] * (name not in declared) + added]
    return [*made, *specs]


def for_these(name: str, users: list[Imported]) -> Spec:
    """A Cluster with nothing but what they need. Each gets its `pool`."""
    cluster = {"kind": "Cluster", "name": name, "project": "project", "location": "us-east5", "pools": {}}
    for user in users:
        user.spec["pool"] = _declare(cluster, user)
    return cluster


def _make_room_for_all_roles(user: Imported, cluster: Spec) -> None:
    """They run at the same time."""
    totals: dict[str, Spec] = {}
    for role in user.parts if "roles" in user.spec else ():
        total = totals.setdefault(_declare(cluster, role, True), {})
        total |= {key: total.get(key, 0) + size for key in _SIZES if isinstance(size := role.pool.get(key), int)}
    for name, total in totals.items():
        _grow(cluster["pools"][name], total)


def _assume_the_same(user: Imported, declared: list[str], log: list[Note]) -> None:
    """A page that creates a cluster and runs on it often spells the blank for its name in two ways."""
    name = user.spec["cluster"]
    if len(declared) == 1 and name != declared[0] and all(map(marks.MARK.fullmatch, (name, declared[0]))):
        NoteLog(log, user.line).assumed(f"took {name} to be the cluster that is created as {declared[0]}")
        user.spec["cluster"] = declared[0]


def _assume_the_accelerator(pools: dict[str, Spec], users: list[Imported], log: list[Note]) -> None:
    """Where the cluster's is left open. A second pool would lack the first one's zone and reservation."""
    accelerated = [each for each in users if "accelerator" in each.pool]
    blank = [name for name, pool in pools.items() if not marks.known(pool.get("accelerator", ""))]
    if len(blank) != 1 or len({_hardware(each.pool) for each in accelerated}) != 1:
        return
    pool, user = pools[blank[0]], accelerated[0]
    lacking = all(_hardware(other) != _hardware(user.pool) for other in pools.values())
    if lacking and "slices" in pool and "slices" in user.pool:
        NoteLog(log, user.line).assumed(
            f"took {pool['accelerator']} to be {user.pool['accelerator']}, which this runs on"
        )
        pool |= {key: user.pool[key] for key in ("accelerator", "machineType") if key in user.pool}


def _choose_client_pool(pathways: Spec, pools: dict[str, Spec]) -> None:
    on_cpu = [name for name, pool in pools.items() if "accelerator" not in pool]
    if len(on_cpu) > 1:
        pathways.setdefault("pool", CLIENT_POOL if CLIENT_POOL in on_cpu else on_cpu[0])


def _whole(cluster: Spec) -> Spec:
    cluster.setdefault("project", marks.fill("the ID of the project"))
    cluster.setdefault("location", marks.fill("the region or zone of the cluster"))
    return cluster


def _serving(queues: list[Spec], user: Imported) -> dict[str, str]:
    """The Queues of the user's namespace, by the name of their LocalQueue."""
    namespace = user.spec.get("namespace", "default")
    return {each["namespaces"][namespace]: each["name"] for each in queues if namespace in each["namespaces"]}


def _without_a_queue(users: list[Imported], queues: list[Spec]) -> list[Imported]:
    return [each for each in users if each.local_queue and each.local_queue not in _serving(queues, each)]


def _missing_queues(cluster: str, users: list[Imported], queues: list[Spec]) -> list[Spec]:
    """A run names only its LocalQueue, so that name stands for the ClusterQueue too, except for xpk's."""
    taken = {each["name"] for each in queues}
    made: dict[str, Spec] = {}
    for user in _without_a_queue(users, queues):
        if (local := user.local_queue) not in made:
            made[local] = queue(names.unused(CLUSTER_QUEUE if local == LOCAL_QUEUE else local, taken), cluster, {})
        made[local]["namespaces"][user.spec.get("namespace", "default")] = local
    return list(made.values())


def _choose_queues(users: list[Imported], queues: list[Spec]) -> None:
    """A run stays in its own queue, and one that had none stays out of them."""
    for user in users:
        serving = _serving(queues, user)
        if user.spec["kind"] == "Workload" and len(serving) > bool(user.local_queue):
            user.spec["queue"] = serving.get(user.local_queue, "none")


def _declare(cluster: Spec, user: Imported, is_in_the_input: bool = False) -> str:
    """Adds the user's namespace, account and pool, and returns the pool's name."""
    namespace, account = user.spec.get("namespace", "default"), user.spec.get("serviceAccount")
    if namespace != "default" or account:
        entry = cluster.setdefault("namespaces", {}).setdefault(namespace, {})
        if account:
            entry.setdefault("serviceAccounts", {})[account] = {}
    pools: dict[str, Spec] = cluster["pools"]
    if "pathways" in user.spec and all("accelerator" in pool for pool in pools.values()):
        pools[user.spec["pathways"].get("pool", CLIENT_POOL)] = {"machineType": "n2-standard-64", "nodes": 1}
    wanted = user.pool if "accelerator" in user.pool else {"machineType": _cpu_machine(user.spec)} | user.pool
    ignored = (*_SIZES, "accelerator", *["fastNetwork"] * is_in_the_input)
    for name, pool in pools.items():
        alike = all(pool.get(key) == value for key, value in user.pool.items() if key not in ignored)
        alike &= (
            bool(user.pool.keys() - _SIZES) or "pool" in user.spec or _has_room(pool.get("machineType", ""), user.spec)
        )
        if alike and _hardware(pool) == _hardware(wanted) and name == user.spec.get("pool", name):
            _grow(pool, wanted)
            return name
    name = user.spec.get("pool") or names.unused(pool_name(wanted), set(pools))
    pools[name] = dict(wanted)
    return name


def _cpu_machine(spec: Spec) -> str:
    return next((name for name in _CPU_MACHINES if _has_room(name, spec)), _CPU_MACHINES[-1])


def _has_room(machine: str, spec: Spec) -> bool:
    """For the main container. True where that cannot be known."""
    try:
        cpu, memory = (amount(str(spec.get("resources", {}).get(key, 0))) for key in ("cpu", "memory"))
        room = catalog.allocatable(catalog.machine(machine))
    except (Refusal, catalog.CatalogError):
        return True
    return not room or (cpu * 1000 <= room[0] and memory <= room[1])


def _hardware(pool: Spec) -> object:
    """The same for every spelling of one accelerator."""
    return accelerator(pool.get("accelerator", "")) or pool.get("accelerator")
