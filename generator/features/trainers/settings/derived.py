"""Values that MaxText computes from its settings and its devices, and that its rules then read."""

from collections.abc import Callable
from math import prod
from typing import Any

from generator.features.trainers.settings.effective import AXIS_RULES, EffectiveSettings
from generator.features.trainers.settings.values import UNKNOWN_VALUE

FILL = -1
_KEY_OF_AXIS = {"stage": "pipeline", "model": "tensor"}


class UnknownValueError(Exception):
    """A value depends on something that only the pod knows."""


UNDECIDED = (UnknownValueError, ArithmeticError, LookupError, TypeError, ValueError, AttributeError)
"""What reading a rule may raise. A user may give `.inf`, and a fork may have changed the type of any key."""


class RunValues:
    """The settings of one run with what follows from them. Remembers which keys were read."""

    def __init__(self, settings: EffectiveSettings, devices: int, slices: int) -> None:
        """`devices` counts those of one slice, and is 0 if unknown."""
        self.settings = settings
        self.devices = devices
        self.slices = slices
        self.read: dict[str, Any] = {}
        """The settings that explain the last result."""
        self.touched: set[str] = set()
        """All settings that it depends on."""

    def __call__(self, key: str) -> Any:
        """Raises UnknownValueError."""
        return DERIVED[key](self) if key in DERIVED else self.setting(key)

    def setting(self, key: str) -> Any:
        self.touched.add(key)
        value = self.settings.known(key)
        if value is UNKNOWN_VALUE:
            raise UnknownValueError(key)
        self.read[key] = value
        return value

    def peek(self, key: str) -> Any:
        """Reads a key that nearly always has its default, and so would not help to explain a finding."""
        self.touched.add(key)
        value = self.settings.known(key) if key in self.settings.release.keys else None
        if value is UNKNOWN_VALUE:
            raise UnknownValueError(key)
        return self.setting(key) if key in self.settings.stated else value

    def hardware(self) -> tuple[int, int]:
        """Devices per slice, and slices."""
        elsewhere = ("compile_topology", "internal_compile", "subslice_shape", "elastic_enabled")
        if not self.devices or any(map(self.peek, elsewhere)) or self.peek("num_slices") not in (FILL, self.slices):
            raise UnknownValueError("devices")
        return self.devices, self.slices

    def axis_size(self, network: str, axis: str) -> int:
        """Of `ici` or `dcn`, with -1 filled in."""
        size = self.peek(_axis_key(network, axis)) or 1
        if size == 1 or axis not in (axes := self.standard("mesh_axes")):
            return 1
        if size != FILL:
            return int(size)
        others = [self.peek(_axis_key(network, each)) or 1 for each in axes if each != axis]
        total = self.hardware()[network == "dcn"]
        if min(others, default=1) < 1 or total % prod(others):
            raise UnknownValueError(axis)
        return int(total // prod(others))

    def size(self, *axes: str) -> int:
        return prod(self.axis_size(network, axis) for axis in axes for network in ("ici", "dcn"))

    def mesh_fits_devices(self) -> bool:
        """If it does not, that has its own finding, and the batch is not to blame."""
        return self.size(*self.standard("mesh_axes")) == prod(self.hardware())

    def standard(self, key: str) -> list[Any]:
        """`mesh_axes` or the axis rules, unless a custom mesh replaces them."""
        value = self.peek(key)
        if self.peek("custom_mesh_and_rule") or key in self.settings.stated or not isinstance(value, list):
            raise UnknownValueError(key)
        return value

    def physical_axes(self, logical: str) -> list[str]:
        axes = next((rule[1] for rule in self.standard(AXIS_RULES) if rule[0] == logical), None)
        return [axes] if isinstance(axes, str) else list(axes or ())


def _axis_key(network: str, axis: str) -> str:
    return f"{network}_{_KEY_OF_AXIS.get(axis, axis)}_parallelism"


def _scaled(key: str, step: int) -> Callable[[RunValues], int]:
    """Each doubling of global_parameter_scale doubles, in turn, the heads and MLP, the embedding, and the layers."""

    def scaled(values: RunValues) -> int:
        scale = values.peek("global_parameter_scale")
        if scale < 1 or scale.bit_count() != 1:
            raise UnknownValueError(key)
        return int(values.setting(key) << (scale.bit_length() - 1 + step) // 3)

    return scaled


def _micro_batch(values: RunValues) -> int:
    return int(prod(values.hardware()) * values.setting("per_device_batch_size"))


def _expert_parallelism_enabled(values: RunValues) -> bool:
    keys = [f"{network}_{axis}_parallelism" for axis in values.physical_axes("exp") for network in ("ici", "dcn")]
    return any(values.setting(key) != 1 for key in keys)


def _context_size(network: str) -> Callable[[RunValues], Any]:
    def size(values: RunValues) -> Any:
        values.standard(AXIS_RULES)
        return values.setting(f"{network}_{values.peek('context_sharding')}_parallelism")

    return size


DERIVED: dict[str, Callable[[RunValues], Any]] = {
    "num_query_heads": _scaled("base_num_query_heads", 2),
    "num_kv_heads": _scaled("base_num_kv_heads", 2),
    "mlp_dim": _scaled("base_mlp_dim", 2),
    "moe_mlp_dim": _scaled("base_moe_mlp_dim", 2),
    "emb_dim": _scaled("base_emb_dim", 1),
    "num_decoder_layers": _scaled("base_num_decoder_layers", 0),
    "num_target_devices": lambda values: prod(values.hardware()),
    "num_slices": lambda values: values.hardware()[1],
    "micro_batch_size_to_train_on": _micro_batch,
    "expert_parallelism_enabled": _expert_parallelism_enabled,
    "ici_context_size": _context_size("ici"),
    "dcn_context_size": _context_size("dcn"),
    "ici_fsdp_size": lambda values: values.axis_size("ici", "fsdp") * values.axis_size("ici", "fsdp_transpose"),
    "dcn_fsdp_size": lambda values: values.axis_size("dcn", "fsdp") * values.axis_size("dcn", "fsdp_transpose"),
}
