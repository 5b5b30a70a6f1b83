"""The fields that Workloads and Servers share."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from generator.diagnostics import Path, Refusal
from generator.spec.base import BY_SHAPE, LIST, MAP, TEXT, Model, Spec
from generator.spec.command import Args, Command
from generator.spec.env import EnvValue
from generator.spec.markers import (
    Excludes,
    Independent,
    IndependentInPlainRuns,
    NotFrozen,
    NotInherited,
    ProgramInput,
    RunWide,
)
from generator.spec.mounts import Mount, MountPath
from generator.spec.names import EnvName, LabelKey, LabelValue, Name, ObjectName, PortName, rule
from generator.spec.values import (
    OR_BLANK,
    TEXT_OR_LIST,
    AnyCaseText,
    Cpus,
    DurationOrZero,
    Flag,
    Port,
    Positive,
    Size,
    Text,
    amount,
    any_case,
)

Image = Annotated[
    str,
    AfterValidator(
        rule(
            "value",
            "an image",
            r"([A-Za-z0-9][-A-Za-z0-9.]*(:\d+)?/)?[a-z0-9]+(([._/]|__|-+)[a-z0-9]+)*(:\w[-\w.]{0,127})?(@\w+:[0-9a-f]{32,})?",
            512,
            "REGISTRY/NAME:TAG or REGISTRY/NAME@sha256:DIGEST, with the name in lower case",
        )
    ),
]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), TEXT_OR_LIST
]


_RUNTIME_IMAGE = r"(?:.*/)?gen-(maxtext|maxdiffusion|server|digits)(?![a-z0-9])[^/]*"


def runtime_image(image: str) -> str | None:
    """Which of the images of runtime/ this is, by its name."""
    return found[1] if "gen-" in image and (found := re.fullmatch(_RUNTIME_IMAGE, image)) else None


PullPolicy = Literal["Always", "IfNotPresent", "Never"]


class Resources(Model):
    cpu: Cpus | None = Field(None, description="Cores that are set aside; the container may use idle ones too.")
    cpu_limit: Cpus | None = Field(None, description="The most cores that it may use. Default: no limit.")
    memory: Size | None = Field(None, description="Both the request and the limit.")
    ephemeral_storage: Size | None = Field(None, description="Local disk; both the request and the limit.")

    @model_validator(mode="after")
    def _limit_covers_request(self) -> Self:
        if self.cpu and self.cpu_limit and amount(self.cpu_limit) < amount(self.cpu):
            raise Refusal("conflict", ("cpuLimit",), f"the limit is below the {self.cpu} that cpu asks for")
        return self


class Program(Model):
    """What one container runs."""

    image: Image = Field(description="The container image.")
    image_pull_policy: Annotated[PullPolicy, any_case(*get_args(PullPolicy))] | None = Field(
        None, description="When the node pulls the image. Default: IfNotPresent, but Always for the tag latest."
    )
    command: ProgramInput[Command | None] = Field(
        None, description="A list, or a string split into words. No shell reads it."
    )
    script: ProgramInput[Annotated[str | None, Excludes("command")]] = Field(
        None,
        description='Bash that stops at its first failure; args arrive as "$@".\n'
        "A failure inside a pipe counts too, and its exit code is kept. After SIGTERM no further step starts, and "
        "whatever reads the program's output through a pipe stays until the program has saved.",
    )
    args: ProgramInput[Args] = Field(
        (),
        description="A list, or a map: `steps: 150` gives steps=150, `--flag:` gives --flag, and `--flag: [a, b]` "
        "gives three words.",
    )
    env: ProgramInput[IndependentInPlainRuns[dict[EnvName, EnvValue]]] = Field(
        default_factory=dict, description="Text, `{secret, key}`, `{configMap, key}` or `{field}`, by name."
    )
    mounts: IndependentInPlainRuns[dict[MountPath, Mount]] = Field(
        default_factory=dict, description="What to mount, by path."
    )
    resources: IndependentInPlainRuns[Resources | None] = Field(
        None, description="CPU, memory and disk of the container."
    )
    launcher: Flag | None = Field(
        None,
        description="Whether the image is one of gen's runtime images, or built over one. Default: true where its "
        "name is gen-maxtext, gen-maxdiffusion, gen-server or gen-digits, with any suffix.",
    )

    @property
    def has_launcher(self) -> bool:
        return bool(runtime_image(self.image)) if self.launcher is None else self.launcher


class Sidecar(Program):
    """A further container, which runs beside the main one."""

    ports: dict[PortName, Port] = Field(default_factory=dict, description="Port numbers, by name.")


class Selector(Model):
    labels: dict[str, Text] = Field(default_factory=dict, description="Labels that the Cluster must have.")
    every: Flag = Field(False, description="Use every matching cluster with a fitting pool, not just one.")


PoolChoice = Annotated[Annotated[str, TEXT] | Annotated[tuple[str, ...], Field(min_length=1), LIST], BY_SHAPE]


class Where(Model):
    """What decides a spec's cluster and pool."""

    cluster: RunWide[Annotated[Annotated[str, TEXT] | Annotated[Selector, MAP], BY_SHAPE]] = Field(
        description="A Cluster's name, or `{labels, every}`."
    )
    namespace: RunWide[str] = Field("default", min_length=1, description="A namespace that the Cluster declares.")
    service_account: str = Field("default", description="An account that the Cluster declares in the namespace.")
    accelerator: AnyCaseText | None = Field(
        None, description="A TPU by size or topology, or a GPU model; none for CPU."
    )
    gpus: Positive | None = Field(None, description="GPUs per pod. Default 1.")
    nodes: Positive | None = Field(None, description="GPU or CPU pods that work together, one per node. Default 1.")
    pool: PoolChoice | None = Field(
        None,
        description="Picks among several pools that fit. A run in a Queue may list pools: the first with room.\n"
        "Listed pools have the same accelerator and machine, and the Queue is one that gen renders. Each needs a "
        "node label that the others lack: `spot`, `flexStart` or its own `reservation`, so an on-demand pool "
        "cannot be listed. Borrowed quota counts as room. An evicted run may come back on any of them; one that "
        "loses a node restarts on the same. Kueue writes the run's nodeSelector, so a `podPatch` cannot. Costs "
        "are estimated for the first pool.\n"
        "Kueue has one order of pools per queue. gen takes it from the lists of unfinished runs, and two that "
        "contradict each other are an error. The first run to change the order can be admitted before Argo CD has "
        "applied the new one.",
    )

    @property
    def pool_names(self) -> tuple[str, ...]:
        return (self.pool,) if isinstance(self.pool, str) else self.pool or ()


