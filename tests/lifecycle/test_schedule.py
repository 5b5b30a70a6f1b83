"""A run with a `schedule` follows its spec, as a Server does."""

import json

import pytest

from generator.spec.layout import QUEUE_LABEL

NIGHTLY = 'schedule: "0 2 * * *"\nnamespace: team\ncommand: evaluate'


@pytest.fixture
def live(repo):
    repo.workload("nightly", NIGHTLY)
    repo.launch()
    return repo


def planned(repo):
    return [each["action"] for each in repo.gen("plan", "--format", "json").json["runs"]]


def cron_job(repo):
    return repo.object("east/workloads/nightly", "CronJob")["spec"]


def test_its_jobs_queue_and_never_overlap(live):
    assert cron_job(live)["concurrencyPolicy"] == "Forbid"
    assert cron_job(live)["jobTemplate"]["metadata"]["labels"][QUEUE_LABEL] == "main"
    assert (planned(live), live.gen("render", "--check").code, live.gen("explain", "nightly").code) == ([], 0, 0)


def test_it_is_edited_paused_and_deleted_without_a_revision(live):
    live.edit("specs/nightly.yaml", "0 2", "0 3")
    assert planned(live) == ["update"]
    live.launch()
    for verb in ("pause", "resume"):
        live.gen(verb, "nightly")
        assert planned(live) == [verb]
        live.launch()
        assert (live.listed(), cron_job(live)["suspend"]) == (["nightly"], verb == "pause")
    (live.root / "specs/nightly.yaml").unlink()
    assert planned(live) == ["stop"]
    live.launch()
    assert live.listed() == []


def test_adding_or_removing_a_schedule_takes_a_revision(live):
    for fields, code in ("command: evaluate", "revision"), (NIGHTLY + "\nrevision: 2", "frozen"):
        live.workload("nightly", fields)
        assert [each for _, _, each in live.errors()] == [code]
        live.gen("rerun", "nightly")
        assert planned(live) == ["replace"]
        live.launch()


def test_it_comes_back_from_the_archive_at_the_same_revision(live):
    live.gen("archive", "nightly", "--stop")
    live.launch()
    live.workload("nightly", NIGHTLY)
    (run,) = live.gen("plan", "--format", "json").json["runs"]
    assert (run["action"], run["revision"], run["previous"]) == ("launch", 1, None)


def test_it_waits_once_and_nothing_may_wait_for_it(repo):
    repo.workload("train")
    repo.workload("nightly", NIGHTLY + "\nafter: train")
    repo.launch()
    assert repo.listed() == ["train"]
    repo.record("train")
    repo.launch()
    repo.gen("rerun", "train")
    repo.launch()
    assert repo.listed() == ["nightly", "train"]
    repo.workload("report", "after: nightly")
    assert repo.errors() == [("specs/report.yaml", 3, "after-blocked")]


def test_a_jobset_and_a_long_name_are_refused(repo):
    repo.workload("a", NIGHTLY + "\naccelerator: v5p-32")
    repo.workload("b" * 53, NIGHTLY)
    assert [code for _, _, code in repo.errors()] == ["conflict", "name"]


SCHEDULES = [
    *("0 2 * * *", "*/15 0-6,22 1 jan-MAR Mon-Fri", "@daily", "@every 1h30m", "5/10 * ? * *", "0 2 * * 0"),
    *("0 2 * *", "0 0 2 * * *", "60 * * * *", "0 2 * * 7", "0 2 0 * *", "*/0 * * * *", "5-1 * * * *", "@reboot"),
    *("0 2 L * *", "TZ=UTC 0 2 * * *"),
]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_is_refused_where_the_api_server_refuses_it(live, control_plane, schedule):
    manifest = live.object("east/workloads/nightly", "CronJob")
    manifest["spec"]["schedule"], manifest["metadata"]["namespace"] = schedule, "default"
    live.edit("specs/nightly.yaml", "0 2 * * *", schedule)
    done = control_plane.kubectl("create", "--dry-run=server", "-f", "-", input=json.dumps(manifest), check=False)
    assert live.errors() == ([("specs/nightly.yaml", 3, "value")] if done.returncode else [])


def test_the_commands_say_that_it_has_a_schedule(live):
    assert "gen pause nightly" in live.gen("archive", "nightly").out
    assert "has a schedule" in live.gen("explain", "nightly", "--launched").err
    live.workload("weekly", NIGHTLY)
    assert "repeats on its schedule" in live.gen("plan").out
