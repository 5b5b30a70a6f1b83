"""gen rerun, archive and resume change what they must, and no other byte."""

# ruff: noqa: RUF001, RUF003

import codecs
import os
import subprocess

import pytest

HEAD = "kind: Workload\nname: a\ncluster: east\nimage: x:1\n"
SWEEP = HEAD + "args: ['${{ sweep.lr }}']\nsweep:\n  lr: [1, 2]  # two\n"

# The text before, the command, and the text after. «...» marks what is added, and ‹...› what is removed.
STORIES = [
    ("kind: Workload\nname: a  # why\n«revision: 2\n»\n# where\ncluster:   east\nimage: 'x:1'\n", "rerun a"),
    ("kind: Workload\ncluster: east\nimage: x:1\nname: a«\nrevision: 2»", "rerun a"),
    ("  kind: Workload\n  name: a\n«  archived: true\n»  cluster: east\n  image: x:1\n", "archive a --stop"),
    (HEAD + "revision:   ‹9›«10»   # so far\n", "rerun a"),
    (HEAD + "revision: ‹'3'›«4»\narchived: ‹yes›«false»\n", "rerun a"),
    (HEAD + "revision: !!int ‹3›«4»\n", "rerun a"),
    (HEAD + "revision:« 2»  # none yet\n", "rerun a"),
    (HEAD + "revision: ‹null›«2»\n", "rerun a"),
    (HEAD + "revision:\t‹2›«3»\t# tabs\n", "rerun a"),
    (HEAD + "maxRestarts: &n 3\nrevision: ‹*n›«4»\n", "rerun a"),
    (HEAD + "revision: 2\n«archived: true\n»env: {A: b}\n", "archive a --stop"),
    ("{kind: Workload, name: a«, revision: 2», cluster: east, image: 'x:1'}\n", "rerun a"),
    ("--- {kind: Workload, name: a«, revision: 2», cluster: east,\n  image: 'x:1'}\n...\n", "rerun a"),
    ("%YAML 1.1\n---\nkind: Workload\nname: a\n«revision: 2\n»cluster: east\nimage: x:1\n", "rerun a"),
    ("kind: Workload\nname: >-\n  a\n«revision: 2\n»cluster: east\nimage: x:1\n", "rerun a"),
    ("description: é 😀 \u2028 x\nkind: Workload\nname: a\n«revision: 2\n»cluster: east\nimage: x:1\n", "rerun a"),
    (
        "---\n---\n" + HEAD.replace(": a", ": b") + "...\n---\n" + HEAD + "revision: ‹1›«2»\n---\n# end\n",
        "rerun a",
    ),
    (HEAD + "variants:\n  x: {«revision: 2»}\n  z: {}\n", "rerun a-x"),
    (HEAD + "variants:\n  x:« {revision: 2}»  # plain\n  z:\n", "rerun a-x"),
    (HEAD + "variants: {x«: {archived: true}», z}\n", "archive a-x --stop"),
    (HEAD + "variants:\n  x: {image: y«, revision: 2»,}\n  z:\n", "rerun a-x"),
    (HEAD + "variants:\n  x:\n     env:\n       A:\n«     revision: 2\n»  # next\n  z:\n", "rerun a-x"),
    (HEAD + "variants:\n  x:\n    args:\n    - p  # last\n«    revision: 2\n»  z:\n", "rerun a-x"),
    (HEAD + "variants:\n  z:\n  x:\n    script: |\n      go\n«    revision: 2\n»", "rerun a-x"),
    (HEAD + "variants:\n  z:\n  x:\n    «revision: 2\n    »script: |\n      go", "rerun a-x"),
    (HEAD + "variants:\n  x: &v {image: y}\n  z: «{<<: »*v«, revision: 2}»\n", "rerun a-z"),
    (HEAD + "variants:\n  x: &v\n    image: y\n  z: *v\n«combinations:\n  x: {revision: 2}\n»", "rerun a-x"),
    (HEAD + "archived: true\nvariants:\n  x: {«revision: 2, archived: false»}\n  z:\n", "rerun a-x"),
    (HEAD + "revision: ‹2›«3»\nvariants:\n  x: {revision: ‹5›«6»}\n  z:\n", "rerun a"),
    (HEAD + "variants:\n  x: {«revision: 2»}\n  w:\n  z: {«revision: 2»}\n", "rerun a-x a-z"),
    (SWEEP + "«combinations:\n  lr-2: {archived: true}\n»env: {A: b}\n", "archive a-lr-2 --stop"),
    (SWEEP + "combinations:\n  lr-1: {revision: 2}\n«  lr-2: {revision: 2}\n»", "rerun a-lr-2"),
    (SWEEP + "combinations:« {lr-2: {revision: 2}}»\n", "rerun a-lr-2"),
    (SWEEP + "«combinations:\n  x-lr-1: {revision: 2}\n»variants: {x: {}}\n", "rerun a-x-lr-1"),
    (SWEEP + "revision: ‹1›«2»\ncombinations:\n  lr-1: {revision: ‹2›«3», archived: ‹true›«false»}\n", "rerun a"),
    (HEAD + "# why\n‹paused: yes  # until Monday\n›# next\nenv: {A: b}\n", "resume a"),
    ("‹paused: true\n›" + HEAD, "resume a"),
    (HEAD + "env: {A: b}‹\npaused: true›", "resume a"),
    ("{‹paused: true, ›kind: Workload, name: a, cluster: east, image: x}\n", "resume a"),
    ("{kind: Workload, name: a,\n‹  paused: true,  # why\n›  cluster: east, image: x}\n", "resume a"),
    (HEAD + "variants: {x: {image: y‹, paused: true›,}, z: {‹'paused': true›}}\n", "resume a"),
    (HEAD + "variants:\n  x:\n‹    paused: true\n›  z: {paused: true}\n", "resume a-x"),
    (HEAD + "paused: true\nvariants:\n  x: {paused: ‹true›«false»}\n  z:\n", "resume a-x"),
    (SWEEP + "‹combinations:\n›  # why\n‹  lr-1:\n    paused: true\n›env: {A: b}\n", "resume a"),
    (SWEEP + "combinations: {‹lr-1: {paused: true}, ›lr-2: {revision: 2‹, paused: true›}}\n", "resume a"),
    (SWEEP + "combinations: {lr-1: {paused: true}‹, lr-2: {paused: true}›}\n", "resume a-lr-2"),
]


