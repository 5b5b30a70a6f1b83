import random

from generator.kube.packed import PackedFiles


def test_every_content_comes_back_whatever_the_first_file_of_its_name_was():
    chance = random.Random(1)
    contents = [b"", b"kind: JobSet\n" * 700, chance.randbytes(100), chance.randbytes(70_000), b"x"]
    for first in contents:
        files = {f"runs/{n}/{name}": each for name in ("a", "b") for n, each in enumerate([first, *contents])}
        packed = PackedFiles()
        packed.update(files)
        assert list(packed.items()) == list(files.items())
        packed["runs/0/a"] = b"replaced"
        del packed["runs/0/b"]
        assert packed["runs/0/a"] == b"replaced" and "runs/0/b" not in packed and packed.get("other/c") is None
        assert packed["runs/2/a"] == packed["runs/2/b"] == contents[1]
