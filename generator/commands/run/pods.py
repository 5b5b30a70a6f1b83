"""The command and environment of each process: the rendered ones, and what the kubelet and the image would add."""

import json
import os
import re
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path

from generator.commands.run.folders import LocalFolders, PathMap
from generator.commands.run.job import LocalJob
from generator.commands.run.processes import LocalPod
from generator.diagnostics import Failure
from generator.kube.manifest import Manifest
from generator.kube.objects import map_at
from generator.kube.workload import LAUNCHER, user_command
from generator.spec.layout import role_host
from generator.spec.pod import runtime_image

LOOPBACK = "127.0.0.1"
# A wheel carries the runtime's files inside this package; a checkout has them beside it.
RUNTIME = Path(__file__).with_name("runtime")
if not RUNTIME.is_dir():
    RUNTIME = Path(__file__).parents[3] / "runtime"
# Any image may be built over one of gen's, whatever its name.
IMAGE_ENV = {"GEN_LAUNCHER": str(RUNTIME / "launch.py"), "GEN_MAXTEXT_HARDWARE": "cpu"}
INDEX = "batch.kubernetes.io/job-completion-index"
# Without the second, JAX asks the metadata server about a TPU wherever libtpu is installed.
CPU_ENV = {"JAX_PLATFORMS": "cpu", "TPU_SKIP_MDS_QUERY": "1", "PYTHONUNBUFFERED": "1"}


def pods(
    job: LocalJob,
    count: int,
    folders: LocalFolders,
    more: Sequence[str],
    compile: Manifest | None = None,
    restarts: int = 0,
) -> list[LocalPod]:
    """One try's processes. `more` follows the spec's own arguments."""
    # Each role has an address of its own, so that two can listen on the same port.
    addresses = {host: f"127.0.0.{number}" for number, host in enumerate(job.hosts, 1)}
    leader = (
        addresses.get(role_host(job.hosts[0].partition(".")[2], job.role.name), LOOPBACK) if job.hosts else LOOPBACK
    )
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    local = {
        "coordinator": f"{LOOPBACK}:{port}",
        "processes": count,
        "slices": job.slices,
        "accelerated": bool(job.devices),
        "on_tpu": bool(job.tpu),
        "compile": compile,
        "has_roles": bool(job.hosts),
    }
    wrapper_length = len(_command(job)) - len(user_command(_command(job)).words)
    made = []
    for rank in range(count):
        name = f"{job.pod_prefix}-{rank}"
        paths = folders.for_pod({LAUNCHER: RUNTIME / "launch.py"})
        peers = {"GEN_LEADER": leader, "GEN_RANK": str(rank), "GEN_NODES": str(count), "GEN_RESTARTS": str(restarts)}
        stated = _variables(job, name, rank, peers, folders)
        stated = {key: _with_addresses(value, addresses) for key, value in stated.items()}
        words = [paths.rewrite(_with_addresses(_expand(word, stated), addresses)) for word in _command(job)]
        env = {
            "GEN_PEER_WAIT": "10",  # A process that ends is noticed at once here, unlike a node.
            **os.environ,
            **({} if compile else IMAGE_ENV),
            "JAX_COORDINATOR_PORT": str(port),
            "SERVE_HOST": LOOPBACK,
        }
        env |= {"GEN_TERMINATION_LOG": os.devnull, "JOB_COMPLETION_INDEX": str(rank)}
        if job.is_server:
            env["GEN_SERVER"] = "1"  # For the launcher, an exit of 0 after SIGTERM is then a success.
        if job.tpu:
            env |= {"TPU_WORKER_ID": str(rank % job.role.parallelism)}
        env |= _mapped(job, stated, paths)
        own = {"rank": rank, "command": words[wrapper_length:][:10]}
        env |= CPU_ENV | {"GEN_LOCAL": json.dumps(local | own)}
        if job.devices and not compile:
            env["JAX_NUM_CPU_DEVICES"] = str(devices_each(job, count))
        _prepend(env, "PYTHONPATH", RUNTIME / "local", RUNTIME / "server")
        _prepend(env, "PATH", RUNTIME / "server" / "bin")
        made.append(
            LocalPod(name, [*words, *map(paths.rewrite, more)], env, folders.working_folder(paths), job.ends_run)
        )
    return made


def devices_each(job: LocalJob, count: int) -> int:
    """Fewer processes share out all of the run's devices where they can, so that its mesh still fits."""
    return job.devices // (count if job.devices % count == 0 else job.pods)


def missing_secrets(job: LocalJob, folders: LocalFolders) -> list[str]:
    named = (entry for entry in job.container.get("env", ()) if "secretKeyRef" in entry.get("valueFrom", {}))
    return [entry["name"] for entry in named if _secret(entry, folders) is None]


def _command(job: LocalJob) -> list[str]:
    command, image = job.container.get("command"), runtime_image(job.container["image"])
    if not command and not image:
        hint = "gen run starts no image. Give the spec a command or a script."
        raise Failure(f"{job.name} runs the entry point of {job.container['image']}, which gen does not know", hint)
    entry_point = [LAUNCHER, "--", *(["serve"] if image == "server" else [])]
    return [*(command or entry_point), *job.container.get("args", ())]


def _variables(job: LocalJob, pod: str, rank: int, peers: Mapping[str, str], folders: LocalFolders) -> dict[str, str]:
    fields = {"metadata.name": pod, "metadata.namespace": job.namespace, "status.podIP": LOOPBACK}
    for kind in "labels", "annotations":
        pairs = map_at(job.role.template, "metadata", kind)
        fields |= {f"metadata.{kind}['{key}']": value for key, value in {**pairs, INDEX: str(rank)}.items()}
    values: dict[str, str] = {}
    for entry in job.container.get("env", ()):
        source = entry.get("valueFrom", {})
        if entry["name"] in peers:
            value: str | None = peers[entry["name"]]
        elif "secretKeyRef" in source:
            value = _secret(entry, folders)
        elif "configMapKeyRef" in source:
            value = os.environ.get(entry["name"])
        elif source:
            value = fields.get(source.get("fieldRef", {}).get("fieldPath"))
        else:
            value = _expand(entry.get("value", ""), values)
        if value is not None:
            values[entry["name"]] = value
    return values


def _with_addresses(text: str, addresses: dict[str, str]) -> str:
    for host in sorted(addresses, key=len, reverse=True):
        text = text.replace(host, addresses[host])
    return text


def _mapped(job: LocalJob, stated: dict[str, str], paths: PathMap) -> dict[str, str]:
    typed = {entry["name"] for entry in job.container.get("env", ()) if "valueFrom" not in entry}
    return {name: paths.rewrite(value) if name in typed else value for name, value in stated.items()}


def _secret(entry: Manifest, folders: LocalFolders) -> str | None:
    source = entry["valueFrom"]["secretKeyRef"]
    file = folders.secret(source["name"], source["key"])
    return os.fsdecode(file.read_bytes()).removesuffix("\n") if file.is_file() else os.environ.get(entry["name"])


def _expand(text: str, values: Mapping[str, str]) -> str:
    """As the kubelet does: `$$` is `$`, and `$(NAME)` is a variable if there is one."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda got: "$" if got[1] is None else values.get(got[1], got[0]), text)


def _prepend(env: dict[str, str], name: str, *folders: Path) -> None:
    env[name] = os.pathsep.join(filter(None, [*map(str, folders), env.get(name)]))
