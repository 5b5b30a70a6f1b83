"""The watchdog as it is rendered, run by a real shell."""

import os
import signal
import subprocess
import sys

import pytest

from generator.features.batch.watchdog import LOST_PEER, STALLED
from generator.kube.workload import LAUNCHER, WATCHDOG, user_command
from tests.support.cache import CHECKOUT
from tests.support.processes import wait_for
from tests.support.tools import run

pytestmark = pytest.mark.slow

ABORT = (
    "F1225 client.h:82] Terminating process because the JAX distributed service detected fatal errors. absl::Status: "
)
COORDINATOR_GONE = ABORT + "UNAVAILABLE: Failed to send RPC to coordination service."
OWN_EXCEPTION = "ValueError: bad batch\n" + ABORT + "INTERNAL: Shutdown barrier has failed."


def main_of(repo, fields):
    repo.workload("a", fields)
    repo.render()
    return repo.pod("a")["spec"]["containers"][0]


@pytest.fixture
def start(repo, tmp_path):
    """Starts a shell command as a pod of a run with two."""
    main = main_of(repo, "nodes: 2\ncommand: [sh, -c]")
    (tmp_path / "tmp").mkdir()

    def start(text, **variables):
        words = [*(word.replace("$$", "$") for word in main["command"]), text]
        env = os.environ | {"GEN_RESTARTS": "0", "GEN_PEER_WAIT": "0", "TMPDIR": str(tmp_path / "tmp")} | variables
        with open(tmp_path / "out", "w") as out, open(tmp_path / "err", "w") as err:
            return subprocess.Popen(words, env=env, cwd=tmp_path, stdout=out, stderr=err)

    return start


@pytest.mark.parametrize(
    ("output", "code", "expected"),
    [
        (COORDINATOR_GONE, 134, LOST_PEER),
        (ABORT + "UNAVAILABLE: The following tasks are unhealthy (stopped sending heartbeats):", 134, LOST_PEER),
        (ABORT + "DEADLINE_EXCEEDED: Deadline Exceeded", 134, LOST_PEER),
        ("Gloo AllGather failed: [gloo/transport/tcp/pair.cc:547] Connection closed by peer", 1, LOST_PEER),
        (OWN_EXCEPTION, 134, 134),
        (COORDINATOR_GONE + "\nlater output" * 6000, 3, 3),
        (COORDINATOR_GONE, 0, 0),
        ("", LOST_PEER, 1),
    ],
    ids=["coordinator", "heartbeat", "never-came", "gloo", "exception", "long-ago", "survived", "reserved-code"],
)
def test_only_a_lost_peer_gives_the_uncounted_code(start, tmp_path, output, code, expected):
    assert start(f'echo out; printf "%s\n" "$SAID" >&2; exit {code}', SAID=output).wait(60) == expected
    assert (tmp_path / "out").read_text() == "out\n"
    assert (tmp_path / "err").read_text().startswith(output + "\n")
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(("restarts", "seconds", "expected"), [(2, 0, LOST_PEER), (3, 2, LOST_PEER), (300, 0, 134)])
def test_later_tries_must_run_longer_to_restart_uncounted(start, restarts, seconds, expected):
    variables = {"SAID": COORDINATOR_GONE, "GEN_RESTARTS": str(restarts), "GEN_PEER_WAIT": "1"}
    assert start(f'sleep {seconds}; echo "$SAID"; exit 134', **variables).wait(60) == expected


def test_a_pod_that_lost_a_peer_stays_up_until_it_is_stopped(start, tmp_path):
    pod = start('echo "$SAID"; exit 134', SAID=COORDINATOR_GONE, GEN_PEER_WAIT="")
    wait_for(lambda: "waiting 600s" in (tmp_path / "err").read_text(), "the wait")
    pod.send_signal(signal.SIGTERM)
    assert pod.wait(60) == 143


@pytest.mark.parametrize(("code", "expected"), [(0, 143), (3, 3)])
def test_sigterm_reaches_the_program_and_is_never_a_success(start, tmp_path, code, expected):
    pod = start(f"trap 'sleep 0.2; echo saved; exit {code}' TERM; echo up; while :; do sleep 0.1; done")
    wait_for(lambda: (tmp_path / "out").read_text(), "the program")
    pod.send_signal(signal.SIGTERM)
    assert (pod.wait(60), (tmp_path / "out").read_text()) == (expected, "up\nsaved\n")


