"""A Cluster's pools: their machines, and the labels by which a pod finds them."""

from collections.abc import Iterator
from contextlib import contextmanager

from generator import catalog
from generator.catalog import CatalogError, Gpu, Machine, Tpu
from generator.diagnostics import Problem, Refusal, suggest
from generator.resolve.model import Pool, Requirement
from generator.spec.base import camel
from generator.spec.cluster import PoolSpec, Range

GKE = "cloud.google.com/"
NODE_POOL = GKE + "gke-nodepool"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
SPOT = GKE + "gke-spot"
RESERVATION = GKE + "reservation-name"
FLEX_START = GKE + "gke-flex-start"
PLACEMENT_POLICY = GKE + "placement-policy-name"
_ZONE = "topology.kubernetes.io/zone"
_MAX_SLICES = 2000
_OF_GPUS = ("gpus", "driver", "sharing", "partition", "fast_network")


@contextmanager
def catalog_errors(code: str, field: str) -> Iterator[None]:
    try:
        yield
    except CatalogError as error:
        raise Refusal(code, (field,), error.message, error.hint or "") from None


def resolve_pools(specs: dict[str, PoolSpec], problems: list[Problem]) -> dict[str, Pool]:
    pools = []
    for name, spec in specs.items():
        try:
            pools.append(_pool(name, spec))
        except Refusal as refusal:
            problems.append(refusal.problem._replace(path=("pools", name, *refusal.problem.path)))
    return {pool.name: pool._replace(exclusions=_exclusions(pool, pools)) for pool in pools}


def _pool(name: str, spec: PoolSpec) -> Pool:
    foreign: tuple[str, ...]
    with catalog_errors("accelerator", "accelerator"):
        accelerator = None if spec.accelerator is None else catalog.accelerator(spec.accelerator)
    if isinstance(accelerator, Tpu):
        kind, foreign = "TPU", ("nodes", *_OF_GPUS)
    else:
        kind, foreign = ("GPU", ("slices",)) if accelerator else ("CPU", ("slices", *_OF_GPUS))
    for field in foreign:
        if field in spec.model_fields_set:
            hint = {"nodes": "Count it in slices.", "slices": "Count it in nodes."}.get(field, "")
            raise Refusal("conflict", (camel(field),), f"a {kind} pool has no {camel(field)}", hint)
    if isinstance(accelerator, Gpu) and spec.partition is not None and spec.partition not in accelerator.partitions:
        hint = suggest(spec.partition, accelerator.partitions) if accelerator.mig else "It has no MIG; use sharing."
        raise Refusal("accelerator", ("partition",), f"{accelerator.name} has no partition {spec.partition}", hint)
    field, scale = ("slices", spec.slices) if kind == "TPU" else ("nodes", spec.nodes)
    least, size = (scale.min, scale.max) if isinstance(scale, Range) else (1, 1) if scale is None else (scale, scale)
    if least > size:
        raise Refusal("value", (field, "min"), f"min is {least}, which is more than max ({size})")
    if kind == "TPU" and size > _MAX_SLICES:
        raise Refusal("limit", (field,), f"a pool has at most {_MAX_SLICES:,} slices")
    pool = Pool(name, spec, accelerator, _machine(spec, accelerator), least, size, {})
    pool = pool._replace(selector=dict(_labels(pool)))
    if spec.placement_policy and PLACEMENT_POLICY not in pool.selector:
        raise Refusal("conflict", ("placementPolicy",), "only a tpu7x slice of several hosts has one", "Remove it.")
    return pool


def _machine(spec: PoolSpec, accelerator: Tpu | Gpu | None) -> Machine:
    named = spec.machine_type and spec.machine_type.lower()
    with catalog_errors("machine", "machineType" if named else "gpus"):
        if isinstance(accelerator, Tpu):
            return catalog.tpu_machine(accelerator, named)
        machine = catalog.machine(named) if named else None
        if accelerator:
            built_in = machine.count if machine and machine.accelerator == accelerator.name else 0
            return catalog.gpu_machine(accelerator, spec.gpus or built_in or catalog.gpu_counts(accelerator)[0], named)
    if machine is None:
        hint = "Add one, like machineType: e2-standard-4."
        raise Refusal("missing-field", (), "a pool without an accelerator needs a machineType", hint)
    if machine.accelerator:
        message = f"{machine.name} carries {machine.accelerator}, but the pool has no accelerator"
        raise Refusal("machine", ("machineType",), message, "Add accelerator: to the pool.")
    return machine


def usual_policy(tpu: Tpu, hosts: int) -> str | None:
    """The name that xpk gives the placement policy of a slice that needs one."""
    return f"tpu7x-{tpu.devices}-{tpu.topology}-placement-policy" if tpu.generation == "tpu7x" and hosts > 1 else None


def _labels(pool: Pool) -> Iterator[tuple[str, str]]:
    spec, accelerator = pool.spec, pool.accelerator
    if isinstance(accelerator, Tpu):
        yield GKE + "gke-tpu-accelerator", accelerator.label
        yield GKE + "gke-tpu-topology", accelerator.topology
        if usual := usual_policy(accelerator, pool.hosts):
            yield PLACEMENT_POLICY, spec.placement_policy or usual
    elif accelerator:
        yield GKE + "gke-accelerator", accelerator.label
    else:
        yield INSTANCE_TYPE, pool.machine.name
    if spec.partition:
        yield GKE + "gke-gpu-partition-size", spec.partition
    if spec.sharing:
        yield GKE + "gke-gpu-sharing-strategy", spec.sharing.strategy
        yield GKE + "gke-max-shared-clients-per-gpu", str(spec.sharing.clients)
    if spec.spot:
        yield SPOT, "true"
    if spec.reservation:
        yield RESERVATION, spec.reservation
    if spec.flex_start:
        yield FLEX_START, "true"


def _exclusions(pool: Pool, pools: list[Pool]) -> tuple[Requirement, ...]:
    """The node pool's name comes last: a pool that was made by hand or by xpk may have another name."""
    found = set()
    for other in pools:
        if other is pool or not pool.selector.items() <= other.selector.items():
            continue
        if extra := [key for key in other.selector if key not in pool.selector]:
            found.add(Requirement(extra[0], "DoesNotExist"))
        elif other.machine.name != pool.machine.name:
            found.add(Requirement(INSTANCE_TYPE, "In", (pool.machine.name,)))
        elif pool.spec.zones and other.spec.zones and set(pool.spec.zones).isdisjoint(other.spec.zones):
            found.add(Requirement(_ZONE, "In", pool.spec.zones))
        else:
            found.add(Requirement(NODE_POOL, "In", pool.node_pools))
    return tuple(sorted(found))
