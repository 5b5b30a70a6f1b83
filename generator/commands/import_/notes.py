"""What the import has to say beside the specs."""

from typing import Any, NamedTuple

Spec = dict[str, Any]


class Note(NamedTuple):
    line: int
    code: str
    message: str
    topic: str = ""  # set on a note that one import needs only once


class Imported(NamedTuple):
    """A spec, with what its source says about the cluster under it."""

    spec: Spec
    line: int
    pool: Spec  # the pool that it would run on
    place: Spec  # the cluster's project and location
    local_queue: str = ""
    parts: tuple["Imported", ...] = ()  # what needs a pool in its place: a run's roles, or a queue's flavors


class NoteLog:
    """Collects notes about one place in the input."""

    def __init__(self, into: list[Note], line: int) -> None:
        self.into, self.line = into, line

    def at(self, line: int) -> "NoteLog":
        return NoteLog(self.into, line)

    def covers(self, topic: str) -> bool:
        return any(note.topic == topic for note in self.into)

    def dropped(self, message: str, topic: str = "") -> None:
        """Something in the input is not in the spec."""
        self.into.append(Note(self.line, "import-dropped", message, topic))

    def changed(self, message: str, topic: str = "") -> None:
        """Something is in the spec, but will not behave quite as before."""
        self.into.append(Note(self.line, "import-changed", message, topic))

    def assumed(self, message: str) -> None:
        """The input leaves something open, and the spec settles it."""
        self.into.append(Note(self.line, "import-assumed", message))

    def needs(self, message: str) -> None:
        """The spec depends on something that the user has to provide."""
        self.into.append(Note(self.line, "import-needs", message))
