"""MaxText's arguments and M_* variables, one at a time: their form, their keys and the types of their values."""

from collections.abc import Iterator
from typing import Any

from generator.features.trainers.settings.effective import (
    EffectiveSettings,
    Invocation,
    flatten,
    groups,
    is_config_file,
)
from generator.features.trainers.settings.objection import Objection, is_typo_of, nearest, wrong_choice
from generator.features.trainers.settings.release import Release, shipped, shipped_names
from generator.features.trainers.settings.values import REFUSED, UNKNOWN_VALUE, describe_type, show

# What other trainers, or older versions, call a key.
_OTHER_NAMES = {
    "batch_size": "per_device_batch_size",
    "checkpoint_every": "checkpoint_period",
    "enable_profiler": "profiler",
    "lr": "learning_rate",
    "max_steps": "steps",
    "max_train_steps": "steps",
    "model": "model_name",
    "num_steps": "steps",
    "output_dir": "base_output_directory",
    "seq_len": "max_target_length",
}


def malformed_arguments(call: Invocation, settings: EffectiveSettings) -> Iterator[Objection]:
    for index, word in enumerate(call.arguments):
        key, equals, text = word.partition("=")
        if word.startswith("-") and (name := key.lstrip("-").replace("-", "_")) in settings.release.keys:
            value = text if equals and text.isprintable() else "VALUE"
            hint = f"Write {name}={value}, or in a map {name}: {value}."
            yield Objection(f"MaxText takes key=value, not flags such as {key}", hint, index, is_near_miss=True)
    for index, (key, given, parsed) in settings.arguments.items():
        if given is None and is_config_file(key):
            hint = "Move it before the other arguments."
            yield Objection("MaxText reads a config file only from its first argument", hint, index)
        elif parsed is REFUSED:
            hint = f"""Put quotes inside the argument: {key}="'VALUE'"."""
            yield Objection(f"MaxText reads the value of {key} as YAML, and this is not valid YAML", hint, index)


def unknown_keys(settings: EffectiveSettings, also_known: frozenset[str] = frozenset()) -> Iterator[Objection]:
    release = settings.release
    for index, argument in settings.arguments.items():
        if argument.key in release.keys or (argument.text is None and is_config_file(argument.key)):
            continue
        for key, _ in flatten(release, argument.key, argument.value):
            top = key.partition(".")[0].partition("[")[0]
            takes_more = top in release.keys and {"any", "dict"}.intersection(release.keys[top].types)
            if not (key in release.keys or key in groups(release) or takes_more or top in also_known):
                yield _unknown_key(release, key, index)._replace(fatal=top not in release.lenient_groups)


def _unknown_key(release: Release, key: str, index: int) -> Objection:
    grouped = next((name for name in release.keys if name.partition(".")[2] == key), None)
    close = grouped or _OTHER_NAMES.get(key) or nearest(key, release.keys)
    is_typo = is_typo_of(key, close)
    has_it = _versions_with(key)
    hints = [f"Did you mean {close}?"] if close else []
    hints += [f"It is a key of {' and '.join(has_it)}; name your version with `trainer`."] if has_it else []
    hint = " ".join(hints) or "Remove it. For a fork, record its keys with: gen schemas trainer NAME --from PATH"
    return Objection(f"{release.title} has no key {show(key)}", hint, index, is_near_miss=is_typo and not has_it)


def _versions_with(key: str) -> list[str]:
    return [name for name in shipped_names() if (release := shipped(name)) and key in release.keys]


def wrong_values(settings: EffectiveSettings) -> Iterator[Objection]:
    release = settings.release
    for key, value in settings.refused.items():
        kind, source = release.keys[key], settings.stated[key]
        if value is REFUSED and isinstance(source, int):
            continue  # it is not YAML, which is reported already
        if value is REFUSED:
            yield _unreadable_variable(settings, key, str(source))
        elif kind.choices and not set(kind.types) - {"null"}:
            objection = wrong_choice(release.title, key, "none" if value is None else value, kind.choices, source)
            # MaxText replaces the tokenizer's type when it picks the model's own tokenizer.
            replaced = key == "tokenizer_type" and settings.known("tokenizer_path") is UNKNOWN_VALUE
            is_typo = objection.is_near_miss and not _is_choice_of_any_version(key, value)
            yield objection._replace(fatal=not replaced, is_near_miss=is_typo)
        else:
            message = f"{key} must be {describe_type(kind)}, not {_described(value)}"
            yield Objection(message, _type_hint(key, value, kind.types), source)


def _is_choice_of_any_version(key: str, value: Any) -> bool:
    releases = filter(None, map(shipped, _versions_with(key)))
    return any(value in release.keys[key].choices for release in releases)


def _described(value: Any) -> str:
    return "empty" if value is None else show(value)


def _type_hint(key: str, value: Any, types: tuple[str, ...]) -> str:
    if value is None or str(value).lower() == "none":
        return "MaxText reads `none` and an empty value as null. Give a value, or remove the argument."
    if "str" in types:
        return f"""MaxText reads each value as YAML. Put quotes inside the argument: {key}="'VALUE'"."""
    if any(name.startswith("list") for name in types):
        return f"Write the list in brackets: {key}=[A,B]."
    return "Correct the value, or remove the argument to use the default."


def _unreadable_variable(settings: EffectiveSettings, key: str, name: str) -> Objection:
    message = f"MaxText cannot read {name} as the type of its default, {show(settings.inherited.get(key))}"
    return Objection(message, f"Correct the value, or pass {key} as an argument.", name)


def conflicts(call: Invocation, settings: EffectiveSettings) -> Iterator[Objection]:
    """A key may come from only one of the model's file, the arguments and the variables."""
    last = {argument.key: (index, argument.value) for index, argument in settings.arguments.items()}
    # This is decided before the variables are read and before values are converted.
    _, override = last.get("override_model_config", (0, settings.inherited.get("override_model_config")))
    protected = settings.model_file if settings.complete and not override else {}
    model = show(last.get("model_name", (0, settings.inherited.get("model_name")))[1])
    allow = "Remove it, or add override_model_config=true."
    for key in (key for key in last if key in protected):
        index, value = last[key]
        if value not in (protected[key], UNKNOWN_VALUE, REFUSED) and protected[key] != "...":
            yield Objection(f"{key} is {show(protected[key])} in the model {model}, not {show(value)}", allow, index)
    for name, _ in call.env:
        key = name[2:].lower()
        if settings.stated.get(key) != name:
            yield from _ignored_variable(settings.release, name)
        elif key in last:
            message = f"MaxText refuses {key} both as an argument and in {name}"
            yield Objection(message, "Remove one of them.", name)
        elif key in protected:
            yield Objection(f"{name} overrides a key of the model {model}", allow, name)
        elif key == "model_name":
            message = f"{name} renames the model, but MaxText does not load that model's sizes"
            yield Objection(message, "Pass model_name as an argument.", name, fatal=False)


def _ignored_variable(release: Release, name: str) -> Iterator[Objection]:
    key = name[2:].lower()
    close = nearest(key, release.keys) if name.startswith("M_") else None
    if close and f"M_{close.upper()}" != name and is_typo_of(key, close):
        hint = f"Did you mean M_{close.upper()}?"
        yield Objection(f"MaxText ignores {name}", hint, name, fatal=False, is_near_miss=not _versions_with(key))
