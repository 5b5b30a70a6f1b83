"""Cluster Toolkit's `gcluster job submit`: a Workload."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import get_args

from generator import catalog
from generator.commands.import_ import marks, names, program
from generator.commands.import_.clusters import LOCAL_QUEUE
from generator.commands.import_.notes import Imported, NoteLog, Spec
from generator.commands.import_.program import references
from generator.commands.import_.shell.state import Call
from generator.commands.import_.units import accelerator, duration, times
from generator.commands.import_.xpk import container, devices
from generator.commands.import_.xpk.devices import Device
from generator.commands.import_.xpk.flags import WRAPPERS, Flags
from generator.spec.workload import Priority

_SHORT = {"i": "image", "B": "base-image", "b": "build-context", "e": "command", "o": "dry-run-out", "f": "platform"}
_SHORT |= {"n": "name", "q": "queue", "c": "cluster", "l": "location", "p": "project"}
_SWITCHES = "gke-disable-parallel-containers await-job-completion verbose pathways pathways-headless gke-mtc-enabled"
_PATHWAYS = {"server-image": "serverImage", "proxy-server-image": "proxyImage", "head-np": "pool"}
_PATHWAYS_ARGS = {"server-args": "serverArgs", "proxy-args": "proxyArgs", "worker-args": "workerArgs"}
_PRIORITIES = get_args(Priority)
_CLIENT = "it only steers gcluster itself"
_DROPPED = {
    "timeout": "it is only how long gcluster waits; `timeout` in the spec would end the run",
    "await-job-completion": _CLIENT,
    "dry-run-out": "`gen render` writes the manifests, to rendered/",
    "platform": "gen builds no image",
    "gke-ttl-after-finished": "a sync tool would launch a deleted run again",
    "pathways-worker-image": "the workers run the server's image",
    "pathways-colocated-python-sidecar-image": "gen puts no sidecar beside the Pathways workers",
    "pathways-max-slice-restarts": "gen decides how often a worker is retried",
}
_DIFFERENCES = (
    "gcluster's accelerator pods are on the host's network, and its runs are deleted an hour after their end; "
    "gen does neither (see hostNetwork)"
)


def subcommand(words: Sequence[str]) -> list[str]:
    """The words after `gcluster job`, if this is a call of it."""
    for at, word in enumerate(words):
        is_program = word.rpartition("/")[2] == "gcluster" or (not marks.known(word) and "submit" in words)
        if is_program and list(words[at + 1 : at + 2]) == ["job"] and (at == 0 or WRAPPERS.fullmatch(words[0])):
            return list(words[at + 2 :])
    return []


def workload(call: Call, notes: NoteLog, config: Mapping[str, str]) -> Imported:
    """`config` is what `gcluster job config set` has set."""
    words = [f"--{key}={value}" for key, value in config.items()] + _long_form(subcommand(call.words))
    flags = Flags(words, notes, call.variables, program="gcluster")
    flags.loose = [word for word in flags.loose if word != "submit"]
    typed_name, chosen = flags.required("name"), _device(flags)
    spec: Spec = {"kind": "Workload", "name": names.fixed(typed_name, notes), "cluster": flags.required("cluster")}
    spec |= _shape(flags, chosen) | _policy(flags) | _image(flags) | _pod(flags, chosen)
    if flags.switch("pathways"):
        spec["pathways"] = _pathways(flags)
    if flags.switch("pathways-headless"):
        notes.changed("--pathways-headless: the head pod has a container that only waits")
        flags.values["command"] = ["sleep infinity"]
    env: Spec = {}
    for setting in flags.all("env"):
        name, _, value = setting.partition("=")
        env[name] = references.expanded(value, env)
    if flags.switch("verbose"):
        env |= {"tpu": container.DEBUG_LOGS, "gpu": {"NCCL_DEBUG": "INFO"}}.get(chosen.kind, {})
    shared = typed_name in call.variables.values()
    env = {name: names.with_run(value, typed_name, shared) for name, value in env.items()}
    command = names.with_run(flags.required("command"), typed_name, shared)
    first = container.written_files(command, call.written, "code" in spec, notes)
    spec |= program.from_shell(command, env, notes, first)
    if not notes.covers("gcluster-defaults"):
        notes.changed(_DIFFERENCES, "gcluster-defaults")
    if spec.get("accelerator", "").startswith("tpu7x") and not flags.switch("gke-disable-parallel-containers"):
        notes.changed("gcluster runs two containers on each tpu7x VM; one now drives all its chips")
    flags.switch("gke-disable-parallel-containers")
    place = {"project": flags.place()[0], "location": flags.text("location")}
    queue = flags.text("queue") or LOCAL_QUEUE
    flags.drop(_DROPPED)
    size = "slices" if chosen.kind == "tpu" else "nodes"
    return Imported(spec, notes.line, chosen.pool | {size: spec.get(size, 1)}, place, queue)


def _long_form(words: Sequence[str]) -> list[str]:
    """Each flag as one `--name=value`. Any word can be a value, also one that starts with a hyphen."""
    result, rest = [], iter(words)
    for word in rest:
        if short := re.fullmatch(r"-([A-Za-z])(?:=?(.+))?", word, re.DOTALL):
            word = f"--{_SHORT.get(short[1], short[1])}" + (f"={short[2]}" if short[2] else "")
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--"):
            result.append(word)
        elif name not in _SWITCHES.split():
            result.append(word if equals else f"{word}={next(rest, '')}")
        elif value.lower() not in ("false", "f", "0"):
            result.append(f"--{name}=true")
    return result


def _device(flags: Flags) -> Device:
    typed, topology = flags.required("compute-type"), flags.text("topology")
    kind, pool, _ = _hardware(typed.lower(), topology, flags) if marks.known(typed) else _open(typed, topology, flags)
    if flags.text("gke-nap-provisioning").lower() == "spot":
        pool["spot"] = True
    for flag, field in (("gke-nap-reservation", "reservation"), ("placement-policy", "placementPolicy")):
        if (kind == "tpu" or field == "reservation") and (value := flags.text(flag)):
            pool[field] = value
    return Device(kind, pool)


def _open(typed: str, topology: str, flags: Flags) -> Device:
    name = marks.fill(f"the accelerator for {typed} {topology}") if topology else typed
    return Device("gpu" if "num-nodes" in flags.values else "tpu", {"accelerator": name})


def _hardware(typed: str, topology: str, flags: Flags) -> Device:
    machine = None
    with suppress(catalog.CatalogError):
        machine = catalog.machine(typed.replace("ct6e-hightpu", "ct6e-standard"))
    family, _, size = typed.partition("-")
    generation = (machine and machine.accelerator) or {"v5litepod": "v5e"}.get(family, family)
    if slices := [tpu for tpu in catalog.tpus() if tpu.generation == generation]:
        # Unlike xpk and gen, gcluster counts chips in every size but v4-8.
        chips = 4 if typed == "v4-8" else int(size) if size.isdecimal() else 0
        fitting = [tpu for tpu in slices if (tpu.topology == topology if topology else tpu.chips == chips)]
        if not fitting:
            return Device("tpu", {"accelerator": marks.fill(f"the TPU slice {typed} {topology}")})
        tpu = next((tpu for tpu in fitting if not tpu.name.endswith(tpu.topology)), fitting[0])
        if chips and not topology and accelerator(typed) != tpu:
            flags.notes.changed(f"gcluster's {typed} has {chips} chips; gen counts cores, so it is {tpu.name}")
        is_usual = not machine or machine == catalog.tpu_machine(tpu)
        return Device(
            "tpu", {"accelerator": tpu.name} | ({} if is_usual or not machine else {"machineType": machine.name})
        )
    if machine and machine.accelerator:
        return Device("gpu", {"accelerator": machine.accelerator, "gpus": machine.count, "machineType": machine.name})
    if machine:
        return Device("cpu", {"machineType": machine.name})
    model, _, count = typed.rpartition("-")
    if isinstance(gpu := accelerator(model), catalog.Gpu) and re.fullmatch("[0-9]{1,2}", count):
        return Device("gpu", {"accelerator": gpu.name, "gpus": int(count)})
    if isinstance(gpu := accelerator(typed), catalog.Gpu):
        return Device("gpu", {"accelerator": gpu.name, "gpus": marks.fill(f"the GPUs per node of the {typed} pool")})
    flags.notes.needs(f"gen knows no accelerator {typed}; `gen accelerators` lists those it does")
    return Device("tpu" if topology else "gpu", {"accelerator": marks.fill(f"an accelerator in place of {typed}")})


def _shape(flags: Flags, chosen: Device) -> Spec:
    fields: Spec = {key: chosen.pool[key] for key in ("accelerator", "gpus") if key in chosen.pool}
    slices = flags.number("num-slices", 1)
    count = slices if chosen.kind == "tpu" else times(slices, flags.number("num-nodes", 1))
    if chosen.kind != "tpu" and slices != 1:
        flags.notes.changed(
            f"--num-slices {slices}: the nodes are now one Job, so JOB_COMPLETION_INDEX counts through all of them"
        )
    if count != 1:
        fields["slices" if chosen.kind == "tpu" else "nodes"] = count
    if chosen.kind == "cpu" and (whole := devices.whole_machine(chosen.pool["machineType"])):
        fields["resources"] = whole["resources"]
    return fields


def _policy(flags: Flags) -> Spec:
    policy: Spec = {}
    if (priority := flags.text("priority").lower()) in _PRIORITIES or not marks.known(priority):
        policy |= {"priority": priority} if priority != "medium" else {}
    elif priority:
        flags.notes.dropped(f"--priority {priority}: gen has the priorities {', '.join(_PRIORITIES)}")
    codes = [int(code) if code.isdecimal() else code for code in _listed(flags, "restart-on-exit-codes") if code != "0"]
    if restarts := flags.number("restarts", 1):
        policy |= {"maxRestarts": restarts, "restartOn": codes or ["1-255"]}
    if (grace := flags.text("grace-period")) not in ("", "30", "30s"):
        policy["gracePeriod"] = duration(int(grace)) if re.fullmatch("[0-9]{1,9}", grace) else grace
    return policy


def _listed(flags: Flags, name: str) -> list[str]:
    return [item.strip() for value in flags.all(name) for item in value.split(",") if item.strip()]


def _image(flags: Flags) -> Spec:
    base, context = flags.text("base-image"), flags.text("build-context")
    fields = container.over_a_base(base, context or ".", flags.notes) if base else {"image": flags.required("image")}
    return fields | ({"imagePullSecrets": secrets} if (secrets := _listed(flags, "image-pull-secret")) else {})


def _pod(flags: Flags, chosen: Device) -> Spec:
    selector = dict(pair.partition("=")[::2] for pair in _listed(flags, "node-constraint"))
    for key in [key for key, value in selector.items() if "|" in value]:
        flags.notes.dropped(f"--node-constraint {key}={selector.pop(key)}: a selector has one value")
    fields: Spec = {
        "pool": selector.pop("cloud.google.com/gke-nodepool", ""),
        "serviceAccount": flags.text("service-account"),
        "mounts": dict(filter(None, (_mount(typed, flags.notes) for typed in _listed(flags, "mount")))),
    }
    folder = flags.text("gke-mtc-ramdisk-dir") if flags.switch("gke-mtc-enabled") else ""
    patch = container.scheduler(flags.text("gke-scheduler"), flags.notes) | container.ramdisk(folder, "multitier")
    patch |= {"nodeSelector": selector} if selector else {}
    return {key: value for key, value in (fields | {"podPatch": patch and {"spec": patch}}).items() if value}


def _mount(typed: str, notes: NoteLog) -> tuple[str, Spec] | None:
    found = re.fullmatch(r"(\w+://)?([^:;]+)[:;]([^:;]+)(?:[:;](ro|rw))?", typed)
    if not found or found[1] not in (None, "gs://") or found[2].startswith("/"):
        notes.dropped(f"--mount {typed}: `mounts` takes a bucket or a claim; a node's folder needs a podPatch")
        return None
    bucket, _, folder = found[2].partition("/")
    source = {"bucket": bucket} | ({"subPath": folder.strip("/")} if folder.strip("/") else {})
    mount: Spec = source if found[1] else {"claim": found[2]}
    return found[3], mount | ({} if found[4] == "rw" else {"readOnly": True})


def _pathways(flags: Flags) -> Spec:
    fields: Spec = {"scratch": flags.required("pathways-gcs-location")}
    fields |= {field: flags.text(f"pathways-{flag}") for flag, field in _PATHWAYS.items()}
    fields |= {field: flags.text(f"pathways-{flag}").split() for flag, field in _PATHWAYS_ARGS.items()}
    fields["elasticSlices"] = flags.number("pathways-elastic-slices", 0)
    return {key: value for key, value in fields.items() if value}
