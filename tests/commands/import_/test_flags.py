"""What xpk's flags become. test_against_xpk.py compares the outcome with xpk itself."""

import csv
from pathlib import Path

import pytest

from generator import catalog
from tests.commands.import_.importing import XPK, filled, imported, repository

CLUSTER = "xpk cluster create --cluster lab --project example-project --zone us-east5-b"
DEVICES = list(
    csv.DictReader((Path(__file__).parents[2] / "data/xpk-1.16.0-accelerators.csv").read_text().splitlines())
)


def pool(flags):
    cluster, _ = imported(f"{CLUSTER} {flags}").specs
    (made,) = (pool for name, pool in cluster["pools"].items() if name != "default-pool")
    assert made.pop("zones") == ["us-east5-b"]
    return made


def test_every_device_type_keeps_its_machines():
    for row in DEVICES:
        made = pool(f"--device-type {row['name']}")
        chip = catalog.accelerator(made["accelerator"])
        if row["kind"] == "tpu":
            assert (made["accelerator"], chip.topology) == (row["name"], row["topology"])
            machine = catalog.tpu_machine(chip, made.get("machineType"))
        else:
            machine = catalog.gpu_machine(chip, int(made["gpus"]), made.get("machineType"))
        assert (chip.label, machine.name) == (row["gke_label_value"], row["machine_type"]), row["name"]


@pytest.mark.parametrize("device", [row["name"] for row in DEVICES if row["kind"] == "gpu"])
def test_a_cluster_and_a_run_of_each_gpu_pass_the_checks(device, tmp_path):
    shape = f"--device-type {device} --num-nodes 2 --reservation team-a"
    script = f"{CLUSTER} {shape}\n{XPK.replace('--tpu-type v5p-8', shape)} --command 'python3 a.py'"
    assert repository(tmp_path, imported(script).text).errors() == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--spot", {"spot": "true", "slices": "1"}),
        ("--flex --num-slices=3", {"flexStart": "true", "slices": "3"}),
        ("--reservation r/reservationBlocks/b", {"reservation": "r", "slices": "1"}),
        ("--reservation projects/p/reservations/r", {"reservation": "r", "reservationProject": "p", "slices": "1"}),
        ("--super-slicing --num-cubes 4", {"slices": "4"}),
        ("--enable-autoprovisioning --num-slices 2", {"slices": {"min": "0", "max": "2"}}),
        (
            "--enable-autoprovisioning --autoprovisioning-min-chips 64 --autoprovisioning-max-chips 256",
            {"slices": {"min": "1", "max": "4"}},
        ),
    ],
)
def test_the_pool_of_a_cluster(flags, expected):
    assert pool(f"--tpu-type tpu7x-4x4x4 {flags}") == {"accelerator": "tpu7x-4x4x4", **expected}


def test_a_cluster_that_is_created_again_has_both_pools():
    cluster, queue = imported(f"{CLUSTER} --tpu-type v5p-8\n{CLUSTER} --tpu-type v6e-16").specs
    assert (list(cluster["pools"]), queue["cluster"]) == (["default-pool", "v5p-8", "v6e-16"], "lab")


def test_the_network_among_custom_arguments():
    result = imported(f"{CLUSTER} --tpu-type v5p-8 --custom-cluster-arguments='--network=a --subnetwork b --async'")
    assert [result.specs[0][key] for key in ("network", "subnetwork")] == ["a", "b"]
    assert "--custom-cluster-arguments --async: add them" in result.notes


def test_project_and_zone_come_from_gcloud():
    script = "gcloud config set project p-1; gcloud config set compute/zone us-west4-a\n"
    cluster, _ = imported(script + "xpk cluster create --cluster lab --tpu-type v5p-8").specs
    assert (cluster["project"], cluster["location"]) == ("p-1", "us-west4")


def test_flags_are_read_as_argparse_does():
    spec = imported(f"{XPK} --comm=ls --num-sl 2 --num-slices 3 -tgps=90 --prio high").spec
    assert [spec[key] for key in ("command", "slices", "gracePeriod", "priority")] == ["ls", "3", "90s", "high"]


