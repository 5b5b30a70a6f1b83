"""The variables that a spec passes to its program. They tie a Server to the run that evaluated its checkpoint."""

import re
from hashlib import sha256

from generator.resolve.lookups import Variables
from generator.spec.base import fields_marked
from generator.spec.load.document import Data
from generator.spec.markers import PROGRAM_INPUT
from generator.spec.pod import Program

_FIELDS = sorted(fields_marked(PROGRAM_INPUT, Program))
_LOOKUP = re.compile(r"(?<!\$)\$\{\{\s*((?:vars|sweep)\.[-\w]+)\s*\}\}")


def inputs_of(data: Data, variables: Variables, sweep: dict[str, str]) -> dict[str, str]:
    """By variable, also one that another looks up: a digest of its text."""
    found: dict[str, str] = {}
    pending = _LOOKUP.findall(repr([data.get(field) for field in _FIELDS])) if variables else []
    seen = set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        text = variables[name][0] if name in variables else sweep.get(name.removeprefix("sweep."), "")
        pending += _LOOKUP.findall(text)
        if name in variables:
            found[name.removeprefix("vars.")] = sha256(text.encode()).hexdigest()[:12]
    return found
