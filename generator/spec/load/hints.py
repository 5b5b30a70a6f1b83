"""Hints for a field that is unknown, or whose value has the wrong type."""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from pydantic import BaseModel

from generator.diagnostics import Path, Problem, nearest
from generator.spec.base import camel
from generator.spec.cluster import ClusterSpec
from generator.spec.server import ServerSpec
from generator.spec.workload import WorkloadSpec

# Fields that Kubernetes, Compose and CI systems have too, in another shape.
_EXAMPLES: dict[str | int, str] = {
    "args": "args: {steps: 150} or args: [--steps, 150], with a space after each colon",
    "buckets": "buckets: {NAME: {}, OTHER: {location: us}}",
    "cache": "cache: {size: 100Gi, medium: disk}",
    "cluster": "cluster: NAME, or cluster: {labels: {tier: prod}, every: true}",
    "expose": "expose: {} within the VPC, or expose: {public: true}",
    **{probe: f"{probe}: {{port: http, path: /health}}" for probe in ("ready", "live")},
    "scrape": "scrape: {port: http, path: /metrics}",
    "env": "env: {NAME: value, TOKEN: {secret: NAME, key: KEY}}",
    "labels": "labels: {team: vision}",
    "mounts": "mounts: {/data: {bucket: NAME}}",
    "namespaces": "namespaces: {team: {}} on a Cluster, and namespaces: [team] on a Queue",
    "options": "options: [implicit-dirs, uid=1000]",
    "pools": "pools: {big: {accelerator: v5p-32, slices: 2}}",
    "ports": "ports: {http: 8000}",
    "quota": "quota: {POOL: 32}",
    "script": "`script: |`, with the commands on indented lines below it",
    "serviceAccounts": "serviceAccounts: {NAME: {google: ADDRESS}}",
    "sharing": "sharing: {strategy: time-sharing, clients: 2}",
    "sidecars": "sidecars: {NAME: {image: IMAGE}}",
    "sweep": "sweep: {lr: [1e-4, 3e-4]}",
    "tasks": "tasks: {count: 5, parallel: 2}",
    "variants": "variants: {small: {slices: 1}, large: {slices: 4}}",
}
# A field, and what other tools call it.
_SYNONYMS = {
    "accelerator": "tpu tpuType deviceType gpuType",
    "after": "dependsOn needs",
    "attributes": "volumeAttributes",
    "autoscale": "autoscaling hpa minReplicas maxReplicas",
    "claim": "pvc persistentVolumeClaim",
    "command": "cmd entrypoint",
    "env": "environment envs",
    "extends": "template base inherit",
    "gpus": "gpu numGpus",
    "gracePeriod": "terminationGracePeriodSeconds",
    "image": "dockerImage",
    "live": "livenessProbe",
    "location": "zone region",
    "max": "maxReplicas maxNodes",
    "min": "minReplicas minNodes",
    "maxRestarts": "backoffLimit retries",
    "mounts": "volumes volumeMounts storage",
    "nodes": "numNodes count",
    "options": "mountOptions",
    "partition": "mig",
    "pool": "nodePool",
    "pools": "nodePools",
    "priority": "priorityClassName",
    "ready": "readinessProbe startupProbe",
    "script": "run",
    "slices": "numSlices",
    "spot": "preemptible",
    "timeout": "activeDeadlineSeconds",
}
_ELSEWHERE = {
    "spec": "A spec's fields go at the top, beside kind. Fields of a pod go under podPatch.spec.",
    "valueFrom": "Write NAME: {secret: SECRET, key: KEY} or {field: status.podIP}. Other sources go in podPatch.",
    **dict.fromkeys(
        ("nodeSelector", "tolerations", "affinity", "securityContext", "initContainers", "containers"),
        "It goes under podPatch.spec. What follows from the accelerator is set already.",
    ),
    "workingDir": "It goes under podPatch.spec.containers, in the one named main.",
    **dict.fromkeys(
        ("gpu", "tpu", "chips", "nvidia.com/gpu", "google.com/tpu"),
        "Chips follow from accelerator, as in v5e-16; GPUs from accelerator and gpus.",
    ),
    **dict.fromkeys(("secret", "secrets"), "Name it under env, as {secret: NAME, key: KEY}, or under mounts."),
    "ttlSecondsAfterFinished": "The applier would start a deleted run again. gen status --record ends it for good.",
    **dict.fromkeys(("parallelism", "completions", "replicas"), "A Workload has slices (TPU) or nodes (GPU, CPU)."),
    "slices": "Each replica of a Server takes one slice; set replicas.",
    "topology": "The topology is part of the accelerator, as in v5p-4x4x8.",
    **dict.fromkeys(("autoscaling", "minNodes", "maxNodes"), "Give nodes or slices a range, like {min: 0, max: 4}."),
    "emptyDir": "Write scratch: SIZE.",
    "limits": "Write cpu, memory and ephemeralStorage directly under resources.",
    "requests": "Write cpu, memory and ephemeralStorage directly under resources.",
}


