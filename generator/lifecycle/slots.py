"""One run on one cluster, as it will be once the change is merged."""

from dataclasses import dataclass

from generator.lifecycle.ledger import ListEntry
from generator.resolve.drafts import Draft
from generator.spec.load.document import Origin


@dataclass(slots=True, eq=False)
class Slot:
    cluster: str
    entry: ListEntry
    draft: Draft | None
    """None once the spec is deleted and only the entry is left."""
    origin: Origin
    needs: str = ""
    frozen: bool = True
    """Whether it keeps the bytes that the base has."""
    after: tuple[str, ...] = ()
    waits_for: tuple[str, ...] = ()
    priority: str | None = None
    """The new priority of a frozen run."""
    is_scheduled: bool = False
    is_unrendered: bool = False
    """In a plan: it is merged, and the workflow has yet to render it."""
    is_faulty: bool = False
    """Whether it has an error of its own."""
    output: str = ""
    """The folder that a run which is not frozen trains into, if that is known."""


Slots = dict[tuple[str, str], Slot]
"""By cluster and run."""
