"""Objects that gen rendered, as from `kubectl get`. What it adds to a pod would otherwise be added twice."""

import re

from generator.commands.import_.manifests.fields import discard, part, parts
from generator.commands.import_.notes import Spec
from generator.features.pods.scheduling import NOT_SAFE_TO_EVICT, POOL_TAINT
from generator.features.trainers.peers import GPU_PEERS
from generator.kube.objects import map_at
from generator.kube.workload import CODE, LAUNCHER, roles_of, user_command
from generator.spec.pod import runtime_image

DAEMONS = ("tcpx-daemon", "tcpxo-daemon")
_FAST_NETWORK_ANNOTATIONS = re.compile(
    r"networking\.gke\.io/(default-interface|interfaces)|devices\.gke\.io/container\.tcpxo?-daemon"
)
_PRIORITY = "kueue.x-k8s.io/priority-class"
_PEERS = ("GEN_LEADER", "GEN_NODES", "GEN_RANK", "GEN_RESTARTS", "GEN_TASK", "GEN_TASKS")


def without_additions(kind: str, body: Spec) -> Spec:
    """Returns the pool fields that the additions imply."""
    pool: Spec = {}
    if part(body, "metadata", "labels").get("app.kubernetes.io/managed-by") != "gen":
        return pool
    part(body, "spec").pop("progressDeadlineSeconds", None)
    for owner in (body, map_at(body, "spec", "jobTemplate")):
        if isinstance(priority := (labels := map_at(owner, "metadata", "labels")).get(_PRIORITY), str):
            labels[_PRIORITY] = priority.removeprefix("gen-")
    for role in roles_of(body | {"kind": kind}):
        template, pod = role.template, role.pod
        if any(volume.get("name") == "nccl-ready" for volume in parts(pod, "volumes")):
            pool["fastNetwork"] = True
            _without_fast_network(template)
        discard(part(template, "metadata", "annotations"), **NOT_SAFE_TO_EVICT)
        discard(part(pod, "securityContext"), fsGroup=1000, fsGroupChangePolicy="OnRootMismatch")
        if isinstance(priority := pod.get("priorityClassName"), str):
            pod["priorityClassName"] = priority.removeprefix("gen-")
        pod["tolerations"] = [each for each in parts(pod, "tolerations") if each.get("key") != POOL_TAINT]
        if "gen.dev/" in str(part(pod, "affinity").get("podAntiAffinity")):
            del pod["affinity"]["podAntiAffinity"]
        for container in role.containers:
            discard(container, terminationMessagePolicy="FallbackToLogsOnError")
            own = [entry for entry in parts(container, "env") if entry not in GPU_PEERS]
            container["env"] = [entry for entry in own if entry.get("name") not in _PEERS]
    return pool


def take_code(kind: str, body: Spec) -> Spec:
    """The field `code`, in the place of the init container, volumes and working directory that it renders."""
    for role in roles_of(body | {"kind": kind}):
        pod = role.pod
        for fetch in (each for each in parts(pod, "initContainers") if each.get("name") == CODE):
            values = {each.get("name"): str(each.get("value")).replace("$$", "$") for each in parts(fetch, "env")}
            code: Spec = {"repo": values.get("REPO"), "commit": values.get("COMMIT"), "path": values.get("FOLDER")}
            discard(code, path=".")
            for volume in (each for each in parts(pod, "volumes") if each.get("name") == f"{CODE}-secret"):
                code["secret"] = part(volume, "secret").get("secretName")
            role.main.pop("workingDir", None)
            for owner, key in ((pod, "initContainers"), (pod, "volumes"), (role.main, "volumeMounts")):
                owner[key] = [each for each in parts(owner, key) if not str(each.get("name")).startswith(CODE)]
            return {"code": code}
    return {}


def _without_fast_network(template: Spec) -> None:
    pod, annotations = template["spec"], part(template, "metadata", "annotations")
    for key in [key for key in annotations if _FAST_NETWORK_ANNOTATIONS.fullmatch(str(key))]:
        del annotations[key]
    pod["initContainers"] = [each for each in parts(pod, "initContainers") if each.get("name") not in DAEMONS]
    for owner, key in ((pod, "volumes"), *((each, "volumeMounts") for each in parts(pod, "containers"))):
        owner[key] = [each for each in parts(owner, key) if not str(each.get("name")).startswith("nccl-")]


def unwrapped(command: list[str], image: str) -> tuple[list[str], str | None]:
    """The spec's own command, or else its script. gen adds the launcher again only on its own images."""
    own = user_command(command)
    return [*([LAUNCHER, "--"] if own.has_launcher and not runtime_image(image) else ()), *own.words], own.script
