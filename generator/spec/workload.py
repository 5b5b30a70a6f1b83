"""Workload: a job that runs to its end."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from generator.spec.base import BY_SHAPE, LIST, MAP, OR_EMPTY, Model, camel, fields_marked
from generator.spec.code import CodeSpec
from generator.spec.cron import cron_schedule
from generator.spec.markers import RUN_WIDE, Independent, NotFrozen, RunWide
from generator.spec.names import Name, PortName, VarName, rule
from generator.spec.pod import Image, Names, PodSpec, RunWhere
from generator.spec.values import LOWER, Count, Duration, ExitCodes, Flag, Port, Positive, any_case

Priority = Literal["very-low", "low", "medium", "high", "very-high"]
StoragePath = Annotated[
    str,
    AfterValidator(rule("value", "a Cloud Storage path", r"gs://[-a-z0-9_.]{3,}(/\S*)?", 1024, "gs://BUCKET/FOLDER")),
]
TRAINER_VERSION = r"[a-z0-9][-a-z0-9._]{0,62}"
_TRAINERS = "maxtext, maxdiffusion or none. The first two may have a version, as in maxtext@0.2.5"
Trainer = Annotated[
    str, AfterValidator(rule("value", "a trainer", rf"none|(maxtext|maxdiffusion)(@{TRAINER_VERSION})?", 80, _TRAINERS))
]
_PATHWAYS = "us-docker.pkg.dev/cloud-tpu-v2-images/pathways"


class Pathways(Model):
    scratch: StoragePath = Field(
        description="A gs:// folder for Pathways' temporary files.\n"
        "The run's account needs roles/storage.objectUser on the bucket."
    )
    pool: str | None = Field(
        None,
        description="The CPU pool of the client. Default: that of the largest machines.\n"
        "Among the pools that fit, steady capacity comes before spot and flex-start, and then the most memory "
        "wins.",
    )
    server_image: Image = Field(f"{_PATHWAYS}/server:latest", description="Of the resource manager and the workers.")
    proxy_image: Image = Field(f"{_PATHWAYS}/proxy_server:latest", description="Of the proxy.")
    server_args: tuple[str, ...] = Field((), description="Further flags for the resource manager.")
    proxy_args: tuple[str, ...] = Field((), description="Further flags for the proxy.")
    worker_args: tuple[str, ...] = Field((), description="Further flags for the workers.")
    elastic_slices: Count = Field(0, description="How many slices may be lost while the client goes on.")


class Life(Model):
    """What `gen rerun`, `gen archive` and `gen pause` set."""

    revision: NotFrozen[Positive] = Field(
        1, description="Raise it to run again; a launched run changes in no other way."
    )
    archived: NotFrozen[Flag] = Field(
        False,
        description="Takes the run off the cluster, and keeps its folder.\n"
        "An archived run comes back only with a higher `revision`. If you restore the spec of a deleted run, "
        "archive it to keep it without a launch.",
    )
    paused: NotFrozen[Flag] = Field(
        False, description="Takes the run off the cluster until this is removed. It then comes back as it was launched."
    )
    as_ran: NotFrozen[Flag] = Field(
        False, description="The run has ended, and ignores later edits of its spec. `gen rerun --unfinished` sets it."
    )


class Combination(Life):
    """One run of a sweep."""

    priority: Annotated[Priority, LOWER] | None = Field(None, description="Instead of the Workload's.")


class Family(Model):
    """The fields that make several runs of one Workload."""

    variants: dict[Name, Annotated[dict[str, Any], OR_EMPTY]] | None = Field(
        None, min_length=1, description="Overrides by suffix. Each is a run NAME-SUFFIX, and the plain name is not."
    )
    sweep: (
        dict[VarName, Annotated[Annotated[tuple[str, ...], LIST] | Annotated[dict[Name, str], MAP], BY_SHAPE]] | None
    ) = Field(
        None,
        min_length=1,
        description="Values for `${{ sweep.KEY }}`, as a list or by short name. Each combination is a run.\n"
        "In a run's name, a listed value follows its key, with `p` for a point and `m` for a minus: `lr: [1e-4, "
        "0.003]` gives `lr-1em4` and `lr-0p003`.",
    )
    combinations: dict[str, Combination] = Field(
        default_factory=dict, description="Settings of single runs of a sweep, by suffix."
    )


class Tasks(Model):
    """Independent pods that retry alone. Each gets its number, from 0, in GEN_TASK, and the count in GEN_TASKS."""

    count: Annotated[Positive, Field(le=100_000)] = Field(description="How many tasks there are.")
    parallel: Positive = Field(1, description="How many run at a time. A Queue admits that many together.")

    @property
    def at_once(self) -> int:
        return min(self.count, self.parallel)


class RoleNames(Model):
    roles: RunWide[dict[Name, Annotated[dict[str, Any], OR_EMPTY]] | None] = Field(
        None,
        min_length=1,
        description="Overrides by name, for groups of pods that are admitted and restarted together. `${{ "
        "roles.NAME.host }}` is a role's first pod.\n"
        "A run has at most eight roles. What holds for the whole run, such as `cluster`, `namespace`, `queue`, "
        "`priority` and `maxRestarts`, cannot be set in one. `${{ devices }}` and `${{ slices }}` are the role's "
        "own. Only a multi-host TPU role claims whole node pools. Pods get the label `gen.dev/role`.",
    )


class WorkloadSpec(RoleNames, Family, Life, PodSpec, RunWhere):
    """A Job or JobSet that runs to its end."""

    kind: NotFrozen[Literal["Workload"]]
    priority: Independent[RunWide[Annotated[Priority, LOWER]]] = Field(
        "medium",
        description="Its place in the queue. On the spec of a launched run in a Queue, an edit restarts nothing.\n"
        "Such an edit needs a plain value, not a lookup, and a run that release 1.1 or later launched: Kueue "
        "takes the change only from an object that was created with the label.",
    )
    max_restarts: Independent[RunWide[Count]] = Field(
        0, description="Restarts after a failure. Losing a node or preemption does not count."
    )
    restart_on: Independent[ExitCodes] = Field(
        (42, *range(127, 256)), description="Exit codes to restart on. Default 42, 127-255."
    )
    timeout: Independent[Duration | None] = Field(
        None,
        description="The longest that one try may take, without time in the queue.\n"
        "A try that is stopped counts as a restart. A run of one pod restarts only if `restartOn` has its exit "
        "code, 143 or 137.",
    )
    code: CodeSpec | None = Field(
        None,
        description="A commit of a Git repository to run, over the image.\n"
        "It is checked out in /gen/code. The folder `path` and its src/ come first on PYTHONPATH. Submodules, LFS "
        "files and .git are left out. Each pod fetches for itself in the init container `gen-code`, which alone "
        "sees the Secret. After seven attempts with random pauses the try fails, which counts as a restart.",
    )
    stall_after: Duration | None = Field(
        None,
        description="Stops a try, as a counted restart, once one of its pods has shown no progress for this long.\n"
        "The pod exits with 214, and the run restarts whatever `restartOn` says. Any output is progress until "
        "MaxText or MaxDiffusion has logged a step; from then on, only steps are. For another program, set "
        "GEN_PROGRESS in `env` to an extended regular expression that matches its steps.",
    )
    watchdog: Flag | None = Field(
        None,
        description="Whether `/bin/sh` may wrap the command, to notice a lost peer or a stall. Default: true, unless "
        "the image's name has `distroless` in it.\n"
        "It knows what JAX, Gloo, NCCL, libtpu and Pathways print when a peer is lost. The pod then stays up for "
        "GEN_PEER_WAIT seconds (600; set it in `env`). If the peer is reported neither lost nor crashed by then, "
        "the pod exits with 213, an uncounted restart. After three restarts of any kind this needs a try that ran "
        "for ten minutes, after four for twenty, and so on; otherwise the program's exit code applies.\n"
        "After an exception in one process, JAX waits five minutes for the others, and then all abort with 134.",
    )
    trainer: Annotated[Trainer, LOWER] | None = Field(
        None,
        description="Whose rules the arguments follow: maxtext, maxdiffusion or none, or with a version, as in "
        "maxtext@0.2.5. Default: seen from the command and the image.\n"
        "Set it if a wrapper passes its arguments on to the trainer. `none` turns off the checks of the mesh and "
        "the settings, and takes the wrapper for SIGTERM off a `command`. Without a version, gen-maxtext and "
        "gen-server images count as MaxText 0.2.5, and gen-maxdiffusion as maxdiffusion@7cfb880. The version is "
        "unknown for any other image, and with `code`, PYTHONPATH, a mount in /app, or a script that installs, "
        "clones or changes directory.",
        examples=["maxtext", "maxtext@0.2.5", "maxdiffusion", "none"],
    )
    pathways: RunWide[Pathways | None] = Field(None, description="Run under Pathways: one client drives all slices.")
    controller: RunWide[Annotated[Literal["JobSet"], any_case("JobSet")] | None] = Field(
        None, description="Gives a JobSet even for one pod."
    )
    ports: dict[PortName, Port] = Field(default_factory=dict, description="Port numbers, by name.")
    lease: RunWide[Duration | None] = Field(
        None,
        description="How long flex-start nodes are asked for. Default: what `timeout` needs, or else 7d.\n"
        "With a `timeout`, that is the time that all tries can take, plus 20 minutes. A short request is met "
        "sooner.",
    )
    tasks: RunWide[Tasks | None] = Field(None, description="Makes the run a set of independent pods.")
    schedule: RunWide[Annotated[str, AfterValidator(cron_schedule)] | None] = Field(
        None,
        description="Repeats the run, at times in cron's syntax and UTC. It is then not frozen.\n"
        "`paused` suspends the schedule and lets a running Job finish; archiving the run or deleting its spec "
        "ends that Job. The run's own `after` holds back only the first start. Adding or removing `schedule` "
        "takes a new revision.",
        examples=["0 2 * * *", "@hourly"],
    )
    ends_with: RunWide[Names] = Field((), description="The roles whose success ends the run. Default: all.")


_OF_THE_FAMILY = {camel(name) for model in (Family, Life) for name in model.model_fields}
NOT_IN_A_ROLE = fields_marked(RUN_WIDE, WorkloadSpec) | _OF_THE_FAMILY | {"kind", "name"}
