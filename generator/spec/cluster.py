"""Cluster and Queue."""

from typing import Annotated, Literal

from pydantic import Field

from generator.spec.base import BY_SHAPE, LIST, MAP, OR_EMPTY, TEXT, Model, Spec
from generator.spec.config import SyncTool
from generator.spec.names import (
    BucketName,
    GoogleAccount,
    Location,
    Name,
    Network,
    ObjectName,
    Project,
    Reservation,
    VarName,
)
from generator.spec.values import LOWER, Count, Flag, Folder, Money, Positive, Size, Text


class Range(Model):
    min: Count = Field(0, description="The autoscaler's minimum.")
    max: Positive = Field(description="The autoscaler's maximum.")


Scale = Annotated[Annotated[Count, TEXT] | Annotated[Range, MAP], BY_SHAPE]


class Sharing(Model):
    strategy: Annotated[Literal["time-sharing", "mps"], LOWER] = Field(description="How pods share a GPU.")
    clients: Annotated[Positive, Field(ge=2, le=48)] = Field(description="Pods per GPU, from 2 to 48.")


class PoolSpec(Model):
    """Nodes of one shape and one kind of capacity."""

    accelerator: str | None = Field(None, description="A TPU by size or topology, or a GPU model; none for CPU.")
    slices: Scale | None = Field(
        None,
        description="TPU slices, or `{min, max}` to autoscale. Default 1.\n"
        "A slice of several hosts is a GKE node pool of its own, named POOL-0, POOL-1 and so on, and scales as a "
        "whole. Runs on a pool that can shrink are marked so that the autoscaler does not evict them.",
    )
    nodes: Scale | None = Field(
        None,
        description="GPU or CPU nodes, or `{min, max}` to autoscale. Default 1.\n"
        "The numbers are totals. GKE counts by zone, so if a regional pool's zones do not divide the number, the "
        "pool starts with fewer nodes, and the autoscaler adds the rest once pods wait for them.",
    )
    gpus: Positive | None = Field(None, description="GPUs per node. Default: what the machine type has, else 1.")
    machine_type: str | None = Field(None, description="Needed for CPU pools, and where the usual one is not wanted.")
    spot: Flag = Field(False, description="Spot VMs.")
    reservation: Reservation | None = Field(None, description="The reservation that the nodes come from.")
    reservation_project: Project | None = Field(None, description="The project that shares the reservation.")
    flex_start: Flag = Field(False, description="Nodes come on request, for at most seven days.")
    queued: Flag | None = Field(
        None,
        description="With flexStart: Kueue asks for all nodes of a run at once; if false, waiting pods ask. Default: "
        "true where a Queue has quota for the pool.\n"
        "A queued pool serves only runs that pass a Queue. `false` suits Servers and runs of several slices, but "
        "some nodes may then arrive, and be billed, before the rest.",
    )
    price: Money | None = Field(
        None,
        description="Dollars per chip-hour, GPU-hour, or node-hour for CPUs. Default: a TPU's list price.\n"
        "The default is the US price for flex-start, or else for on-demand capacity. Set it for GPUs and CPUs, "
        "which have no default, and for spot and reserved capacity, which usually cost less.",
    )
    placement_policy: Name | None = Field(
        None,
        description="The workload policy of a multi-host tpu7x pool. Default: the name that xpk gives it.\n"
        "That name looks like `tpu7x-128-4x4x4-placement-policy`. Pods select the policy by name, so they stay "
        "pending if the pool was made with another.",
    )
    driver: Annotated[Literal["default", "latest", "manual"], LOWER] = Field(
        "default",
        description="The GPU driver.\n"
        "With `default` and `latest`, GKE installs that version for the node's release. With `manual`, a "
        "privileged DaemonSet `gen-gpu-driver-POOL` in `kube-system` runs the installer of Container-Optimized OS "
        "on this pool's nodes, and then makes the MIG partitions. It leaves a loaded driver alone, so its restart "
        "disturbs no job. It supports neither Ubuntu nodes nor fractional G4 machines.\n"
        "GKE mounts the driver at /usr/local/nvidia/lib64, and gen puts that folder on the main container's "
        "LD_LIBRARY_PATH. It is appended to a path in `env`, and to the image's own path for a `script` or a "
        "trainer. It replaces the image's path for gen's images, for plain python, ubuntu, debian and uv, and for "
        "any other `command` of a run, unless the image's name suggests CUDA. Other containers keep the image's "
        "path.",
    )
    sharing: Sharing | None = Field(
        None,
        description="Lets several pods use one GPU.\n"
        "A pod takes one share; with MPS on a node with one GPU it may take several. MPS pods get `hostIPC: true` "
        "and the node's /dev/shm, where they reach the MPS server. A partition can be shared too.",
    )
    partition: Annotated[str, LOWER] | None = Field(None, description="Splits each GPU with MIG, like 1g.10gb.")
    fast_network: Flag = Field(
        False,
        description="GPUDirect between the nodes of an A3 or A4 pool.\n"
        "`h100` uses TCPX and `h100-mega` uses TCPXO, each with a daemon in the pod; `h200` and `b200` use RDMA. "
        "platform/ gets a Network and a GKENetworkParamSet for each network card, and a privileged DaemonSet "
        "`gen-nccl-POOL` that installs NCCL's plugin, in a version that each release of gen fixes. Pods wait "
        "until the plugin is on their node, and are not privileged. NCCL_* variables from `env` or the image win "
        "over gen's.\n"
        "The extra networks use 192.168.0.0/16, which the cluster's own must leave free. A pool from xpk or "
        "Cluster Toolkit has Networks of other names: leave this off, and name them in `annotations` and "
        "`podPatch`.",
    )
    disk_size: Size | None = Field(
        None,
        description="The boot disk, which holds images and scratch space.\n"
        "GKE's default is 100Gi. Where gen knows the size, from this field or from `provision`, a larger "
        "`resources.ephemeralStorage` is an error and a larger `scratch` is a warning. Machines that come with "
        "local SSDs use those, and are not checked.",
    )
    zones: tuple[Location, ...] = Field(
        (),
        description="Narrows a regional cluster's pool to these zones.\n"
        "A slice of several hosts is in one zone, so its pool needs this in a regional cluster. With several "
        "zones, the slices take them in turn.",
    )


