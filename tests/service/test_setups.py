"""Servers as they are really set up. What cannot work says so in one line, with its remedy."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from urllib.parse import quote

import psycopg
import pytest

from tests.rig import samples
from tests.rig.servers import ROOT, PgBouncer, Redis, TlsRedis, until
from tests.rig.site import HOOKS, Site
from wordmover import JobError, WordmoverError
from wordmover_db.database import Database


def refusal(tmp_path, *command, status=1, **variables):
    with Site(tmp_path / str(len(list(tmp_path.iterdir())))) as site:
        [line] = site.run(*command or ("jobs", "list"), status=status, **variables).stderr.splitlines()
    assert "hunter2" not in line
    return line


def test_a_database_that_cannot_serve_is_refused(tmp_path, postgres):
    def line(url, status=1):
        return refusal(tmp_path, status=status, WORDMOVER_DATABASE_URL=url)

    url = postgres.new_database()
    assert 'unknown option "colour"' in line(f"{url}?colour=hunter2", status=2)
    postgres.execute("CREATE ROLE guest LOGIN PASSWORD 'hunter2'")
    assert "GRANT ALL ON SCHEMA" in line(url.replace(f"wordmover:{postgres.password}", "guest:hunter2"))
    postgres.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    assert "is in LATIN1" in line(postgres.url("latin"))
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE jobs (title text); CREATE SCHEMA ours")
    assert "table 'jobs' of another program" in line(url)
    with Site(tmp_path / "beside", f"{url}?options=-csearch_path%3Dours") as site:
        assert site.client.jobs() == []

    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE jobs (title)")
    assert "table 'jobs' of another program" in line(f"sqlite:///{tmp_path}/other.db")
    assert "takes no options" in line(f"sqlite:///{tmp_path}/new.db?mode=ro", status=2)


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(WordmoverError, match="needs 3.35"):
        Database(f"sqlite:///{tmp_path}/a.db")


def test_the_urls_of_libpq_work(tmp_path, postgres):
    name, account = postgres.new_database().rpartition("/")[2], f"wordmover:{postgres.password}"
    with Redis() as stopped:
        pass
    for url in (
        f"postgres://{account}@127.0.0.1:{stopped.port},127.0.0.1:{postgres.port}/{name}?target_session_attrs=read-write",
        f"postgresql://{account}@{quote(str(postgres.folder), safe='')}:{postgres.port}/{name}",
        f"postgresql+psycopg:///{name}?host={postgres.folder}&port={postgres.port}&user=wordmover&password={postgres.password}",
    ):
        with Database(url).read() as connection:
            assert connection.exec_driver_sql("SELECT current_database()").scalar() == name


def test_no_setting_reaches_the_other_clients_of_a_pooler(tmp_path, postgres, redis, need):
    need("pgbouncer")
    settings = ("enable_sort", "enable_nestloop", "jit", "idle_in_transaction_session_timeout")
    query = "SELECT " + ", ".join(f"current_setting('{name}')" for name in settings)
    with PgBouncer(postgres) as pooler, Site(tmp_path, pooler.url, redis.url) as site:
        site.worker(2)
        site.client.dedup(samples.titles(200), collection="feed", fast=True).export(tmp_path / "out.csv")
        assert site.query(query) == [("off", "off", "off", "0")]
        with psycopg.connect(pooler.url) as other, psycopg.connect(postgres.url()) as direct:
            assert other.execute(query).fetchone() == direct.execute(query).fetchone()


def test_tls_is_verified_and_the_options_of_the_url_hold_for_celery_too(tmp_path, need):
    need("redis-server")
    with TlsRedis() as server:
        trusted = f"{server.url}?db=3&ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={server.certificate}&socket_timeout=9"
        for url in (server.url, trusted.replace("127.0.0.1", "localhost")):
            assert "certificate of Redis cannot be verified" in refusal(tmp_path, "worker", WORDMOVER_BROKER_URL=url)
        with Site(tmp_path / "site", broker_url=trusted) as site:
            job = site.client.score([("a", "a")])
            assert job.announced
            assert list(server.connection.info("keyspace")) == ["db3"]
            site.worker()
            assert next(job.results())["wmd"] == 0

            # Were the certificate swapped after the start, Celery's own connection must refuse it too.
            connect = (
                "from wordmover_tasks.queue.app import app; app.connection_for_read().ensure_connection(max_retries=0)"
            )
            celery = site.start("-c", connect, program=[sys.executable], WORDMOVER_BROKER_URL=server.url)
            assert celery.popen.wait() == 1
            assert "CERTIFICATE_VERIFY_FAILED" in celery.log.read_text()


def test_a_redis_that_cannot_serve_is_refused(tmp_path, redis):
    too_old = HOOKS | {"TEST_OLDEST_REDIS": "99", "WORDMOVER_BROKER_URL": redis.url}
    assert "needs Redis 99 or newer" in refusal(tmp_path, "worker", **too_old)
    assert "invalid username-password" in refusal(
        tmp_path, "worker", WORDMOVER_BROKER_URL=redis.url.replace("-redis", "")
    )
    for command in ("worker", "status"):
        line = refusal(tmp_path, command, status=2, WORDMOVER_BROKER_URL=f"{redis.url}?colour=hunter2")
        assert "unknown option 'colour'" in line


@pytest.mark.parametrize(
    "fault",
    ["RAISE program_limit_exceeded", "PERFORM pg_terminate_backend(pg_backend_pid())"],
    ids=["error", "hang-up"],
)
def test_an_error_that_recurs_fails_the_job_and_frees_its_collection(tmp_path, postgres, fault):
    with Site(tmp_path, postgres.new_database()) as site:
        with site.client.database.write() as connection:
            connection.exec_driver_sql(
                f"CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {fault}; RETURN NEW; END $$;"
                "CREATE TRIGGER fault BEFORE INSERT ON collection_rows FOR EACH ROW WHEN (NEW.text = 'bad') "
                "EXECUTE FUNCTION fault()"
            )
        with pytest.raises(JobError, match="3 times while the database was up: .*(program_limit|terminating)"):
            site.client.dedup(["bad"], collection="feed").wait(60)
        assert site.client.dedup(["good"], collection="feed").wait(60).status().summary["kept"] == 1


def test_arrays_are_stored_in_pieces(tmp_path, embedded):
    rows = [{"id": number, "text": title} for number, title in enumerate(samples.titles(300))]
    with Site(tmp_path, TEST_PIECE_BYTES="999", **HOOKS) as site:
        printed = []
        for each in (site, embedded):
            for batch in (rows[:200], rows[200:]):
                text = "id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in batch)
                printed.append(each.run("dedup", "-", "--fast", "--collection", "pieces", stdin=text.encode()).stdout)
        assert printed[:2] == printed[2:]
        pairs = json.dumps(samples.pairs(200)).encode()
        site.run("score", "-", "--metric", "tfidf_mahalanobis", stdin=pairs)  # Its statistics stay.
        for table in ("artifacts", "collection_segments"):
            assert site.query(f"SELECT max(length(data)), max(piece) > 9 FROM {table}") == [(999, 1)]


def test_a_job_uses_the_model_of_its_own_database(tmp_path, redis):
    pair = ("red", "blue")
    with Site(tmp_path / "first", broker_url=redis.url) as first, Site(tmp_path / "second") as second:
        (second.folder / "vectors.txt").write_text("red 1 0\nblue 0 1\n")
        second.run("models", "import", "vectors.txt", "--name", "other")
        (second.cache / "names" / "other").replace(second.cache / "names" / "default")
        second.client.score([pair]).wait()  # Its database now holds another default model.
        first.worker()
        before = next(first.client.score([pair]).results())["wmd"]

        visiting = {"WORDMOVER_DATABASE_URL": second.database_url, "WORDMOVER_BROKER_URL": ""}
        assert '"wmd":1.41421' in first.run("score", "-", stdin=b"a,b\nred,blue\n", **visiting).stdout
        assert "1.4142" in first.run("compare", *pair, **visiting).stdout
        assert next(first.client.score([pair]).results())["wmd"] == before != pytest.approx(2**0.5)
        assert first.client.compare(*pair).scores["wmd"] == pytest.approx(before)


def test_a_worker_that_cannot_fetch_the_reader_leaves_the_job_to_one_that_has_it(tmp_path, redis):
    with Site(tmp_path / "site", broker_url=redis.url) as site, Site(tmp_path / "bare") as bare:
        next(bare.cache.glob("reader-*")).unlink()
        site.worker(WORDMOVER_CACHE=str(bare.cache), HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"))
        job = site.client.dedup(["how do I change my password", "how do I change my pasword"])
        until(lambda: "cannot download" in (job.status().waiting_for or ""))
        site.worker()
        assert [row["keep"] for row in job.wait(120).results()] == [True, False]


def test_kernels_follow_the_files_that_they_call_and_need_no_place_to_write(tmp_path):
    package = tmp_path / "wordmover_engine"
    package.mkdir()
    for name in ("__init__.py", "compiled.py", "kernel_cache.py"):
        shutil.copy(ROOT / "engine" / package.name / name, package)
    (package / "outer.py").write_text(
        "from wordmover_engine.compiled import kernel\nfrom wordmover_engine.inner import STEP\n"
        "@kernel\ndef advance(n):\n    return n + STEP\n"
    )

    def run(step, **variables):
        (package / "inner.py").write_text(f"STEP = {step}\n")
        script = "from wordmover_engine.outer import advance; print(advance(0), len(advance.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"} | variables
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    shutil.rmtree(package / "__pycache__")
    (package / "__pycache__").touch()  # Not even root can make a folder here.
    assert run(3, **dict.fromkeys(("HOME", "WORDMOVER_CACHE"), str(package / "__pycache__"))) == ["3", "0"]
