"""Beside PyPI's xpk: no flag is passed over, and its JobSet is kept except where the docs say otherwise."""

import re
import shlex

import pytest
import yaml

from generator.commands.import_ import compare
from generator.commands.import_.convert import convert
from generator.commands.import_.notes import NoteLog
from generator.commands.import_.xpk.flags import Flags
from generator.features.batch.watchdog import LOST_PEER
from tests.commands.import_ import pods, real_xpk
from tests.commands.import_.importing import imported, repository
from tests.support.repo import PROJECT

DOC = (PROJECT / "docs/xpk.md").read_text()
DIFFERENCES = (PROJECT / "docs/differences.md").read_text().partition("## How the JobSet differs")[2]
PLACE = ["--cluster=lab", "--project=example-project", "--zone=us-east5-b"]
PROGRAM = [
    *("--workload=job", "--docker-image=example.com/train:1", "--env=A=two words", "--command"),
    "export B='x y' && pip install x && python3 a.py base.yml out=gs://b/$A steps=10 lr=1e-4",
]
CALLS = {
    "multislice": "--tpu-type v5p-32 --num-slices 2 --priority high --max-restarts 3 --restart-on-exit-codes 1,5-9",
    "two small hosts": "--tpu-type v6e-8 --enable-debug-logs --scheduler own-scheduler --max-restarts 1",
    "topology": "--device-type v5p-4x4x16 --ramdisk-directory local --mtc-enabled -tgps 600",
    "placement policy": "--tpu-type tpu7x-4x4x4 --docker-image-pull-secret registry",
    "gpu": "--device-type l4-2 --num-nodes 2",
    "cpu": "--device-type n2-standard-32-2",
    "flex": "--tpu-type v5p-32 --flex",
    "tcpx": "--device-type h100-80gb-8 --num-nodes 2 --spot",
    "tcpxo": "--device-type h100-mega-80gb-8 --num-nodes 2 --spot",
    "rdma": "--device-type b200-8 --num-nodes 2 --reservation team",
}
FAST = ("tcpx", "tcpxo", "rdma")
# The rows of the docs' table that start so count only for these calls.
ONLY_FOR = {"GPU": ("gpu", *FAST), "CPU": ("cpu",), "A3": FAST, "Pathways": ("pathways",)}
PATHWAYS = [
    *("workload", "create-pathways", "--tpu-type=v6e-16", "--num-slices=2", "--elastic-slices=1", "--priority=high"),
    *("--server-image=example.com/server:1", "--custom-pathways-worker-args=--a=1 --b=2", *PLACE, *PROGRAM),
]


def words(call):
    return PATHWAYS if call == "pathways" else ["workload", "create", *CALLS[call].split(), *PLACE, *PROGRAM]


@pytest.fixture(scope="module")
def xpk():
    flags, jobsets = real_xpk.ask([*map(words, CALLS), PATHWAYS])
    return flags, dict(zip([*CALLS, "pathways"], jobsets, strict=True))


@pytest.mark.parametrize("verb", ["workload create", "workload create-pathways", "cluster create"])
def test_every_flag_shows_in_the_specs_or_in_a_note(xpk, verb):
    base = shlex.join(["xpk", *verb.split(), *PLACE, "--tpu-type=v5p-8", *PROGRAM * verb.startswith("workload")])
    plain = imported(base, with_cluster=True)
    for flag, takes_a_value in xpk[0][verb].items():
        assert Flags([flag, "7"], NoteLog([], 0), {}).loose == ([] if takes_a_value else ["7"]), flag
        if flag not in ("--device-type", "--on-demand"):  # another name of --tpu-type, and the default
            result = imported(f"{base} {flag} {'7' * takes_a_value}", with_cluster=True)
            assert result.text != plain.text or flag in result.notes, flag
        assert f"`{flag}`" in DOC or verb == "cluster create", flag


def leaves(value, path=""):
    """The items of a list go by their name, where they have one that gen keeps too."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for item in value:
            name = item.get("name") if path.endswith("env") else item.get("mountPath") or item.get("key") or ""
            yield from leaves(item, f"{path}.{name}".rstrip("."))
    elif value is not None:
        yield path, str(value)


def main_container(jobset):
    return jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0]


@pytest.fixture(params=[*CALLS, "pathways"])
def jobsets(request, xpk, tmp_path):
    repo = repository(tmp_path, imported(shlex.join(["xpk", *words(request.param)]), with_cluster=True).text)
    repo.render()
    return request.param, xpk[1][request.param], repo.object("lab/workloads/job", "JobSet")


def documented(call):
    """The fields that the docs' table lists for this call."""
    rows = re.findall(r"(?m)^\| (.*?) \|", DIFFERENCES)
    scopes = {row: [calls for word, calls in ONLY_FOR.items() if word in row.partition("`")[0]] for row in rows}
    rows = [row for row, scope in scopes.items() if not scope or any(call in calls for calls in scope)]
    return re.findall("`(.*?)`", " ".join(rows))


