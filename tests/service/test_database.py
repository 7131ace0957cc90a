import json
import sqlite3
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sql
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.rig import samples
from tests.rig.servers import until
from tests.rig.site import Site
from wordmover import InputError
from wordmover_db.database import Database
from wordmover_db.migrate import MIGRATIONS, REVISIONS, VERSION_TABLE
from wordmover_db.schema import Base
from wordmover_engine.arrays import from_bytes
from wordmover_engine.prepared import is_current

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


def has_all_of(rows, stored):
    """Later schemas may add fields."""
    return all(row.items() >= old.items() for row, old in zip(rows, stored, strict=True))


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_database_of_each_schema_opens_whole_and_its_collection_grows(tmp_path, revision):
    """databases/write.py makes the files for a new revision."""
    with sqlite3.connect(tmp_path / "wordmover.db") as connection:
        connection.executescript((STORED / f"{revision}.sql").read_text())
    with Site(tmp_path) as site:
        for job_id, rows in json.loads((STORED / f"{revision}.json").read_text()).items():
            assert has_all_of(site.client.job(job_id).results(), rows)
        site.run("models", "import", STORED / "vectors.txt", "--name", "tiny")
        [row] = site.client.dedup(
            ["please reset my password"], collection="faq", model="tiny", weights="count"
        ).results()
    assert row["duplicate_of"] == "a"


def _load_first_schema(site, dump):
    """Into either kind of database."""
    source, target = sql.create_engine("sqlite://"), Database(site.database_url)
    with source.connect() as stored, target.write() as connection:
        stored.connection.executescript(dump)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0001")
        tables = sql.MetaData()
        tables.reflect(stored)
        for table in tables.sorted_tables:
            rows = stored.execute(table.select()).mappings().all()
            if rows and table.name != VERSION_TABLE:
                fresh_ids = "id" if table.name == "shards" else None
                connection.execute(table.insert(), [{k: v for k, v in row.items() if k != fresh_ids} for row in rows])
    target.close()


def test_dedup_jobs_and_collections_from_before_relations_are_whole_and_go_on(fresh):
    stored, options = json.loads((STORED / "0001-dedup.json").read_text()), {"model": "tiny", "weights": "count"}
    _load_first_schema(fresh, (STORED / "0001-dedup.sql").read_text())
    fresh.run("models", "import", STORED / "vectors.txt", "--name", "tiny")
    client = fresh.client
    for job_id, rows in stored["jobs"].items():
        assert has_all_of(client.job(job_id).results(), rows)
    rows = list(client.collection("faq").rows())
    assert has_all_of(rows, stored["collection"])
    assert [(row["relation"], row["duplicates"]) for row in rows[:4]] == [
        (None, 2),
        ("overlap", None),
        ("identical", None),
        (None, 0),
    ]

    # These had merged 84 * 12 with 84 / 12, and had not yet formed their clusters.
    for job_id in stored["unfinished"]:
        assert [row["duplicate_of"] for row in client.job(job_id).results()] == [None, None, "1"]
    again = client.dedup(stored["input"], idempotency_key="plain", **options)
    assert again.id in stored["jobs"]
    assert again.cleaned() == [
        given for given, row in zip(stored["input"], again.results(), strict=True) if row["keep"]
    ]
    with pytest.raises(InputError, match="other rows"):
        client.dedup(stored["input"][::-1], idempotency_key="plain", **options)
    assert [row["relation"] for row in again.recut(0.5).results()][:3] == [None, "same", "identical"]

    bank = client.collection("faq")
    assert bank.lookup("Reset my password!", group="x").id == "a"
    assert bank.search("password", k=1, group="y")[0].id == "d"
    assert bank.expire("9999d") == 0

    texts = ["please reset my password", "Library opens new wing", "dose is 105 cells", "👍"]
    batch = [{"text": text, "desk": "x", "title": "Not stored before"} for text in texts] + [
        {"text": "Reset my password", "desk": "y"}
    ]
    job = client.dedup(batch, collection="faq")
    assert [row["duplicate_of"] for row in job.results()] == ["a", "e", None, "g", "d"]
    assert next(client.collection("faq").rows())["duplicates"] == 3
    assert all(is_current(from_bytes(data)) for (data,) in fresh.query("SELECT data FROM collection_segments"))
    assert bank.remove("a") == 1
    assert bank.lookup("Reset my password!", group="x").id == "b"


def test_decisions_of_the_first_release_survive_and_can_be_undone(fresh):
    stored = json.loads((STORED / "0001-reviewed.json").read_text())
    _load_first_schema(fresh, (STORED / "0001-reviewed.sql").read_text())
    job = fresh.client.dedup_job(stored["job"])
    assert has_all_of(job.results(), stored["after"])
    assert job.labels() == stored["labels"]
    assert [(each.action, each.row) for each in job.decisions()] == [("not_a_duplicate", 5), ("keep_instead", 2)]
    summary = job.status().summary
    assert (summary["kept"], summary["identical"] + summary["near"], summary["reviewed"]) == (3, 2, 2)
    for decision in job.decisions():
        job.undo(decision)
    assert has_all_of(job.results(), stored["before"])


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


def _rows_read(site):
    """From all tables, by every session so far. A session reports its counts as it ends."""
    site.client.close()
    others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    until(lambda: not site.query(others))
    return site.query("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables")[0][0]


def test_work_follows_a_jobs_size_though_postgresql_has_not_analysed_its_rows(tmp_path, postgres):
    size = 1500
    rows = [{"id": f"r{number}", "text": f"{title} {number // 2}"} for number, title in enumerate(samples.titles(size))]

    def use(client, name):
        jobs = [
            client.score(samples.pairs(size), metrics=["wmd", "rwmd"]),
            client.search(rows, rows[:5], k=1),
            client.dedup(rows[: size // 2], collection=name, fast=True).wait(),
            client.dedup(rows, collection=name, fast=True),
            client.dedup(samples.titles(size), fast=True),
        ]
        assert [len(list(job.results())) for job in jobs] == [size, size, size // 2, size, size]
        assert jobs[-1].clusters(search="a")
        assert jobs[-1].spared(search="a")
        return jobs[-1]

    with Site(tmp_path, postgres.new_database()) as site:
        use(site.client, "first")
        with site.client.database.read() as connection:
            connection.exec_driver_sql("ANALYZE")
        before = _rows_read(site)
        job = use(site.client, "second")
        # As a user would, with the server's own planner settings.
        with psycopg.connect(site.database_url) as connection:
            joined = "SELECT count(*) FROM members JOIN texts USING (job_id, row_no) WHERE job_id = %s"
            assert connection.execute(joined, [job.id]).fetchone() == (size,)
        assert size < _rows_read(site) - before < 150 * size
