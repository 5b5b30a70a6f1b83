import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from runtime import launch
from tests.runtime.environment import RUNTIME
from tests.support.netns import isolated
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

LAUNCH = [sys.executable, str(RUNTIME / "launch.py"), "--"]
MAXTEXT = ["python3", "-m", "maxtext.trainers.pre_train.train"]
SECOND_OF_FOUR = {"GEN_LEADER": "job-0-0.job", "GEN_RANK": "1", "GEN_NODES": "4"}

# Saves slowly on SIGTERM, counts the signals, and exits 0 as MaxText does. Its worker must outlive the save.
TRAINER = """
import pathlib, signal, subprocess, sys, time
signals = []
signal.signal(signal.SIGTERM, lambda *_: signals.append(1))
worker = subprocess.Popen(["sleep", "300"])
pathlib.Path("started").touch()
while not signals:
    time.sleep(0.01)
time.sleep(0.5)
print("saving", flush=True)
pathlib.Path("saved").write_text(f"signals={len(signals)} worker={worker.poll()}")
sys.exit(int(sys.argv[1]) if sys.argv[1:] else 0)
"""


@pytest.fixture(autouse=True)
def pod(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GEN_TERMINATION_LOG", str(tmp_path / "termination-log"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    Path("trainer.py").write_text(TRAINER)


def launched(*command, **env):
    return subprocess.run([*LAUNCH, *command], capture_output=True, env=os.environ | env, timeout=120)


def stopped(*command):
    with subprocess.Popen([*LAUNCH, *command], start_new_session=True) as launcher:
        wait_for(Path("started").exists, "the trainer")
        launcher.terminate()
        code = launcher.wait(120)
    with pytest.raises(ProcessLookupError):
        os.killpg(launcher.pid, 0)
    return code


def cause():
    return Path("termination-log").read_text().strip()


def test_peers_are_named_as_jax_and_the_gpu_trainers_read_them():
    env = launch.environment(["python", "train.py"], SECOND_OF_FOUR)
    assert env["JAX_COORDINATOR_ADDRESS"] == "job-0-0.job:1234"
    assert [env[name] for name in ("JAX_COORDINATOR_IP", "JAX_COORDINATOR_PORT", "NODE_RANK", "NNODES")] == [
        *("job-0-0.job", "1234", "1", "4")
    ]


@pytest.mark.parametrize(
    "args, image", [(["hardware=cpu"], {}), ([], {"GEN_MAXTEXT_HARDWARE": "cpu"}), ([], {"M_HARDWARE": "cpu"})]
)
def test_maxtext_on_cpu_gets_a_host_without_a_port(args, image):
    env = launch.environment([*MAXTEXT, *args], SECOND_OF_FOUR | image)
    assert env["JAX_COORDINATOR_ADDRESS"] == "job-0-0.job"
    assert int(env["JOB_INDEX"]) * int(env["PROCESSES_IN_JOB"]) + int(env["JOB_COMPLETION_INDEX"]) == 1
    assert env["JAX_PROCESS_COUNT"] == "4"


def test_on_a_tpu_only_gke_names_the_peers():
    given = {"TPU_WORKER_ID": "3", "GEN_MAXTEXT_HARDWARE": "tpu"}
    assert launch.environment(MAXTEXT, given) == given | {"M_HARDWARE": "tpu", "M_ENABLE_AUTOCHECKPOINT": "true"}


def test_a_lone_maxtext_gets_a_coordinator_to_notice_sigterm():
    env = launch.environment([*MAXTEXT, "hardware=gpu"], {})
    assert (env["NNODES"], env["JAX_COORDINATOR_BIND_ADDRESS"]) == ("1", "127.0.0.1:1234")
    assert "M_HARDWARE" not in env


def test_variables_of_the_spec_stand():
    own = {"JAX_COORDINATOR_PORT": "6002", "NNODES": "9", "M_ENABLE_AUTOCHECKPOINT": "false"}
    env = launch.environment(MAXTEXT, SECOND_OF_FOUR | own)
    assert env.items() >= own.items()
    assert env["JAX_COORDINATOR_ADDRESS"] == "job-0-0.job:6002"


@pytest.mark.parametrize(
    "command, saves",
    [
        (MAXTEXT, True),
        (["bash", "-c", "python src/maxtext/trainers/pre_train/train.py src/maxtext/configs/base.yml"], True),
        ([*MAXTEXT, "enable_autocheckpoint=false"], False),
        ([*MAXTEXT, "enable_autocheckpoint=true"], False),
        ([*MAXTEXT, "configs/mine.yml"], False),
        (["bash", "train_maxtext.sh"], False),
    ],
)
def test_the_default_to_save_never_meets_a_setting_of_the_user(command, saves):
    assert ("M_ENABLE_AUTOCHECKPOINT" in launch.environment(command, {})) == saves


def test_arguments_output_and_success_pass_through():
    show = (
        "import json, os, sys; print(json.dumps([sys.argv[1:], 'GEN_LAUNCHER' in os.environ])); os.write(2, b'\\xff')"
    )
    done = launched("python", "-c", show, "a b", "$HOME", "--", "", GEN_LAUNCHER="/opt/gen/launch.py")
    assert (done.returncode, json.loads(done.stdout), done.stderr) == (0, [["a b", "$HOME", "--", ""], False], b"\xff")
    assert not Path("termination-log").exists()


@pytest.mark.parametrize(
    "command, code, message",
    [
        (["sh", "-c", "echo no data >&2; exit 42"], 42, "exit code 42: no data"),
        (["python", "-c", "raise ValueError('bad mesh')"], 1, "exit code 1: ValueError: bad mesh"),
        (
            ["sh", "-c", "(echo 1; echo OSError: retrying; seq 20; echo disk full) >&2; exit 1"],
            1,
            "exit code 1: OSError: retrying\n1\n2\n3\n...\n19\n20\ndisk full",
        ),
        (["sh", "-c", "kill -9 $$"], 137, "killed by SIGKILL (out of memory?)"),
        (["pyhton"], 127, "cannot start pyhton: No such file or directory"),
        (["./trainer.py"], 126, "cannot start ./trainer.py: Permission denied"),
        ([], 2, "no command given; usage: launch.py -- COMMAND..."),
        (["sh", "-c", 'echo mine >"$GEN_TERMINATION_LOG"; exit 3'], 3, "mine"),
    ],
)
def test_a_failure_keeps_its_code_and_leaves_its_cause(command, code, message):
    assert (launched(*command).returncode, cause()) == (code, message)


def test_help_is_not_taken_for_a_command():
    done = subprocess.run([*LAUNCH[:-1], "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "launch.py -- COMMAND..." in done.stdout
    assert launched("--help").returncode == 127


def test_a_flood_of_errors_is_passed_on_whole_and_the_cause_fits_the_log():
    done = launched("python", "-c", "import sys; sys.stderr.write(('é' * 999 + '\\n') * 2000); sys.exit(1)")
    assert done.stderr.startswith(("é" * 999 + "\n").encode() * 2000)
    assert 0 < Path("termination-log").stat().st_size <= 4096


@pytest.mark.parametrize(
    "rank, message",
    [("", "GEN_RANK must be a whole number, not ''"), ("4", "GEN_RANK is 4, but must be below GEN_NODES, 4")],
)
def test_a_bad_rank_is_refused(rank, message):
    assert (launched("touch", "ran", **SECOND_OF_FOUR | {"GEN_RANK": rank}).returncode, cause()) == (2, message)
    assert not Path("ran").exists()


def test_a_leader_that_never_resolves_is_worth_a_restart():
    env = os.environ | SECOND_OF_FOUR | {"GEN_LEADER": "leader.invalid", "GEN_LEADER_TIMEOUT": "0"}
    assert subprocess.run(isolated([*LAUNCH, "touch", "ran"]), env=env, timeout=120).returncode == 42
    assert cause() == "the leader's name, leader.invalid, did not resolve within 0 s"
    assert not Path("ran").exists()


def test_sigterm_ends_the_wait_for_the_leader():
    env = os.environ | SECOND_OF_FOUR | {"GEN_LEADER": "leader.invalid"}
    with subprocess.Popen(isolated([*LAUNCH, "true"]), env=env) as launcher:
        wait_for(lambda: len(os.listdir(f"/proc/{launcher.pid}/task")) > 1, "the look-up")
        launcher.terminate()
        assert launcher.wait(120) == 143


@pytest.mark.parametrize(
    "command",
    [
        ["python", "trainer.py"],
        ["sh", "-c", "python trainer.py; touch went-on"],
        ["bash", "-c", "python trainer.py | tee log; touch went-on"],
        ["bash", "-c", "python trainer.py | while read -r line; do echo $line; done; touch went-on"],
        ["bash", "-c", "python trainer.py | tee log | tr a b; touch went-on"],
        ["bash", "-c", "yes | grep y | while read -r line; do python trainer.py; done; touch went-on"],
        ["bash", "-c", "python trainer.py & wait; touch went-on"],
        ["bash", "-c", "sh -c 'python trainer.py; touch went-on'; touch went-on"],
        ["bash", "-c", "trap 'exit 0' TERM; python trainer.py; touch went-on"],
        ["bash", "-c", "trap 'kill $!; wait; exit 0' TERM; python trainer.py & wait; touch went-on"],
        ["bash", "-c", "(setsid python trainer.py &); sleep 300"],
    ],
    ids=lambda command: command[-1],
)
def test_sigterm_reaches_the_trainer_once_and_waits_for_its_save(command):
    assert stopped(*command) == 143
    assert Path("saved").read_text() == "signals=1 worker=None"
    assert not Path("went-on").exists()
    assert cause() == "stopped by SIGTERM before it had finished"


def test_a_failure_during_the_save_keeps_its_code():
    assert stopped("python", "trainer.py", "7") == 7


def test_other_signals_are_passed_on_and_stop_nothing():
    script = "trap 'exit 0' USR1; touch started; while :; do sleep 0.05; done"
    with subprocess.Popen([*LAUNCH, "sh", "-c", script]) as launcher:
        wait_for(Path("started").exists, "the shell")
        launcher.send_signal(signal.SIGUSR1)
        assert launcher.wait(120) == 0


def test_orphans_are_reaped_and_none_outlives_the_command():
    script = """
        (sh -c 'echo $$ >short' &)
        (setsid sh -c 'echo $$ >long; exec sleep 300' &)
        until [ -s short ] && [ -s long ] && [ ! -e /proc/$(cat short) ]; do sleep 0.05; done"""
    assert launched("sh", "-c", script).returncode == 0
    assert not Path("/proc", Path("long").read_text().strip()).exists()


@pytest.mark.parametrize(
    "command", [["python", "-c", "exit(3)"], ["python3", "-c", "exit(3)"], ["bash", "-c", "exit 3"]]
)
def test_an_interpreter_that_is_process_1_goes_through_the_launcher(command):
    env = os.environ | {"GEN_LAUNCHER": str(RUNTIME / "launch.py"), "PATH": f"{RUNTIME}/bin:{os.environ['PATH']}"}
    assert subprocess.run(command, env=env, timeout=120).returncode == 3
    assert not Path("termination-log").exists()

    as_process_1 = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc", *command]
    assert subprocess.run(as_process_1, env=env, timeout=120).returncode == 3
    assert cause() == "exit code 3"


@pytest.mark.parametrize(
    ("command", "env", "code"),
    [
        ("./serve", {}, 0),
        ("./serve 3", {}, 3),
        ("./serve", {"JOB_COMPLETION_INDEX": "0"}, 143),
        ("python3 trainer.py", {"GEN_SERVER": "1"}, 0),
    ],
)
def test_a_server_that_drains_has_succeeded(monkeypatch, command, env, code):
    Path("serve").write_text(f"#!{sys.executable}{TRAINER}")
    Path("serve").chmod(0o755)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert stopped(*command.split()) == code
    assert Path("termination-log").exists() == bool(code)
