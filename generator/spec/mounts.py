"""What can be mounted in a container."""

import posixpath
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, WrapValidator, model_validator

from generator.diagnostics import Refusal
from generator.spec.base import Model, camel
from generator.spec.names import BucketName, ObjectName, rule
from generator.spec.values import LOWER, TRUTH, Flag, Folder, Size, Text

MountPath = Annotated[
    str,
    AfterValidator(
        rule(
            "value",
            "a mount path",
            r"(?!.*/\.\.(/|$))/+[^/:\n][^:\n]*",
            4096,
            "an absolute path like /data, without ':'",
        )
    ),
]
SubPath = Annotated[
    str,
    AfterValidator(
        rule("value", "a subPath", r"(?!/|(.*/)?\.\.(/|$)).+", 4096, "a path within the source, like a/b, without '..'")
    ),
]
Medium = Annotated[Literal["memory", "disk"], LOWER]


_UNLIMITED = "true"
ScratchSize = Annotated[
    Size, WrapValidator(lambda typed, size: _UNLIMITED if TRUTH.get(str(typed).lower()) else size(typed))
]


class MountSource:
    """Marks a field that says what is mounted. A mount has exactly one."""


class OnlyWith(NamedTuple):
    """Marks a field that belongs to one kind of mount."""

    source: str


SOURCE, OF_BUCKET, OF_SCRATCH = MountSource(), OnlyWith("bucket"), OnlyWith("scratch")


def normal_path(typed: str) -> str:
    """One spelling of a mount's path. normpath alone would keep two slashes at the start."""
    return posixpath.normpath("/" + typed.lstrip("/"))


class Cache(Model):
    size: Size | None = Field(None, description="The most that the cache holds. Default: no limit of its own.")
    medium: Medium = Field(
        "disk",
        description="What backs the cache. A preset may have another default.\n"
        "`disk` is the node's boot disk. The presets `weights` and `checkpoints` default to `memory`. All caches "
        "of a pod share one volume, and so one medium.",
    )


class Mount(Model):
    """One of bucket, secret, configMap, claim, scratch and files."""

    bucket: Annotated[BucketName | None, SOURCE] = Field(
        None,
        description="A Cloud Storage bucket, through FUSE.\n"
        "It is an inline volume, so its options are frozen with the run. It is mounted as the pod's Kubernetes "
        "account, even with `hostNetwork` (from sidecar v1.17.2), although the program's own calls to Google "
        "Cloud are then made as the node.",
    )
    preset: Annotated[Literal["dataset", "checkpoints", "weights"] | None, OF_BUCKET] = Field(
        None,
        description="Options, attributes and a cache that are tuned for this use; what the mount states wins.\n"
        "`dataset` sets implicit-dirs, and fetches metadata at mount time and caches it for ever. `weights` adds "
        "a file cache in memory without a limit, parallel downloads and a larger read-ahead. `checkpoints` adds "
        "to that streaming writes, and rename-dir-limit, without which Orbax cannot finish a save on a flat "
        "bucket.",
    )
    options: Annotated[tuple[str, ...], OF_BUCKET] = Field(
        (),
        description="The bucket's mount options, like implicit-dirs.\n"
        "For an image that does not run as root, add its numbers, as in `[uid=1000, gid=1000]`. gen's runtime "
        "images get an fsGroup instead.",
    )
    attributes: Annotated[dict[str, Text], OF_BUCKET] = Field(
        default_factory=dict, description="Volume attributes for the FUSE driver."
    )
    cache: Annotated[Cache | None, OF_BUCKET] = Field(None, description="Turns the bucket's file cache on.")
    secret: Annotated[ObjectName | None, SOURCE] = Field(
        None, description="A Secret in the namespace, one file per key."
    )
    config_map: Annotated[ObjectName | None, SOURCE] = Field(
        None, description="A ConfigMap in the namespace, one file per key. Unlike files, it is not frozen with the run."
    )
    claim: Annotated[ObjectName | None, SOURCE] = Field(None, description="A PersistentVolumeClaim in the namespace.")
    scratch: Annotated[ScratchSize | None, SOURCE] = Field(
        None, description="Empty space that lasts as long as the pod: its size, or `true` for no limit of its own."
    )
    medium: Annotated[Medium, OF_SCRATCH] = Field("disk", description="What backs the scratch space.")
    storage_class: Annotated[ObjectName | None, OF_SCRATCH] = Field(
        None, description="Makes the scratch space a disk of its own, of this StorageClass, instead of the node's."
    )
    files: Annotated[Folder | None, SOURCE] = Field(
        None,
        description="A folder of small files in this repository, frozen with the run.\n"
        "The path starts at the folder of gen.yaml. Subfolders and binary files arrive as they are, every file is "
        "executable, and `${{ }}` is not looked up in them. Names that start with a dot are left out, and so are "
        "`__pycache__`, `*.pyc` and `*~`.",
    )
    sub_path: SubPath | None = Field(None, description="Mounts only this file or folder of the source.")
    read_only: Flag = Field(False, description="Secrets, ConfigMaps and files are always read-only.")

    @property
    def scratch_size(self) -> str | None:
        return None if self.scratch == _UNLIMITED else self.scratch

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = [camel(source) for source in SOURCES if getattr(self, source) is not None]
        if not given:
            raise Refusal(
                "missing-field",
                (),
                "the mount does not say what to mount",
                f"Add one of {', '.join(map(camel, SOURCES))}.",
            )
        if len(given) > 1:
            hint = f"Keep one. To drop an inherited one, write {given[0]}: null."
            raise Refusal("conflict", (given[1],), f"a mount cannot be both {given[0]} and {given[1]}", hint)
        for field, source in _ONLY_WITH.items():
            if field in self.model_fields_set and source != given[0]:
                name = camel(field)
                raise Refusal("conflict", (name,), f"{name} belongs to a {source} mount, not to {given[0]}")
        if self.storage_class and not self.scratch_size:
            raise Refusal("conflict", ("scratch",), "a disk of its own needs a size", "Write one like 100Gi.")
        if self.storage_class and self.medium == "memory":
            raise Refusal("conflict", ("storageClass",), "scratch space is in memory or on a disk, not both")
        return self


SOURCES = tuple(name for name, field in Mount.model_fields.items() if SOURCE in field.metadata)
_ONLY_WITH = {
    name: mark.source for name, field in Mount.model_fields.items() for mark in field.metadata if type(mark) is OnlyWith
}
