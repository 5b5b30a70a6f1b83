"""The exact text of a spec file, split into documents. ruamel.yaml is too slow for a file of thousands."""

import codecs
import os
import re
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from generator.diagnostics import Failure
from generator.spec.load.source import Source, encoding_of

_MARKER = re.compile(r"\ufeff?(---|\.\.\.)(\s|$)")


class SpecFile:
    def __init__(self, root: str, file: str) -> None:
        path = Path(root, file)
        if not os.access(path, os.W_OK):
            raise Failure(f"{file} is read-only", "Make it writable.")
        self.source = Source(file, content := path.read_bytes())
        self.encoding = _exact_encoding(content)
        self.text = content.decode(self.encoding)
        self.newline = match[0] if (match := re.search(r"\r\n?|\n", self.text)) else "\n"
        self._lines = re.findall(r"[^\r\n]*(?:\r?\r\n|[\r\n]|$)", self.text)
        self._offsets = [0, *accumulate(map(len, self._lines))]
        self._markers = [index for index, line in enumerate(self._lines) if _MARKER.match(line)]

    def span(self, number: int) -> tuple[int, int]:
        """With the document's `---`, and without its `...` or a byte-order mark."""
        above = bisect_right(self._markers, self.source.position(number, ()).line - 1)
        first = self._markers[above - 1] if above else 0
        first += self._lines[first].startswith("...")
        last = self._markers[above] if above < len(self._markers) else len(self._lines)
        return max(self._offsets[first], int(self.text.startswith("\ufeff"))), self._offsets[last]

    def document(self, number: int) -> str:
        return self.text[slice(*self.span(number))]

    def with_documents(self, texts: dict[int, str]) -> str:
        """The file's text, with these documents replaced."""
        pieces, done = [], 0
        for number in sorted(texts):
            start, end = self.span(number)
            pieces += [self.text[done:start], texts[number]]
            done = end
        return "".join(pieces) + self.text[done:]


def _exact_encoding(content: bytes) -> str:
    """One that keeps a byte-order mark as a character."""
    encoding = encoding_of(content).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if content.startswith(codecs.BOM_UTF16_LE) else "-be")
    return encoding
