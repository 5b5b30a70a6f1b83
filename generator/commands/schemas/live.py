"""Reads the schemas of a cluster's custom kinds, as the files that `generator.kube.schema.crds` reads."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from generator.kube.api.client import Client
from generator.kube.api.errors import ClusterError, NotFound
from generator.kube.schema.crds import VERSION_FILE, file_name

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# Keywords whose values hold schemas: one, a list, or a map by field name.
NESTING = ("items", "additionalProperties", "not", "allOf", "anyOf", "oneOf")
# Most of a schema, and not needed for validation.
LEFT_OUT = ("description", "x-kubernetes-validations")


class Pulled(NamedTuple):
    # Text by path within the cluster's folder.
    files: dict[str, str]
    # Names of the CRDs that the cluster lacks.
    missing: list[str]


def pull(client: Client, kinds: Iterable[tuple[str, str]]) -> Pulled:
    """`kinds` are pairs of API group and kind. Each is asked for by name: all of a cluster's CRDs are many MB."""
    minor = re.match(r"[0-9]+", str(client.get("/version").get("minor")))  # GKE says "34+"
    if not minor:
        raise ClusterError(f"{client.server} does not report its Kubernetes version")
    documents: dict[str, Any] = {VERSION_FILE: {"major": 1, "minor": int(minor[0])}}
    missing = []
    for group, kind in sorted(set(kinds)):
        name = f"{plural(kind)}.{group}"
        try:
            versions = client.get(f"{CRDS}/{name}")["spec"]["versions"]
        except NotFound:
            missing.append(name)
            continue
        for version in versions:
            if version["served"] and version["name"].isalnum():
                documents[file_name(f"{group}/{version['name']}", kind)] = _trimmed(
                    version["schema"]["openAPIV3Schema"]
                )
    return Pulled(
        {name: json.dumps(each, indent=1, sort_keys=True) + "\n" for name, each in documents.items()}, missing
    )


def plural(kind: str) -> str:
    """A kind such as Rules is its own plural."""
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"ss$", "sse", kind.lower())).removesuffix("s") + "s"


def _trimmed(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_trimmed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: _trimmed(value) if key in NESTING else value for key, value in schema.items() if key not in LEFT_OUT}
    if "properties" in schema:
        kept["properties"] = {name: _trimmed(field) for name, field in schema["properties"].items()}
    return kept
