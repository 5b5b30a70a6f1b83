"""Where a commit has the root, and what its gen.yaml says there."""

import os
import posixpath
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from generator.diagnostics import Findings
from generator.lifecycle.git import Git
from generator.spec.config import Sync
from generator.spec.layout import CONFIG, RENDERED, SPECS
from generator.spec.load.files import documents_in
from generator.spec.load.parse import BLANK
from generator.spec.load.source import Source, Unreadable
from generator.spec.load.validate import validate


def root_in(git: Git, commit: str) -> tuple[str, bytes] | None:
    """The root's prefix and its gen.yaml. Moving the root within the repository must not unfreeze its runs."""
    if (config := git.ask("cat-file", "blob", f"{commit}:{git.prefix}{CONFIG}")) is not None:
        return git.prefix, os.fsencode(config)
    top = git.text("rev-parse", "--show-toplevel")
    paths = git.text("ls-tree", "-rz", "--full-tree", "--name-only", commit).split("\0")
    gone = [p for p in paths if posixpath.basename(p) == CONFIG and not os.path.lexists(os.path.join(top, p))]
    if not (prefixes := [path.removesuffix(CONFIG) for path in gone]):
        return None
    prefix = max(prefixes, key=lambda each: _likeness(git, commit, each)) if prefixes[1:] else prefixes[0]
    return prefix, git.files(commit, prefix, [CONFIG]).get(CONFIG, b"")


def _likeness(git: Git, commit: str, prefix: str) -> tuple[float, bool]:
    """How much a former root resembles this one, for a change that moves several."""
    files = git.files(commit, prefix, [CONFIG, SPECS, RENDERED])
    kept = [path for path in files if Path(git.root, path).is_file()]
    same = sum(Path(git.root, path).read_bytes() == files[path] for path in kept)
    return (len(kept) + same) / (len(files) or 1), Path(prefix).name == Path(git.prefix).name


@lru_cache(maxsize=8)
def sync_of(config: bytes) -> Sync | None:
    """Of another commit's gen.yaml, which may have errors elsewhere."""
    known = {field.alias for field in Sync.model_fields.values()}
    with suppress(Unreadable):
        for document in documents_in(Source(CONFIG, config), Findings()):
            if isinstance(typed := document.data.get("sync"), dict):
                stated = {key: value for key, value in typed.items() if key in known and value not in (None, BLANK)}
                return sync if isinstance(sync := validate(Sync, stated), Sync) else None
    return None
