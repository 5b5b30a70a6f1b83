"""The life of two runs and a server on a real API server, with kubectl as the applier and the real Job controller.

The test plays Kueue, the JobSet controller and the kubelet. gen reads as a user who holds only the shipped role.
"""

import yaml

from tests.support.live.cluster import edit, end, grant_shipped_role, path_of, sync

JOBS, JOBSETS = "/apis/batch/v1/namespaces/team/jobs", "/apis/jobset.x-k8s.io/v1alpha2/namespaces/team/jobsets"
CONTEXT = "gke_example-project_us-east5-b_east"
CRDS = ["jobset", "kueue"]


class Story:
    def __init__(self, repo, plane):
        self.repo, self.plane = repo, plane
        self.kubeconfig = plane.kubeconfig_for(grant_shipped_role(plane), [CONTEXT])

    def gen(self, *words):
        return self.repo.gen(*words, "--kubeconfig", self.kubeconfig)

    def status(self, *words):
        result = self.gen("status", "--format", "json", *words)
        assert result.code == 0, result
        return {one["name"]: one for one in result.json["runs"] + result.json["servers"]}

    def states(self, *words):
        return {name: one["state"] for name, one in self.status(*words).items()}

    def runs(self):
        items = self.plane.get(JOBS)["items"] + self.plane.get(JOBSETS)["items"]
        return {item["metadata"]["name"]: item for item in items}

    def merge(self):
        self.repo.launch()
        sync(self.plane, self.repo)
        self.has_no_drift()

    def has_no_drift(self):
        result = self.gen("drift")
        assert (result.code, result.err) == (0, ""), result.out

    def admit(self, jobset):
        """Kueue copies the flavor's labels and tolerations into the template, and resumes."""
        flavor = next(
            one["spec"]
            for one in self.repo.objects("east/platform")
            if one["kind"] == "ResourceFlavor" and one["metadata"]["name"].endswith("big")
        )
        pod = jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]
        pod["nodeSelector"] |= flavor["nodeLabels"]
        pod["tolerations"] = pod.get("tolerations", []) + flavor.get("tolerations", [])
        edit(
            self.plane,
            jobset,
            "kueue",
            ("/spec/replicatedJobs", jobset["spec"]["replicatedJobs"]),
            ("/spec/suspend", False),
        )

    def exit(self, job, code, message=""):
        """The Job's pod ends, and the real controller draws the conclusion."""
        pods = f"/api/v1/namespaces/team/pods?labelSelector=job-name={job}"
        self.plane.wait_for(lambda: self.plane.get(pods)["items"], "the pod")
        [pod] = self.plane.get(pods)["items"]
        state = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed", "message": message}}
        main = {"name": "main", "image": "a", "imageID": "", "ready": False, "restartCount": 0, "state": state}
        status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [main]}
        self.plane.patch(f"/api/v1/namespaces/team/pods/{pod['metadata']['name']}/status", {"status": status})

        def has_ended():
            conditions = self.plane.get(f"{JOBS}/{job}")["status"].get("conditions", ())
            return {"Complete", "Failed"} & {one["type"] for one in conditions}

        self.plane.wait_for(has_ended, "the Job's end")


def test_from_launch_to_a_rebuilt_cluster(repo, new_control_plane):
    repo.write(
        "specs/base.yaml", "kind: Template\nname: base\ncluster: east\nnamespace: team\nimage: example.com/a:1\n"
    )
    repo.workload("train", "extends: base\naccelerator: v5p-32\nslices: 2\ncommand: python train.py")
    repo.workload("convert", "extends: base\ncommand: python convert.py\nafter: [train]")
    repo.server("serve", "extends: base\nports: {http: 8000}\nafter: [convert]")
    story = Story(repo, plane := new_control_plane(crds=CRDS, controllers=True))
    repo.launch()
    assert story.states() == {"train": "missing", "convert": "waiting", "serve": "waiting"}

    story.merge()
    assert list(story.runs()) == ["train"]
    edit(plane, story.runs()["train"], "kueue", ("/spec/suspend", True))
    assert story.states()["train"] == "queued"
    story.admit(story.runs()["train"])
    admitted = story.runs()["train"]
    assert story.states()["train"] == "starting"

    # A shared image moves on, and the applier comes round again: the run is not touched.
    repo.edit("specs/base.yaml", "a:1", "a:2")
    story.merge()
    assert story.runs() == {"train": admitted}

    end(plane, path_of(admitted), "Completed")
    assert "Ended, but not recorded: train" in story.gen("status").err
    assert story.status("--record")["train"]["recorded"]
    story.merge()
    assert list(story.runs()) == ["convert"]
    assert story.runs()["convert"]["spec"]["template"]["spec"]["containers"][0]["image"] == "example.com/a:2"

    story.exit("convert", 1, "exit code 1: FileNotFoundError: gs://team-data/0\n")
    failed = story.status("--record")["convert"]
    assert (failed["state"], failed["recorded"]) == ("failed", False)
    assert failed["reason"].endswith(": exit code 1: FileNotFoundError: gs://team-data/0")
    story.status("--record", "--keep-failed", "0")
    story.merge()
    assert story.runs() == {}
    assert story.status()["convert"]["reason"] == failed["reason"]
    assert story.states() == {"train": "succeeded", "convert": "failed", "serve": "waiting"}

    assert repo.gen("rerun", "convert").code == 0
    assert story.states()["convert"] == "unmerged"
    story.merge()
    story.exit("convert-r2", 0)
    story.status("--record")
    story.merge()
    assert story.states() == {"train": "succeeded", "convert": "succeeded", "serve": "starting"}
    assert [
        (one["run"], one["revision"], one["outcome"]) for one in yaml.safe_load(repo.read("runs.yaml"))["runs"]
    ] == [
        ("convert", 1, "failed"),
        ("convert", 2, "succeeded"),
        ("train", 1, "succeeded"),
    ]

    for name in ("stopped", "unfinished"):
        repo.workload(name, "extends: base\ncommand: sleep 1d")
    story.merge()
    # An emergency stop outlasts the applier, since Git says nothing about `suspend`.
    edit(plane, plane.get(f"{JOBS}/stopped"), "alice", ("/spec/suspend", True))
    sync(plane, repo)
    assert story.runs()["stopped"]["spec"]["suspend"]
    assert "spec.suspend: added by alice" in story.gen("drift").out
    assert repo.gen("archive", "stopped").code == 1
    assert repo.gen("archive", "stopped", "--stop").code == 0
    story.merge()
    assert list(story.runs()) == ["unfinished"]

    # On a new cluster, only what had not ended starts again.
    rebuilt = Story(repo, new_control_plane(crds=CRDS))
    rebuilt.merge()
    assert list(rebuilt.runs()) == ["unfinished"]
    assert rebuilt.states() == story.states() | {"stopped": "archived"}
