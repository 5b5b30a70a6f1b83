"""Builds and runs the Dockerfiles with buildah, without a daemon or a registry. Needs root and debootstrap."""

import json
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.runtime.environment import RUNTIME
from tests.support.cache import CACHE, built
from tests.support.tools import tool

STORE = CACHE / "images"
BUILDAH = ["buildah", "--storage-driver=overlay", f"--root={STORE}/root", f"--runroot={STORE}/run"]
BASE = "localhost/python-base"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
# JAX on CPU looks up its own host's name, which a kubelet puts in /etc/hosts.
HOSTNAME = "pod"


def buildah(*arguments):
    command = ["unshare", "--mount", *BUILDAH, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


@cache
def base():
    """Stands in for python:3.12-slim-bookworm: the same Debian, with Python in /usr/local."""

    def make(root):
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", root], check=True, capture_output=True)
        shutil.rmtree(root / "usr/local")
        shutil.copytree(Path(tool("python3.12")).parents[1], root / "usr/local", symlinks=True)
        subprocess.run(["chroot", root, "/usr/local/bin/python3", "-m", "ensurepip"], check=True, capture_output=True)
        container = buildah("from", "scratch")
        buildah("add", container, root, "/")
        buildah("config", "--env=PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin", container)
        buildah("commit", "--rm", "--quiet", container, BASE)

    built(STORE / "base", make)
    return BASE


def build(folder, tag, context=RUNTIME, **arguments):
    """Builds runtime/FOLDER/Dockerfile, and returns the image's name."""
    with tempfile.NamedTemporaryFile("w") as pip_config:
        # A private certificate authority is lent to the build, and stays out of the image.
        lent = []
        if authority := os.environ.get("PIP_CERT"):
            print(f"[global]\ncert = {CERTIFICATES}", file=pip_config, flush=True)
            lent = [f"--volume={authority}:{CERTIFICATES}:ro", f"--volume={pip_config.name}:/etc/pip.conf:ro"]
        given = [f"--build-arg={name}={value}" for name, value in ({"BASE": base()} | arguments).items()]
        dockerfile = RUNTIME / folder / "Dockerfile"
        options = "--layers", "--isolation=chroot", "--pull-never"
        buildah("build", *options, *lent, *given, "-f", dockerfile, "-t", tag, context)
    return f"localhost/{tag}"


def in_container(container, command, env=(), volumes=()):
    """The command line that runs `command` in a container, as its image's user, on the caller's network."""
    options = [*(f"--env={name}={value}" for name, value in dict(env).items()), *(f"--volume={v}" for v in volumes)]
    options += ["--isolation=chroot", f"--hostname={HOSTNAME}"]
    return ["unshare", "--mount", *BUILDAH, "run", *options, container, "--", *command]


def entry_point(image):
    return _config(image)["Entrypoint"]


def variable(image, name):
    return dict(entry.split("=", 1) for entry in _config(image)["Env"]).get(name, "")


def _config(image):
    return json.loads(buildah("inspect", "--type=image", image))["OCIv1"]["config"]
