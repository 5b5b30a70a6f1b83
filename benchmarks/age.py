"""Whether gen slows down as a repository ages: with a long history, and with many runs in flight."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Case, Cost, once, side_by_side
from benchmarks.repositories import GEN, commit, first_render, repository, workload
from benchmarks.runs import Job, jobs
from generator.lifecycle.ledger import ListEntry
from generator.lifecycle.records import RunEnd, records_text
from generator.lifecycle.state import RunState

CURRENT, ENDED, LISTED = 100, 20_000, 2000


def _launched(root: Path, runs: list[Job]) -> Path:
    once(first_render(repository(root, {job.name: workload(job) for job in runs})))
    commit(root)
    return root


def add_history(root: Path, ended: list[Job]) -> None:
    """Writes what runs leave behind once they are recorded and cleaned: a record, and an entry in the list."""
    records = {("c0", job.name, 1): RunEnd("succeeded", "2026-01-01T00:00:00Z") for job in ended}
    (root / "runs.yaml").write_text(records_text(records))
    entries = [ListEntry(job.name, RunState.REMOVED, 1, 1, "", job.name) for job in ended]
    with (root / "rendered/c0/workloads/kustomization.yaml").open("a") as file:
        file.writelines(f"\n{entry.line}\n" for entry in entries)
    commit(root)


def with_history(folder: Path, current: int, ended: int) -> dict[str, Case]:
    runs = jobs(current + ended)
    young, old = (_launched(folder / name, runs[:current]) for name in ("young", "old"))
    add_history(old, runs[current:])
    return {"no history": Case([GEN, "check"], young), "history": Case([GEN, "check"], old)}


def with_inherited_edit(folder: Path, listed: int) -> dict[str, Case]:
    edited = _launched(folder / "edited", jobs(listed))
    fresh = shutil.copytree(edited, folder / "fresh", ignore=shutil.ignore_patterns(".git", "rendered"))
    template = edited / "specs/maxtext.yaml"
    template.write_text(template.read_text().replace("maxtext:2.5", "maxtext:2.6"))
    return {"first render": first_render(Path(fresh)), "plan": Case([GEN, "plan"], edited)}


def rows(folder: Path, rounds: int) -> Iterator[tuple[str, Cost, Cost]]:
    """Each case with its cost, and the cost that it is held against."""
    young, old = side_by_side(with_history(folder, CURRENT, ENDED), rounds * 4).values()
    yield f"`gen check` of {CURRENT} runs after {ENDED:,} have ended, against no history", old, young
    render, plan = side_by_side(with_inherited_edit(folder, LISTED), rounds).values()
    yield f"`gen plan` after an edit that {LISTED:,} listed runs inherit, against their first render", plan, render