def test_variables_from_a_file_and_from_flags(tmp_path):
    (tmp_path / "run.env").write_text("# why\nA=1\nB=two words\nMINE\n")
    script = f"MINE=3\n{XPK} --command ls --env-file run.env --env A=a=b --env 'C=$(A)/c'"
    env = imported(script, tmp_path / "go.sh").spec["env"]
    assert env == {"A": "a=b", "B": "two words", "MINE": "3", "C": "a=b/c"}


def test_a_value_that_makes_no_sense_is_asked_for():
    spec = imported(f"{XPK} --command ls --tpu-type v9-8 --num-slices two").spec
    assert spec["accelerator"] == "<<FILL: an accelerator in place of v9-8>>"
    assert spec["slices"] == "<<FILL: a number for --num-slices, not two>>"


@pytest.mark.parametrize("capacity", ["--spot", "--flex --enable-autoprovisioning --autoprovisioning-min-chips 64"])
@pytest.mark.parametrize(
    ("verb", "device"),
    [
        *(("create", device) for device in ("v5litepod-8", "tpu7x-4x4x4", "l4-1", "h100-mega-80gb-8", "gb200-4")),
        ("create-pathways", "v6e-16"),
    ],
)
def test_a_cluster_and_its_run_pass_the_checks(tmp_path, verb, device, capacity):
    on = f"--cluster lab --device-type {device} --zone us-east5-b"
    run = f"xpk workload {verb} {on} --workload job --command 'python a.py'"
    assert repository(tmp_path, filled(imported(f"xpk cluster {verb} {on} {capacity}\n{run}").text)).errors() == []


def test_two_blanks_for_one_cluster():
    page = f"xpk cluster create --cluster $NAME --tpu-type v5p-8\nC=#<your_cluster>\n{XPK} --cluster $C --command ls"
    result = imported(page, with_cluster=True)
    assert [spec.get("cluster") or spec["name"] for spec in result.specs] == ["<<FILL: $NAME>>"] * 3
    assert "import-assumed: took your_cluster to be the cluster that is created as $NAME" in result.notes


def test_a_cluster_whose_accelerator_is_left_open_takes_its_runs():
    cluster, *_ = imported(f"{CLUSTER} --tpu-type $TYPE --reservation team\n{XPK} --command ls").specs
    (pool,) = (pool for pool in cluster["pools"].values() if "accelerator" in pool)
    assert (pool["accelerator"], pool["reservation"]) == ("v5p-8", "team")


VOLUME = """\
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec: {mountOptions: [only-dir=c4], csi: {driver: DRIVER.csi.storage.gke.io, volumeHandle: example-data}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: own}, spec: {volumeName: data}}
"""


@pytest.mark.parametrize(
    ("kind", "manifest", "mount"),
    [
        ("gcsfuse", "pv.yaml", {"bucket": "example-data", "options": ["only-dir=c4"]}),
        ("gcsfuse", "absent.yaml", {"bucket": "<<FILL: the bucket in absent.yaml>>", "options": ["implicit-dirs"]}),
        ("lustre", "pv.yaml", {"claim": "own"}),
        ("lustre", "absent.yaml", {"claim": "<<FILL: the claim in absent.yaml>>"}),
    ],
)
def test_storage_from_a_manifest(tmp_path, kind, manifest, mount):
    (tmp_path / "pv.yaml").write_text(VOLUME.replace("DRIVER", kind))
    attach = f"xpk storage attach data --type {kind} --mount-point /data --manifest {manifest}"
    assert imported(f"{attach}\n{XPK} --storage data --command ls", tmp_path / "go.sh").spec["mounts"] == {
        "/data": mount
    }


def test_what_is_said_of_a_pathways_run():
    flags = "--command ls --max-restarts 2 --custom-pathways-proxy-server-args='${FLAGS}'"
    notes = imported(f"{XPK} --use-pathways {flags}").notes
    assert "no shell expands ${FLAGS} in pathways.proxyArgs" in notes
    assert "--max-restarts now counts" in notes
    assert "TTL" not in notes
    assert "proxy-server-args: it counts only under Pathways" in imported(f"{XPK} {flags}").notes


def test_xpks_defaults_are_noted_once_and_each_stated_ttl_is_noted():
    calls = [f"{XPK}{n} --command true{ttl}" for n, ttl in enumerate(["", "", " --ttl-seconds-after-finished 60"])]
    notes = imported("\n".join(calls)).notes
    assert (notes.count("xpk's TTL"), notes.count("are privileged")) == (2, 1)
