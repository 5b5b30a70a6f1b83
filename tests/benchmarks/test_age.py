"""The aged repositories are what the benchmark says. No time is judged here."""

import subprocess

import pytest

from benchmarks import age
from benchmarks.measure import once
from benchmarks.repositories import GEN

pytestmark = pytest.mark.slow


def test_the_history_is_as_gen_would_render_it(tmp_path):
    old = age.with_history(tmp_path, current=2, ended=3)["history"]
    subprocess.run([GEN, "render", "--check"], cwd=old.folder, check=True)


def test_all_listed_runs_inherit_the_edit(tmp_path):
    once(plan := age.with_inherited_edit(tmp_path, listed=3)["plan"])
    assert "3 runs kept as launched" in plan.output.read_text()
