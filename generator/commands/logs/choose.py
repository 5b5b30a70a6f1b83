"""Which pods and containers of a run or Server to read."""

from collections import defaultdict
from typing import NamedTuple

from generator.commands.status.pods import container_statuses, failed_first, position, restart_attempt
from generator.diagnostics import Failure, some, suggest
from generator.kube.objects import Json, dig, label
from generator.kube.workload import MAIN, RenderedRole
from generator.spec.layout import REVISION_LABEL, ROLE_LABEL, SERVER_LABEL


class PodChoice(NamedTuple):
    pod: str | None
    all_pods: bool
    previous: bool
    container: str | None


class LogSource(NamedTuple):
    pod: Json
    container: str
    previous: bool = False
    """The container before its last restart within the pod."""
    note: str = ""

    @property
    def pod_name(self) -> str:
        return str(self.pod["metadata"]["name"])

    @property
    def state(self) -> Json:
        found = next((each for each in container_statuses(self.pod) if each["name"] == self.container), {})
        return found.get("lastState" if self.previous else "state") or {}

    @property
    def has_started(self) -> bool:
        """One that waits to be restarted still has the log of its crash."""
        states = self.state | self._replace(previous=True).state
        return "running" in states or "terminated" in states


def choose_sources(pods: list[Json], choice: PodChoice) -> list[LogSource]:
    """Of the newest revision. Empty if the previous try is asked for, and is gone."""
    newest = max(map(_revision, pods))
    by_place: dict[tuple[object, ...], list[Json]] = defaultdict(list)
    for pod in sorted(pods, key=lambda pod: (restart_attempt(pod), pod["metadata"]["creationTimestamp"])):
        if _revision(pod) == newest:
            by_place[_place(pod)].append(pod)
    histories = [by_place[place] for place in sorted(by_place)]
    if choice.pod is not None:
        histories = _matching(histories, choice.pod)
    sources = [_source(tries[-1], choice.container) for tries in histories]
    if choice.previous:
        sources = [found for tries in histories if (found := _previous(tries, choice.container))]
    if choice.container and sources:
        known = [name for source in sources for name in _containers(source.pod)]
        if not (sources := [source for source in sources if choice.container in _containers(source.pod)]):
            raise Failure(f"there is no container {choice.container}", suggest(choice.container, dict.fromkeys(known)))
    if choice.all_pods:
        return sources
    if failure := failed_first([source.pod for source in sources], ran_together=True):
        first = next(source for source in sources if source.pod is failure.pod)
        return [first._replace(note=", which failed first" if len(sources) > 1 else "")]
    return sources[:1]


def _revision(pod: Json) -> int:
    return int(text) if (text := label(pod, REVISION_LABEL)).isdecimal() else 0


def _place(pod: Json) -> tuple[object, ...]:
    """Equal for the tries of one pod of a run. A Server's pod restarts its containers in place."""
    if label(pod, SERVER_LABEL):
        return "deletionTimestamp" in pod["metadata"], pod["metadata"]["name"]
    return position(pod)


def _matching(histories: list[list[Json]], wanted: str) -> list[list[Json]]:
    names = [tries[-1]["metadata"]["name"] for tries in histories]
    if wanted.isdecimal():
        found = histories[int(wanted) : int(wanted) + 1]
    else:
        found = [tries for tries in histories if wanted in (position(tries[-1]).role, label(tries[-1], ROLE_LABEL))]
        for start in f"{wanted}-", wanted:  # So that a-1 is not a-10.
            found = found or [
                tries for name, tries in zip(names, histories, strict=True) if f"{name}-".startswith(start)
            ]
    if not found:
        raise Failure(f"there is no pod {wanted}", f"Its pods, numbered from 0, are {some(names, 8)}.")
    return found


def _containers(pod: Json) -> list[str]:
    return [each["name"] for each in RenderedRole("", (), pod).containers]


def _source(pod: Json, container: str | None) -> LogSource:
    names = _containers(pod)
    usual = LogSource(pod, container or (MAIN if MAIN in names else names[0]))
    if container or usual.has_started:
        return usual
    others = (LogSource(pod, name) for name in names)
    return next((each for each in others if _has_failed(each) or _has_failed(each._replace(previous=True))), usual)


def _has_failed(source: LogSource) -> bool:
    return bool(dig(source.state, "terminated", "exitCode"))


def _previous(tries: list[Json], container: str | None) -> LogSource | None:
    restarted = _source(tries[-1], container)._replace(previous=True)
    return restarted if restarted.state else _source(tries[-2], container) if len(tries) > 1 else None
