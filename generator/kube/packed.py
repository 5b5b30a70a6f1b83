"""Holds the files of thousands of runs in little memory."""

import zlib
from collections.abc import Iterator, MutableMapping

_RAW_16K_WINDOW = -14


class PackedFiles(MutableMapping[str, bytes]):
    """Contents by path, each compressed against the first file of the same name.

    Runs differ in a few lines and repeat several kilobytes of wrapper scripts, so this takes a twentieth of the space.
    """

    def __init__(self) -> None:
        self._packed: dict[str, bytes] = {}
        self._first: dict[str, bytes] = {}

    def __setitem__(self, path: str, content: bytes) -> None:
        first = self._first.setdefault(path.rpartition("/")[2], content)
        packer = zlib.compressobj(level=1, wbits=_RAW_16K_WINDOW, memLevel=4, zdict=first)
        self._packed[path] = packer.compress(content) + packer.flush()

    def __getitem__(self, path: str) -> bytes:
        packed = self._packed[path]
        return zlib.decompressobj(_RAW_16K_WINDOW, self._first[path.rpartition("/")[2]]).decompress(packed)

    def __delitem__(self, path: str) -> None:
        del self._packed[path]

    def __contains__(self, path: object) -> bool:
        return path in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)
