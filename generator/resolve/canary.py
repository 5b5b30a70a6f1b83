"""A Server's `canary`, which is resolved as a second Server on the same cluster."""

from collections.abc import Iterator

from generator.diagnostics import Findings, Problem
from generator.resolve.merge import clashes, merge
from generator.resolve.model import Server
from generator.spec.base import fields_marked
from generator.spec.load.document import Data, Origin
from generator.spec.markers import STABLE_ONLY
from generator.spec.server import NOT_IN_A_CANARY, ServerSpec

_SCALE = ("replicas", "autoscale")
_ONLY_STABLE = fields_marked(STABLE_ONLY, ServerSpec)


def canary_fields(stable: Server, data: Data, findings: Findings) -> tuple[Data, Origin] | None:
    """`data` is the stable Server's. None after an error."""
    overrides = {key: value for key, value in data["canary"].items() if key != "weight"}
    if problems := list(_problems(stable, overrides)):
        findings.report(stable.origin, problems)
        return None
    origin = stable.origin.within("canary")
    # The stable Server's number of replicas is for all of the traffic.
    dropped = (*_ONLY_STABLE, *(field for field in _SCALE if field not in overrides))
    merged = merge({key: value for key, value in data.items() if key not in dropped}, overrides, problems)
    findings.report(origin, ([] if "engine" in merged else problems) + clashes(merged))
    return merged | {"cluster": stable.placement.cluster.name}, origin


def _problems(stable: Server, overrides: Data) -> Iterator[Problem]:
    if not (stable.spec.expose and stable.spec.expose.gateway):
        message = "a canary needs a Gateway: only its route can split requests by weight, and a Service cannot"
        yield Problem("conflict", ("canary",), message, "Add expose: {gateway: NAMESPACE/NAME}.")
    for field in sorted(NOT_IN_A_CANARY.intersection(overrides)):
        message = f"a canary cannot set {field}, which it shares with the stable Server"
        yield Problem("unknown-field", ("canary", field), message, "Set it beside canary.")
