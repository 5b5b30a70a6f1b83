"""The owners of a plan's runs and Servers, and the changes to Teams' rules."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from generator.commands.plan.model import Difference, RunChange, ServerChange, TeamChange
from generator.diagnostics import Findings
from generator.kube.objects import label
from generator.kube.workload import controller_of, objects_in
from generator.lifecycle.changes import documents_of
from generator.pipeline import Build
from generator.resolve.model import Team
from generator.resolve.teams import Teams
from generator.spec.layout import CONFIG, OWNER_LABEL, TEAM_LABEL, Files
from generator.spec.load.document import Document
from generator.spec.load.files import documents_in
from generator.spec.load.source import Source, Unreadable

T = TypeVar("T", RunChange, ServerChange)


def with_owner(change: T, files: Files) -> T:
    """From the labels of its objects, since a launched run keeps those that it had."""
    if not any(OWNER_LABEL.encode() in content for content in files.values()):
        return change
    controller = controller_of(objects_in(files))
    return change._replace(owner=label(controller, OWNER_LABEL) or None, team=label(controller, TEAM_LABEL) or None)


def team_changes(built: Build, edited: Files) -> Iterator[TeamChange]:
    """`edited` holds the changed files as they were before the branch."""
    project = built.project
    documents = [document for document in project.documents["Team"] if document.source.file not in edited]
    mentioning = {path: content for path, content in edited.items() if b"team" in content.lower()}
    documents += [document for document in documents_of(mentioning) if str(document.data.get("kind")).lower() == "team"]
    for document in _documents(CONFIG, edited.get(CONFIG, b"")):  # A rule may look a variable up.
        typed = document.data.get("vars")
        values = {name: text for name, text in typed.items() if isinstance(text, str)} if type(typed) is dict else {}
        project = project._replace(config=project.config.model_copy(update={"vars": values}))
    documents = [document._replace(data=document.data | {"kind": "Team"}) for document in documents]
    before, after = (
        Teams(project._replace(documents={"Team": documents}), Findings()).by_name,
        built.fleet.teams.by_name,
    )
    for name in sorted(before.keys() | after.keys()):
        old, new = _rules(before.get(name)), _rules(after.get(name))
        found = tuple(Difference(key, old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key))
        if found:
            yield TeamChange("update" if old and new else "create" if new else "remove", name, found)


def _documents(path: str, content: bytes) -> list[Document]:
    with suppress(Unreadable):
        return list(documents_in(Source(path, content), Findings()))
    return []


def _rules(team: Team | None) -> dict[str, str]:
    if team is None:
        return {}
    fields = team.spec.model_dump(
        by_alias=True, exclude_defaults=True, exclude={"kind", "name", "description", "ignore"}
    )
    fields |= {f"exceptions.{name}": rules for name, rules in fields.pop("exceptions", {}).items()}
    return {key: f"[{', '.join(value)}]" if isinstance(value, tuple) else str(value) for key, value in fields.items()}
