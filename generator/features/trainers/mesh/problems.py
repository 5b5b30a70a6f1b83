"""What a launch would refuse, or silently get wrong, on its devices."""

from collections.abc import Iterator
from functools import lru_cache
from math import floor, isclose
from typing import Literal, NamedTuple

from generator.catalog import Tpu, sized_for
from generator.features.trainers.mesh.advice import lays_out, other_layouts, resize, spell, spell_sizes
from generator.features.trainers.mesh.axes import NETWORKS, axis_of, key, meant
from generator.features.trainers.mesh.group import FILL, LARGEST_AXIS, Group, read_group, size_of
from generator.features.trainers.mesh.launch import Launch
from generator.features.trainers.mesh.programs import OFF
from generator.features.trainers.mesh.settings import Setting
from generator.features.trainers.mesh.words import SpecPlace

_SPLIT = "allow_split_physical_axes"


class MeshProblem(NamedTuple):
    code: Literal["mesh-size", "mesh-layout", "mesh-axis", "mesh-fill", "batch-size"]
    message: str
    hint: str
    setting: Setting | None  # the one to change; None where a default is at fault
    place: SpecPlace  # of that setting, else of the program
    severity: Literal["error", "warning"] = "error"


def judge(launch: Launch, devices: int, slices: int, tpu: Tpu | None) -> list[MeshProblem]:
    """`devices` counts JAX devices a slice. On GPUs a node is a slice, and `tpu` is None."""
    return list(_judge(launch, devices, slices, tpu))


def mesh_sizes(launch: Launch, devices: int, slices: int) -> dict[str, int] | None:
    """The axes above 1, by key and with -1 filled in. None where the mesh is not wholly known, or is wrong."""
    groups = [read_group(launch, "ici", devices), read_group(launch, "dcn", slices)][: 1 + (slices > 1)]
    if _applies(launch, slices) and all(group.complete and group.adds_up and len(group.fills) < 2 for group in groups):
        return {key(group.network, axis): size for group in groups for axis, size in group.filled.items() if size > 1}
    return None


@lru_cache(maxsize=1024)
def _judge(launch: Launch, devices: int, slices: int, tpu: Tpu | None) -> tuple[MeshProblem, ...]:
    # Sizes mean little while a setting is misspelt.
    problems = list(_spelling(launch))
    if devices < 1 or slices < 1 or not _applies(launch, slices):
        return tuple(problems)
    if not problems:
        problems += _ici(launch, read_group(launch, "ici", devices), slices, tpu)
        problems += _dcn(launch, read_group(launch, "dcn", slices), "slice" if tpu else "node")
    return (*problems, *_batch(launch, devices * slices))


def _applies(launch: Launch, slices: int) -> bool:
    regrouped = launch.setting("num_slices")
    return launch.on_this_slice and (regrouped is None or regrouped.value in (str(FILL), str(slices)))


def _spelling(launch: Launch) -> Iterator[MeshProblem]:
    flags_only = launch.program == "shardings"
    for setting in launch.settings:
        name, value, typed, place = setting
        is_axis = any(axis_of(name, network) for network in NETWORKS)
        known = meant(name)
        if (known and (is_axis or launch.program != "other")) or (flags_only and is_axis and typed[0] != "-"):
            right = f"{'--' if flags_only or typed[0] == '-' else ''}{known or name}"
            yield MeshProblem("mesh-axis", f"{typed} is not a mesh axis", f"Did you mean {right}?", setting, place)
        elif is_axis and value is not None and launch.program != "other":
            size = size_of(value)
            if size is None or (flags_only and size == FILL):
                fill = "; shardings.py does not fill in -1." if flags_only else ", or -1 for what the other axes leave."
                message = f"{typed} is {value[:40]!r}, which is no size for a mesh axis"
                yield MeshProblem("mesh-size", message, f"Use a whole number of devices{fill}", setting, place)


def _ici(launch: Launch, group: Group, slices: int, tpu: Tpu | None) -> Iterator[MeshProblem]:
    split, custom = launch.setting(_SPLIT), launch.setting("custom_mesh")
    may_split = _is_on(split) if split else launch.defaults is None
    strict = None if may_split or (_is_on(custom) and slices > 1) else tpu
    if len(group.fills) > 1:
        yield _two_fills(launch, group)
    elif not group.adds_up:
        has = f"a {f'{tpu.name} slice' if tpu else 'node'} has {_counted(group.target, 'device')}"
        other = sized_for(tpu.generation, group.product) if tpu else None
        would_do = other and lays_out(group._replace(target=other.devices), strict and other)
        hardware = f"accelerator: {other.name}" if other and would_do else None
        yield _wrong_size(launch, group, strict, has, hardware, _why(group, tpu, slices))
    elif strict and not lays_out(group, strict):
        yield _no_layout(launch, group, strict)._replace(severity="warning" if _is_on(custom) else "error")


def _is_on(setting: Setting | None) -> bool:
    return setting is not None and (setting.value is None or setting.value.lower() not in OFF)


