"""Random histories over real Git. In each that gen lets through, a launched run's bytes never change, none is ended
unasked and none launches twice; the applier asserts that. A plan must say what the applier then does."""

from random import Random

import pytest

from tests.lifecycle.applier import Applier, files_at
from tests.lifecycle.team import TEMPLATE, Team

BRANCHES = ("one", "two", "three")


class History:
    def __init__(self, repo, seed, mode):
        self.repo, self.dice, self.applier = repo, Random(seed), Applier()
        self.team = Team(repo, self.applier, self.dice)
        self.approved = {}
        """The plans of the branches that have passed CI, each with the value that `changes` had then."""
        self.changes = 0
        """Of main, without those that only render."""
        repo.edit("gen.yaml", ".git}", f".git, render: {mode}}}")
        repo.write("specs/usual.yaml", TEMPLATE)
        repo.launch()
        repo.git("branch", "old")
        for _ in range(4):
            self.team.add()
        self.team.render()
        repo.commit()
        self.sync()
        for branch in BRANCHES:
            repo.git("branch", branch)

    def step(self):
        branch = self.dice.choice(BRANCHES)
        if branch not in self.approved:
            self.work(branch)
            self.review(branch)
        if branch in self.approved and self.dice.random() < 0.55:
            self.merge(branch)
        self.repo.git("checkout", "main")
        if self.dice.random() < 0.35:
            self.hurry(self.team.recklessly)
        if self.team.is_ci() and self.dice.random() < 0.1:
            self.break_main()
        if self.dice.random() < 0.05:
            self.stop_by_hand()
        if self.team.is_ci() and self.dice.random() < 0.25:
            self.workflow(record=self.dice.random() < 0.5)

    def prologue(self):
        """Sequences that chance would seldom give: a run's whole life, and then its name again."""
        spec = "kind: Workload\nname: e\nextends: usual\ncluster: east\n"
        for edit in (
            lambda: self.repo.write("specs/runs/e.yaml", spec),
            lambda: self.repo.write("specs/runs/e.yaml", f"{spec}priority: high\n"),
            lambda: (self.repo.gen("pause", "e"), self.team.inherit()),
            self.team.resume,
            lambda: self.repo.gen("archive", "e", "--stop"),
            (self.repo.root / "specs/runs/e.yaml").unlink,
            lambda: self.repo.write("specs/runs/e.yaml", spec),
        ):
            self.hurry(edit)
            if self.team.is_ci():
                self.workflow()

    def hurry(self, edit):
        """One edit, merged at once if CI passes it."""
        self.repo.git("checkout", "-B", "hurried")
        edit()
        if not self.team.is_ci():
            self.repo.gen("render")
        self.repo.commit()
        if self.repo.git("diff", "--name-only", "main"):
            self.review("hurried")
        if "hurried" in self.approved:
            self.merge("hurried")
        self.repo.git("checkout", "main")

    def break_main(self):
        """The recorder runs while main has an error."""
        self.repo.write("specs/broken.yaml", "kind: Workload\nname: broken\n")
        self.repo.commit()
        self.workflow(record=True)
        self.repo.git("rm", "specs/broken.yaml")
        self.repo.commit()

    def work(self, branch):
        self.repo.git("checkout", branch)
        if self.dice.random() < 0.5:
            self.team.catch_up()
            self.repo.commit()
        for _ in range(self.dice.randint(1, 3)):
            self.team.edit()
        if self.dice.random() < 0.85:
            self.team.render()
        self.repo.commit()

    def review(self, branch):
        """CI, on what merging would give now. It does not run again when main moves on."""
        self.repo.git("checkout", "--detach", "main")
        if self._merges(branch) and self.repo.gen("render", "--check").code == 0:
            plan = self.repo.gen("plan", "--format", "json")
            if plan.code == 0:
                self.approved[branch] = plan.json, self.changes
        self.repo.git("reset", "--hard")

    def merge(self, branch):
        plan, changes = self.approved.pop(branch)
        self.repo.git("checkout", "main")
        is_fresh = changes == self.changes and self.applier.is_current
        is_fresh = is_fresh and not any("has this error already" in each["note"] for each in plan["findings"])
        if self.team.is_ci():
            # The workflow may render earlier merges between a review and its merge. The plan must still hold.
            is_fresh = is_fresh and self.dice.random() < 0.6 and self.workflow() is not None
        if not self._merges(branch, self.dice.choice(["--no-ff", "--squash"])):
            self.applier.seen["conflict"] += 1
            self.repo.git("reset", "--hard")
            return
        self.repo.commit()
        self.changes += 1
        if self.dice.random() < 0.7:
            self.repo.git("branch", "--force", branch)
        live, done = set(self.applier.live), self.sync()
        self.applier.seen["fresh" if is_fresh else "stale"] += 1
        if is_fresh and self.team.is_ci():
            rendered = self.workflow()
            assert rendered is not None, "a change that passed its check does not render"
            done = done[0] | rendered[0], done[1] | rendered[1]
        if is_fresh:
            started, pruned = promised(plan)
            # What is paused, or was never launched, has nothing to prune.
            idle = {job for job in pruned - live if job in self.applier.paused or job not in self.applier.launched}
            assert done == (started, pruned - idle)
            assert not self.applier.misranked(files_at(self.repo, "main"))

    def workflow(self, record=False):
        """As `gen init` writes it. Returns what the applier then does, or None after an error."""
        if record:
            self.team.record()
            self.changes += 1
        failed = self.repo.gen("render", "--base", "HEAD").code
        if failed:
            self.repo.render("--base", "HEAD", "--stops-only")
        self.repo.commit()
        started, pruned = self.sync()
        self.applier.seen["error on main" if failed else "workflow"] += 1
        assert not (failed and started)
        assert not (self.applier.is_current and self.applier.overdue(files_at(self.repo, "main")))
        return None if failed else (started, pruned)

    def stop_by_hand(self):
        for job in sorted(self.applier.live)[:1] if self.applier.is_current else ():
            self.repo.edit(f"rendered/{job[0]}/workloads/kustomization.yaml", f"\n- {job[1]} ", f"\n# - {job[1]} ")
            self.applier.asked_to_end.add(job)
            self.repo.commit()
            self.changes += 1
            self.sync()

    def sync(self):
        return self.applier.sync(files_at(self.repo, "main"))

    def _merges(self, branch, how="--no-ff"):
        self.repo.git("merge", "--no-commit", how, branch, check=False)
        return not self.repo.git("ls-files", "--unmerged") and not self.team.garbled()


