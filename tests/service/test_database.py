import json
import sqlite3
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.rig.site import Site
from wordmover_db.migrate import MIGRATIONS, REVISIONS, VERSION_TABLE
from wordmover_db.schema import Base

STORED = Path(__file__).with_name("databases")


@pytest.fixture(params=["sqlite", "postgresql"])
def fresh(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with Site(tmp_path, url) as site:
        yield site


def test_processes_that_migrate_at_once_all_get_the_declared_schema(fresh):
    starts = [fresh.start("jobs", "list") for _ in range(4)]
    assert [start.popen.wait() for start in starts] == [0] * 4
    with fresh.client.database.read() as connection:
        assert (
            compare_metadata(
                MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}), Base.metadata
            )
            == []
        )
    assert [script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()] == list(reversed(REVISIONS))


def test_a_database_from_a_newer_release_is_refused(fresh):
    fresh.query(f"UPDATE {VERSION_TABLE} SET version_num = '9999' RETURNING 1")
    assert "written by a newer wordmover" in fresh.run("jobs", "list", status=1).stderr


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_database_of_each_schema_opens_whole_and_its_collection_grows(tmp_path, revision):
    """databases/write.py makes the files for a new revision."""
    with sqlite3.connect(tmp_path / "wordmover.db") as connection:
        connection.executescript((STORED / f"{revision}.sql").read_text())
    with Site(tmp_path) as site:
        for job_id, rows in json.loads((STORED / f"{revision}.json").read_text()).items():
            assert list(site.client.job(job_id).results()) == rows
        site.run("models", "import", STORED / "vectors.txt", "--name", "tiny")
        [row] = site.client.dedup(
            ["please reset my password"], collection="faq", model="tiny", weights="count"
        ).results()
    assert row["duplicate_of"] == "a"


def test_no_password_reaches_an_error(tmp_path, postgres, redis):
    wrong = postgres.url("absent").replace(postgres.password, "hunter2-wrong")
    with Site(tmp_path, wrong, redis.url) as site:
        errors = [site.run("status", status=1).stderr, site.run("jobs", "list", status=1).stderr]
        errors.append(
            site.run("jobs", "list", status=2, WORDMOVER_DATABASE_URL="postgresql://me:hunter2@127.0.0.1:port/x").stderr
        )
        own = {"WORDMOVER_DATABASE_URL": "", "WORDMOVER_BROKER_URL": redis.url.replace(redis.password, "hunter2-wrong")}
        errors.append(site.run("status", status=1, **own).stderr)
        errors.append(
            site.run("status", status=2, **own | {"WORDMOVER_BROKER_URL": "redis://:hunter2/x@127.0.0.1"}).stderr
        )
        assert "hunter2" not in repr(site.client.settings)
    assert all(errors)
    assert "hunter2" not in "".join(errors)
