"""`xpk workload create` and `create-pathways`: a Workload."""

import re
import shlex
from collections.abc import Mapping

from generator.commands.import_ import files, marks, names, program
from generator.commands.import_.clusters import LOCAL_QUEUE
from generator.commands.import_.notes import Imported, Spec
from generator.commands.import_.units import duration
from generator.commands.import_.xpk import container, peers, storage
from generator.commands.import_.xpk import pathways as pathways_flags
from generator.commands.import_.xpk.cluster import region
from generator.commands.import_.xpk.devices import CAPACITIES, device, shape
from generator.commands.import_.xpk.flags import Flags

_VERTEX = "gen creates no Vertex AI experiment; create it once, and pass its name to the trainer"
_NO_TTL = "a sync tool would launch a deleted run again. A run stays until it is recorded or archived"
_HOST_ACCESS = (
    "xpk's pods are privileged and on the host's network; these are neither (see hostNetwork). "
    "Under Workload Identity they reach buckets as their serviceAccount, not as the node"
)
_DROPPED = {
    "docker-name": "the container is always named main",
    "use-parallel-containers": "one container drives all the chips of a VM",
    "deploy-stacktrace-sidecar": "no sidecar tails /tmp/debugging; have the trainer log its stack traces",
    "use-vertex-tensorboard": _VERTEX,
    "experiment-name": _VERTEX,
    "output-manifest-file": "`gen render` writes the manifests, to rendered/",
    "project-number": "the Cluster names the project",
    "num-nodes": "xpk ignores it too, except on GPUs",
    "num-slices": "xpk ignores it too on GPUs",
    "script-dir": "xpk ignores it too beside --docker-image",
    "mtc-enabled": "xpk ignores it too without --ramdisk-directory",
}


def workload(
    flags: Flags, pathways: bool, storages: Mapping[str, Spec], folder: files.ScriptFolder, written: Mapping[str, str]
) -> Imported:
    notes = flags.notes
    typed_name = flags.required("workload")
    if capacity := [f"--{name}" for name in CAPACITIES if name in flags.values]:
        notes.changed(f"{', '.join(capacity)}: the kind of capacity belongs to the pool that the run is placed on")
    chosen = device(flags)
    spec: Spec = {"kind": "Workload", "name": names.fixed(typed_name, notes), "cluster": flags.required("cluster")}
    spec |= shape(flags, chosen) | _policy(flags) | container.image(flags) | container.patch(flags)
    if mounts := storage.mounted(flags, storages):
        spec |= {"mounts": spec.get("mounts", {}) | mounts, "serviceAccount": "xpk-sa"}
    if (namespace := flags.text("namespace")) not in ("", "default"):
        spec["namespace"] = namespace
    if flags.switch("use-pathways") | pathways:
        spec["pathways"] = pathways_flags.settings(flags)
        if "maxRestarts" in spec:
            notes.changed("--max-restarts now counts; xpk leaves it out of a Pathways JobSet")

    def reusing_the_name(text: str) -> str:
        return names.with_run(text, typed_name, shared=typed_name in flags.variables.values())

    env = {name: reusing_the_name(value) for name, value in container.env(flags, folder).items()}
    first_lines = []
    if dump := reusing_the_name(flags.text("debug-dump-gcs")):
        env["XLA_FLAGS"] = "--xla_dump_to=/tmp/xla_dump/"
        upload = f'gcloud storage cp --recursive /tmp/xla_dump/ "{dump}/$HOSTNAME" || true'
        first_lines.append(f"trap {shlex.quote(upload)} EXIT")
    if flags.switch("headless"):
        notes.changed("--headless: the head pod has a container that only waits; end the run with `gen archive --stop`")
        flags.values.setdefault("command", ["sleep infinity"])
    command = reusing_the_name(flags.required("command"))
    first_lines += peers.exports(chosen.kind, command, spec, env)
    first_lines += container.written_files(command, written, "code" in spec, notes)
    spec |= program.from_shell(command, env, notes, first_lines)
    if marks.RUN in "".join([command, *env.values()]):
        notes.changed("where the script reused the name, the spec has ${{ run }}: a rerun finds the same checkpoints")

    project, zone = flags.place()
    place = {"project": project, "location": zone and region(zone)}
    ttl = flags.text("ttl-seconds-after-finished")
    if ttl or not ("pathways" in spec or notes.covers("xpk-ttl")):
        notes.dropped(f"xpk's TTL (--ttl-seconds-after-finished={ttl or 43200}): {_NO_TTL}", "xpk-ttl")
    if not notes.covers("xpk-host-access"):
        notes.changed(_HOST_ACCESS, "xpk-host-access")
    flags.drop(_DROPPED | pathways_flags.DROPPED)
    size = {"slices": spec.get("slices", 1)} if chosen.kind == "tpu" else {"nodes": spec.get("nodes", 1)}
    return Imported(spec, notes.line, chosen.pool | size, place, LOCAL_QUEUE)


def _policy(flags: Flags) -> Spec:
    policy: Spec = {}
    if (priority := flags.text("priority")) not in ("", "medium"):
        policy["priority"] = priority
    if restarts := flags.number("max-restarts", 0):
        policy["maxRestarts"] = restarts
    if (grace := flags.number("termination-grace-period-seconds", 30)) != 30:
        policy["gracePeriod"] = duration(grace)
    if codes := flags.text("restart-on-exit-codes").replace(" ", ""):
        more = [int(code) if re.fullmatch("[0-9]{1,3}", code) else code for code in codes.split(",") if code]
        policy["restartOn"] = list(dict.fromkeys([*more, 42, "127-255"]))
    return policy
