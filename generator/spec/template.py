"""Template: fields for Workloads and Servers to inherit."""

from typing import Literal

from generator.spec.markers import NotInherited
from generator.spec.server import ServerSpec
from generator.spec.workload import WorkloadSpec


class TemplateSpec(WorkloadSpec, ServerSpec):
    """Any fields of a Workload or Server but revision, archived, variants and sweep. None is required."""

    kind: NotInherited[Literal["Template"]]  # type: ignore[assignment]
