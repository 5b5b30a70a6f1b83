"""Makes a few processes on CPU stand for a run's pods and chips."""

from __future__ import annotations

import functools
import json
import os
import sys
from typing import Any

LOCAL = json.loads(os.environ["GEN_LOCAL"])
# A program's own workers, such as data loaders, inherit this variable and do not join again.
JOINED = "GEN_LOCAL_JOINED"

# These would write to Google Cloud under the real run's name, or need a service of the cluster.
SWITCHED_OFF = (
    "colocated_python_checkpointing",
    "colocated_python_data_input",
    "elastic_enabled",
    "enable_checkpoint_cloud_logger",
    "enable_emergency_checkpoint",
    "enable_goodput_recording",
    "enable_multi_tier_checkpointing",
    "enable_single_controller",
    "gcs_metrics",
    "managed_mldiagnostics",
    "monitor_goodput",
    "report_heartbeat_metric_for_gcp_monitoring",
    "report_performance_metric_for_gcp_monitoring",
    "save_config_to_gcs",
    "use_vertex_tensorboard",
)
# In place of kernels and layouts that only an accelerator has.
ON_CPU = {
    "hardware": "cpu",
    "attention": "dot_product",
    "megablox": "false",
    "custom_mesh": "''",
    "optimize_mesh_for_tpu_v6e": "false",
}
UNNUMBERED = (
    "gen: warning: on a cluster's GPUs or CPUs, jax.distributed.initialize needs num_processes (GEN_NODES) and "
    "process_id (GEN_RANK), unless the pod may read its Job from the Kubernetes API"
)
UNADDRESSED = (
    "gen: warning: on a cluster's GPUs or CPUs, jax.distributed.initialize needs coordinator_address "
    "(GEN_LEADER and a port), unless the image has gen's launcher"
)
NOT_JOINED = (
    "gen: warning: this program has not called jax.distributed.initialize. TPU hosts find each other without it, but "
    "here each pod sees only its own devices. With --pods 1, one process has them all"
)


def join_on_loopback(distributed: Any) -> None:
    """Each try has a port of its own: MaxText's fixed 1234 would join two runs on one machine."""
    initialize = distributed.initialize

    @functools.wraps(initialize)
    def local(
        coordinator_address: Any = None, num_processes: Any = None, process_id: Any = None, *more: Any, **named: Any
    ) -> None:
        if not LOCAL["on_tpu"] and None in (num_processes, process_id):
            print(UNNUMBERED, file=sys.stderr)
        if not (LOCAL["on_tpu"] or coordinator_address or os.environ.get("JAX_COORDINATOR_ADDRESS")):
            print(UNADDRESSED, file=sys.stderr)
        rank = LOCAL["rank"] if process_id is None else process_id
        # Only the program knows which of a run's roles form one group.
        address = coordinator_address if LOCAL.get("has_roles") and coordinator_address else LOCAL["coordinator"]
        named["coordinator_bind_address"] = address
        os.environ[JOINED] = "1"
        initialize(address, num_processes or LOCAL["processes"], rank, *more, **named)

    distributed.initialize = local


def pretend_tpus(xla_bridge: Any) -> None:
    """TPU hosts find each other when JAX first uses a device, and each device has the index of its slice."""
    backends = xla_bridge.backends

    @functools.wraps(backends)
    def first_use() -> Any:
        xla_bridge.backends = backends
        if LOCAL["processes"] > 1 and JOINED not in os.environ:
            if not _is_the_pods_command():
                print(NOT_JOINED, file=sys.stderr)
                return backends()
            sys.modules["jax"].distributed.initialize()
        if LOCAL["slices"] > 1:
            sys.modules["jax"].Device.slice_index = property(_slice_index)
        return backends()

    if LOCAL["on_tpu"] and not LOCAL["compile"]:
        xla_bridge.backends = first_use


def _is_the_pods_command() -> bool:
    """A program inside a script may run in only one pod, and would wait for the others in vain."""
    arguments = LOCAL["command"][1:]
    return bool(arguments) and getattr(sys, "orig_argv", [])[1 : len(arguments) + 1] == arguments


def _slice_index(device: Any) -> int:
    devices = device.client.devices()
    return int(devices.index(device) * LOCAL["slices"] // len(devices))


def pretend_slices(mesh_utils: Any) -> None:
    """Devices are dealt out in order, whichever process they belong to."""

    def hybrid(mesh_shape: Any, dcn_mesh_shape: Any, devices: Any = None, **_: Any) -> Any:
        shape = [within * across for within, across in zip(mesh_shape, dcn_mesh_shape, strict=True)]
        return mesh_utils.create_device_mesh(shape, devices)

    if not LOCAL["compile"]:
        mesh_utils.create_hybrid_device_mesh = hybrid


def join_as_accelerators_would(max_utils: Any) -> None:
    """MaxText on CPU wants variables that a TPU's or GPU's pod has no reason to set."""
    if LOCAL["accelerated"]:
        peers = LOCAL["coordinator"], LOCAL["processes"], LOCAL["rank"]
        max_utils.initialize_jax_for_cpu = lambda _: sys.modules["jax"].distributed.initialize(*peers)


def configure_for_cpu(pyconfig: Any) -> None:
    initialize = pyconfig.initialize

    @functools.wraps(initialize)
    def local(argv: list[str] | None = None, *more: Any, **named: Any) -> Any:
        keys = dict.fromkeys(SWITCHED_OFF, "false")
        compiles = LOCAL["compile"] and _is_the_trainer(sys._getframe(1).f_code.co_filename)
        if LOCAL["accelerated"] and not compiles:
            keys |= {**ON_CPU, "num_slices": str(LOCAL["slices"])}
        if not _is_stated("log_config", argv or [], named):
            keys["log_config"] = "false"  # Some 900 lines from each pod.
        keys = {key: value for key, value in keys.items() if key in pyconfig.types.MaxTextConfig.model_fields}
        for key in keys:
            os.environ.pop(f"M_{key.upper()}", None)  # MaxText refuses a key that is given both ways
        argv = [*(argv or [""]), *(f"{key}={value}" for key, value in keys.items())]
        if compiles:
            from . import compile

            pyconfig.initialize = initialize
            compile.instead_of_training(argv, LOCAL["slices"], **LOCAL["compile"])
        return initialize(argv, *more, **named)

    pyconfig.initialize = local


def _is_stated(key: str, argv: list[str], named: dict[str, Any]) -> bool:
    return key in named or f"M_{key.upper()}" in os.environ or any(word.startswith(f"{key}=") for word in argv)


def _is_the_trainer(caller: str) -> bool:
    """A script may first run other parts of MaxText, such as a converter."""
    if "/trainers/post_train/" in caller:
        sys.exit("gen run --compile knows the step of pre-training only")
    return "/trainers/pre_train/" in caller
