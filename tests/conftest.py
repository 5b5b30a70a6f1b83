import gc
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support import cache
from tests.support.control_plane import ControlPlane
from tests.support.repo import Repo

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Skip the tests that are slow or need a download.")


def pytest_configure(config):
    cache.QUICK = config.getoption("--quick")


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk through every module and test again.


@pytest.fixture(autouse=True)
def no_kubeconfig_of_the_developer(monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "/nonexistent/kubeconfig")


@pytest.fixture
def repo(tmp_path):
    return Repo.small(tmp_path / "repo")


@pytest.fixture
def scenarios(tmp_path):
    return Repo.of_scenarios(tmp_path / "scenarios")


@pytest.fixture(scope="session")
def control_plane():
    """An API server that the whole test process shares: use names of your own. It has no controllers."""
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def new_control_plane():
    """Starts an empty control plane for one test. Takes ControlPlane's arguments; fewer `crds` start sooner."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(ControlPlane(**options))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"control_plane", "new_control_plane"} & set(item.fixturenames):
            item.add_marker(pytest.mark.cluster)
        if cache.QUICK and any(map(item.get_closest_marker, ("cluster", "runtime", "slow"))):
            item.add_marker(pytest.mark.skip(reason="not in a quick run"))
