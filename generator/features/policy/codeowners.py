"""The block of CODEOWNERS that gen keeps current. The rest of the file is the user's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from generator.diagnostics import Failure, Problem
from generator.resolve.teams import Teams
from generator.spec.load.document import Origin
from generator.spec.load.project import Project

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
"""In the order in which GitHub and GitLab look. Both read the one at the top, so a new file goes there."""


class CodeOwners(NamedTuple):
    top: str
    """The top of the Git work tree."""
    file: str
    before: bytes
    after: bytes

    def stale(self, root: str) -> list[str]:
        """Its path from the root, if it has to be written."""
        return [Path(os.path.relpath(Path(self.top, self.file), root)).as_posix()] if self.before != self.after else []


def code_owners(project: Project, teams: Teams) -> CodeOwners:
    root = Path(project.root)
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    file = next((place for place in _PLACES if (top / place).is_file()), "CODEOWNERS")
    before = (top / file).read_bytes() if (top / file).is_file() else b""
    prefix = "".join(f"/{part}" for part in root.relative_to(top).parts)
    begin, end = (f"# {word} gen teams{prefix and f' of {prefix}'}" for word in ("BEGIN", "END"))
    lines = list(_lines(project, teams, prefix))
    note = "# Written by gen render from the Teams. The last line that matches a file wins."
    block = "".join(f"{line}\n" for line in (begin, note, *lines, end)) if lines else ""
    text = before.decode(errors="surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    old = re.search(rf"(?ms)^(?:\ufeff)?({re.escape(begin)}\r?$.*?^{re.escape(end)}\r?$\n?)", text)
    if old:
        text = text[: old.start(1)] + block.replace("\n", newline) + text[old.end(1) :]
    elif re.search(rf"(?m)^({re.escape(begin)}|{re.escape(end)})\r?$", text):
        raise Failure(f"{file} has only one of the lines `{begin}` and `{end}`", "Restore the other, or remove both.")
    elif block:
        text += (newline if text and not text.endswith("\n") else "") + block.replace("\n", newline)
    return CodeOwners(str(top), file, before, text.encode(errors="surrogateescape"))


def _lines(project: Project, teams: Teams, prefix: str) -> Iterator[str]:
    """An inner folder follows the one around it. A team without reviewers is reviewed by the platform."""
    platform = project.config.reviewers
    if platform and prefix:  # The workflows and this file are outside the root.
        places = ("/.github/", "/.gitlab-ci.yml", "CODEOWNERS", _pattern(prefix))
        yield from (" ".join((place, *platform)) for place in places)
    elif platform:
        yield " ".join(("*", *platform))
    for folder, team in sorted(teams.by_folder.items()):
        if reviewers := team.spec.reviewers or platform:
            yield " ".join((_pattern(f"{prefix}/{folder}"), *reviewers))


def _pattern(folder: str) -> str:
    return re.sub(r"([ *?\[\]#\\])", r"\\\1", folder) + "/"


def unreviewed_platform(project: Project, teams: Teams) -> Iterator[tuple[Origin, Problem]]:
    reviewed = [team for team in teams.by_name.values() if team.spec.reviewers]
    if (
        reviewed
        and not project.config.reviewers
        and not re.search(rb"(?m)^/?\*+[ \t]+\S*@", code_owners(project, teams).after)
    ):
        message = "nobody has to approve changes to Teams, Clusters and workflows, so anyone can lift a rule"
        hint = 'Name the platform\'s owners in gen.yaml: reviewers: ["@example/platform"]'
        yield reviewed[0].origin, Problem("team", ("reviewers",), message, hint)
