"""Rendered objects on the shared API server, read by a user who holds only the shipped role."""

import itertools
from datetime import UTC, datetime, timedelta

from tests.support.live.cluster import apply, end, path_of
from tests.support.repo import Repo

NUMBERS = itertools.count()
CLUSTER = """\
kind: Cluster
name: NAME
project: example-project
location: us-east5-b
context: test
namespaces: {NAME: {serviceAccounts: {trainer: {google: trainer@example-project.iam.gserviceaccount.com}}}}
pools:
  NAME-cpu: {machineType: e2-standard-16, nodes: 2}
  NAME-tpu: {accelerator: v5p-32, slices: 2}
---
kind: Queue
name: NAME
cluster: NAME
namespaces: [NAME]
---
kind: Template
name: here
cluster: NAME
namespace: NAME
image: example.com/a:1
"""
SERVER = "extends: here\nports: {http: 8000}\nenv: {A: a, B: b}\nresources: {cpu: 1}\nready: {port: http, path: /up}\n"


class Site(Repo):
    """A launched repository whose cluster, under a name of its own, is the shared API server."""

    def __init__(self, root, plane, user):
        super().__init__(root)
        self.plane, self.name, self.kubeconfig = plane, f"cli-{next(NUMBERS)}", plane.kubeconfig_for(user)
        self.write("gen.yaml", "format: 1\nsync: {repo: r}\n")
        self.write("specs/cluster.yaml", CLUSTER.replace("NAME", self.name))
        self.workload("train", "extends: here\naccelerator: v5p-32\ncommand: train\nvariants: {a: {}, b: {}}")
        self.workload("convert", "extends: here\ncommand: convert")
        self.server("serve", SERVER + "replicas: 2")
        self.launch()
        for folder in ("platform", "workloads/train-a", "workloads/train-b", "workloads/convert", "servers/serve"):
            for manifest in sorted(self.objects(f"{self.name}/{folder}"), key=lambda one: one["kind"] != "Namespace"):
                apply(plane, manifest)

    def find(self, title):
        kind, _, name = title.partition("/")
        paths = (self.root / "rendered" / self.name).glob("[pws]*/**/")
        found = [one for path in paths for one in self.objects(path) if one["kind"] == kind]
        return next(one for one in found if one["metadata"]["name"].endswith(name))

    def end(self, run, how="Completed", hours_ago=0):
        at = (datetime.now(UTC) - timedelta(hours=hours_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")
        end(self.plane, path_of(self.find(f"JobSet/{run}")), how, at)
        return at

    def read_live(self, *words):
        return self.gen(*words, "--kubeconfig", self.kubeconfig)

    def drift(self):
        return self.read_live("drift", "--format", "json").json["drift"]

    def status(self, *words):
        return self.read_live("status", "--format", "json", *words).json

    def add_cluster(self, name):
        self.write(
            f"specs/{name}.yaml",
            f"kind: Cluster\nname: {name}\nproject: example-project\nlocation: us-east5-b\ncontext: {name}\n",
        )
