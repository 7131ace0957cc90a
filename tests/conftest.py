import os

import pytest
from hypothesis import HealthCheck, settings

from tests.rig.servers import Postgres, Redis, find_program
from tests.rig.site import Site, linked_cache
from wordmover_engine.metrics.batch import Context
from wordmover_engine.models.model import load_model
from wordmover_engine.models.store import ModelStore

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Tests must never reach the database or broker that this shell is set up for.
for variable in [name for name in os.environ if name.startswith("WORDMOVER_") and name != "WORDMOVER_CACHE"]:
    del os.environ[variable]


@pytest.fixture(scope="session")
def need():
    """Returns a program's path. A missing one skips the test, or in CI fails it."""

    def find(program):
        if path := find_program(program):
            return path
        report = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return report(f"{program} is missing; .ci/install-programs installs it, or says how")

    return find


@pytest.fixture(scope="session")
def postgres(need):
    need("initdb")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(need):
    need("redis-server")
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return ModelStore(linked_cache(tmp_path_factory.mktemp("models") / "cache"))


@pytest.fixture(scope="session")
def context(store):
    return Context(load_model(store, store.fingerprint("default")))


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """An installation with no broker, on SQLite."""
    with Site(tmp_path_factory.mktemp("embedded")) as site:
        yield site


@pytest.fixture(scope="session")
def queued(tmp_path_factory, postgres, need):
    """An installation with a Celery worker, on PostgreSQL."""
    need("redis-server")
    with Redis() as broker, Site(tmp_path_factory.mktemp("queued"), postgres.new_database(), broker.url) as site:
        site.worker(2)
        yield site


@pytest.fixture(params=["embedded", "queued"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(embedded):
    return embedded.client