def test_much_output_passes_whole_and_a_leftover_process_holds_nothing_up(start, tmp_path):
    text = 'head -c 9000000 /dev/zero; sleep 2; echo "$SAID" >&2; sleep 100 & echo $! >leftover; exit 134'
    assert start(text, SAID=COORDINATOR_GONE).wait(90) == LOST_PEER
    os.kill(int((tmp_path / "leftover").read_text()), signal.SIGKILL)
    assert (tmp_path / "out").stat().st_size == 9000000


def test_the_program_can_be_interrupted(repo):
    interrupt = "import os, time; os.kill(os.getpid(), 2); time.sleep(5)"
    main = main_of(repo, f"nodes: 2\ncommand: [{sys.executable}, -c, '{interrupt}']")
    words = [word.replace("$$", "$") for word in main["command"]]
    done = subprocess.run(words, capture_output=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert done.returncode == 130


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("echo step 1; while :; do echo heartbeat; sleep 0.2; done", STALLED),
        ("for i in 1 2 3 4 5; do echo compiling; sleep 1; done; echo step 1", 0),
    ],
)
def test_any_output_is_progress_until_the_first_step(start, text, expected):
    assert start(text, GEN_STALL_AFTER="3", GEN_PROGRESS="^step").wait(60) == expected


def test_a_frozen_try_is_restarted_and_that_counts(repo):
    script = "'echo up; [ -e froze ] || { touch froze; kill -STOP $$; }'"
    repo.workload("a", f"stallAfter: 3s\nmaxRestarts: 1\nrestartOn: []\nscript: {script}")
    result = repo.gen("run", "a")
    assert (result.code, result.out.count("| up\n")) == (0, 2)
    assert "stalled: no progress for 3s" in result.out and f"exited with {STALLED}; restart 1 of 1" in result.err


def test_gen_run_restarts_after_a_lost_peer(repo):
    said = f"env: {{SAID: '{COORDINATOR_GONE}', GEN_PEER_WAIT: '0'}}"
    repo.workload("a", f"nodes: 2\n{said}\nscript: '[ $GEN_RESTARTS = 1 ] || {{ echo $SAID; exit 134; }}'")
    result = repo.gen("run", "a")
    assert (result.code, result.err.count("lost a peer; restarting, which does not count")) == (0, 1)


@pytest.mark.parametrize(
    ("fields", "is_watched"),
    [
        ("command: train", False),
        ("command: train\nstallAfter: 30m", True),
        ("command: train\nnodes: 2", True),
        ("script: train\naccelerator: v5p-32", True),
        ("command: train\naccelerator: v5p-32\npathways: {scratch: gs://team-data}", True),
        ("command: train\nnodes: 2\nwatchdog: false", False),
        ("command: train\nnodes: 2\nimage: gcr.io/distroless/python3:1", False),
        ("args: [train]\nnodes: 2", False),
    ],
)
def test_which_runs_are_watched(repo, fields, is_watched):
    command = main_of(repo, fields).get("command", [])
    assert (WATCHDOG in command) == is_watched
    own = user_command(command)
    assert (own.script or " ".join(own.words)) == ("" if "args" in fields else "train")


def test_the_entry_point_of_gens_images_is_watched_too(repo):
    main = main_of(repo, "args: [train]\nnodes: 2\nimage: example.com/gen-digits:1")
    assert (main["command"][3:], main["args"]) == ([WATCHDOG, LAUNCHER, "--"], ["train"])


@pytest.mark.parametrize("fields", ["args: [train]", "command: train\nwatchdog: false"])
def test_stall_after_needs_the_watchdog(repo, fields):
    repo.workload("a", f"stallAfter: 30m\n{fields}")
    assert repo.errors() == [("specs/a.yaml", 3, "conflict")]


def test_the_rendered_scripts_pass_shellcheck():
    scripts = sorted((CHECKOUT / "generator/features").rglob("*.sh"))
    assert scripts and run("shellcheck", *scripts).stdout == ""
