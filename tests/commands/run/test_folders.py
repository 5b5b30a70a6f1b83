"""`gen run`: the rendered text and variables reach the program, with mounts and buckets as local folders."""

import subprocess
import zipfile

import pytest

from generator.commands.run.pods import RUNTIME
from tests.runtime.environment import UV
from tests.support.repo import PROJECT, Repo

pytestmark = pytest.mark.slow

DATA = "mounts: {/data: {bucket: team-data}, /data/cache: {claim: cache}}\n"


def printed(result):
    assert result.code == 0, result.out + result.err
    return [line.partition(" | ")[2] for line in result.out.splitlines()]


@pytest.mark.parametrize(
    ("text", "mapped"),
    [
        ("/data", "BUCKET"),
        ("--out=/data/a.csv", "--out=BUCKET/a.csv"),
        ("['/data/a',\"/data/cache/b\"]", "['BUCKET/a',\"STATE/claims/cache/b\"]"),
        ("/data/cached:/data", "BUCKET/cached:BUCKET"),
        ("${DIR:-/data}", "${DIR:-BUCKET}"),
        ("gs://team-data/run gs://other.example", "BUCKET/run STATE/buckets/other.example"),
        ("gs://$B/x gs://team-${N}/x", "STATE/buckets/$B/x STATE/buckets/team-${N}/x"),
        *((text, text) for text in ["/database", "/data-2 /data.txt", "./data a/data", '"$X"/data ${X}/data']),
        *(
            (text, text)
            for text in ["https://data/data", "$(HOME) $$ $$(X) $", "two  spaces; `a`", "${X#gs://} 'gs://'"]
        ),
    ],
)
def test_only_a_mounts_path_is_rewritten(repo, text, mapped):
    quoted = "'" + text.replace("'", "''") + "'"
    repo.workload("a", f"{DATA}command: [sh, -c, 'echo \"$0\"; printenv A']\nargs: [{quoted}]\nenv: {{A: {quoted}}}")
    wanted = mapped.replace("BUCKET", "STATE/buckets/team-data").replace("STATE", f"{repo.root}/.gen")
    assert printed(repo.gen("run", "a")) == [wanted, wanted]


@pytest.mark.parametrize("folder", ["plain", "my $repo's (1)"])
def test_a_run_finds_what_the_one_before_left_and_git_sees_none_of_it(tmp_path, folder):
    repo = Repo.small(tmp_path / folder)
    repo.workload("a", f"{DATA}script: mkdir /data/part; echo kept >/data/part/file")
    repo.workload("b", "mounts: {/in: {bucket: team-data, options: [only-dir=part]}}\nscript: cat /in/file")
    repo.commit()
    assert "gen: /data is .gen/buckets/team-data\n" in repo.gen("run", "a").err
    assert printed(repo.gen("run", "b")) == ["kept"]
    assert repo.git("status", "--short") == ""


def test_mount_chooses_a_folder_or_the_real_bucket(repo):
    repo.write("samples/file", "mine\n")
    repo.workload("a", f'{DATA}script: cat /data/file; echo "$@"')
    assert printed(repo.gen("run", "a", "--mount", "/data/=samples"))[0] == "mine"
    words = "--mount gs://team-data=samples --mount gs://public=gs://public -- -C gs://public/x gs://team-data"
    assert printed(repo.gen("run", "a", *words.split())) == ["mine", f"-C gs://public/x {repo.root}/samples"]


def test_secrets_come_from_files_or_from_the_callers_variables(repo, monkeypatch):
    fields = """
        mounts: {/keys: {secret: hub}}
        env: {A: {secret: hub, key: a}, B: {secret: hub, key: b}, NOT_GIVEN: {secret: hub, key: c}}
        script: echo $A $B ${NOT_GIVEN-unset}; cat /keys/a
    """
    repo.workload("a", fields)
    repo.write(".gen/secrets/hub/a", "gs://not-a-path\n")
    monkeypatch.setenv("B", "exported")
    result = repo.gen("run", "a")
    assert printed(result) == ["gs://not-a-path exported unset", "gs://not-a-path"]
    assert "NOT_GIVEN comes from a Secret" in result.err and "exported" not in result.err


def test_a_mounted_secret_without_files_is_pointed_out(repo):
    repo.workload("a", "mounts: {/keys: {secret: hub}, /in: {claim: empty}}\ncommand: ls /keys")
    assert "gen: /keys comes from a Secret, and is empty" in repo.gen("run", "a").err
    repo.write(".gen/secrets/hub/a", "key")
    assert "is empty" not in repo.gen("run", "a").err


def test_gens_images_start_in_the_root_behind_the_launcher(repo):
    repo.workload(
        "a", "image: example.com/gen-digits:1\nargs: [sh, -c, 'pwd; head -1 /app/gen.yaml; rm -r /app/*; exit 7']"
    )
    result = repo.gen("-C", "specs", "run", "a")
    assert result.out == f"a-0 | {repo.root}\na-0 | format: 1\na-0 | launch: exit code 7\n"
    assert (repo.root / "specs/a.yaml").exists()


@pytest.mark.parametrize(("path", "command"), [("/code", "/code/run.sh"), ("/app", "./run.sh")])
def test_mounted_files_are_there_with_their_paths_mapped(repo, path, command):
    repo.write("code/run.sh", f"#!/bin/sh\necho /data; od -An -tx1 {path}/deep/bytes\n")
    repo.write("code/deep/bytes", b"\xff\x00")
    repo.workload("a", f"mounts: {{{path}: {{files: code}}, /data: {{bucket: team-data}}}}\ncommand: {command}")
    assert printed(repo.gen("run", "a")) == [f"{repo.root}/.gen/buckets/team-data", " ff 00"]


def test_the_wheel_carries_what_gen_run_starts(tmp_path):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, PROJECT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        modes = {entry.filename: entry.external_attr >> 16 for entry in wheel.infolist()}
    assert not [name for name in modes if name.endswith(".pyc")]
    for pattern in "launch.py", "local/**/*.py", "server/bin/*", "server/**/*.py":
        for file in RUNTIME.glob(pattern):
            assert (
                modes[f"generator/commands/run/runtime/{file.relative_to(RUNTIME)}"] & 0o100
                == file.stat().st_mode & 0o100
            )
