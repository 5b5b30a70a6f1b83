"""The differences that get no warning of their own. docs/differences.md lists them."""

import re
from itertools import pairwise

from generator.commands.import_ import credentials, marks
from generator.commands.import_.compare.pods import Key, PodView
from generator.commands.import_.compare.trial import CREDENTIAL
from generator.commands.import_.manifests.pathways import SET_BY_GEN
from generator.commands.import_.manifests.pods import GENERATED, TOPOLOGY_REQUEST
from generator.commands.import_.notes import Imported
from generator.diagnostics import Refusal
from generator.spec.values import amount

# Patterns of `path=value`.
_DEFAULTS = r"""
    .*=false | dnsPolicy=ClusterFirst\w* | schedulerName=default-scheduler | terminationGracePeriodSeconds=30
  | serviceAccountName=default | terminationMessage.* | imagePullSecrets\.None\..* | mounts\..*\.defaultMode=420
  | mounts\..*\.(volumeMode=Filesystem|medium=) | priorityClassName=(gen-)?((very-)?(low|high)|medium)
"""
# gen says the same in another way.
_EQUIVALENT = r"""
    ports\..* | serviceAccount=.* | subdomain=.* | restartPolicy=.* | activeDeadlineSeconds=.*
  | imagePullPolicy=(Always|IfNotPresent)
  | tolerations\.(google\.com/tpu|nvidia\.com/gpu|cloud\.google\.com/gke-(spot|flex-start|queued))\..*
  | affinity\.nodeAffinity\.required.*\.cloud\.google\.com/.* | resources\.\w+\.(google\.com/tpu|nvidia\.com/gpu)=.*
  | mounts\./dev/shm.* | annotations\.gke-gcsfuse/volumes=.* | labels\.kueue\.x-k8s\.io/.*
"""
# The conversion warns of these itself, with the reason.
_EXPLAINED = r"""
    securityContext\.privileged=.* | (readiness|liveness|startup)Probe\..* | lifecycle\.preStop\..*sleep.*
  | resources\.requests\.(memory|ephemeral-storage)=.* | mounts\..*\.secret\.defaultMode=.*
  | mounts\..*\.volumeClaimTemplate\.metadata\..* | annotations\.cloud\.google\.com/gke-tpu-slice-topology=.*
  | nodeSelector\.(node\.kubernetes\.io/instance-type|cloud\.google\.com/(compute-class|gke-gpu-driver-version))=.*
"""
_ROUTINE = re.compile("|".join((_DEFAULTS, _EQUIVALENT, _EXPLAINED)), re.VERBOSE | re.DOTALL)
_SHELL_WORDS = re.compile(r"(\S*/)?(ba)?sh|--|-[ceuxo]+|export|set|pipefail|errexit|[^<]*\$[^<]*")
# `engine: vllm` starts the same program with the model as its first argument.
_OF_VLLM = ("--model", "python", "python3", "-m", "vllm.entrypoints.openai.api_server")


def is_routine(key: Key, value: str, imported: Imported) -> bool:
    container, field, *rest = key
    if "pathways" in imported.spec and (container != "main" or field == "resources" or rest[:1] == ["/tmp"]):
        return True
    if field == "env":
        is_credential = CREDENTIAL in value or credentials.is_secret(rest[0], value)
        return is_credential or (rest[0] in SET_BY_GEN and "pathways" in imported.spec)
    if field in ("labels", "annotations") and (GENERATED.fullmatch(rest[0]) or TOPOLOGY_REQUEST.fullmatch(rest[0])):
        return True
    if field == "nodeSelector" and re.search("gke-(tpu|accelerator)", rest[0]):
        return not marks.known(imported.pool.get("accelerator", ""))
    if key[-1] == "readOnly" and len(key) == 4:
        return False
    if field == "nodeSelector" and rest[0].endswith("gke-nodepool") and "pool" in imported.spec:
        return True
    return bool(_ROUTINE.fullmatch(f"{'.'.join(key[1:])}={value}"))


def is_routine_container(name: str, pod: PodView) -> bool:
    """Pathways' own, and a copy of the main one that drove some of the VM's chips."""
    main = pod.containers.get("main", ((), {}))[1]
    return name.startswith("pathways-") or pod.containers[name][1] | {"name": ""} == main | {"name": ""}


def is_same(key: Key, before: str, after: str) -> bool:
    if key[1] == "resources" or key[-1] in ("sizeLimit", "storage"):
        try:
            return amount(before) == amount(after)
        except Refusal:
            pass
    return before.split() == after.split()


def lost_words(before: list[str], after: list[str]) -> list[str]:
    kept = {*after, *(_OF_VLLM if "vllm" in after else ())}
    secret = {word for key, word in pairwise(before) if credentials.is_secret(key, word)}
    lost = (word for word in dict.fromkeys(before) if word not in kept and word not in secret)
    return [word for word in lost if CREDENTIAL not in word and not _SHELL_WORDS.fullmatch(word)]


def matters_if_gained(key: Key) -> bool:
    if key[1] == "image":
        return True
    return key[1] in ("labels", "env", "mounts") and not GENERATED.fullmatch(key[2]) and key[2] != "/dev/shm"
