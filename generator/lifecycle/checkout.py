"""Copies of the root as it is in another commit, or would be after a merge. The user's repository is not written to."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from generator.diagnostics import Failure
from generator.lifecycle.git import Git
from generator.spec.layout import RENDERED

_IDENTITY = {f"GIT_{role}_{part}": "gen" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


class Scratch:
    """A temporary folder with an index and an object store of its own, which can read the repository's objects."""

    def __init__(self, git: Git, folder: str) -> None:
        self._real = git
        self._folder = Path(folder).resolve()
        (self._folder / "objects/info").mkdir(parents=True)
        (self._folder / "objects/info/alternates").write_bytes(os.fsencode(self._path_of("objects")) + b"\n")
        self._git = Git(
            git.text("rev-parse", "--show-toplevel"),
            GIT_INDEX_FILE=str(self._folder / "index"),
            GIT_OBJECT_DIRECTORY=str(self._folder / "objects"),
            GIT_LFS_SKIP_SMUDGE="1",
            GIT_LITERAL_PATHSPECS="1",
            **_IDENTITY,
        )

    def _path_of(self, name: str) -> str:
        return os.path.abspath(os.path.join(self._real.root, self._real.text("rev-parse", "--git-path", name)))

    def _with_index(self, *words: str) -> bytes:
        return self._git.output("-c", "core.splitIndex=false", "-c", "core.safecrlf=false", *words)

    def merge(self, commit: str) -> str | None:
        """The tree of the work tree merged with a commit. None after a conflict, or before Git 2.38.

        Conflicts in rendered/ and outside the root do not count, since no build reads those files."""
        prefix = self._real.prefix
        with suppress(FileNotFoundError):
            shutil.copy2(self._path_of("index"), self._folder / "index")
        try:
            self._with_index("add", "--all", "--", prefix or ".")
        except Failure:  # An untracked file that Git cannot read, or a nested repository without a commit.
            return None
        tree = self._with_index("write-tree").decode().strip()
        parents = [word for ref in ("HEAD", "MERGE_HEAD") if self._real.commit(ref) for word in ("-p", ref)]
        ours = self._git.text("commit-tree", "--no-gpg-sign", "-m", "Work tree", *parents, tree)
        done = self._git.run(("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", commit, ours))
        merged, *conflicts = os.fsdecode(done.stdout).split("\0")
        inside = [path for path in conflicts if path and path.startswith(prefix)]
        is_clean = done.returncode in (0, 1) and all(path.startswith(f"{prefix}{RENDERED}/") for path in inside)
        return merged if merged and is_clean else None

    def changed(self, commit: str, tree: str) -> list[str]:
        """Paths from the root."""
        relative = f"--relative={self._real.prefix}"
        return self._git.text("diff-tree", "-r", "-z", "--name-only", relative, commit, tree).split("\0")[:-1]

    def check_out(self, tree: str, prefix: str, rendered: list[str]) -> str:
        """Returns the new root. Of rendered/, which may be large, it has only the given files."""
        root = self._folder / "root"
        self._with_index("-c", "core.sparseCheckout=false", "read-tree", f"{tree}:{prefix}")
        self._with_index("-c", "core.sparseCheckout=false", "rm", "-rfq", "--cached", "--ignore-unmatch", RENDERED)
        self._with_index("checkout-index", "--all", f"--prefix={root}/")
        for path, content in self._git.files(tree, prefix, rendered).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        return str(root)