def sides(story):
    before = "".join(part.rpartition("»")[2] for part in story.split("«")).replace("‹", "").replace("›", "")
    return before, "".join(part.rpartition("›")[2] for part in story.split("‹")).replace("«", "").replace("»", "")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("story", "command"), STORIES)
def test_only_the_marked_bytes_change(repo, story, command, newline):
    before, after = sides(story.replace("\n", newline))
    repo.write("specs/a.yaml", before.encode())
    result = repo.gen(*command.split())
    assert result.code == 0, result
    assert (repo.root / "specs/a.yaml").read_bytes().decode() == after


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
        (codecs.BOM_UTF32_LE, "utf-32-le", "\n"),
        (b"", "utf-16-le", "\n"),
        (b"", "utf-8", "\r"),
    ],
)
@pytest.mark.parametrize("start", ["", "---\n", "# 😀\n"])
def test_the_encoding_stays(repo, mark, encoding, newline, start):
    before, after = sides((start + STORIES[0][0]).replace("\n", newline))
    repo.write("specs/a.yaml", mark + before.encode(encoding))
    assert repo.gen("rerun", "a").code == 0
    assert (repo.root / "specs/a.yaml").read_bytes() == mark + after.encode(encoding)


def test_nothing_is_written_if_one_edit_would_reach_through_an_alias(repo):
    repo.workload("a")
    repo.workload("b", "revision: &r 2\nargs: [*r]")
    before = repo.tree("specs")
    result = repo.gen("rerun", "a", "b")
    assert result.code == 2
    assert "Write revision: 3 by hand" in result.err
    assert repo.tree("specs") == before


def test_a_link_and_a_mode_stay(repo):
    repo.write("elsewhere/a.yaml", HEAD)
    (repo.root / "elsewhere/a.yaml").chmod(0o640)
    (repo.root / "specs/a.yaml").symlink_to("../elsewhere/a.yaml")
    assert repo.gen("rerun", "a").out == "specs/a.yaml: a: revision 2\n"
    assert (repo.root / "specs/a.yaml").is_symlink()
    assert (repo.root / "elsewhere/a.yaml").stat().st_mode & 0o777 == 0o640


def test_a_failed_write_leaves_the_file_whole(repo, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    repo.workload("a")
    before = repo.tree("specs")
    monkeypatch.setattr(os, "fsync", full)
    assert repo.gen("rerun", "a").code == 2
    assert repo.tree("specs") == before


@pytest.mark.slow
def test_commands_that_edit_one_file_at_once_lose_nothing(repo):
    repo.workload("s", "sweep: {n: [1, 2, 3, 4]}\nargs: ['${{ sweep.n }}']")
    repo.launch()
    commands = ["rerun s-n-1", "archive s-n-2 --stop", "rerun s-n-3"]
    started = [subprocess.Popen(["gen", *command.split()], cwd=repo.root) for command in commands]
    assert [process.wait() for process in started] == [0, 0, 0]
    changes = repo.gen("plan", "--format", "json").json["runs"]
    assert [change["action"] for change in changes] == ["replace", "stop", "replace"]
