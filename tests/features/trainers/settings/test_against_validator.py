"""Seeded argument lists with slips, against MaxText's own validator.

By hand, SETTINGS_SEED and SETTINGS_COUNT choose fresh lists. With SETTINGS_VERSION and PYTHONPATH set to an unpacked
wheel, they are put to that version.
"""

import os

import pytest

from generator.features.trainers.settings import layers
from generator.features.trainers.settings.release import shipped
from tests.features.trainers.settings.slips import random_cases
from tests.features.trainers.settings.verdicts import LATE_CHECKS, ask_maxtext, errors, recorded

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def without_late_checks(monkeypatch):
    for name in LATE_CHECKS:
        monkeypatch.setattr(layers, name, lambda values: iter(()))


def assert_agrees(version, verdicts):
    found = [(case, is_refused, errors(case, f"maxtext@{version}")) for case, is_refused in verdicts]
    refused = [(case, ours) for case, is_refused, ours in found if is_refused]
    missed = [case for case, ours in refused if not ours]
    print(f"{version}: {len(found)} lists, {len(refused)} refused, {len(missed)} of them missed", *missed, sep="\n")
    assert [(case, ours) for case, is_refused, ours in found if ours and not is_refused] == []
    assert len(found) / 4 < len(refused) < len(found) * 3 / 4
    assert len(missed) <= len(refused) * 0.05


@pytest.mark.parametrize(("version", "least"), [("0.2.4", 200), ("0.2.5", 600), ("0.2.7", 200)])
def test_recorded_verdicts(version, least):
    verdicts = [(case, is_refused) for each, case, is_refused in recorded() if each == version]
    assert len(verdicts) >= least
    assert_agrees(version, verdicts)


@pytest.mark.by_hand
def test_fresh_verdicts():
    version = os.environ.get("SETTINGS_VERSION", "0.2.5")
    seed, count = int(os.environ.get("SETTINGS_SEED", "100")), int(os.environ.get("SETTINGS_COUNT", "500"))
    cases = random_cases(seed, count, shipped(f"maxtext@{version}"))
    assert_agrees(version, zip(cases, map(bool, ask_maxtext("maxtext_oracle.py", cases)), strict=True))
