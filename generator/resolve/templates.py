"""Templates, each merged with those that it extends, once however many specs use it."""

from typing import Any, NamedTuple

from generator.diagnostics import Findings, Problem, suggest
from generator.resolve.drafts import FAMILY, LIFE
from generator.resolve.merge import merge, unless_engine
from generator.spec.base import fields_marked
from generator.spec.load.document import Data, Document, Layer, Origin
from generator.spec.load.parse import BLANK
from generator.spec.load.project import Project
from generator.spec.markers import NOT_INHERITED
from generator.spec.template import TemplateSpec

OF_ONE_WORKLOAD = (*LIFE, *FAMILY)
_NOT_PASSED_ON = fields_marked(NOT_INHERITED, TemplateSpec).union(OF_ONE_WORKLOAD)
_MAX_CHAIN = 50


class InheritedFields(NamedTuple):
    data: Data
    layers: tuple[Layer, ...]


class Templates:
    def __init__(self, project: Project, findings: Findings) -> None:
        self._findings = findings
        self._unread = project.unread
        self._merged: dict[str, InheritedFields | None] = {}
        self.documents = unique(project.documents["Template"], findings)

    def inherited_fields(self, name: Any, child: Origin, chain: tuple[str, ...] = ()) -> InheritedFields | None:
        """What `extends: name` gives, or None after an error."""
        if name is None or name is BLANK:
            return InheritedFields({}, ())
        if not isinstance(name, str):
            hint = "A Template can extend another."
            problem = Problem("value", ("extends",), "extends must be the name of one Template", hint)
        elif name in self._merged:
            return self._merged[name]
        elif name not in self.documents:
            if name and name in self._unread:
                return None
            hint = suggest(name, self.documents, "Only a document of kind: Template can be extended.")
            problem = Problem("reference", ("extends",), f"there is no Template {name}", hint)
        elif name in chain:
            circle = " -> ".join((*chain[chain.index(name) :], name))
            problem = Problem("cycle", ("extends",), f"Templates extend each other: {circle}")
        elif len(chain) >= _MAX_CHAIN:
            problem = Problem("limit", ("extends",), f"more than {_MAX_CHAIN} Templates extend each other in a row")
        else:
            self._merged[name] = self._merge(self.documents[name], (*chain, name))
            return self._merged[name]
        self._findings.report(child, [problem])
        return None

    def unused(self) -> list[Document]:
        return [document for name, document in self.documents.items() if name not in self._merged]

    def _merge(self, document: Document, chain: tuple[str, ...]) -> InheritedFields | None:
        problems = [
            Problem("unknown-field", (field,), f"a Template cannot set {field}", "Set it on the Workload.")
            for field in OF_ONE_WORKLOAD
            if field in document.data
        ]
        above = self.inherited_fields(document.data.get("extends"), document.origin, chain)
        own = {key: value for key, value in document.data.items() if key not in _NOT_PASSED_ON}
        merged = above and InheritedFields(merge(above.data, own, problems), ((document, ()), *above.layers))
        self._findings.report(document.origin, unless_engine(problems, merged.data if merged else own))
        return merged


def unique(documents: list[Document], findings: Findings) -> dict[str, Document]:
    """By name, for the kinds whose names hold in the whole repository."""
    named: dict[str, Document] = {}
    for document in documents:
        if (first := named.setdefault(document.name, document)) is not document:
            findings.report(document.origin, [twice(f"{document.kind} {document.name}", first.origin)])
    return named


def twice(what: str, first: Origin) -> Problem:
    return Problem("duplicate", (), f"{what} is also declared at {first.position()}", "Rename one of them.")