class BucketRole(Model):
    role: str = Field(description="An IAM role, like roles/storage.objectUser.")
    bucket: BucketName = Field(description="The bucket on which it is granted.")


class Account(Model):
    """A Kubernetes ServiceAccount."""

    google: GoogleAccount | None = Field(
        None,
        description="The Google service account that its pods act as.\n"
        "Without it, `roles` are granted to the Kubernetes account itself.",
    )
    roles: tuple[Annotated[Annotated[str, TEXT] | Annotated[BucketRole, MAP], BY_SHAPE], ...] = Field(
        (), description="Roles on the project, or `{role, bucket}`. Only `provision` grants them."
    )


class Namespace(Model):
    service_accounts: dict[ObjectName, Annotated[Account, OR_EMPTY]] = Field(
        default_factory=dict, description="By name; `default` always exists."
    )


class Bucket(Model):
    location: str | None = Field(None, description="A region or multi-region. Default: the cluster's region.")
    hierarchical: Flag = Field(False, description="Real folders, whose atomic renames speed checkpoints up.")


class Extras(Model):
    resources: tuple[Folder, ...] = Field((), description="Folders under kustomize/ to include.")
    components: tuple[Folder, ...] = Field((), description="Components under kustomize/ to apply.")


class ClusterSpec(Spec):
    """A GKE cluster, with its pools, namespaces and accounts."""

    kind: Literal["Cluster"]
    project: Project = Field(description="The Google Cloud project's ID.")
    location: Location = Field(description="The cluster's zone or region.")
    labels: dict[str, Text] = Field(default_factory=dict, description="What `cluster: {labels: ...}` selects by.")
    vars: dict[VarName, Text] = Field(default_factory=dict, description="Override the variables of gen.yaml.")
    context: str | None = Field(None, description="The kubeconfig context. Default: gke_PROJECT_LOCATION_NAME.")
    kueue: Literal["v1beta2", "v1beta1"] = Field("v1beta2", description="The Kueue API that the cluster serves.")
    sync: SyncTool | None = Field(None, description="The applier, where it is not the one of gen.yaml.")
    metrics_adapter: Annotated[Literal["prometheus-adapter", "stackdriver"], LOWER] = Field(
        "prometheus-adapter", description="What serves custom metrics to autoscalers."
    )
    adapter_namespace: Name = Field("default", description="Where prometheus-adapter runs, and so where its rules go.")
    release_channel: Annotated[Literal["rapid", "regular", "stable", "extended"], LOWER] = Field(
        "regular", description="The GKE release channel."
    )
    provision: Flag = Field(
        False,
        description="Render infra/, for Config Connector.\n"
        "A pool's first size and node labels, and the account of the cluster's first pool (Config Connector 1.153 "
        "or later), are set only at creation. Objects that the sync branch already has keep those values.",
    )
    network: Network | None = Field(None, description="The VPC network to make the cluster in. Default: default.")
    subnetwork: Network | None = Field(None, description="Its subnetwork.")
    node_account: GoogleAccount | None = Field(
        None,
        description="The Google service account of the nodes. Default: Compute Engine's.\n"
        "It gets only what nodes need, and the right to pull from the project's Artifact Registry.",
    )
    buckets: dict[BucketName, Annotated[Bucket, OR_EMPTY]] = Field(
        default_factory=dict, description="Buckets to create, by name."
    )
    kustomize: Extras | None = Field(None, description="Hand-written additions to platform/.")
    namespaces: dict[Name, Annotated[Namespace, OR_EMPTY]] = Field(
        default_factory=dict, description="By name; `default` always exists."
    )
    pools: dict[Name, PoolSpec] = Field(default_factory=dict, description="Node pools, by name.")


