"""A user's repository in a temporary folder, and gen run in it."""

import io
import json
import os
import shutil
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import yaml

from generator.cli import run

PROJECT = Path(__file__).parents[2]
SCENARIOS = ("specs/tpu-training", "specs/jetstream", "specs/gpu", "kustomize/namespace-limits")

CONFIG = """\
format: 1
vars: {bucket: team-data}
sync: {repo: https://git.example.com/ml/platform.git}
"""
CLUSTER = """\
kind: Cluster
name: east
project: example-project
location: us-east5-b
namespaces:
  team:
    serviceAccounts:
      trainer: {google: trainer@example-project.iam.gserviceaccount.com}
pools:
  cpu: {machineType: e2-standard-16, nodes: 2}
  small: {accelerator: v5e-4}
  big: {accelerator: v5p-32, slices: 2}
  l4: {accelerator: l4, gpus: 2, nodes: 2}
---
kind: Queue
name: main
cluster: east
namespaces: [team]
ignore: [no-queue]
"""
_GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "'maintenance.auto=false' 'core.fsync=none'",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def small(cls, root):
        """The cluster `east`; its namespace `team` has a queue, and `default` has none."""
        repo = cls(root)
        repo.write("gen.yaml", CONFIG)
        repo.write("specs/cluster.yaml", CLUSTER)
        return repo

    @classmethod
    def of_scenarios(cls, root):
        for folder in SCENARIOS:
            shutil.copytree(PROJECT / folder, Path(root, folder))
        shutil.copy(PROJECT / "gen.yaml", root)
        return cls(root)

    @classmethod
    def of_example(cls, root):
        """All of this project's specs, and whatever they may name."""
        skipped = shutil.ignore_patterns(".*", "benchmarks", "docs", "generator", "rendered", "schemas", "tests")
        shutil.copytree(PROJECT, root, ignore=skipped)
        return cls(root)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())

    def read(self, path):
        return (self.root / path).read_text()

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new).encode())

    def spec(self, kind, name, fields=""):
        """Writes specs/NAME.yaml. `fields` start at line 3; `cluster` and `image` follow if they lack them."""
        fields = dedent(fields).strip("\n") + "\n" if fields else ""
        usual = {"cluster": "east", "image": "example.com/trainer:1.0"}
        lacking = [key for key in usual if f"\n{key}:" not in f"\n{fields}" and "extends:" not in fields]
        text = f"kind: {kind}\nname: {name}\n{fields}" + "".join(f"{key}: {usual[key]}\n" for key in lacking)
        self.write(f"specs/{name}.yaml", text.encode())

    def workload(self, name, fields=""):
        self.spec("Workload", name, fields)

    def server(self, name, fields=""):
        self.spec("Server", name, fields)

    def gen(self, *words):
        """In this process, which is some ten times faster than starting one."""
        out, err = io.StringIO(), io.StringIO()
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            code = run([str(word) for word in words])
        return Result(code, out.getvalue(), err.getvalue())

    def render(self, *words):
        result = self.gen("render", *words)
        assert result.code == 0, result.out + result.err
        return result

    def findings(self, *words):
        result = self.gen("check", "--format", "json", *words)
        assert result.code in (0, 1), result.err
        return result.json["findings"]

    def errors(self, *words):
        """Each as (file, line, code)."""
        return [(f["file"], f["line"], f["code"]) for f in self.findings(*words) if f["severity"] == "error"]

    def objects(self, folder):
        """Those in the files of one folder of rendered/."""
        paths = sorted((self.root / "rendered" / folder).glob("*.yaml"))
        return [yaml.load(path.read_text(), yaml.CSafeLoader) for path in paths if path.name != "kustomization.yaml"]

    def object(self, folder, kind):
        (found,) = [each for each in self.objects(folder) if each["kind"] == kind]
        return found

    def pod(self, run, cluster="east"):
        """The pod template of a run's Job, or of its JobSet's first replicated job."""
        (spec,) = [o["spec"] for o in self.objects(f"{cluster}/workloads/{run}") if o["kind"] in ("Job", "JobSet")]
        return (spec["replicatedJobs"][0]["template"]["spec"] if "replicatedJobs" in spec else spec)["template"]

    def listed(self, cluster="east", section="workloads"):
        return yaml.safe_load(self.read(f"rendered/{cluster}/{section}/kustomization.yaml"))["resources"]

    def tree(self, folder="rendered"):
        paths = sorted(path for path in (self.root / folder).rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    def git(self, *words, check=True):
        done = subprocess.run(
            ["git", *map(str, words)], cwd=self.root, env=os.environ | _GIT_ENVIRONMENT, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def launch(self):
        """Renders and commits. Without a remote, the local main is the base."""
        self.render()
        self.commit()

    def record(self, run, outcome="succeeded", revision=1, cluster="east"):
        text = self.read("runs.yaml") if (self.root / "runs.yaml").exists() else "format: 1\nruns:\n"
        self.write(
            "runs.yaml", text + f"- {{cluster: {cluster}, run: {run}, revision: {revision}, outcome: {outcome}}}\n"
        )
