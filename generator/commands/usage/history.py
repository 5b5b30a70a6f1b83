"""When the sync branch listed each revision of a run, from the history of its cluster's list."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from generator.commands.usage.file import Period, RunKey
from generator.lifecycle.git import Git
from generator.lifecycle.ledger import read_entries
from generator.pipeline import Build
from generator.spec.layout import KUSTOMIZATION, RENDERED

_PATCHES = ("-m", "--patch", "--unified=0", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")


class Listing(NamedTuple):
    start: datetime
    end: datetime | None = None


class ListHistory(NamedTuple):
    listings: dict[RunKey, list[Listing]]
    """A run that was paused has several."""
    first_commits: dict[RunKey, str]
    """Where it first had an entry, listed or waiting."""

    def unlisted_after(self, key: RunKey, time: datetime) -> datetime | None:
        return next((each.end for each in self.listings.get(key, ()) if each.end and each.end >= time), None)


@cache
def read_history(root: str, commit: str) -> ListHistory:
    history = ListHistory(defaultdict(list), {})
    lists = f":(glob){RENDERED}/*/workloads/{KUSTOMIZATION}"
    options = ("--first-parent", "--reverse", "--no-show-signature", "--format=%x00%H %ct", *_PATCHES)
    log = Git(root).ask("log", *options, commit, "--", lists) if commit else None
    for change in (log or "").split("\0")[1:]:
        head, *patches = change.split("\ndiff --git ")
        changed_in, seconds = head.split()[:2]
        for patch in patches:
            cluster = patch.partition("\n")[0].split("/")[-3]
            _apply(history, cluster, patch, changed_in, datetime.fromtimestamp(int(seconds), UTC))
    return history


def _apply(history: ListHistory, cluster: str, patch: str, commit: str, time: datetime) -> None:
    removed, added = (
        {
            (cluster, entry.name, entry.revision): entry.state.is_applied
            for entry in read_entries(
                "\n".join(re.findall(rf"(?m)^\{sign}( *(?:#|- ).*)", patch)).encode(errors="replace")
            ).values()
        }
        for sign in "-+"
    )
    for key in removed | added:
        history.first_commits.setdefault(key, commit)
        if added.get(key) and not removed.get(key):
            history.listings[key].append(Listing(time))
        elif removed.get(key) and not added.get(key) and (listings := history.listings.get(key)):
            listings[-1] = listings[-1]._replace(end=time)


def closed(period: Period, built: Build, latest: datetime) -> Period:
    """A run that was stopped, paused or replaced leaves no end time on the cluster, so Git's is used."""
    if period.end or not period.start:
        return period
    end = read_history(built.project.root, built.base.commit).unlisted_after(period.key, period.start)
    return period.model_copy(update={"end": max(min(end or latest, latest), period.start), "estimated": True})
