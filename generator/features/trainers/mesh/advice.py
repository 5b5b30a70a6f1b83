"""The smallest change that fixes a mesh, in the spelling of the user's spec."""

from math import gcd, isqrt, log

from generator.catalog import Tpu
from generator.features.trainers.mesh.axes import key
from generator.features.trainers.mesh.group import FILL, Group, Sizes
from generator.features.trainers.mesh.launch import Launch
from generator.features.trainers.mesh.layout import fits, nearest


def spell(launch: Launch, name: str, value: object) -> str:
    """`name: value` for `args`, `name=value` on a command line."""
    setting = launch.setting(name)
    beside = setting or next(reversed(launch.settings), None)
    typed = setting.typed if setting else f"--{name}" if launch.program == "shardings" else name
    return f"{typed}: {value}" if beside is None or beside.place.field == "args" else f"{typed}={value}"


def spell_sizes(launch: Launch, group: Group, sizes: Sizes) -> str:
    return " with ".join(spell(launch, key(group.network, axis), size) for axis, size in sizes.items())


def lays_out(group: Group, tpu: Tpu | None) -> bool:
    return tpu is None or not group.complete or fits(tuple(group.filled.values()), tpu)


def other_layouts(group: Group, tpu: Tpu) -> list[Sizes]:
    """The changes that give the nearest meshes that fit. An axis of -1 follows by itself."""
    return [
        {axis: size for axis, size in zip(group.sizes, mesh, strict=True) if group.sizes[axis] not in (size, FILL)}
        for mesh in nearest(tuple(group.filled.values()), tpu)
    ]


def resize(group: Group, tpu: Tpu | None, usual_axis: str) -> Sizes:
    """Changes after which the axes multiply to the target, and fit `tpu` if there is one."""
    used = [axis for axis, size in group.sizes.items() if size > 1]
    used = used or [axis for axis in group.stated if axis in group.sizes] or [usual_axis]
    used.sort(key=lambda axis: -group.sizes[axis])
    single = [{axis: size} for axis in used for size in _divisors(group.target)]
    single = [change for change in single if (new := group.changed(change)).adds_up and lays_out(new, tpu)]
    if single:
        return min(single, key=lambda change: [round(abs(log(n / group.sizes[a])), 9) for a, n in change.items()])
    change, left = {}, group.target
    for axis in reversed(used):
        change[axis] = gcd(group.sizes[axis], left)
        left //= change[axis]
    if not group.fills:
        change[used[0]] *= left
    if tpu and not lays_out(group.changed(change), tpu):
        change |= other_layouts(group.changed(change), tpu)[0]
    return {axis: change[axis] for axis in used if change[axis] != group.sizes[axis]}


def _divisors(number: int) -> list[int]:
    small = [n for n in range(1, isqrt(number) + 1) if number % n == 0]
    return sorted({*small, *(number // n for n in small)})
