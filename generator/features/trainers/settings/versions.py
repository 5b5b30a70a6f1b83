"""Which version of a trainer a spec runs: the one that `trainer` names, or the one in an image of gen's own."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from generator.diagnostics import Refusal
from generator.features.trainers.settings.release import (
    DEFAULT_RELEASE,
    MAXDIFFUSION_RELEASE,
    Release,
    shipped,
    shipped_names,
)
from generator.resolve.model import Run, Server
from generator.spec.layout import SCHEMAS
from generator.spec.load.files import is_inside

TRAINER_SCHEMAS = f"{SCHEMAS}/trainers"
_DEFAULTS = {"maxtext": DEFAULT_RELEASE, "maxdiffusion": MAXDIFFUSION_RELEASE}
_TRAINER_IN_IMAGE = {"gen-maxtext": "maxtext", "gen-server": "maxtext", "gen-maxdiffusion": "maxdiffusion"}
# Steps after which Python may import another copy than the image's.
_REPLACES_CODE = re.compile(
    r"\binstall\b.*(?i:maxtext|maxdiffusion|\s-[er]\s|\s\.)|\bgit\s+(clone|checkout|pull|apply)\b|\bcd\s|PYTHONPATH"
)
WORKING_DIRECTORY = "/app"


class TrainerVersion(NamedTuple):
    release: Release
    is_known: bool
    """False where the release is only a stand-in."""


def own_image(image: str) -> tuple[str, str]:
    """The name of one of gen's images and the device in its tag, such as ("gen-server", "tpu"). Either may be empty."""
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    device = tag.rpartition("-")[2]
    return (name, device if device in ("tpu", "gpu", "cpu") else "") if name in _TRAINER_IN_IMAGE else ("", "")


def declared_trainer(subject: Run | Server) -> str | None:
    """`trainer` as typed: `maxtext`, `maxtext@0.2.5` or `none`."""
    return subject.spec.trainer if isinstance(subject, Run) else None


def version_of(subject: Run | Server, trainer: str) -> TrainerVersion:
    """Raises Refusal if `trainer` names a version that we have no data for."""
    declared = declared_trainer(subject) or ""
    if declared.startswith(f"{trainer}@"):
        return TrainerVersion(named_release(subject.placement.cluster.root, declared), True)
    release = shipped(_DEFAULTS[trainer])
    assert release
    in_image = _TRAINER_IN_IMAGE.get(own_image(subject.spec.image)[0]) == trainer
    return TrainerVersion(release, in_image and not _brings_code(subject))


def _brings_code(subject: Run | Server) -> bool:
    if isinstance(subject, Run) and subject.spec.code:
        return True
    spec = subject.spec
    shell = spec.script or " ".join(spec.command or ())
    if "-c" in (spec.command or ()) and isinstance(spec.args, tuple):
        shell = " ".join((shell, *spec.args))
    covers_code = any(f"{path}/".startswith(f"{WORKING_DIRECTORY}/") for path in spec.mounts)
    return "PYTHONPATH" in spec.env or covers_code or bool(_REPLACES_CODE.search(shell))


def named_release(root: str, name: str) -> Release:
    """The repository's own file comes first."""
    file = f"{TRAINER_SCHEMAS}/{name}.json"
    path = os.path.join(root, file)
    if os.path.isfile(path):
        status = os.stat(path)
        found = _read(root, file, status.st_mtime_ns, status.st_size)
        if isinstance(found, Release) and name.startswith(f"{found.trainer}@"):
            return found
        hint = f"Write it again: gen schemas trainer {name.partition('@')[2]} --from PATH"
        fault = found if isinstance(found, str) else "is for another trainer"
        raise Refusal("reference", ("trainer",), f"{file} {fault}", hint)
    if release := shipped(name):
        return release
    trainer, _, version = name.partition("@")
    names = [*shipped_names(), *sorted(each.stem for each in Path(root, TRAINER_SCHEMAS).glob("*.json"))]
    known = [each for each in names if each.startswith(f"{trainer}@")]
    hint = f"Use one of {', '.join(known)}, or record this one: gen schemas trainer {version} --from PATH"
    raise Refusal("reference", ("trainer",), f"the settings of {name} are unknown", hint)


@lru_cache(maxsize=32)
def _read(root: str, file: str, *file_version: int) -> Release | str:
    """The release, or what is wrong with the file."""
    if not is_inside(root, file):
        return "leads out of the repository through a link"
    try:
        return Release.model_validate_json(Path(root, file).read_bytes())
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    except ValidationError:
        return "is damaged, or was written by a newer gen"
