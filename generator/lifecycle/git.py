"""The Git commands that find the base and read it."""

import os
import re
import shlex
import subprocess
from functools import cached_property
from itertools import product
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryFile

from generator.diagnostics import Failure
from generator.spec.layout import Files

_PATHS_PER_CALL = 200
NO_BASE_HINT = "If nothing is launched yet, --base none renders without it."


class Git:
    def __init__(self, root: str, **env: str) -> None:
        self.root = root
        self._answers: dict[tuple[str, ...], str | None] = {}
        # A hook inherits paths that are relative to the top of the work tree, and the root may be below it.
        self._env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")} | env

    def ask(self, *words: str) -> str | None:
        """Git's output, or None if the command fails. Results are cached."""
        if words not in self._answers:
            done = self.run(words)
            self._answers[words] = None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
        return self._answers[words]

    def text(self, *words: str) -> str:
        return os.fsdecode(self.output(*words)).removesuffix("\n")

    def output(self, *words: str) -> bytes:
        done = self.run(words)
        if done.returncode:
            raise Failure(f"Git cannot read the base: {done.stderr.decode(errors='replace').strip()}", NO_BASE_HINT)
        return done.stdout

    def run(self, words: tuple[str, ...]) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(["git", *words], cwd=self.root, env=self._env, stdin=DEVNULL, capture_output=True)
        except OSError as error:
            message = f"gen needs Git to know which runs are launched, but cannot run it: {error.strerror}"
            raise Failure(message, f"Install Git. {NO_BASE_HINT}") from None

    def commit(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def merge_base(self, commit: str) -> str | None:
        """A merge that is under way counts as done."""
        return self.ask("merge-base", commit, "HEAD", *(["MERGE_HEAD"] if self.commit("MERGE_HEAD") else []))

    def changes(self, commit: str, path: str, most: int) -> list[str]:
        """The last commits that changed it, newest first. `path` starts at the top of the work tree."""
        found = self.ask("rev-list", f"-n{most}", "--abbrev-commit", commit, "--", f":(top,literal){path}")
        return (found or "").split()

    def last_written_by(self, commit: str, tip: str) -> set[str]:
        """The paths that a commit changed and that are still so at the tip, from the top of the work tree."""
        compare = ("diff-tree", "-rz", "--name-only", "--no-commit-id", "--root", commit)
        written, since = (set((self.ask(*words) or "").split("\0")) for words in (compare, (*compare, tip)))
        return written - since

    def default_branch(self) -> str:
        """The repository's main branch, whichever is checked out."""
        if default := self.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
            return default.removeprefix("refs/remotes/origin/")
        for place, name in product(("remotes/origin", "heads"), ("main", "master")):
            if self.commit(f"refs/{place}/{name}"):
                return name
        return self.ask("symbolic-ref", "--quiet", "--short", "HEAD") or "main"

    @cached_property
    def prefix(self) -> str:
        """The root within the work tree, with a slash at its end unless it is the top."""
        return self.text("rev-parse", "--show-prefix")

    @cached_property
    def remotes(self) -> list[tuple[str, str]]:
        """Names and URLs. `remote -v` gives each URL after insteadOf has rewritten it, and `config` before."""
        urls = re.findall(r"(?m)^(\S+)\t(.*) \(fetch\)", self.text("remote", "-v"))
        typed = self.ask("config", "--get-regexp", r"^remote\.") if urls[1:] else None
        return urls + re.findall(r"(?m)^remote\.(\S+)\.url (.*)", typed or "")

    def remote(self, repo: str) -> str | None:
        """The one with this URL, or else origin. None if the repository has no remote."""
        if not (urls := self.remotes):
            return None
        names = [name for name, _ in urls]
        matching = [name for name, url in urls if normal_url(url) == normal_url(repo)]
        if "origin" in (matching or names):
            return "origin"
        if matching:
            return str(matching[0])
        add = shlex.join(["git", "remote", "add", "origin", repo])
        raise Failure(f"no remote is called origin or has the URL {repo}", f"Run: {add} && git fetch origin")

    def changed_since(self, commit: str) -> list[str]:
        """Paths from the root, untracked ones too."""
        names = self.output("diff", "-z", "--name-only", "--relative", "--no-renames", commit)
        names += self.output("ls-files", "-z", "--others", "--exclude-standard")
        return os.fsdecode(names).split("\0")[:-1]

    def files(self, commit: str, prefix: str, paths: list[str]) -> Files:
        """The regular files at these paths under the prefix, by path from the prefix."""
        listing = b""
        for first in range(0, len(paths), _PATHS_PER_CALL):
            some = [prefix + path for path in paths[first : first + _PATHS_PER_CALL]]
            listing += self.output("--literal-pathspecs", "ls-tree", "-rz", "--full-tree", commit, "--", *some)
        blobs = re.findall(rb"100\d{3} blob (\w+)\t([^\0]*)", listing)
        skip = len(os.fsencode(prefix))
        contents = self._contents([blob for blob, _ in blobs]) if blobs else []
        if len(contents) < len(blobs):
            lacking = os.fsdecode(blobs[len(contents)][1])
            raise Failure(f"this clone lacks the content of {lacking}", f"Run: git fetch --refetch\n{NO_BASE_HINT}")
        return {os.fsdecode(path[skip:]): content for (_, path), content in zip(blobs, contents, strict=True)}

    def _contents(self, blobs: list[bytes]) -> list[bytes]:
        """Stops at the first that is missing. Reading Git's whole output at once would need three times the memory."""
        contents = []
        command = ["git", "cat-file", "--batch=%(objectsize)", "--buffer"]
        with TemporaryFile() as names:
            names.write(b"\n".join(blobs))
            names.seek(0)
            with Popen(command, cwd=self.root, env=self._env, stdin=names, stdout=PIPE, stderr=DEVNULL) as git:
                assert git.stdout
                while (size := git.stdout.readline().strip()).isdigit():
                    content = git.stdout.read(int(size))
                    if git.stdout.read(1):
                        contents.append(content)
        return contents


def normal_url(url: str) -> str:
    """One spelling for the SSH and HTTPS addresses of a repository."""
    url = re.sub(r"^\w[\w+]*://([^/@]*@)?([^/:]*)(:\d+)?", r"\2", url.strip())
    url = re.sub(r"^([^/@]*@)?([^/:]+):/?", r"\2/", url)
    return url.rstrip("/").removesuffix(".git").lower()
