"""Server: pods that stay up behind a Service."""

from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from generator.spec.autoscale import Autoscale
from generator.spec.base import OR_EMPTY, Model, fields_marked
from generator.spec.cluster import Extras
from generator.spec.command import Args, Command
from generator.spec.env import EnvValue
from generator.spec.expose import Expose
from generator.spec.markers import RUN_WIDE, Excludes, RunWide, StableOnly
from generator.spec.names import EnvName, PortName, ServiceName, rule
from generator.spec.pod import PodSpec, Resources
from generator.spec.values import LOWER, Count, Duration, DurationOrZero, Flag, Port

UrlPath = Annotated[str, AfterValidator(rule("value", "a URL's path", r"/[!-~]*", 1024, "a path that starts with /"))]


class Probe(Model):
    port: str = Field(description="A port's name or number. Needless where `ports` has one, that of metrics aside.")
    path: UrlPath | None = Field(None, description="For an HTTP probe; without it, TCP.")
    within: Duration | None = Field(
        None,
        description="The start-up allowance.\n"
        "No liveness probe runs until the pod has answered once, and a pod that takes longer is restarted. The "
        "default is 30m with an engine; otherwise, with `live`, it is 30m on accelerators and 5m on CPUs. A "
        "Deployment's deadline grows with it, so that a long compile is not a failed rollout.",
    )


class Scrape(Model):
    port: str = Field(description="A port's name or number. Needless where `ports` has one, or one called metrics.")
    path: UrlPath | None = Field(None, description="Default /metrics.")
    interval: Duration = Field(15, description="Time between scrapes. Default 15s.")


class Worker(Model):
    """The pods of a multi-host replica other than its leader."""

    command: Command | None = Field(None, description="Instead of the Server's command or script, and of its args.")
    script: str | None = Field(None, description="Instead of the Server's command or script.")
    args: Args | None = Field(None, description="Instead of the Server's.")
    env: dict[EnvName, EnvValue] = Field(default_factory=dict, description="Added to the Server's.")
    resources: Resources | None = Field(None, description="Each replaces the Server's.")


class Canary(Model):
    """`weight`, and any fields of the Server to override. It has one replica unless it says otherwise."""

    model_config = ConfigDict(extra="allow")

    weight: Annotated[Count, Field(le=100)] = Field(description="Its percentage of the route's requests.")


