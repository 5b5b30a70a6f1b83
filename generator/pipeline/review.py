"""A branch as it would be after its merge, for the commands that judge one."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from generator.diagnostics import Finding, Findings, Problem
from generator.lifecycle.base import Base
from generator.lifecycle.changes import drafts_in, is_spec, settings_of
from generator.lifecycle.checkout import Scratch
from generator.lifecycle.find_base import base_of, sync_on_disk
from generator.lifecycle.hand_edits import hand_edit_findings
from generator.lifecycle.records import read_records
from generator.lifecycle.rules import catch_up
from generator.pipeline import Build, build_project
from generator.pipeline.base_errors import errors_of_the_base
from generator.pipeline.unrendered import check_emergency_stops, check_merged_runs
from generator.spec.layout import RENDERED
from generator.spec.load.project import load_project


class Review(NamedTuple):
    built: Build | None
    """None after an error that leaves nothing to build. Its root is a temporary copy if the branch is behind."""
    collected: Findings
    root: str
    """The user's own."""
    merged_root: str
    base: Base
    excused: frozenset[Finding] = frozenset()
    """Errors that the sync branch has too, and that do not count against this branch."""

    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings() if finding.severity == "error"] if self.collected.errors else []

    def findings(self) -> list[Finding]:
        """With the lines of the user's own files."""
        found = [self._as_warning(each) if each in self.excused else each for each in self.collected.sorted()]
        if self.merged_root == self.root:
            return found
        lines = {file: self._own_lines(file) for file in {finding.position.file for finding in found}}
        return sorted(self._moved(finding, lines[finding.position.file]) for finding in found)

    def _as_warning(self, finding: Finding) -> Finding:
        note = f"{self.base.name} has this error already, and nothing launches or rolls out until it is fixed"
        return finding._replace(is_warning=True, note="; ".join(filter(None, (finding.note, note))))

    def _own_lines(self, file: str) -> dict[int, int] | None:
        """By line of the merged file. None if the two are the same."""
        merged, own = (_content(root, file).splitlines() for root in (self.merged_root, self.root))
        if merged == own:
            return None
        blocks = SequenceMatcher(None, merged, own).get_matching_blocks()
        return {a + step + 1: b + step + 1 for a, b, size in blocks for step in range(size)}

    def _moved(self, finding: Finding, lines: dict[int, int] | None) -> Finding:
        if lines is None:
            return finding
        if line := lines.get(finding.position.line):
            return finding._replace(position=finding.position._replace(line=line))
        note = "; ".join(filter(None, (finding.note, f"this line comes from {self.base.name}")))
        return finding._replace(note=note)


@contextmanager
def reviewed(root: str, ref: str | None, thorough: bool = False) -> Iterator[Review]:
    """`ref` is the value of --base."""
    findings, base = Findings(), base_of(root, sync_on_disk(root), ref)
    with TemporaryDirectory() as folder:
        merged = _merged(base, folder)
        if merged and _report_runs_changed_twice(root, base, findings):
            yield Review(None, findings, root, root, base)
            return
        merged_root, base = merged or (root, base)
        built, excused = _build(merged_root, base, findings, thorough), frozenset[Finding]()
        if built:
            check_emergency_stops(built)
            excused = errors_of_the_base(built, thorough)
            if excused or not findings.errors:
                _check_ci_branch(built)
        yield Review(built, findings, root, merged_root, base, excused)


@contextmanager
def as_merged(root: str, ref: str | None) -> Iterator[Review]:
    """Without the checks of a pull request: for commands that read clusters, which run what the sync branch has."""
    findings, base = Findings(), base_of(root, sync_on_disk(root), ref)
    with TemporaryDirectory() as folder:
        merged_root, base = _merged(base, folder) or (root, base)
        yield Review(_build(merged_root, base, findings), findings, root, merged_root, base)


def _build(root: str, base: Base, findings: Findings, thorough: bool = False) -> Build | None:
    project, records = load_project(root, findings), read_records(root, findings)
    if project is None or records is None:
        return None
    base.adopt(records, root)
    return build_project(project, base, records, findings, thorough)


def _check_ci_branch(built: Build) -> None:
    errors, sync = built.findings.errors, built.project.config.sync
    check_merged_runs(built)
    if built.findings.errors == errors and (built.base.is_rendered_by_ci or (sync and sync.render == "ci")):
        for finding in hand_edit_findings(built.project.root, built.base, built.files):
            built.findings.add(finding)


def _merged(base: Base, folder: str) -> tuple[str, Base] | None:
    """None if the branch is up to date, or Git cannot tell what the merge would give."""
    git = base.git
    if not git or base.merge_base in (None, base.commit) or git.ask("rev-parse", "--is-shallow-repository") == "true":
        return None
    scratch = Scratch(git, folder)
    if base.prefix != base.here or not (tree := scratch.merge(base.commit)):
        return None
    changed = scratch.changed(base.commit, tree)
    rendered = [path for path in changed if path.startswith(f"{RENDERED}/")]
    return scratch.check_out(tree, base.prefix, rendered), base.merged(changed)


def _report_runs_changed_twice(root: str, base: Base, findings: Findings) -> bool:
    """Git would merge `archived: true` into a revision that the branch has never seen."""
    paths = list(filter(is_spec, base.changed))
    fork, theirs = (base.sources(commit, paths) for commit in (base.fork.commit, base.commit))
    paths = [path for path in paths if fork.get(path) != theirs.get(path)]
    drafts = drafts_in({path: _content(root, path) for path in paths})
    before, other = (settings_of(drafts_in({p: files[p] for p in paths if p in files})) for files in (fork, theirs))
    ours = settings_of(drafts)
    for draft in drafts:
        name = draft.name
        if name in other and before.get(name) != ours[name] != other[name] != before.get(name):
            message = f"{name} has changed both on this branch and on {base.name}"
            findings.report(draft.origin, [Problem("behind-base", (), message, catch_up(base))])
    return bool(findings.errors)


def _content(root: str, file: str) -> bytes:
    path = Path(root, file)
    return path.read_bytes() if path.is_file() else b""
