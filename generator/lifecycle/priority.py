"""The one value of a launched run that may change: its priority, which Kueue reads from a label.

Kueue accepts the change only on an object that was created with the label. So a run's notes say whether it can
change, and hold the digest of the spec without it.
"""

import re
from typing import Any, get_args

from generator.resolve.digest import spec_digest
from generator.resolve.drafts import Draft
from generator.resolve.model import Run
from generator.spec.layout import PRIORITY_LABEL, Files
from generator.spec.load.document import Data
from generator.spec.workload import Priority

_LABEL = re.compile(rb"(?m)^(    %b: gen-)([a-z-]+)" % re.escape(PRIORITY_LABEL).encode())


def own_priority(fields: Data) -> str | None:
    """Only a plain value. A lookup or a typo counts in the digest like any other field."""
    typed = str(fields.get("priority")).lower()
    return typed if typed in get_args(Priority) else None


def digest_without_priority(draft: Draft) -> str:
    if not any("priority" in part for part in draft.parts):
        return draft.digest
    parts = tuple({k: v for k, v in part.items() if k != "priority" or not own_priority(part)} for part in draft.parts)
    return spec_digest(draft._replace(parts=parts).fields, draft.sweep)


def priority_details(run: Run, draft: Draft) -> dict[str, Any]:
    """For the notes. `otherwise` is the priority that holds while the spec states none."""
    if not run.placement.queue:
        return {}
    templates = (document.data for document, _ in run.origin.layers if document is not draft.origin.document)
    inherited = next(filter(None, map(own_priority, templates)), "medium")
    otherwise = inherited if own_priority(draft.fields) else run.spec.priority
    return {"priority": {"otherwise": otherwise, "spec": digest_without_priority(draft)}}


def priority_in(files: Files) -> str | None:
    found = (_LABEL.search(content) for path, content in files.items() if _is_workload(path))
    return next((match[2].decode() for match in found if match), None)


def with_priority(files: Files, priority: str) -> Files:
    label = rb"\g<1>" + priority.encode()
    return {path: _LABEL.sub(label, content, 1) if _is_workload(path) else content for path, content in files.items()}


def _is_workload(path: str) -> bool:
    return path.endswith(("/job.yaml", "/jobset.yaml"))