class RunWhere(Where):
    slices: Positive | None = Field(None, description="TPU slices that work together. Default 1.")
    queue: RunWide[str | None] = Field(
        None, description="A Queue's name, or none. Default: the one that serves the namespace."
    )


class PodSpec(Program, Where, Spec):
    extends: NotInherited[RunWide[NotFrozen[str | None]]] = Field(
        None, description="A Template: maps merge, the rest is replaced, null removes a key."
    )
    after: RunWide[NotFrozen[Names]] = Field(
        (),
        description="Workloads that must have succeeded first.\n"
        "A Workload's name means all its runs, at their present revisions; archived points of a sweep are skipped "
        "as long as another is left. One run's name means that run. If the predecessor runs on the same cluster, "
        "only that cluster counts; otherwise all of its clusters do.\n"
        "A listed run never goes back to waiting, but a rerun of it waits anew. A live Server keeps its old pods "
        "while it waits, and `stopped: true` never waits.",
    )
    owner: RunWide[NotFrozen[LabelValue | None]] = Field(
        None, description="Who is responsible for it; a label on its pods."
    )
    labels: Independent[dict[LabelKey, Annotated[LabelValue, OR_BLANK]]] = Field(
        default_factory=dict, description="For the pods."
    )
    annotations: Independent[dict[LabelKey, Text]] = Field(default_factory=dict, description="For the pods.")
    image_pull_secrets: Independent[tuple[ObjectName, ...]] = Field(
        (), description="Secrets that give access to the image."
    )
    grace_period: IndependentInPlainRuns[DurationOrZero | None] = Field(
        None, description="Time from SIGTERM to SIGKILL. Default 30s."
    )
    host_network: Flag = Field(False, description="Use the node's network, which bypasses Workload Identity.")
    fuse_resources: IndependentInPlainRuns[Resources | None] = Field(
        None,
        description="CPU, memory and disk of the Cloud Storage FUSE sidecar.\n"
        "`cpu` is a request; `memory` and `ephemeralStorage` are limits too, and the file cache counts against "
        "them.",
    )
    sidecars: dict[Name, Sidecar] = Field(
        default_factory=dict, description="Further containers, by name. They never keep a run alive."
    )
    init: dict[Name, Program] = Field(
        default_factory=dict, description="Containers that must succeed before the others start, in this order."
    )
    pod_patch: dict[str, Any] | None = Field(
        None, description="Merged into the pod template, containers by name; the main container is `main`."
    )

    @property
    def programs(self) -> list[tuple[Path, Program]]:
        """What each container runs, the main one first, with the path of its fields."""
        others = (("sidecars", self.sidecars), ("init", self.init))
        return [((), self), *(((field, name), each) for field, named in others for name, each in named.items())]

    @property
    def all_mounts(self) -> list[tuple[Path, Mount]]:
        """Those of every container, each with its path in the spec."""
        return [((*path, "mounts", at), mount) for path, each in self.programs for at, mount in each.mounts.items()]
