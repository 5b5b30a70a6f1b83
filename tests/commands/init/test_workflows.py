import subprocess

import pytest
import yaml

from tests.commands.init.github import BOT, comments_api, job, render_step, run_job
from tests.support import tools
from tests.support.repo import Repo

pytestmark = pytest.mark.slow

CONTEXT = "gke_my-project_us-west4-a_training"


@pytest.fixture
def clone(tmp_path, request):
    """Of a remote whose main has launched hello."""
    repo = Repo(tmp_path / "clone")
    repo.root.mkdir()
    repo.gen("init", "--render", getattr(request, "param", "ci"))
    repo.launch()
    repo.git("init", "-q", "-b", "main", "--bare", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    repo.git("push", "-q", "origin", "main")
    return repo


@pytest.mark.parametrize("mode", ["author", "ci"])
@pytest.mark.parametrize(("folder", "branch"), [("a", "main"), ("ml/it's ${{ odd }}", "it's+odd")])
def test_the_workflows_and_the_hook_pass_their_linters(repo, folder, branch, mode):
    repo.git("init", "-q")
    repo.gen("init", folder, "--render", mode, "--branch", branch)
    workflows = sorted((repo.root / folder).glob(".github/workflows/*"))
    assert len(workflows) == 2
    tools.run("actionlint", "-shellcheck", tools.tool("shellcheck"), *workflows, cwd=repo.root)
    tools.run("shellcheck", repo.root / folder / ".githooks/pre-commit")


def test_no_job_that_reads_a_pull_request_may_write(clone):
    for path in clone.root.glob(".github/workflows/*"):
        workflow = yaml.safe_load(path.read_text())
        assert workflow["permissions"] == {}
        assert "pull_request_target" not in path.read_text()
        assert not any("${{" in step.get("run", "") for each in workflow["jobs"].values() for step in each["steps"])
    check, comment = job(clone, "gen-check", "check"), job(clone, "gen-check", "comment")
    assert (check["permissions"], comment["permissions"]) == ({"contents": "read"}, {"pull-requests": "write"})
    assert "checkout" not in str(comment) and "head.repo.full_name == github.repository" in comment["if"]


def test_the_install_says_what_to_set(clone):
    (step,) = [step for step in job(clone, "gen-check", "check")["steps"] if step.get("id") == "install"]
    done = subprocess.run(["bash", "-c", step["run"]], env={"GEN_PACKAGE": ""}, capture_output=True, text=True)
    assert done.returncode and "set this repository variable" in done.stderr


def test_a_fork_installs_the_committed_pin(clone):
    (step,) = [step for step in job(clone, "gen-check", "check")["steps"] if step.get("id") == "install"]
    clone.write("gen-package.txt", clone.read("gen-package.txt") + "git+https://git.example.com/gen@ab\n")
    script = 'python() { echo "$@"; }\n' + step["run"]
    printed = subprocess.check_output(["bash", "-ec", script], cwd=clone.root, text=True)
    assert printed.endswith(" -- git+https://git.example.com/gen@ab\n")


def test_a_merge_queue_cannot_rewrite_what_the_pull_request_ahead_launches(clone, tmp_path):
    check = job(clone, "gen-check", "check")
    assert "github.event.merge_group.base_sha" in check["env"]["BASE"]
    clone.git("switch", "-qc", "queue")
    clone.workload("x", "cluster: training")
    clone.launch()
    ahead = clone.git("rev-parse", "HEAD")
    clone.edit("specs/x.yaml", ":1.0", ":2.0")
    clone.launch()
    assert "frozen" in run_job(clone, check["steps"], tmp_path, BASE=ahead)["Check the specs"].stdout


@pytest.mark.parametrize("clone", ["author"], indirect=True)
def test_a_pull_request_gets_annotations_and_one_comment_that_follows_it(clone, tmp_path):
    comments = [
        {"id": 1, "user": {"login": "someone"}, "body": "<!-- gen plan -->\nA copy"},
        {"id": 2, "user": BOT, "body": "Of another workflow"},
    ]

    def pushed():
        clone.commit()
        results = run_job(clone, job(clone, "gen-check", "check")["steps"], tmp_path)
        with comments_api(comments) as api:
            (done,) = run_job(clone, job(clone, "gen-check", "comment")["steps"], tmp_path, **api).values()
        assert (done.returncode, len(comments)) == (0, 3), done.stderr
        return [done.returncode for done in results.values()], "".join(done.stdout for done in results.values())

    clone.git("switch", "-qc", "second")
    clone.gen("new", "workload", "second")
    codes, log = pushed()
    assert codes == [0, 1, 0] and "::error file=rendered/training/workloads/" in log
    clone.render()
    assert pushed()[0] == [0, 0, 0]
    assert "second" in comments[2]["body"] and "second" in (tmp_path / "summary.md").read_text()
    clone.edit("specs/second.yaml", "v5e-4", "v5e-3")
    codes, log = pushed()
    assert codes == [1, 0] and "::error file=specs/second.yaml,line=6," in log
    assert "no plan" in comments[2]["body"]
    assert [comment["body"] for comment in comments[:2]] == ["<!-- gen plan -->\nA copy", "Of another workflow"]


def test_the_schedule_records_a_run_and_releases_the_next_in_spite_of_drift(clone, tmp_path, new_control_plane):
    plane = new_control_plane()
    clone.edit("specs/cluster.yaml", "location:", "context: our cluster\nlocation:")
    clone.workload("next", "cluster: training\nafter: hello")
    clone.launch()
    clone.git("push", "-q", "origin", "main")
    plane.kubectl("apply", "--server-side", "-k", clone.root / "rendered/training")
    now = "2026-01-01T00:00:00Z"
    conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
    status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
    plane.patch("/apis/batch/v1/namespaces/default/jobs/hello/status", {"status": status})
    plane.kubectl("delete", "localqueue", "main")
    # gcloud cannot run here. This one writes the context that the real one would.
    gcloud = f"""#!/bin/sh
        [ "$*" = "container clusters get-credentials training --project my-project --location us-west4-a" ] &&
        cp {plane.kubeconfig_for(contexts=[CONTEXT])} "$KUBECONFIG"
    """
    Repo(tmp_path).write("bin/gcloud", gcloud.encode())
    (tmp_path / "bin/gcloud").chmod(0o755)
    clone.write("gha-creds-1234.json", "{}")
    comments, launch = [], clone.git("rev-parse", "HEAD~")

    def scheduled():
        steps = job(clone, "gen-record", "record")["steps"]
        with comments_api(comments, launch) as api:
            results = run_job(clone, steps, tmp_path, KUBECONFIG=str(tmp_path / "kubeconfig"), **api)
        assert [done.returncode for done in results.values()] == [0, 1, 0, 0, 0], results
        return clone.git("rev-parse", "origin/main")

    tip = scheduled()
    assert clone.listed("training") == ["next"]
    assert "succeeded" in clone.git("show", "origin/main:runs.yaml")
    assert clone.git("status", "--porcelain") == "?? gha-creds-1234.json"
    assert scheduled() == tip
    (comment,) = comments
    assert "| `hello` | `training` | **succeeded** |" in comment["body"]
    assert "training,hello,1," in clone.git("show", "origin/main:usage.csv")


def test_the_interval_of_the_recorder_is_a_setting(repo):
    repo.gen("init", "--record-every", "10m")
    assert yaml.safe_load(repo.read(".github/workflows/gen-record.yaml"))[True]["schedule"] == [
        {"cron": "2-59/10 * * * *"}
    ]


def test_a_pull_request_of_one_spec_gets_its_plan_and_the_rendered_diff(clone, tmp_path):
    clone.git("switch", "-qc", "second")
    clone.workload("second", "cluster: training\nargs: ['``` <b>']")
    clone.commit()
    results = run_job(clone, job(clone, "gen-check", "check")["steps"], tmp_path)
    assert [done.returncode for done in results.values()] == [0, 0, 0]
    plan, diff = (tmp_path / "summary.md").read_text().split("#### The changes to rendered/\n\n")
    assert "1 run to launch" in plan and "``` <b>" in diff
    assert all(line.startswith("    ") for line in diff.splitlines())


def merge(clone):
    clone.commit()
    clone.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
    clone.git("push", "-q", "origin", "main")


def test_a_render_that_loses_the_push_starts_again_from_the_new_tip(clone, tmp_path):
    clone.workload("first", "cluster: training")
    merge(clone)
    push = render_step(clone, tmp_path)
    clone.gen("archive", "first", "--stop")
    clone.workload("second", "cluster: training")
    clone.write(
        "specs/team.yaml", "kind: Team\nname: vision\nfolders: [specs/vision]\nreviewers: ['@example/vision']\n"
    )
    merge(clone)
    assert push().returncode == 0
    clone.git("pull", "-q", "--ff-only", "origin", "main")
    assert (clone.listed("training"), clone.gen("render", "--check").code) == (["hello", "second"], 0)
    assert "[skip ci]" in clone.git("log", "-1") and "@example/vision" in clone.read("CODEOWNERS")


def test_a_clash_fails_the_workflow_and_changes_nothing_but_the_stops(clone, tmp_path):
    clone.gen("archive", "hello", "--stop")
    clone.workload("twin", "cluster: training")
    clone.write("specs/other.yaml", clone.read("specs/twin.yaml"))
    merge(clone)
    done = render_step(clone, tmp_path)()
    assert done.returncode == 1 and "specs/twin.yaml" in done.stdout and "specs/other.yaml" in done.stdout
    clone.git("pull", "-q", "--ff-only", "origin", "main")
    assert clone.git("diff", "--name-only", "HEAD~") == "rendered/training/workloads/kustomization.yaml"
    assert clone.listed("training") == []
