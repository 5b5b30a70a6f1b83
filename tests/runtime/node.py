"""Starts the examples' rendered pods in images that buildah built, with nothing of `gen run`."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

from runtime import launch
from tests.runtime import images
from tests.runtime.examples import rendered, running
from tests.runtime.server import support
from tests.support.netns import isolated
from tests.support.repo import Repo

NO_METADATA_SERVER = {"TPU_SKIP_MDS_QUERY": "1"}


class Node:
    """Stands for the kubelet. Its containers share one loopback and one bucket."""

    def __init__(self, root, network):
        self.root, self.network = Repo.of_example(root / "repo").root, network
        self.data = root / "bucket"
        self.data.mkdir()
        self.containers = {}
        self.gate = shutil.copytree(support.GATE, root / "gate") / "closed"

    @contextmanager
    def pod(self, name, image, rank=0, command=None, args=(), env=None):
        """`args` and `env` are added to the rendered ones. `command` replaces the command and its arguments."""
        job = rendered(self.root, name)
        main = job.container
        # As the Cloud Storage FUSE driver does. Without an fsGroup, only root can write.
        os.chown(self.data, 0, job.pod.get("securityContext", {}).get("fsGroup", 0))
        # A pod that mounts nothing uses the folder in the place of a gs:// path.
        is_mounted = any(mount["mountPath"] == "/data" for mount in main.get("volumeMounts", ()))
        self.data.chmod(0o775 if is_mounted else 0o777)
        stated = {entry["name"]: entry.get("value", rank) for entry in main.get("env", ())}
        path = f"/gate:{images.variable(image, 'PYTHONPATH')}".rstrip(":")
        env = stated | NO_METADATA_SERVER | {"PYTHONPATH": path, "TEST_GATE": "/gate/closed"} | (env or {})
        own = [word.replace("$$", "$") for word in [*(main.get("command") or images.entry_point(image)), *main["args"]]]
        command = command or [*own, *args]
        if (image, rank) not in self.containers:
            hosts = [f"--add-host={host}:127.0.0.1" for host in (images.HOSTNAME, env.get("GEN_LEADER")) if host]
            self.containers[image, rank] = images.buildah("from", "--pull-never", *hosts, image)
        volumes = [f"{self.data}:/data", f"{self.gate.parent}:/gate"]
        line = images.in_container(self.containers[image, rank], command, env, volumes)
        with running([*self.network, *line], self.root / f"{name}-{rank}.log") as run:
            yield run

    def finish(self, name, image, code=0, **more):
        with self.pod(name, image, **more) as run:
            assert run.process.wait(900) == code, run.output[-4000:]
            return run.output


@contextmanager
def started_node(root):
    with running(isolated(["sh", "-c", "echo up; sleep infinity"]), root / "network.log") as network:
        network.await_text("up")
        yield (node := Node(root, network.beside))
    for container in node.containers.values():
        images.buildah("rm", container)


def launcher_of(pid):
    """The container's first process. Buildah's helper above it has the same arguments."""
    for child in launch.children(pid):
        if re.match(rb"[^\0]*python3\0/opt/gen/launch.py\0", Path(f"/proc/{child.pid}/cmdline").read_bytes()):
            return child.pid
        if found := launcher_of(child.pid):
            return found
    return None
