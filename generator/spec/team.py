"""Team."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from generator.spec.base import Spec
from generator.spec.config import Reviewer
from generator.spec.names import Name, rule
from generator.spec.values import LOWER, Count, Folder
from generator.spec.workload import Priority

Rule = Literal["namespaces", "buckets", "images", "maxChips", "maxPriority", "maxCost", "queue", "kustomize"]
BucketPattern = Annotated[
    str, AfterValidator(rule("value", "a bucket pattern", r"[-a-z0-9_.*?]+", 222, "a name without gs://, like data-*"))
]


class TeamSpec(Spec):
    """A group of people, the folders that hold their specs, and the rules for those. An absent rule allows all."""

    kind: Literal["Team"]
    folders: tuple[Folder, ...] = Field(
        min_length=1,
        description="The specs in these folders belong to the team.\n"
        "They may hold no Cluster, Queue or Team, and no Template that a spec outside them extends. Where folders "
        "are nested, the innermost decides.",
    )
    reviewers: tuple[Reviewer, ...] = Field((), description="Who approves changes there, as CODEOWNERS names them.")
    namespaces: tuple[Name, ...] | None = Field(
        None, description="Its specs must use these, and no others may.\nTwo Teams may list the same one."
    )
    buckets: tuple[BucketPattern, ...] | None = Field(
        None,
        description="The buckets that its pods may mount or name as gs://. `*` matches any text.\n"
        "A bucket counts if it is mounted, behind a claim under kustomize/, or named in the pod or a mounted "
        "file.",
    )
    images: tuple[str, ...] | None = Field(
        None,
        description="The images that its pods may run. `*` matches any text.\n"
        "A pattern without a tag allows every tag. The default images of gen's own helpers are always allowed.",
    )
    max_chips: Count | None = Field(
        None,
        description="The most TPU chips or GPUs of one run or Server, at its largest.\n"
        "All roles, parallel tasks and replicas count.",
    )
    max_priority: Annotated[Priority, LOWER] | None = Field(
        None,
        description="The highest priority of its runs.\n"
        "A run that sets none has `medium`. A priority class that a patch sets counts too.",
    )
    max_cost: Count | None = Field(
        None,
        description="The most that one run may cost: by its high estimate, or else by its `timeout`.\n"
        "A run without an estimate needs a `timeout`, and every try counts in full.",
    )
    exceptions: dict[Name, tuple[Rule, ...]] = Field(
        default_factory=dict,
        description="The rules that do not apply, by Workload, run or Server.\n"
        "An exception to `namespaces` also lets an outside spec of that name into this team's namespaces.",
    )
