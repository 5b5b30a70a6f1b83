"""`gen run`: pods as processes, and a run's restart rules."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.runtime.examples import GEN
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

SAVES_ON_SIGTERM = """
    script: |
      trap 'sleep 0.2; echo saved; exit 0' TERM
      touch started-$JOB_COMPLETION_INDEX
      sleep 300 & wait
"""


def lines(result):
    return sorted(result.out.splitlines())


def test_a_process_a_pod_each_with_its_rank_and_prefix(repo):
    repo.workload("a", "nodes: 2\nscript: echo $GEN_RANK of $GEN_NODES at $GEN_LEADER; printf 'no newline \\377' >&2")
    result = repo.gen("run", "a")
    assert lines(result) == [
        "a-0 | 0 of 2 at 127.0.0.1",
        "a-0 | no newline \\xff",
        "a-1 | 1 of 2 at 127.0.0.1",
        "a-1 | no newline \\xff",
    ]
    assert result.code == 0 and result.err.endswith("gen: a succeeded\n")
    assert lines(repo.gen("run", "a", "--pods", 1))[0] == "a-0 | 0 of 1 at 127.0.0.1"
    assert not (repo.root / "rendered").exists()


@pytest.mark.parametrize(
    ("shape", "pods", "processes", "devices", "slices"),
    [
        ("accelerator: v5p-32\nslices: 2", 20, 8, 4, 2),
        ("accelerator: v5p-32\nslices: 2", 2, 2, 16, 2),
        ("accelerator: v5p-32\nslices: 2", 3, 3, 4, 2),
        ("accelerator: v5e-4", 8, 1, 4, 1),
        ("accelerator: l4\ngpus: 2\nnodes: 2", 1, 1, 4, 2),
    ],
)
def test_the_processes_share_out_the_runs_devices(repo, shape, pods, processes, devices, slices):
    repo.workload("a", f"{shape}\ncommand: printenv JAX_PLATFORMS JAX_NUM_CPU_DEVICES GEN_LOCAL")
    result = repo.gen("run", "a", "--pods", pods)
    for rank in range(processes):
        platform, count, local = re.findall(rf"^a-{rank} \| (.*)", result.out, re.M)
        assert (platform, count) == ("cpu", str(devices))
        assert json.loads(local).items() >= {"rank": rank, "processes": processes, "slices": slices}.items()
    assert result.out.count("\n") == 3 * processes
    assert ("needs --pods to divide" in result.err) == (pods == 3)


@pytest.mark.parametrize("nodes", [1, 2])
@pytest.mark.parametrize(
    ("rules", "code", "tries", "verdict"),
    [
        ("", 42, 1, "exited with 42\n"),
        ("maxRestarts: 2", 42, 3, "exited with 42, after 2 restarts\n"),
        ("maxRestarts: 2", 1, 1, "exited with 1, which is not in restartOn\n"),
        ("maxRestarts: 1\nrestartOn: [1]", 1, 2, "exited with 1, after 1 restart\n"),
        ("maxRestarts: 1\nrestartOn: []", 42, 1, "exited with 42, which is not in restartOn\n"),
    ],
)
def test_restart_rules(repo, nodes, rules, code, tries, verdict):
    script = f"'[ $JOB_COMPLETION_INDEX = 0 ] || sleep 300; echo try; exit {code}'"
    repo.workload("a", f"nodes: {nodes}\nscript: {script}\n{rules}")
    result = repo.gen("run", "a")
    assert (result.code, result.out.count("| try\n")) == (1, tries)
    assert result.err.endswith(f"gen: a failed: a-0 {verdict}")


def test_a_restart_keeps_the_bucket_and_loses_the_scratch_space(repo):
    fields = """
        maxRestarts: 3
        mounts: {/data: {bucket: team-data}, /scratch: {scratch: 1Gi}}
        script: |
          echo x | tee -a /scratch/tries >>/data/tries
          [ $(wc -l </data/tries) = 2 ] || kill -KILL $$
          wc -l </scratch/tries
    """
    repo.workload("a", fields)
    result = repo.gen("run", "a")
    assert (result.code, result.out.split()[-1]) == (0, "1")
    assert "a-0 exited with 137; restart 1 of 3" in result.err


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_try_past_its_timeout_fails_even_if_it_ignores_sigterm(repo, nodes):
    fields = "timeout: 1s\ngracePeriod: 0s\ncommand: [sh, -c, 'trap \"\" TERM; sleep 300']"
    repo.workload("a", f"nodes: {nodes}\n{fields}")
    result = repo.gen("run", "a")
    assert result.code == 1 and result.err.endswith("gen: a failed: it ran past its timeout of 1s\n")


@pytest.mark.parametrize(
    ("rules", "restarts"), [("", 1), ("restartOn: [3]", 0), ("restartOn: [3]\nnodes: 2", 1)], ids=["job", "rule", "set"]
)
def test_a_timeout_counts_as_a_restart_where_it_does_on_the_cluster(repo, rules, restarts):
    repo.workload("a", f"timeout: 1s\nmaxRestarts: 1\ncommand: sleep 300\n{rules}")
    result = repo.gen("run", "a")
    assert (result.code, result.err.count("gen: a-0 is process")) == (1, 1 + restarts)
    assert result.err.count("gen: a ran past its timeout of 1s; restart 1 of 1\n") == restarts


def test_ctrl_c_lets_the_pods_save_and_restarts_nothing(repo):
    repo.workload("a", f"    nodes: 2\n    maxRestarts: 5{SAVES_ON_SIGTERM}")
    with subprocess.Popen([GEN, "run", "a"], cwd=repo.root, text=True, stdout=-1, stderr=subprocess.STDOUT) as gen:
        wait_for(lambda: len(list(repo.root.glob("started-*"))) == 2, "the pods")
        gen.send_signal(signal.SIGTERM)
        output = gen.communicate()[0]
    assert (gen.returncode, output.count("| saved\n")) == (143, 2)
    assert output.endswith("gen: a was stopped by SIGTERM\n")


def test_no_process_outlives_its_pod(repo):
    repo.workload("a", "command: [sh, -c, 'sleep 300 & echo $!']")
    status = Path(f"/proc/{repo.gen('run', 'a').out.split()[-1]}/status")
    wait_for(lambda: not os.path.exists(status) or "zombie" in status.read_text(), "the orphan's end", timeout=30)


def test_a_launched_run_is_tried_as_it_was_launched(repo):
    repo.workload("a", "command: echo ${{ vars.bucket }}")
    repo.launch()
    repo.edit("gen.yaml", "team-data", "new-data")
    assert repo.gen("run", "a").out == "a-0 | team-data\n"
    assert repo.gen("run", "a", "--base", "none").out == "a-0 | new-data\n"


def test_a_server_that_drains_after_sigterm_has_succeeded(repo):
    repo.server(
        "a", "ports: {http: 8000}\nscript: |\n  trap 'echo drained; exit 0' TERM\n  kill $PPID\n  sleep 300 & wait"
    )
    result = repo.gen("run", "a")
    assert (result.code, result.out, result.err.splitlines()[-1]) == (0, "a-0 | drained\n", "gen: a succeeded")


def test_a_server_runs_one_replica_without_its_sidecars(repo):
    repo.workload("a", "command: echo run")
    sidecar = "sidecars: {proxy: {image: example.com/proxy:1}}"
    repo.server("b", f"replicas: 3\nports: {{http: 8000}}\ncommand: printenv SERVE_HOST\n{sidecar}")
    repo.edit("specs/b.yaml", "name: b", "name: a")
    assert repo.gen("run", "a").out == "a-0 | run\n"
    result = repo.gen("run", "server/a")
    assert result.out == "a-0 | 127.0.0.1\n" and "only the main container is started, not proxy" in result.err


@pytest.mark.parametrize(
    ("fields", "words", "message"),
    [
        ("command: ls", "trian", "there is no run or server named trian\n  hint: Did you mean train?"),
        ("command: ls\nvariants: {x: {}, y: {}}", "train", "hint: Choose from train-x, train-y."),
        ("command: ls", "train --cluster west", "train is not on the cluster west"),
        ("", "train", "train runs the entry point of example.com/trainer:1.0"),
        ("command: no-such-program", "train", "cannot start no-such-program: No such file"),
        ("command: ls", "train --mount /data", "--mount takes PATH=DIR"),
        ("command: ls", "train --mount /data=.", "train has no mount at /data"),
        ("command: ls", "train --mount gs://team-data=absent", "cannot map gs://team-data to absent"),
        ("command: ls", "train --pods 0", "--pods"),
        ("command: ls", "train --compile", "--compile is for a run on TPUs"),
        ("command: ls\naccelerator: v5e-4", "train --compile", "--compile is for a MaxText run"),
        ("command: echo maxtext\naccelerator: v5e-4", "train --compile", "nothing was compiled"),
        ("command: python3 -m no_maxtext\naccelerator: v5e-4", "train --compile", "Python found no no_maxtext"),
    ],
)
def test_what_cannot_be_tried_is_exit_2(repo, fields, words, message):
    repo.workload("train", fields)
    result = repo.gen("run", *words.split())
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    ("fields", "hinted"),
    [
        ("command: python3 -m absent", True),
        ("script: python3 -c 'import absent'", True),
        ("command: [sh, -c, 'python3 -m absent || ls /absent']", False),
    ],
)
def test_a_run_that_dies_for_want_of_a_module_points_to_the_environment(repo, fields, hinted):
    repo.workload("a", fields)
    result = repo.gen("run", "a")
    assert result.code == 1
    assert ("gen: Python found no absent. gen run uses this machine's programs" in result.err) == hinted


def test_a_spec_with_an_error_starts_nothing(repo):
    repo.workload("a", "command: touch ran\naccelerator: v5p-33")
    result = repo.gen("run", "a")
    assert result.code == 1 and result.out.startswith("specs/a.yaml:4:")
    assert not (repo.root / "ran").exists()


def test_roles_run_side_by_side_until_the_one_that_ends_the_run_has(repo):
    roles = """
        endsWith: client
        roles:
          server: {script: "touch /data/up; sleep 600", mounts: {/data: {claim: shared}}}
          client:
            script: until [ -e /data/up ]; do sleep 0.1; done; echo "found ${{ roles.server.host }}"
            mounts: {/data: {claim: shared}}
        """
    repo.workload("pair", roles)
    result = repo.gen("run", "pair")
    assert (result.code, result.out.splitlines()[0]) == (0, "pair-client-0 | found 127.0.0.1")


def test_of_a_runs_tasks_the_first_is_tried(repo):
    repo.workload("shards", 'tasks: {count: 50, parallel: 5}\nscript: echo "$GEN_TASK of $GEN_TASKS"')
    assert repo.gen("run", "shards").out == "shards-0 | 0 of 50\n"


def test_a_model_that_is_larger_than_this_machine_gets_a_warning(repo):
    command = "image: example.com/gen-maxtext:1\ncommand: python3 -m maxtext.trainers.pre_train.train"
    args = "args: {run_name: a, model_name: llama3.1-405b, dataset_type: synthetic, per_device_batch_size: 1}"
    never_starts = "env: {PYTHONHOME: /nowhere}"
    repo.workload("a", f"accelerator: v5p-32\nslices: 2\n{command}\n{args}\n{never_starts}\nignore: [memory]")
    assert re.search(r"warning: a needs about [\d,]+ GiB of memory", repo.gen("run", "a", "--pods", 1).err)
    assert "GiB" not in repo.gen("run", "a", "--pods", 1, "--", "model_name=default").err
