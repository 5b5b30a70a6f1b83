"""Edits of pools that no merge carries out, because Config Connector does not manage their Cluster."""

from collections.abc import Iterator

from generator.commands.plan.model import PoolChange
from generator.commands.plan.values import Values, differences, flat
from generator.diagnostics import Findings
from generator.lifecycle.changes import documents_of, named_of_kind
from generator.pipeline import Build
from generator.resolve.fleet import Fleet
from generator.resolve.model import Cluster
from generator.spec.layout import Files


def pool_changes(built: Build, edited: Files) -> Iterator[PoolChange]:
    """`edited` holds the changed files as they were before the branch."""
    mentioning = {path: content for path, content in edited.items() if b"pools" in content}
    clusters = named_of_kind("Cluster", documents_of(mentioning))
    former = [document._replace(data=document.data | {"kind": "Cluster"}) for document in clusters]
    project = built.project._replace(documents={"Cluster": former, "Queue": [], "Team": []})
    for name, old in Fleet(project, Findings()).clusters.items():
        if (new := built.fleet.clusters.get(name)) and not new.spec.provision:
            for pool in sorted(old.spec.pools | new.spec.pools):
                before, after = _fields(old, pool), _fields(new, pool)
                if before != after:
                    found = differences(before, after) if before and after else ()
                    yield PoolChange("update" if found else "create" if after else "remove", name, pool, found)


def _fields(cluster: Cluster, pool: str) -> Values:
    if (spec := cluster.spec.pools.get(pool)) is None:
        return {}
    return dict(flat("", spec.model_dump(by_alias=True, exclude_defaults=True, exclude={"price"}, warnings=False)))
