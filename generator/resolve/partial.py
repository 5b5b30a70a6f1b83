"""Lets the checks see a spec that has a faulty field, so that one pass reports all.

The field is left out, which is safe only where no other check would miss it and report a fault that is none.
"""

from generator.diagnostics import Path, Problem
from generator.spec.base import fields_marked
from generator.spec.load.document import Data
from generator.spec.markers import INDEPENDENT, INDEPENDENT_IN_PLAIN_RUNS
from generator.spec.template import TemplateSpec

_ALWAYS = fields_marked(INDEPENDENT, TemplateSpec)
_IN_PLAIN_RUNS = _ALWAYS | fields_marked(INDEPENDENT_IN_PLAIN_RUNS, TemplateSpec)


def salvaged(data: Data, problems: list[Problem], failed_lookups: list[Path]) -> Data | None:
    """None if a fault is in a field that others depend on."""
    if data.get("kind") not in ("Workload", "Server"):
        return None
    is_plain = data["kind"] == "Workload" and data.keys().isdisjoint(("podPatch", "pathways"))
    independent = _IN_PLAIN_RUNS if is_plain else _ALWAYS
    rest = dict(data)
    # An unknown field is as harmless as the one that it stands for.
    unknown = {each.path for each in problems if each.is_unrelated or each.meant in independent}
    for path in (*(each.path for each in problems), *failed_lookups):
        if not path or not (path[0] in independent or path[:1] in unknown):
            return None
        field, value = str(path[0]), rest.get(str(path[0]))
        if len(path) > 1 and isinstance(value, dict):
            rest[field] = {key: item for key, item in value.items() if key != path[1]}
        else:
            rest.pop(field, None)
    return rest