def _why(group: Group, tpu: Tpu | None, slices: int) -> str:
    """The misunderstanding that this product points to."""
    if slices > 1 and group.product == group.target * slices:
        return f"ICI axes span one {'slice' if tpu else 'node'}; DCN axes span the rest. "
    if tpu and tpu.generation in ("v4", "v5p") and group.product == 2 * group.target:
        return f"{tpu.generation} sizes count cores, two per chip. "
    if tpu and tpu.devices > tpu.chips == group.product:
        return f"A {tpu.generation} chip is two devices. "
    return ""


def _dcn(launch: Launch, group: Group, unit: str) -> Iterator[MeshProblem]:
    if len(group.fills) > 1 and group.target > 1:
        yield _two_fills(launch, group)
    elif not group.adds_up:
        other = f"{unit}s: {group.product}" if group.product < LARGEST_AXIS else None
        problem = _wrong_size(launch, group, None, f"the run has {_counted(group.target, unit)}", other)
        # On one slice MaxText refuses every DCN axis but diloco, while MaxDiffusion ignores them.
        ignored = launch.program == "maxdiffusion" or group.product == group.sizes.get("diloco")
        yield problem._replace(severity="warning" if ignored and group.target == 1 else "error")
    elif launch.program == "shardings" and group.complete and group.sizes["data"] != group.target:
        change = {axis: 1 for axis, size in group.sizes.items() if size > 1} | {"data": group.target}
        hint = f"Use {spell_sizes(launch, group, change)}."
        message = f"shardings.py wants dcn_data_parallelism to equal the {group.target} slices"
        yield MeshProblem("mesh-size", message, hint, *_blame(launch, group, list(change)))


def _two_fills(launch: Launch, group: Group) -> MeshProblem:
    names = {axis: key(group.network, axis) for axis in group.fills}
    default = next((axis for axis in group.fills if axis not in group.stated), None)
    origin = f"{names[default]} is -1 in {launch.config}. " if default else ""
    ones = dict.fromkeys([axis for axis in group.fills if axis != _last_stated(group)], 1)
    return MeshProblem(
        "mesh-fill",
        f"only one {group.network.upper()} axis may be -1, but {' and '.join(names.values())} are",
        f"{origin}Use {spell_sizes(launch, group, ones)}, or another size.",
        *_blame(launch, group, [_last_stated(group)]),
    )


def _last_stated(group: Group) -> str:
    return [axis for axis in group.stated if axis in group.fills][-1]


def _wrong_size(
    launch: Launch, group: Group, tpu: Tpu | None, has: str, other_hardware: str | None, why: str = ""
) -> MeshProblem:
    change = resize(group, tpu, "data" if group.network == "dcn" else "fsdp")
    axes = f"the {group.network.upper()} axes"
    product = group.product if group.product <= LARGEST_AXIS else f"more than {LARGEST_AXIS}"
    message = f"{axes} multiply to {product}, but {has}"
    if group.product < group.target and (group.fills or not group.complete):
        message += f", which {product} does not divide"
    defaults = [key(group.network, axis) for axis, size in group.sizes.items() if size > 1 and axis not in group.stated]
    why += "".join(f"{name} counts with its default. " for name in defaults)
    hint = f"{why}Use {spell_sizes(launch, group, change)}{f', or {other_hardware}' if other_hardware else ''}."
    return MeshProblem("mesh-size", message, hint, *_blame(launch, group, list(change)))


def _no_layout(launch: Launch, group: Group, tpu: Tpu) -> MeshProblem:
    used = {axis: size for axis, size in group.filled.items() if size > 1}
    options = [spell_sizes(launch, group, change) for change in other_layouts(group, tpu)]
    if launch.program != "shardings":
        options.append(f"{spell(launch, _SPLIT, 'true')}, which can be slower")
    chips = f"{tpu.topology} chips" + (", two devices each," if tpu.devices > tpu.chips else "")
    return MeshProblem(
        "mesh-layout",
        f"JAX cannot lay {' by '.join(f'{axis} {size}' for axis, size in used.items())} "
        f"onto the {chips} of a {tpu.name} slice",
        f"Each mesh axis must span whole physical axes. Use {'; or '.join(options)}.",
        *_blame(launch, group, [axis for axis in reversed(used) if group.sizes[axis] != FILL]),
    )


def _blame(launch: Launch, group: Group, axes: list[str]) -> tuple[Setting | None, SpecPlace]:
    setting = next((group.stated[axis] for axis in (*axes, *group.stated) if axis in group.stated), None)
    return setting, setting.place if setting else launch.place


def _batch(launch: Launch, devices: int) -> Iterator[MeshProblem]:
    setting = launch.setting("per_device_batch_size")
    if setting is None or launch.program in ("shardings", "other"):
        return
    try:
        batch = float(setting.value or "") * devices
        whole = floor(batch)
    except (ValueError, OverflowError):
        return
    if batch > 0 and not isclose(batch, round(batch)):
        sizes = " or ".join(spell(launch, setting.name, n / devices) for n in (whole, whole + 1) if n)
        yield MeshProblem(
            "batch-size",
            f"the global batch is not whole: {setting.value} a device on {_counted(devices, 'device')} is {batch:.10g}",
            f"The trainer rounds it down to {whole}. Use {sizes}.",
            setting,
            setting.place,
            "warning",
        )


def _counted(count: int, thing: str) -> str:
    """Without a comma in thousands, like the sizes beside it."""
    return f"{count} {thing}{'' if count == 1 else 's'}"
