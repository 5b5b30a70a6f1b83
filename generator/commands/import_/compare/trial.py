"""Renders one imported spec on a Cluster that is made for it, with stand-ins for its placeholders."""

import os
import re
import zlib
from collections import ChainMap
from typing import Any, NamedTuple, cast

from generator.commands.import_ import clusters, credentials, marks, names, writing
from generator.commands.import_.marks import MarkKind
from generator.commands.import_.notes import Imported, Spec
from generator.diagnostics import Findings, Refusal
from generator.features.batch.render import run_objects
from generator.features.defaults import DEFAULTS
from generator.features.serving.render import server_objects
from generator.kube.manifest import Manifest
from generator.kube.workload import controller_of, documents
from generator.kube.yaml_text import dump
from generator.resolve.drafts import all_drafts
from generator.resolve.fleet import Fleet
from generator.resolve.resolver import Resolver
from generator.spec.config import Config
from generator.spec.layout import object_name
from generator.spec.load.files import documents_in
from generator.spec.load.project import KINDS, Project
from generator.spec.load.source import Source, Unreadable

# A rerun's objects have another name, which shows up any text that still holds the first one.
_REVISION = 2
CREDENTIAL = "xcredential"
_COUNTS = {"slices", "nodes", "replicas", "gpus", "parallelism", "completions", "size", "count", "parallel"}
_COUNTS |= {"google.com/tpu", "nvidia.com/gpu"}
_PORTS = ("ports", "servicePorts")
_BY_FIELD = dict.fromkeys((*_COUNTS, "maxRestarts", "cpu", "cpuLimit", "clients", *_PORTS), "1")
_BY_FIELD |= dict.fromkeys(("memory", "ephemeralStorage", "ephemeral-storage", "scratch", "sizeLimit"), "1Gi")
_BY_FIELD |= dict.fromkeys(("timeout", "gracePeriod"), "1h") | {"machineType": "n2-standard-16"}
_NOT_OF_THE_PODS = ("expose", "autoscale", "paused")


class TrialError(Exception):
    """Says why the spec does not render."""


class Trial(NamedTuple):
    name: str
    workload: Spec


def render(imported: Imported) -> Trial:
    name = names.stable(with_stand_ins(imported.spec["name"], ""))
    spec = {key: value for key, value in imported.spec.items() if key not in _NOT_OF_THE_PODS}
    spec |= {"name": name, "cluster": "trial"} | ({"revision": _REVISION} if spec["kind"] == "Workload" else {})
    spec = with_stand_ins(_on_known_hardware(spec))
    users = [ChainMap(own, spec) for own in spec.get("roles", {}).values()] or [ChainMap(spec)]
    needs = [
        Imported(cast(Spec, user), 0, with_stand_ins(_on_known_hardware(part.pool)), {})
        for user, part in zip(users, imported.parts or [imported], strict=True)
    ]
    cluster = clusters.for_these("trial", needs)
    try:
        objects = _objects(cluster, spec)
    except Refusal as refusal:
        raise TrialError(refusal.problem.message) from None
    except Unreadable as error:
        raise TrialError(error.finding.message) from None
    return Trial(name, documents(dump(controller_of(objects)))[0])


def _objects(*specs: Spec) -> list[Manifest]:
    """The specs are read back from their text, as the user's would be. They have no root, so they mount no files."""
    findings = Findings()
    text = "---\n".join(["format: 1\n", *map(writing.document, specs)])
    config, *parsed = documents_in(Source("trial.yaml", text.encode()), findings)
    by_kind = {kind: [each for each in parsed if each.kind == kind] for kind in KINDS}
    project = Project(os.devnull, Config.model_validate(config.data), config, by_kind, "")
    resolver = Resolver(project, Fleet(project, findings), DEFAULTS, findings)
    drafts, _ = all_drafts(project.documents["Workload"], findings)
    runs = [run for draft in drafts for run in resolver.runs(draft)]
    servers = [server for document in project.documents["Server"] for server in resolver.servers(document)]
    if findings.errors:
        raise TrialError(next(each.message for each in findings.sorted() if each.severity == "error"))
    return run_objects(runs[0]) if runs else server_objects(servers[0])


def _on_known_hardware(fields: Spec) -> Spec:
    fields = (
        fields | {"roles": {k: _on_known_hardware(v) for k, v in fields["roles"].items()}}
        if "roles" in fields
        else fields
    )
    if marks.known(typed := fields.get("accelerator") or ""):
        return fields
    return fields | ({"accelerator": "v5p-8"} if "TPU" in marks.described(typed) else {"accelerator": "a100"})


def has_open_size(imported: Imported, value: Any, key: str = "") -> bool:
    """Whether a placeholder decides how many pods or chips there are."""
    if isinstance(value, dict):
        return any(has_open_size(imported, item, name) for name, item in value.items())
    if isinstance(value, list):
        return any(has_open_size(imported, item, key) for item in value)
    is_open_tpu = key == "google.com/tpu" and not marks.known(imported.pool.get("accelerator", ""))
    return is_open_tpu or (key in _COUNTS and not marks.known(str(value)))


def with_stand_ins(value: Any, run: str | None = None, key: str = "") -> Any:
    """A copy in which each mark is a word that depends only on the mark. Lookups are made if `run` is given."""
    if isinstance(value, dict):
        return {
            with_stand_ins(name, run): with_stand_ins(item, run, key if key in _PORTS else str(name))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [with_stand_ins(item, run, key) for item in value]
    if not isinstance(value, str) or marks.known(value := credentials.hidden(value)):
        return value
    if key in _BY_FIELD and not value.startswith("gs://"):
        return int(stand_in) if (stand_in := _BY_FIELD[key]).isdecimal() else stand_in

    def word(kind: MarkKind, what: str) -> str:
        if kind is MarkKind.SECRET:
            return CREDENTIAL
        if kind is not MarkKind.LOOKUP:
            return f"x{zlib.crc32(what.encode()):08x}"
        if run is None:
            return marks.mark(kind, what)
        role, rerun = re.fullmatch(r"roles\.(.*)\.host", what), object_name(run, _REVISION)
        return f"{rerun}-{role[1]}-0-0.{rerun}" if role else run

    return marks.replace(value, word)