class ServerSpec(PodSpec):
    """A Deployment, or a LeaderWorkerSet, and its Service."""

    kind: Literal["Server"]
    engine: Annotated[Literal["jetstream", "vllm"], LOWER] | None = Field(
        None,
        description="Gives defaults for ports, probes, metrics and sidecar; what the spec states wins.\n"
        "Both engines get a `gracePeriod` of 2m, with a `drain` of 1m unless the image is gen-server, which "
        "finishes its requests itself.\n"
        "vllm: the command is `vllm serve`, with `--model` as its first argument. The port `http` is 8000, or "
        "follows `--port` or `ports.http`, and the probes ask for /health. gen adds `--host`, `--port` and the "
        'parallel sizes, which reach a `script` only if it passes `"$@"` on. With `--ssl-certfile`, the probes '
        "only connect and nothing is scraped. Pods get `enableServiceLinks: false`, since a Service called vllm "
        "would set VLLM_PORT to a URL, on which vLLM stops.\n"
        "On several hosts, vLLM's TPU hosts join through Ray. GPU nodes do too if the image has Ray, and "
        "otherwise through `--nnodes`, where the nodes must divide the product of the parallel sizes. "
        "`--distributed-executor-backend` decides it beforehand. With Ray, gen tells vLLM how many data-parallel "
        "ranks a node holds.\n"
        "jetstream: the ports are `http` 8000, `grpc` 9000 and `metrics` 9100, and gen adds `prometheus_port`. "
        "gen-server is probed at /healthcheck. Google's images get a TCP readiness probe, no liveness probe, and "
        "the sidecar `jetstream-http`, whose ports are fixed; `servicePorts` shows callers others. `sidecars: "
        "{jetstream-http: {image: ...}}` names another image, and `{jetstream-http: null}` serves only gRPC. The "
        "PyTorch server, known by its `--flags`, exports no metrics and is not scraped.",
    )
    replicas: Count | None = Field(None, description="A fixed number of replicas. Default 1.")
    autoscale: Annotated[Autoscale | None, Excludes("replicas")] = Field(
        None,
        description="Scale on metrics, instead of `replicas`.\n"
        "The rendered objects have no `replicas`, so a sync does not undo the autoscaler.",
    )
    ports: dict[PortName, Port] = Field(
        default_factory=dict, description="Port numbers, by name. One that only `scrape` uses stays off the Service."
    )
    ready: Probe | None = Field(None, description="When a pod may get requests.")
    live: Probe | None = Field(
        None,
        description="When a container must be restarted.\n"
        "That happens after two minutes of failed probes, since a busy engine answers late and a restart costs a "
        "compile.",
    )
    scrape: Scrape | None = Field(None, description="Where Managed Prometheus collects metrics.")
    service: StableOnly[RunWide[ServiceName | None]] = Field(
        None,
        description="The Service's name. Default: the Server's, with -leader where a replica has several hosts.\n"
        "The LeaderWorkerSet takes the plain name for its pods, so set this from the start if a Server may grow "
        "from one host to several.",
    )
    service_ports: dict[PortName, Port] = Field(
        default_factory=dict, description="The Service's number for a port, by name, where it is not the container's."
    )
    expose: RunWide[Annotated[Expose, OR_EMPTY] | None] = Field(
        None,
        description="Gives the Service a load balancer, or a route on a Gateway.\n"
        "Left alone, a GKE Gateway takes a pod that does not answer at / for dead, and cuts an answer off after "
        "30s. So gen adds a HealthCheckPolicy, unless `ready` asks for /, and a GCPBackendPolicy for `timeout`.",
    )
    drain: DurationOrZero | None = Field(
        None,
        description="How long a pod that has left the Service runs on before SIGTERM; part of gracePeriod.\n"
        "Use it for a program that drops its requests on SIGTERM. Behind a Gateway it is 2m of a `gracePeriod` of "
        "4m, and the load balancer drains connections for half of it.",
    )
    rollout: Annotated[Literal["replace", "surge"], LOWER] | None = Field(
        None,
        description="replace ends a replica before its successor starts; surge starts it first, and needs room for "
        "it. Default: replace where pods hold accelerators, a claim or the node's ports.\n"
        "A replica of several hosts is replaced too. Other Servers roll out as Kubernetes does by default.",
    )
    stopped: RunWide[Flag] = Field(
        False,
        description="Scales to no pods, and keeps the Service.\n"
        "It removes the autoscaler and sets `replicas` again, so `kubectl apply --server-side` needs "
        "`--force-conflicts` for that change.",
    )
    kustomize: StableOnly[RunWide[Extras | None]] = Field(
        None, description="Hand-written additions to the Server's folder."
    )
    canary: StableOnly[RunWide[Canary | None]] = Field(
        None, description="A second Deployment, NAME-canary, on the same route."
    )
    alerts: Flag = Field(
        False,
        description="Managed Prometheus rules: no ready replica, a growing backlog, errors.\n"
        "ServerDown: no replica has been ready for 5m, also during a first start; for any Server with `scrape`.\n"
        "ServerBacklogGrowing: over 10 requests per replica are waiting, and their number has grown for 10m; for "
        "both engines.\n"
        "ServerErrors: over 5% of requests have failed through the server's fault for 5m; for vLLM and "
        "gen-server.",
    )
    worker: Worker | None = Field(
        None,
        description="The other pods of a multi-host replica.\n"
        "GPU and CPU pods get GEN_LEADER, GEN_RANK and GEN_NODES. All pods get the controller's "
        "LWS_LEADER_ADDRESS, LWS_WORKER_INDEX and LWS_GROUP_SIZE. A `podPatch` reaches the workers too, except "
        "for what it says of sidecars and probes.",
    )

    @property
    def replica_range(self) -> tuple[int, int]:
        """The minimum and maximum, while it is not stopped."""
        if self.autoscale:
            return self.autoscale.min, self.autoscale.max
        return (1, 1) if self.replicas is None else (self.replicas, self.replicas)


NOT_IN_A_CANARY = fields_marked(RUN_WIDE, ServerSpec) | {"kind", "name"}
