"""`gen logs`, through the real API server."""

import pytest

from generator.commands.logs import logs, streams
from tests.support.live.log_node import RUNNING, container_status, exited

CREATING = {"waiting": {"reason": "ContainerCreating"}}


def test_the_first_pod_a_chosen_one_or_all(site, node):
    for rank in 10, 2, 0:
        node.pod("JobSet/train-a", f"slice-0-{rank}-x", [f"start {rank}", f"step {rank}"], rank=rank)
    node.pod("JobSet/train-b", "slice-0-0-x", ["other"])
    assert site.read_live("logs", "train-a")[:3] == (0, "start 0\nstep 0\n", "main in pod train-a-slice-0-0-x\n")
    assert site.read_live("logs", "train-a", "--pod", "1", "--tail", "1").out == "step 2\n"
    assert site.read_live("logs", "train-a", "--pod", "train-a-slice-0-10", "--timestamps", "--tail", "1").out == (
        "2026-01-01T00:00:00.000000001Z step 10\n"
    )
    assert site.read_live("logs", "train-*", "--all", "--tail", "1").out.splitlines() == [
        "train-a-slice-0-0-x  | step 0",
        "train-a-slice-0-2-x  | step 2",
        "train-a-slice-0-10-x | step 10",
        "train-b-slice-0-0-x  | other",
    ]
    for words, message in {
        "train": "train matches train-a and train-b",
        "trian": "Did you mean train?",
        "train-a --pod 3": "there is no pod 3",
        "train-a -c mian": "Did you mean main?",
        "train-a --previous": "gcloud logging read 'resource.labels.cluster_name=\"cli-",
        "convert": "convert has not started: it has no pods yet",
    }.items():
        result = site.read_live("logs", *words.split())
        assert (result.code, result.out) == (2, "") and message in result.err, words


def test_a_failed_run_starts_at_the_pod_that_failed_first(site, node):
    node.pod("JobSet/train-a", "0", ["stopped"], exited(143, "09:00"))
    node.pod("JobSet/train-a", "1", ["peer lost"], exited(134, "10:02"), rank=1)
    node.pod("JobSet/train-a", "2", ["ValueError"], exited(1, "10:00"), rank=2)
    assert site.read_live("logs", "train-a")[1:3] == ("ValueError\n", "main in pod train-a-2, which failed first\n")


def test_the_previous_try_of_a_job_and_of_a_server_and_a_failed_init_container(site, node):
    node.pod("Job/convert", "a", ["first try"], exited(1))
    node.pod("Job/convert", "b", ["second try"])
    node.pod("Deployment/serve", "a", ["serving"], last=exited(1))
    node.logs["serve-a", "main", True] = ["crashed"]
    found = [site.read_live("logs", name, *more).out for name in ("convert", "server/serve") for more in ([], ["-p"])]
    assert found == ["second try\n", "first try\n", "serving\n", "crashed\n"]

    spec, init = {"initContainers": [{"name": "code", "image": "git"}]}, [container_status("code", exited(128))]
    node.pod("JobSet/train-a", "0", [], CREATING, spec=spec, phase="Failed", initContainerStatuses=init)
    node.logs["train-a-0", "code", False] = ["fatal: no such commit"]
    assert site.read_live("logs", "train-a").out == "fatal: no such commit\n"


def test_following_waits_for_the_start_and_survives_a_closed_stream(site, node, monkeypatch):
    lines = ["one"]
    pod = node.pod("Job/convert", "a", lines, CREATING, phase="Pending")
    monkeypatch.setattr(streams, "RECONNECT_SECONDS", 0)
    monkeypatch.setattr(logs, "POLL_SECONDS", 0)
    monkeypatch.setattr(logs, "say", lambda text: "not started" in text and node.set_state(pod, RUNNING))

    def go_on(query):
        assert query["follow"] == "true"
        if len(lines) < 3:
            lines.append(f"line {len(lines) + 1}")
        if len(lines) == 3:
            node.set_state(pod, exited(0))

    node.on_request = go_on
    assert site.read_live("logs", "convert", "-f")[:2] == (0, "one\nline 2\nline 3\n")


def test_a_log_cannot_drive_the_terminal_or_leak_a_token(site, node):
    node.pod("Job/convert", "a", ["\x1b[31mred\x1b[0m\tb\x1b]0;title\x07", "10%\r100%\r", "hf_" + "aB3x" * 9])
    assert site.read_live("logs", "convert").out.splitlines() == ["red\tb\ufffd]0;title\ufffd", "100%", "*" * 39]


@pytest.mark.parametrize("more", [[], ["-f"]])
def test_the_drift_role_reads_no_logs(site, node, reader, more):
    node.pod("Job/convert", "a", ["private"])
    site.kubeconfig = site.plane.kubeconfig_for(reader)
    result = site.read_live("logs", "convert", *more)
    assert (result.code, result.out) == (2, "") and "kustomize/log-reader" in result.err
