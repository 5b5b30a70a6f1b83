import pytest

from tests.support.live.cluster import grant_shipped_role
from tests.support.live.log_node import log_node
from tests.support.live.site import Site


@pytest.fixture(scope="session")
def reader(control_plane):
    """The user of the shared API server who holds the shipped role, and no other."""
    return grant_shipped_role(control_plane)


@pytest.fixture
def site(tmp_path, control_plane, reader):
    return Site(tmp_path / "site", control_plane, reader)


@pytest.fixture
def node(site):
    """A node that serves logs. `site` then reads as a user who holds both shipped roles."""
    grant_shipped_role(site.plane, "user-2")
    grant_shipped_role(site.plane, "user-2", "log-reader", "/api/v1/namespaces/default/pods/none/log")
    site.kubeconfig = site.plane.kubeconfig_for("user-2")
    with log_node(site) as node:
        yield node