@pytest.mark.parametrize("call", [*CALLS, "pathways"])
def test_the_imports_own_comparison_finds_only_documented_differences(xpk, call):
    (spec,) = convert(shlex.join(["xpk", *words(call)])).specs
    found = {}
    compare.report_differences(xpk[1][call], spec, lambda path: NoteLog(found.setdefault(path, []), 0))
    for path, (note, *_) in found.items():
        assert any(f".{field}." in f".{'.'.join(map(str, path))}. .{note.message}" for field in documented(call)), note


def test_each_difference_is_in_the_docs(jobsets):
    call, theirs, ours = jobsets
    listed = documented(call)
    defaults = {"schedulerName": "default-scheduler", "terminationGracePeriodSeconds": "30"}
    defaults |= {"protocol": "TCP", "restartStrategy": "Recreate", "suspend": "False"}
    lost = {
        (path, value)
        for path, value in set(leaves(theirs)) - set(leaves(ours))
        if not any(f".{field}." in f"{path}." for field in listed) and defaults.get(path.rpartition(".")[2]) != value
    }
    assert not lost, "\n".join(sorted(f"{path}: {value[:60]}" for path, value in lost))


def test_restarts_and_pull_secrets_are_kept_where_they_are_asked_for(xpk, tmp_path):
    for call, field in (("multislice", "onExitCodes.values"), ("placement policy", "imagePullSecrets.name")):
        repo = repository(tmp_path, imported(shlex.join(["xpk", *words(call)]), with_cluster=True).text)
        repo.render()
        sides = xpk[1][call], repo.object("lab/workloads/job", "JobSet")
        theirs, ours = ({value for path, value in leaves(side) if path.endswith(field)} for side in sides)
        assert theirs and ours - {str([LOST_PEER])} == theirs


@pytest.mark.parametrize("jobsets", ["pathways"], indirect=True)
def test_the_pathways_servers_get_the_same_images_flags_and_variables(jobsets):
    def servers(jobset):
        head = "job-pathways-head-0-0.job"
        for job in jobset["spec"]["replicatedJobs"]:
            pod = job["template"]["spec"]["template"]["spec"]
            for each in (*pod.get("initContainers", ()), *pod["containers"]):
                flags = {word.replace("$(PATHWAYS_HEAD)", head) for word in each.get("args", ())}
                if each["name"].startswith("pathways-"):
                    yield each["name"], each["image"], flags, {entry["name"] for entry in each["env"]}

    theirs, ours = (list(servers(jobset)) for jobset in jobsets[1:])
    assert len(theirs) == 3
    assert ours == theirs


@pytest.mark.parametrize("jobsets", ["multislice", "gpu", "cpu"], indirect=True)
def test_the_same_programs_start(jobsets):
    _, theirs, ours = jobsets
    fields = {"JOBSET_NAME": "job", "REPLICATED_JOB_NAME": ours["spec"]["replicatedJobs"][0]["name"]}
    ranks = {"NODE_RANK": "1"} if "gpu" in str(theirs) else {"JOB_INDEX": "0"} if "JOB_INDEX" in str(theirs) else {}
    code, expected = pods.run(main_container(theirs), **fields, **ranks)
    for _, variables in expected:
        for name in (*fields, "COMMAND", "USE_GPUDIRECT"):
            variables.pop(name, None)
        variables |= {"LD_LIBRARY_PATH": "/usr/local/nvidia/lib64"} if "NODE_RANK" in ranks else {}
    assert len(expected) == 2
    assert pods.run(main_container(ours), GEN_RANK="1") == (code, expected)


@pytest.mark.parametrize("call", ["multislice", "topology", "pathways"])
def test_a_jobset_of_xpk_imports_as_its_command_does(xpk, call):
    from_flags = imported(shlex.join(["xpk", *words(call)])).spec
    from_jobset = imported(yaml.dump(xpk[1][call]), cluster="lab").spec
    alike = set(from_flags) - {"restartOn", "podPatch"}
    assert {key: from_jobset.get(key) for key in alike} == {key: from_flags[key] for key in alike}