def promised(plan):
    def jobs(actions):
        own = [c for c in plan["runs"] if not c["reason"].startswith("merged but not rendered")]
        return {(c["cluster"], c["run"], c["revision"]) for c in own if c["action"] in actions and not is_held(c)}

    def is_held(change):
        return change["waitsFor"] or change["reason"].startswith("paused")

    replaced = {
        (c["cluster"], c["run"], c["previous"]) for c in plan["runs"] if c["action"] == "replace" and c["unfinished"]
    }
    return jobs(("launch", "replace", "resume")), jobs(("stop", "finish", "pause")) | replaced


def play(repo, mode, seed, steps):
    history = History(repo, seed, mode)
    history.prologue()
    for _ in range(steps):
        history.step()
    return history.applier.seen


SEEDS = [("author", 0), ("author", 1), ("ci", 3)]
STEPS = 25


@pytest.mark.parametrize(("mode", "seed"), SEEDS)
@pytest.mark.slow
def test_a_history(two, mode, seed):
    seen = play(two, mode, seed, STEPS)
    assert all(seen[event] for event in ("launch", "rerun", "pause", "resume", "reprioritize", "fresh", "stale")), seen
    assert seen["finish"] + seen["stop"]


@pytest.mark.by_hand
@pytest.mark.parametrize("seed", range(100, 160))
def test_many_more(two, seed):
    assert play(two, ("author", "ci")[seed % 2], seed, 60)["launch"]
