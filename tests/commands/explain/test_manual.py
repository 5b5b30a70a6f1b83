import pytest

from generator.commands.explain import manual
from generator.diagnostics.codes import CODES
from generator.spec.load.project import KINDS
from tests.support.repo import Repo


def test_a_code_outside_a_repository(tmp_path):
    result = Repo(tmp_path).gen("explain", "frozen")
    assert (result.code, result.out) == (0, f"error[frozen]\n  {CODES['frozen'].meaning}\n")
    assert "ignore: [name-room]" in Repo(tmp_path).gen("explain", "name-room").out


def test_a_field_although_the_specs_have_errors(repo):
    repo.workload("broken", "accelerator: v9")
    (mounts,) = repo.gen("explain", "workload.mounts", "--format", "json").json["explained"]
    assert (mounts["name"], mounts["type"]) == ("Workload.mounts", "map")
    assert {"bucket", "subPath"} <= {field["name"] for field in mounts["fields"]}
    result = repo.gen("explain", "Server.mounts.cache.medium")
    assert (result.code, result.out.splitlines()[0]) == (0, "Server.mounts.cache.medium  (memory|disk; default disk)")


def test_details_are_shown_for_one_field_and_left_out_of_lists(repo):
    assert "GEN_PEER_WAIT" not in repo.gen("explain", "Workload").out
    shown = repo.gen("explain", "Workload.watchdog").out
    assert "GEN_PEER_WAIT" in shown
    assert max(map(len, shown.splitlines())) <= 100


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_each_field_of_a_kind_is_listed_and_can_be_asked_for(repo, kind):
    listed = repo.gen("explain", kind).out
    for field in manual.entry(kind)["fields"]:
        assert f"\n  {field['name']} " in listed
        assert manual.entry(f"{kind}.{field['name']}")["type"] == field["type"]


def test_the_name_of_a_spec_or_run_comes_first(repo):
    repo.workload("mesh", "variants: {size: }")
    repo.server("server")
    kinds = [repo.gen("explain", name).out.split()[0:2] for name in ("mesh-size", "server")]
    assert kinds == [["Run", "mesh-size"], ["Server", "server"]]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Workload.slice", "Did you mean slices?"),
        ("Workload.slices.min", "gen explain Workload.slices"),
        ("mesh-sise", "Did you mean mesh-size?"),
        ("maxRestarts", "Did you mean Workload.maxRestarts?"),
    ],
)
def test_a_name_that_means_nothing(repo, name, hint):
    result = repo.gen("explain", name)
    assert (result.code, hint in result.err) == (2, True)