def shape_hint(path: Path, kind: str, given: Any) -> str:
    # A map's entry has the form that its example shows, unless it is to be text.
    steps = path[-1:] if kind == "string_type" else path[:-3:-1]
    if example := next((_EXAMPLES[step] for step in steps if step in _EXAMPLES), None):
        return f"Write it like {example}."
    if kind == "tuple_type" and isinstance(given, str):
        return f"Write {path[-1]}: [{given:.60}]."
    return "If it is meant as text, put it in quotes." if kind == "string_type" and given is not None else ""


@cache
def unknown_field(model: type[BaseModel], path: Path, field: str) -> Problem:
    problem = Problem("unknown-field", (*path, field), f"unknown field {field}")
    known, spelled = fields_of(model, path), camel(field.replace("-", "_"))
    meant = (name for name in known if name == spelled or spelled in _SYNONYMS.get(name, "").split())
    name = next(meant, None)
    if not name and (elsewhere := _ELSEWHERE.get(spelled) or (not path and _where_it_belongs(model, spelled))):
        return problem._replace(hint=elsewhere)
    if name := name or nearest(field, known, cutoff=0.7):
        return problem._replace(hint=f"Did you mean {name}?", meant=name)
    kind = model.__name__.removesuffix("Spec")
    hint = f"Choose from {', '.join(known)}." if path or len(known) <= 8 else f"gen explain {kind} lists every field."
    if not path and "args" in known and ("_" in field or field.startswith("-")):
        hint = f"If it is an argument of your program, put it under args. {hint}"
    return problem._replace(hint=hint, is_unrelated=True)


def _where_it_belongs(model: type[BaseModel], field: str) -> str | None:
    """For a top-level field that is valid somewhere else: a hint that says where."""
    known = fields_of(model, ())
    if field in fields_of(ClusterSpec, ("pools",)) and "pool" in known:
        return "It is a field of a Cluster's pool. Choose among pools with pool: NAME."
    for name in ("resources", "autoscale", "sync"):
        if name in known and field in fields_of(model, (name,)):
            return f"It goes under {name}."
    if model is ServerSpec and field in fields_of(WorkloadSpec, ()):
        return "Only a Workload has it. A Server passes no Queue, and stays up until it is stopped."
    return "Only a Server has it." if model is WorkloadSpec and field in fields_of(ServerSpec, ()) else None


def fields_of(model: type[BaseModel], path: Path) -> dict[str, str]:
    """The descriptions, by field, of the model at a path. Steps that are not fields are map keys."""
    fields = {camel(name): info for name, info in model.model_fields.items()}
    if not path:
        return {name: info.description or "" for name, info in fields.items()}
    inner = (
        next(_models_in(fields[path[0]].annotation), None) if isinstance(path[0], str) and path[0] in fields else None
    )
    return fields_of(inner or model, path[1:])


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
