"""The digest that freezes a launched run's spec. It is part of format 1: no release may change what it gives."""

import json
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any, get_args, get_origin

from generator.spec.base import Model, fields_marked
from generator.spec.load.document import Data
from generator.spec.load.parse import BLANK
from generator.spec.markers import NOT_FROZEN
from generator.spec.values import TRUTH, AnyCase
from generator.spec.workload import WorkloadSpec

Normalize = Callable[[Any], Any]

_UNCOUNTED = fields_marked(NOT_FROZEN, WorkloadSpec)
_POD_FLAGS = frozenset(
    {"allowPrivilegeEscalation", "automountServiceAccountToken", "enableServiceLinks", "optional", "privileged"}
    | {"hostIPC", "hostNetwork", "hostPID", "hostUsers", "setHostnameAsFQDN", "shareProcessNamespace"}
    | {"readOnly", "readOnlyRootFilesystem", "runAsNonRoot", "stdin", "stdinOnce", "tty"}
)
_POD_MAPS = frozenset(("annotations", "labels", "matchLabels", "nodeSelector", "options", "volumeAttributes"))

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False, default=lambda _: False).encode


def spec_digest(data: Data, sweep: dict[str, str]) -> str:
    """`data` is the document with its own variant laid over it. In the JSON a blank is false; all else is text."""
    return sha256(_encode([counted_fields(data), sweep]).encode()).hexdigest()[:16]


def counted_fields(data: Data) -> Data:
    stated = {key: value for key, value in data.items() if key not in _UNCOUNTED and value is not BLANK}
    counted: Data = _normalize_workload(stated)
    if "podPatch" in counted:
        counted["podPatch"] = _in_pod("", counted["podPatch"])
    return counted


def _in_pod(key: str, value: Any) -> Any:
    if type(value) is dict and key not in _POD_MAPS:
        return {inner: _in_pod(inner, item) for inner, item in value.items()}
    if type(value) is list:
        return [_in_pod("", item) for item in value]
    is_flag = key in _POD_FLAGS and isinstance(value, str) and value.lower() in TRUTH
    return str(TRUTH[value.lower()]).lower() if is_flag else value


def _normalizer(hint: Any) -> Normalize | None:
    """For a type whose values have several spellings, such as `V5P-256` or `yes` for true: gives them one."""
    if hint is bool or isinstance(hint, AnyCase):
        return partial(_lower_case, TRUTH if hint is bool else {})
    if isinstance(hint, type) and issubclass(hint, Model):
        fields = {f.alias: each for f in hint.model_fields.values() if (each := _first(*f.metadata, f.annotation))}
        return partial(_normalize_items, fields.get) if fields else None
    inner = _first(*get_args(hint))
    return partial(_normalize_items, lambda _: inner) if inner and get_origin(hint) in (dict, tuple) else inner


def _first(*hints: Any) -> Normalize | None:
    return next(filter(None, map(_normalizer, hints)), None)


def _lower_case(synonyms: dict[str, bool], value: Any) -> Any:
    return str(synonyms.get(value.lower(), value)).lower() if isinstance(value, str) and "${{" not in value else value


def _normalize_items(normalizer_for: Callable[[Any], Normalize | None], value: Any) -> Any:
    if type(value) is list:
        return list(_normalize_items(normalizer_for, dict(enumerate(value))).values())
    if type(value) is not dict:
        return value
    return {key: normalize(item) if (normalize := normalizer_for(key)) else item for key, item in value.items()}


_normalize_workload = _normalizer(WorkloadSpec) or dict
