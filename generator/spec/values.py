"""Scalars. The loader keeps each as the text that was typed; these types say what the text may be."""

import re
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from generator.diagnostics import Refusal

INT32 = 2**31 - 1
TRUTH = dict.fromkeys(("true", "yes", "on", "y"), True) | dict.fromkeys(("false", "no", "off", "n"), False)


def whole_number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (value.isascii() and value.removeprefix("-").isdigit() and len(value) < 19):
        plain = re.fullmatch(r" *\+?(\d{1,3}(?:[,_ ]\d{3}){1,3}|\d{1,12})(?:\.0{1,2})? *", value)
        hint = f"Write {int(re.sub('[,_ ]', '', plain[1]))}." if plain else ""
        raise Refusal("value", (), f"{value!r} is not a whole number", hint)
    if value[0] == "0" and len(value) > 1:
        raise Refusal("value", (), f"{value} could be decimal or octal", "Write it without the leading zero.")
    return int(value)


def money(value: Any) -> Any:
    if isinstance(value, str) and not re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?|\.[0-9]+", value):
        raise Refusal("value", (), f"{value!r} is not an amount", "Write a plain number of dollars, like 2.70.")
    return value


def truth(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.lower() not in TRUTH:
        raise Refusal("value", (), f"{value!r} is neither true nor false", "Write true or false.")
    return TRUTH[value.lower()]


Count = Annotated[int, Field(ge=0, le=INT32), BeforeValidator(whole_number)]
Positive = Annotated[int, Field(ge=1, le=INT32), BeforeValidator(whole_number)]
Port = Annotated[int, Field(ge=1, le=65535), BeforeValidator(whole_number)]
Money = Annotated[float, Field(ge=0), BeforeValidator(money)]
Flag = Annotated[bool, BeforeValidator(truth)]

OR_BLANK = BeforeValidator(lambda value: "" if value is None else value)
Text = Annotated[str, OR_BLANK]
TEXT_OR_LIST = WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})


class AnyCase(BeforeValidator):
    """Declares that a field ignores letter case, and so does the freeze digest."""


def any_case(*choices: str) -> AnyCase:
    """For a Literal: takes its choices in any letter case."""
    spelling = {choice.lower(): choice for choice in choices}
    return AnyCase(lambda value: spelling.get(value.lower(), value) if isinstance(value, str) else value)


LOWER = AnyCase(lambda value: value.lower() if isinstance(value, str) else value)
AnyCaseText = Annotated[str, AnyCase(lambda typed: typed)]

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def seconds(value: Any) -> Any:
    if not isinstance(value, str) or value == "0":
        return value
    if not re.fullmatch(r"([0-9]{1,10}[dhms] ?)+", value):
        raise Refusal("value", (), f"{value!r} is not a duration", _duration_hint(value))
    return sum(int(number) * _SECONDS[unit] for number, unit in re.findall(r"(\d+)(\w)", value))


def _duration_hint(text: str) -> str:
    if re.fullmatch("[0-9]{1,9}", text):
        return f"Add a unit: {text}s, {text}m or {text}h."
    if found := re.fullmatch(
        r"(\d{1,6}(?:\.\d+)?) *(d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?", text.lower()
    ):
        left, meant = round(float(found[1]) * _SECONDS[found[2]]), ""
        for unit in "dhms"["dhms".index(found[2]) :]:
            number, left = divmod(left, _SECONDS[unit])
            meant += f"{number}{unit}" if number else ""
        if meant:
            return f"Write {meant}."
    return "Give whole numbers with units: 90s, 10m, 1h30m, 7d."


_DURATION = WithJsonSchema({"type": "string", "title": "duration", "pattern": "^(0|([0-9]+[dhms] ?)+)$"})
Duration = Annotated[int, Field(ge=1, le=INT32), BeforeValidator(seconds), _DURATION]
"""Seconds, typed as `1h30m`."""
DurationOrZero = Annotated[int, Field(ge=0, le=INT32), BeforeValidator(seconds), _DURATION]

_FACTORS = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3} | {
    unit + binary: float(base**power)
    for power, unit in enumerate("KMGTPE", 1)
    for binary, base in (("", 1000), ("i", 1024))
    if unit + binary != "K"
}


@lru_cache(maxsize=512)
def amount(quantity: str) -> float:
    """The value of a Kubernetes quantity."""
    match = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?) ?([A-Za-z]*)", quantity[:40], re.ASCII)
    if match and match[0] == quantity and " " not in quantity and match[3] in _FACTORS and not (match[2] and match[3]):
        return float(match[1]) * _FACTORS[match[3]]
    hint = "Write a number with an optional unit, like 2, 500m or 16Gi."
    if match and (unit := match[3][:1].upper() + "i") in _FACTORS:
        hint = f"Write {match[1]}{unit}."
    raise Refusal("quantity", (), f"{quantity!r} is not a Kubernetes quantity", hint)


def _size(quantity: str) -> str:
    if not 2**20 <= amount(quantity) < 2**63:
        number = quantity.rstrip("nuikmKMGTPE")
        unit = "thousandths of a byte" if quantity.endswith("m") else "bytes"
        meaning = f"means {number} {unit}" if quantity in (number, number + "m") else "is out of range"
        raise Refusal("quantity", (), f"{quantity} {meaning}", f"Did you mean {number}Mi or {number}Gi?")
    return quantity


def _cpus(quantity: str) -> str:
    if not (0.001 <= amount(quantity) < 1e5 and re.fullmatch(r"[\d.]+m?", quantity)):
        raise Refusal("quantity", (), f"{quantity} is not a number of CPUs", "Write cores (4) or thousandths (500m).")
    return quantity


Size = Annotated[str, AfterValidator(_size), WithJsonSchema({"type": "string", "title": "size"})]
Cpus = Annotated[str, AfterValidator(_cpus)]


def _exit_codes(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list):
        return value
    codes: set[int] = set()
    for index, item in enumerate(items):
        for part in str(item).split(","):
            match = re.fullmatch(r" *([0-9]{1,3})(?:-([0-9]{1,3}))? *", part)
            first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
            if not 1 <= first <= last <= 255:
                hint = "Write codes from 1 to 255, or ranges like 127-255."
                raise Refusal("value", (index,), f"{part!r} is not the exit code of a failure", hint)
            codes.update(range(first, last + 1))
    return sorted(codes)


ExitCodes = Annotated[tuple[int, ...], BeforeValidator(_exit_codes), TEXT_OR_LIST]


def _folder(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith(("/", "~")) or ".." in parts or "\\" in path or ":" in path or not path.isprintable():
        hint = "Give a path from the folder that holds gen.yaml, with forward slashes and without '..'."
        raise Refusal("outside-root", (), f"{path!r} is not a folder of this repository", hint)
    return "/".join(parts) or "."


Folder = Annotated[str, AfterValidator(_folder)]