class QueueSpec(Spec):
    """A Kueue ClusterQueue, with its flavors and LocalQueues."""

    kind: Literal["Queue"]
    cluster: str = Field(description="The Cluster's name.")
    namespaces: Annotated[Annotated[tuple[str, ...], LIST] | Annotated[dict[str, Name | None], MAP], BY_SHAPE] = Field(
        ("default",), description="The namespaces that it serves, or a map from each to its LocalQueue's name."
    )
    quota: dict[str, Count] | None = Field(
        None,
        description="Chips or GPUs by pool (CPUs, for a CPU pool). Default: all that Servers leave of every pool.\n"
        "An accelerator pool that is left out is closed to the Queue. A CPU pool stays open, unless it is given a "
        "number of CPUs. Servers count at their largest: their most replicas, a surge and a canary.",
    )
    cohort: Name | None = Field(None, description="Queues of one cohort borrow each other's unused quota.")
    borrow: dict[str, Count] = Field(
        default_factory=dict, description="By pool: the most that it takes from its cohort. Default: no limit."
    )
    lend: dict[str, Count] = Field(
        default_factory=dict, description="By pool: the most that it gives to its cohort. Default: all that is idle."
    )
    reclaim: Flag = Field(
        False,
        description="Take its own quota back from borrowers of any priority.\n"
        "Otherwise the Queue waits for its borrowers to end, or with `preemption` evicts those of lower priority.",
    )
    preemption: Flag = Field(False, description="Let a run of higher priority evict one of lower.")
    external: Flag = Field(
        False,
        description="The queue exists already, as xpk's does; gen only submits to it.\n"
        "xpk's queue covers only chips, or sends every request for CPU and memory to its Pathways pool. Kueue "
        "never starts a run with `resources` there.",
    )
    open: Flag = Field(
        False,
        description="Also admit jobs that gen did not write, such as xpk's.\n"
        "The flavors then have no `gen.dev/pool` taint, and Kueue tells them apart only by the labels that they "
        "share with a pod's selector. It could charge a spot run to an on-demand pool of the same accelerator, or "
        "a CPU run that is over its quota to a TPU pool. Where that can happen to one of gen's runs, `open` is an "
        "error: put such pools in separate Queues. Another tool's job that selects no accelerator or machine type "
        "goes to the Queue's first CPU pool.",
    )
