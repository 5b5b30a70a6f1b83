"""Which branch the applier reads today.

The applier's settings are applied by hand, so an edit of `sync` moves nothing. A branch stays the base until the one
that `sync` now names contains that edit.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from generator.diagnostics import Failure
from generator.lifecycle.git import NO_BASE_HINT, Git
from generator.lifecycle.ledger import read_entries
from generator.lifecycle.stored_root import root_in, sync_of
from generator.spec.config import Sync
from generator.spec.layout import CONFIG, KUSTOMIZATION, RENDERED

_MAX_EDITS = 20
"""Of gen.yaml, that are searched for a former `sync`."""


class BranchTip(NamedTuple):
    name: str
    commit: str


def sync_branch(git: Git, sync: Sync | None) -> BranchTip | None:
    """None before the first commit, and if no branch was ever synced."""
    named = _tip(git, sync)
    if former := next(_former_branches(git, named), None):
        return former
    if sync and not named and (git.commit("HEAD") or git.ask("rev-list", "-n1", "--all")):
        raise _unseen(git.remote(sync.repo), sync.branch)
    return named


def _former_branches(git: Git, named: BranchTip | None) -> Iterator[BranchTip]:
    unsynced = ["HEAD", *filter(None, [git.commit("MERGE_HEAD")]), *([f"^{named.commit}"] if named else [])]
    edits = git.ask("rev-list", f"-n{_MAX_EDITS}", *unsynced, "--", f":(top,glob)**/{CONFIG}") or ""
    for commit in filter(None, map(git.commit, ["HEAD", *(f"{edit}^" for edit in edits.split())])):
        if (former := _named_by(git, commit)) and former != named:
            # Only a branch that has named itself was ever synced.
            shared = git.ask("merge-base", former.commit, commit)
            yield from [former] if shared and _named_by(git, shared) == former else []
    # A shallow clone lacks that history, and an old branch lacks the edit.
    if named and (other := _named_by(git, named.commit)) != named:
        yield from [other] if other and _named_by(git, other.commit) == other else []
    default = _branch(git, "origin" if git.remotes else None, git.default_branch())
    if (
        default
        and default != named
        and _named_by(git, default.commit) == default
        and _would_unfreeze(git, default, named)
    ):
        yield default


def _tip(git: Git, sync: Sync | None) -> BranchTip | None:
    with suppress(Failure):
        return _branch(git, git.remote(sync.repo), sync.branch) if sync else None
    return None


def _branch(git: Git, remote: str | None, branch: str) -> BranchTip | None:
    name = f"{remote}/{branch}" if remote else branch
    commit = git.commit(f"refs/remotes/{name}" if remote else f"refs/heads/{name}")
    return BranchTip(name, commit) if commit else None


def _named_by(git: Git, commit: str) -> BranchTip | None:
    """The branch that a commit's gen.yaml names."""
    root = root_in(git, commit)
    return _tip(git, sync_of(root[1])) if root else None


def _would_unfreeze(git: Git, old: BranchTip, new: BranchTip | None) -> bool:
    """Both branches name themselves. The new one counts, unless it has lost a run that it inherited."""
    fork = new and git.ask("merge-base", old.commit, new.commit)
    if not (new and fork and (root := root_in(git, fork))):
        return new is None
    clusters = git.ask("ls-tree", "-z", "--full-tree", "--name-only", f"{fork}:{root[0]}{RENDERED}") or ""
    lists = [f"{RENDERED}/{cluster}/workloads/{KUSTOMIZATION}" for cluster in clusters.split("\0")[:-1]]
    before = git.files(fork, root[0], lists)
    for path, content in git.files(new.commit, git.prefix, lists).items():
        kept = read_entries(content)
        for name, run in read_entries(before.get(path, b"")).items():
            now = kept.get(name)
            if run.state.is_active and not (now and (now.revision > run.revision or now.files in (run.files, ""))):
                return True
    return False


def _unseen(remote: str | None, branch: str) -> Failure:
    name = f"{remote}/{branch}" if remote else branch
    message = f"this clone cannot see {name}, which says what is launched"
    if not remote:
        return Failure(message, f"Create the branch, or correct sync.branch in gen.yaml. {NO_BASE_HINT}")
    fetch = shlex.join(["git", "fetch", remote, f"+refs/heads/{branch}:refs/remotes/{name}"])
    return Failure(message, f"Run: {fetch}\nIf {remote} has no such branch yet, push it. {NO_BASE_HINT}")
