"""All that is checked of one start of MaxText."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from generator.features.trainers.settings import arguments, layers, traps
from generator.features.trainers.settings.combinations import refused_combinations
from generator.features.trainers.settings.derived import RunValues
from generator.features.trainers.settings.effective import TRAIN, EffectiveSettings, Invocation
from generator.features.trainers.settings.objection import Objection

SERVE = "gen_server.serve"
_TRAINS = (TRAIN, "maxtext.trainers.post_train.sft.train_sft_native")
_FINE_TUNES = ("maxtext.trainers.post_train.sft.train_sft", "maxtext.trainers.post_train.dpo.train_dpo")
_COMPILES = "maxtext.trainers.pre_train.train_compile"
_DECODES = ("maxtext.inference.decode", "maxtext.inference.maxengine.maxengine_server", SERVE)
FULLY_CHECKED = (*_TRAINS, *_FINE_TUNES, _COMPILES, *_DECODES)
"""The other programs validate another class, or add settings of their own, so only their keys are checked."""


class RunHardware(NamedTuple):
    kind: Literal["tpu", "gpu", "cpu"]
    devices: int
    """Per slice, or 0 if unknown."""
    slices: int


def check_maxtext(
    call: Invocation, settings: EffectiveSettings, hardware: RunHardware, version_is_known: bool = True
) -> Iterator[Objection]:
    if call.module not in FULLY_CHECKED:
        if call.module in settings.release.programs:
            yield from arguments.unknown_keys(settings, frozenset(settings.release.other_keys))
        return
    values = RunValues(settings, hardware.devices, hardware.slices)
    misspelled = [*arguments.malformed_arguments(call, settings), *arguments.unknown_keys(settings)]
    yield from misspelled
    yield from arguments.wrong_values(settings)
    yield from arguments.conflicts(call, settings)
    yield from layers.run_checks(values, layers.late_choices, layers.optimizer_dtype, layers.parameter_scale)
    # The rest would be about the defaults of the keys that were meant.
    if version_is_known and not misspelled:
        yield from layers.run_checks(values, *_run_checks(call.module, hardware.kind == "tpu"))
        yield from refused_combinations(values)


def _run_checks(module: str, on_tpu: bool) -> list[layers.RunCheck]:
    checks: list[layers.RunCheck] = [layers.kv_heads]
    if module == SERVE:
        checks.append(layers.empty_batch)
    if module in _TRAINS:
        checks += [layers.training_steps, traps.synthetic_data, traps.schedule_ends_early, traps.lost_output]
    if module not in _DECODES:
        checks += [layers.input_batch, traps.unused_remat_tensors]
    if on_tpu and module != _COMPILES:
        checks += [layers.tpu_attention, layers.tpu_decoding if module in _DECODES else layers.tpu_batch]
    return checks
