"""What MaxText's validator lets through, and its trainer or its layers refuse once the devices are in use."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from generator.diagnostics import counted
from generator.features.trainers.settings.derived import UNDECIDED, RunValues
from generator.features.trainers.settings.effective import EffectiveSettings
from generator.features.trainers.settings.objection import Objection, wrong_choice
from generator.features.trainers.settings.values import show

RunCheck = Callable[[RunValues], Iterator[Objection]]
_NO_ATTENTION = ("simple", "simple_mlp")
# Decoders whose every layer has the same KV heads, in the standard attention module.
_STANDARD_ATTENTION = (
    "default", "llama2", "llama4", "mistral", "mixtral", "gemma", "gemma2", "gemma3",
    "qwen2", "qwen3", "qwen3_moe", "gpt_oss", "olmo3",
)  # fmt: skip
_SHORT_DTYPES = ("bf16", "fp8", "fp16", "fp32")
_GPU_KERNELS = ("cudnn_flash_te", "cudnn_flash_jax")
_SHORTEST_FLASH = 128
"""For shorter sequences, `autoselected` means dot_product."""


def run_checks(values: RunValues, *checks: RunCheck) -> Iterator[Objection]:
    """A check ends silently at the first value that it cannot know."""
    for check in checks:
        with suppress(*UNDECIDED):
            yield from check(values)


def blame(settings: EffectiveSettings, *keys: str) -> int | str | None:
    return next((settings.stated[key] for key in keys if key in settings.stated), None)


def late_choices(values: RunValues) -> Iterator[Objection]:
    settings = values.settings
    for key, choices in settings.release.late_choices.items():
        value = settings.known(key)
        if key in settings.stated and isinstance(value, str) and value and value not in choices:
            objection = wrong_choice(settings.release.title, key, value, choices, settings.stated[key])
            yield objection._replace(fatal=key != "attention" or settings.get("decoder_block") not in _NO_ATTENTION)


def optimizer_dtype(values: RunValues) -> Iterator[Objection]:
    """NumPy reads mu_dtype, and knows more names than MaxText lists, so only obvious typos are reported."""
    settings, name = values.settings, values("mu_dtype")
    choices = settings.release.keys["weight_dtype"].choices
    if "mu_dtype" in settings.stated and name and name not in choices:
        objection = wrong_choice(settings.release.title, "mu_dtype", name, choices, settings.stated["mu_dtype"])
        if name.lower() in _SHORT_DTYPES or objection.is_near_miss:
            yield objection


def parameter_scale(values: RunValues) -> Iterator[Objection]:
    scale = values("global_parameter_scale")
    if scale < 1 or scale.bit_count() != 1:
        hint = "Use 1, 2, 4, 8 and so on, or set sizes such as base_emb_dim yourself."
        source = blame(values.settings, "global_parameter_scale")
        yield Objection(f"global_parameter_scale must be a power of two, not {scale}", hint, source)


def kv_heads(values: RunValues) -> Iterator[Objection]:
    if not _has_standard_attention(values):
        return
    settings, query, heads = values.settings, values("num_query_heads"), values("num_kv_heads")
    if heads < 1 or query % heads:
        hint = "Make base_num_query_heads a multiple of base_num_kv_heads."
        source = blame(settings, "base_num_kv_heads", "base_num_query_heads")
        yield Objection(f"{query} query heads cannot be grouped over {heads} KV heads", hint, source)
        return
    if values("fused_qkv") or values("ici_context_autoregressive_parallelism") > 1 or values.size("stage") > 1:
        return
    axes = [axis for axis in values.physical_axes("kv_heads") if axis not in values.physical_axes("embed_attn")]
    if heads % (shards := values.size(*axes)):
        keys = [f"{n}_{axis}_parallelism" for axis in axes for n in ("ici", "dcn") if values.axis_size(n, axis) > 1]
        hint = f"Make {' * '.join(keys)} a divisor of {heads}, and give the other devices to ici_fsdp_parallelism."
        yield Objection(f"{counted(heads, 'KV head')} cannot be split {shards} ways", hint, blame(settings, *keys))


def _has_standard_attention(values: RunValues) -> bool:
    return values("decoder_block") in _STANDARD_ATTENTION and values("attention_type") not in ("mla", "compressed")


def training_steps(values: RunValues) -> Iterator[Objection]:
    if (values("learning_rate_schedule_steps") if values("steps") == -1 else values("steps")) < 1:
        hint = "Set steps to a positive number. With -1 it is learning_rate_schedule_steps."
        yield Objection("the run has no steps to train", hint, blame(values.settings, "steps"))


def empty_batch(values: RunValues) -> Iterator[Objection]:
    """For gen-server. MaxText's trainer accepts an empty batch, and the mesh check warns of it."""
    if values("micro_batch_size_to_train_on") < 1:
        source = blame(values.settings, "per_device_batch_size")
        yield batch_rounds_to_zero(values("per_device_batch_size"), values("num_target_devices"), source)


