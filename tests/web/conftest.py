import pytest

from tests.rig.site import Site


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("served")) as site:
        site.http = site.serve()
        yield site


@pytest.fixture
def http(served):
    return served.http
