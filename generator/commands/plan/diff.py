"""What a merge would change in rendered/, as a unified diff."""

from collections.abc import Iterator

from generator.commands.common.terminal import plain
from generator.commands.render.stale import file_diff
from generator.pipeline import Build
from generator.spec.layout import RENDERED, is_ours


def rendered_diff(built: Build) -> Iterator[str]:
    old = {path: text for path, text in built.base.files.items() if path.startswith(f"{RENDERED}/") and is_ours(text)}
    for path in sorted({*old, *built.files}):
        if old.get(path) != built.files.get(path):
            yield from file_diff(path, old.get(path), built.files.get(path), plain)
