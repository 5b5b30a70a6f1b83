"""MaxDiffusion takes the keys of the config file that it is given, each as the type of its value there."""

import ast
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from generator.features.trainers.settings.effective import Invocation, config_name, is_config_file
from generator.features.trainers.settings.layers import batch_rounds_to_zero
from generator.features.trainers.settings.objection import Objection, is_typo_of, nearest, wrong_choice
from generator.features.trainers.settings.release import Release, Values
from generator.features.trainers.settings.values import show

_PARSERS: dict[type, tuple[Callable[[str], Any], str]] = {
    bool: (lambda text: ("true", "false").index(text.lower()), "true or false"),
    int: (int, "a whole number"),
    float: (float, "a number"),
    list: (ast.literal_eval, "a Python list"),
    dict: (lambda text: {**json.loads(text)}, "a JSON object"),
}
# It reads flags and its own defaults before it calls the common parser.
_OWN_ARGUMENTS = "maxdiffusion.generate_flux2klein"
_BATCH = "per_device_batch_size"


def reads_config(module: str) -> bool:
    return module.rpartition(".")[2].startswith(("train", "generate")) and module != _OWN_ARGUMENTS


def check_maxdiffusion(release: Release, call: Invocation) -> Iterator[Objection]:
    words = call.arguments
    if not reads_config(call.module) or (words and _is_hidden(words[0].partition("=")[0]) and "." not in words[0]):
        return
    if not words or "=" in words[0]:
        hint = "Put it first, as in src/maxdiffusion/configs/base_2_base.yml."
        if not call.hidden_settings:
            yield Objection("MaxDiffusion needs a config file as its first argument", hint, None)
        return
    name = config_name(release, words[0])
    for key, (index, text) in _pairs(words).items():
        if text is None and not is_config_file(key):
            yield Objection(f"MaxDiffusion takes only key=value, not {show(key)}", f"Write {key}=VALUE.", index)
        elif name and not call.hidden_settings:
            yield from _argument(release, name, key, text, index)


def empty_batch(call: Invocation, devices: int) -> Iterator[Objection]:
    """Every version multiplies by the devices and rounds down."""
    index, text = _pairs(call.arguments).get(_BATCH, (0, None))
    if text and devices and reads_config(call.module):
        with suppress(ValueError):
            if float(text) * devices < 1:
                yield batch_rounds_to_zero(float(text), devices, index)


def _is_hidden(text: str) -> bool:
    return "\0" in text or "$" in text


def _pairs(words: tuple[str, ...]) -> dict[str, tuple[int, str | None]]:
    """The last argument of each key, with its index. The text is None for a word without `=`."""
    pairs: dict[str, tuple[int, str | None]] = {}
    for index, word in enumerate(words):
        key, equals, text = word.partition("=")
        if _is_hidden(key):
            pairs = {each: (at, "\0") for each, (at, _) in pairs.items()}  # it may override any of them
        elif not word.startswith("-") and (equals or (index and not words[index - 1].startswith("-"))):
            pairs[key] = (index, text if equals else None)
    return pairs


def _argument(release: Release, name: str, key: str, text: str | None, index: int) -> Iterator[Objection]:
    config: Values = release.configs[name]
    if text is None:
        yield Objection("MaxDiffusion reads only one config file", "Remove this one.", index)
    elif key not in config:
        close = nearest(key, config)
        is_typo = is_typo_of(key, close) and not any(key in other for other in release.configs.values())
        hint = f"Did you mean {close}?" if close else "Remove it, or use a config file that has it."
        yield Objection(f"{name} of {release.title} has no key {show(key)}", hint, index, is_near_miss=is_typo)
    elif config[key] is None:
        hint = "Set it in a config file of your own."
        yield Objection(f"MaxDiffusion cannot take {key} as an argument, because it is empty in {name}", hint, index)
    elif _is_hidden(text):
        return
    elif key in release.late_choices and text not in release.late_choices[key]:
        yield wrong_choice(release.title, key, text, release.late_choices[key], index)
    elif type(config[key]) in _PARSERS:
        parse, expected = _PARSERS[type(config[key])]
        try:
            parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            hint = f"MaxDiffusion reads it as the type of its value in {name}, {show(config[key])}."
            yield Objection(f"{key} must be {expected}, not {show(text)}", hint, index)
