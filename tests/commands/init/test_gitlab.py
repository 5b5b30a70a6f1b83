"""The GitLab pipeline's own scripts, against real Git and curl."""

import json
import shutil

import pytest

from tests.commands.init.gitlab import BOT, notes_api, pipeline, run_job
from tests.support import tools
from tests.support.repo import Repo

pytestmark = pytest.mark.slow

MERGE_REQUEST = {
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
    "CI_MERGE_REQUEST_PROJECT_ID": "5",
    "CI_MERGE_REQUEST_IID": "7",
    "CI_JOB_URL": "https://gitlab.example.com/ml/-/jobs/1",
}


@pytest.fixture
def author(tmp_path):
    """A clone whose main has the specs of gen init, and nothing rendered."""
    repo = Repo(tmp_path / "author")
    repo.root.mkdir()
    repo.gen("init", "--ci", "gitlab")
    repo.commit()
    repo.git("init", "-q", "--bare", "-b", "main", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    repo.git("push", "-q", "origin", "main")
    return repo


def checkout(author, name):
    """As the runner makes it: the pipeline's commit, detached, and no branch."""
    runner = Repo(author.root.with_name(name))
    runner.root.mkdir()
    runner.git("init", "-q")
    runner.git("remote", "add", "origin", author.root.with_name("remote.git"))
    runner.git("fetch", "-q", author.root, "HEAD")
    runner.git("checkout", "-q", "--detach", "FETCH_HEAD")
    return runner


def record(runner, **more):
    project = {"CI_PROJECT_URL": str(runner.root.with_name("remote")), "CI_PROJECT_ID": "5"}
    return run_job(runner, "gen record", CI_PIPELINE_SOURCE="push", **project, **more)


@pytest.mark.parametrize(
    ("words", "file"),
    [
        (("--repo", "git@gitlab.com:ml/platform.git"), ".gitlab-ci.yml"),
        (("--repo", "https://gitlab.example.com/ml/platform.git"), ".gitlab-ci.yml"),
        (("--repo", "https://git.example.com/ml.git", "--ci", "gitlab"), ".gitlab-ci.yml"),
        (("--repo", "https://github.com/ml/gitlab.git"), ".github"),
        (("--repo", "git@gitlab.com:ml/platform.git", "--ci", "github"), ".github"),
    ],
)
def test_the_remote_or_the_option_chooses(tmp_path, words, file):
    assert Repo(tmp_path).gen("init", *words).code == 0
    assert [name for name in (".github", ".gitlab-ci.yml") if (tmp_path / name).exists()] == [file]


def test_a_pipeline_of_the_users_is_kept(repo):
    repo.write(".gitlab-ci.yml", "build: {script: make}\n")
    assert "include: .gitlab/gen.yml" in repo.gen("init").err
    assert "gen check" in pipeline(repo, ".gitlab/gen.yml")
    assert list(pipeline(repo)) == ["build"]


@pytest.mark.parametrize("render", ["ci", "author"])
def test_the_pipeline_passes_gitlabs_schema_and_shellcheck(tmp_path, render):
    repo = Repo(tmp_path)
    repo.gen("init", "--ci", "gitlab", "--render", render, "--branch", "it's/$main")
    tools.run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", tmp_path / ".gitlab-ci.yml")
    jobs = pipeline(repo)
    assert jobs[".gen"]["variables"]["GEN_BRANCH"] == "it's/$$main"
    for name in ("gen check", "gen comment", "gen record"):
        script = "\n".join(["set -eo pipefail", *jobs[name]["before_script"], *jobs[name]["script"]])
        tools.run("shellcheck", "--shell=bash", "-", input=script)


def test_a_merge_request_gets_findings_and_one_comment_and_its_merge_is_rendered(author):
    assert record(checkout(author, "first")).returncode == 0
    author.git("switch", "-qc", "second")  # It is behind the commit that the job pushed.
    notes = [{"id": 1, "author": {"id": 3}, "body": "<!-- gen plan -->"}, {"id": 2, "author": BOT, "body": "Other"}]

    def pushed(name):
        author.commit()
        runner = checkout(author, name)
        project = str(author.root.with_name("remote"))
        done = run_job(runner, "gen check", CI_MERGE_REQUEST_PROJECT_URL=project, **MERGE_REQUEST)
        with notes_api(notes) as api:
            commented = run_job(runner, "gen comment", **MERGE_REQUEST, **api)
        assert (commented.returncode, len(notes)) == (0, 3), commented.stderr
        return runner, done, json.loads(runner.read(".gen-ci/code-quality.json"))

    author.gen("new", "workload", "second")
    author.edit("specs/second.yaml", "v5e-4", "v5e-3")
    _, done, report = pushed("broken")
    assert (done.returncode, [each["location"]["path"] for each in report]) == (1, ["specs/second.yaml"])
    assert "error[accelerator]" in done.stdout and "no plan" in notes[2]["body"]

    author.edit("specs/second.yaml", "v5e-3", "v5e-4")
    runner, done, report = pushed("fixed")
    assert (done.returncode, report) == (0, []), done.stderr
    assert "second" in notes[2]["body"] and "/artifacts/file/.gen-ci/rendered.diff" in notes[2]["body"]
    assert "workloads/second/job.yaml" in runner.read(".gen-ci/rendered.diff")
    assert [note["body"] for note in notes[:2]] == ["<!-- gen plan -->", "Other"]

    author.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
    author.git("push", "-q", "origin", "HEAD:main")
    runner.git("checkout", "-q", "HEAD~2")  # A job that starts late works on the branch's tip all the same.
    assert record(runner).returncode == 0
    author.git("pull", "-q", "origin", "main")
    assert author.listed("training") == ["hello", "second"]
    assert "[skip ci]" in author.git("log", "-1", "--format=%B")


def test_a_comment_runs_no_quick_action(author):
    author.write(".gen-ci/plan.md", "A plan & more\n/merge\n")
    with notes_api(notes := []) as api:
        run_job(author, "gen comment", **MERGE_REQUEST, **api)
    assert notes[0]["body"] == "<!-- gen plan -->\nA plan & more\n /merge\n"


def test_a_cluster_that_cannot_be_read_fails_the_job_after_the_push(author, tmp_path):
    # gcloud cannot run here.
    Repo(tmp_path).write("bin/gcloud", "#!/bin/sh\nexit 1\n")
    (tmp_path / "bin/gcloud").chmod(0o755)
    identity = {"GEN_IDENTITY_PROVIDER": "p", "GEN_SERVICE_ACCOUNT": "a", "GEN_ID_TOKEN": "t"}
    assert record(checkout(author, "runner"), bin=str(tmp_path / "bin"), **identity).returncode == 1
    author.git("pull", "-q", "origin", "main")
    assert author.listed("training") == ["hello"]


def test_the_merge_request_is_told_of_a_runs_end(author, tmp_path):
    notice = json.dumps({"commit": "abc", "body": "hello succeeded"})
    # What `gen status --record --notices` does on a cluster has tests of its own.
    status = f"""[ "$1" != status ] || {{ echo '{notice}' >"$4"; exit; }}"""
    recorder = f'#!/bin/sh\n{status}\nexec {shutil.which("gen")} "$@"\n'
    for name, script in (("gcloud", "#!/bin/sh\n"), ("gen", recorder)):
        Repo(tmp_path).write(f"bin/{name}", script)
        (tmp_path / "bin" / name).chmod(0o755)
    identity = {"GEN_IDENTITY_PROVIDER": "p", "GEN_SERVICE_ACCOUNT": "a", "GEN_ID_TOKEN": "t"}
    with notes_api(notes := []) as api:
        done = record(checkout(author, "runner"), bin=str(tmp_path / "bin"), **identity, **api)
    assert (done.returncode, [note["body"] for note in notes]) == (0, ["hello succeeded\n"]), done.stderr