def input_batch(values: RunValues) -> Iterator[Objection]:
    """Below one per device, MaxText loads a whole batch and drops the rest. Above, it loads what it is told to."""
    per_device = values("per_device_batch_size")
    if per_device < 1 or per_device == int(per_device) or values.peek("expansion_factor_real_data") > 0:
        return
    batch = values("micro_batch_size_to_train_on") * values("gradient_accumulation_steps")
    shards = values.size(*values.physical_axes(values.standard("input_data_sharding_logical_axes")[0]))
    if batch % shards and not values.peek("enable_diloco") and values.mesh_fits_devices():
        hint = f"Use per_device_batch_size={int(per_device)} or {int(per_device) + 1}."
        source = blame(values.settings, "per_device_batch_size")
        yield Objection(f"a global batch of {batch} cannot be split over {shards} data shards", hint, source)


def batch_rounds_to_zero(per_device: float, devices: int, source: int | str | None) -> Objection:
    message = f"the global batch is empty: {show(per_device)} per device, times {devices}, rounds down to 0"
    return Objection(message, f"Use per_device_batch_size={1 / devices} or more.", source)


def tpu_attention(values: RunValues) -> Iterator[Objection]:
    if values("attention") in _GPU_KERNELS and values("decoder_block") not in _NO_ATTENTION:
        message = f"attention={values('attention')} needs an NVIDIA GPU, and this is a TPU"
        yield Objection(message, "Use attention=flash.", blame(values.settings, "attention"))


def tpu_batch(values: RunValues) -> Iterator[Objection]:
    """The flash kernel gives each data and FSDP shard whole sequences."""
    is_long = values("max_target_length") >= _SHORTEST_FLASH
    is_flash = values("attention") == "flash" or (values("attention") == "autoselected" and is_long)
    if not is_flash or values("decoder_block") in _NO_ATTENTION or values.size("stage", "diloco") > 1:
        return
    batch, shards = values("micro_batch_size_to_train_on"), values.size("data", "fsdp")
    if batch % shards and not values.peek("use_batch_split_schedule") and values.mesh_fits_devices():
        devices = values("num_target_devices")
        yield Objection(
            f"flash attention cannot split a global batch of {batch} over {shards} data and FSDP shards",
            f"Use per_device_batch_size={show((batch // shards + 1) * shards / devices)}, "
            "or move devices to ici_tensor_parallelism or ici_context_parallelism.",
            blame(values.settings, "per_device_batch_size"),
        )


def tpu_decoding(values: RunValues) -> Iterator[Objection]:
    if values("attention") == "flash" and not values("use_ragged_attention") and _has_standard_attention(values):
        hint = "Use attention=dot_product or attention=autoselected."
        yield Objection("flash attention cannot decode on a TPU", hint, blame(values.settings, "attention"))
