"""TPU slices: the topologies of each generation, and the default topology of each size."""

from functools import cache
from math import prod
from typing import NamedTuple

from generator.catalog.errors import CatalogError, nearest_sizes, number
from generator.diagnostics import either

Dims = tuple[int, ...]


class Tpu(NamedTuple):
    """One slice."""

    name: str  # by size where this topology is the size's default, else by topology
    generation: str
    label: str  # the value of cloud.google.com/gke-tpu-accelerator
    topology: str
    dims: Dims
    chips: int
    devices: int  # as JAX counts them
    hbm_gib: int  # of one chip


class TpuGeneration(NamedTuple):
    label: str
    cores: int  # what one chip adds to the number in a size
    devices: int  # JAX devices per chip
    hbm_gib: int
    small: tuple[Dims, ...]  # the topologies that are not made of 4x4x4 cubes
    max_cubes: int = 0
    any_order: bool = False  # whether 8x4x4 exists beside 4x4x8
    compact_up_to: int = 0  # chips; up to here a size means its most compact topology
    preferred: tuple[Dims, ...] = ()  # past that it means one of these, else the thinnest, as in xpk


_FLAT = ((1, 1), (2, 2), (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16))
_SUB_CUBE = ((2, 2, 1), (2, 2, 2), (2, 2, 4), (2, 4, 4))
_LONGEST_AXIS = 256

GENERATIONS = {
    "v4": TpuGeneration(
        "tpu-v4-podslice", 2, 1, 32, _SUB_CUBE, 64, any_order=True,
        preferred=((4, 8, 8), (8, 8, 8), (8, 8, 12), (8, 8, 16), (8, 16, 16)),
    ),
    "v5e": TpuGeneration("tpu-v5-lite-podslice", 1, 1, 16, _FLAT),
    "v5p": TpuGeneration(
        "tpu-v5p-slice", 2, 1, 95, _SUB_CUBE, 140, compact_up_to=6144, preferred=((12, 24, 24), (16, 20, 28)),
    ),
    "v6e": TpuGeneration("tpu-v6e-slice", 1, 1, 32, _FLAT),
    "tpu7x": TpuGeneration(
        "tpu7x", 2, 2, 192, ((1, 1, 1), *_SUB_CUBE), 144, compact_up_to=6144,
        preferred=((12, 24, 24), (16, 16, 32), (16, 20, 28), (16, 24, 24)),
    ),
}  # fmt: skip
ALIASES = {"v5litepod": "v5e"}


def tpu(generation: str, shape: str) -> Tpu:
    """The slice of a generation with this size (`32`) or topology (`2x2x4`)."""
    size = number(shape)
    if size is not None:
        return _by_size(generation, size)
    parts = [number(part) for part in shape.split("x")]
    dims = tuple(part for part in parts if part is not None)
    if len(dims) != len(parts):
        example = _slice(generation, GENERATIONS[generation].small[3])
        raise CatalogError(
            f"a {generation} slice needs a size or a topology" + (f", and {shape!r} is neither" if shape else ""),
            f"Write, for example, {example.name} or {generation}-{example.topology}.",
        )
    if dims not in _topologies(generation, prod(dims)):
        raise CatalogError(f"{generation} has no topology {shape}", _topology_hint(generation, dims))
    return _slice(generation, dims)


@cache
def tpus() -> tuple[Tpu, ...]:
    """Every slice, by generation and size; a size's default topology comes first."""
    return tuple(
        _slice(generation, dims)
        for generation in GENERATIONS
        for chips in _chip_counts(generation)
        for dims in _topologies(generation, chips)
    )


def sized_for(generation: str, devices: int) -> Tpu | None:
    """The usual slice of a generation with this many JAX devices, if there is one."""
    chips, rest = divmod(devices, GENERATIONS[generation].devices)
    found = () if rest else _topologies(generation, chips)
    return _slice(generation, found[0]) if found else None


def _slice(generation: str, dims: Dims) -> Tpu:
    facts, chips, topology = GENERATIONS[generation], prod(dims), "x".join(map(str, dims))
    shape = chips * facts.cores if dims == _topologies(generation, chips)[0] else topology
    return Tpu(
        f"{generation}-{shape}", generation, facts.label, topology, dims, chips, chips * facts.devices, facts.hbm_gib
    )


@cache
def _topologies(generation: str, chips: int) -> tuple[Dims, ...]:
    """The topologies with this many chips, the default first."""
    facts = GENERATIONS[generation]
    cubes, rest = divmod(chips, 64)
    if rest or not 0 < cubes <= facts.max_cubes:
        return tuple(dims for dims in facts.small if prod(dims) == chips)
    sides = [n for n in range(1, _LONGEST_AXIS // 4 + 1) if cubes % n == 0]
    found = [
        (4 * a, 4 * b, 4 * c)
        for a in sides
        for b in sides
        for c in sides
        if a * b * c == cubes and (facts.any_order or a <= b <= c)
    ]
    if chips <= facts.compact_up_to:
        return tuple(sorted(found, key=lambda dims: (dims[2], -dims[0])))
    return tuple(sorted(found, key=lambda dims: dims not in facts.preferred))


def _chip_counts(generation: str) -> list[int]:
    facts = GENERATIONS[generation]
    counts = [*map(prod, facts.small), *range(64, 64 * facts.max_cubes + 1, 64)]
    return [chips for chips in counts if _topologies(generation, chips)]


def _by_size(generation: str, size: int) -> Tpu:
    cores = GENERATIONS[generation].cores
    found = () if size % cores else _topologies(generation, size // cores)
    if found:
        return _slice(generation, found[0])
    near = nearest_sizes(size, (chips * cores for chips in _chip_counts(generation)))
    unit = "cores, two per chip" if cores == 2 else "chips"
    raise CatalogError(
        f"{generation} has no slice of size {size}",
        f"{generation} sizes count {unit}. Use {either(f'{generation}-{n}' for n in near)}.",
    )


def _topology_hint(generation: str, dims: Dims) -> str:
    chips = prod(dims)
    if same_size := _topologies(generation, chips):
        options = [other for other in same_size if sorted(other) == sorted(dims)][:1] or list(same_size[:3])
    else:
        options = [_topologies(generation, n)[0] for n in nearest_sizes(chips, _chip_counts(generation))]
    return f"Use {either(f'{generation}-{_slice(generation, option).topology}' for option in options)}."
