"""Producers that have only a Celery client and Redis."""

import uuid
from datetime import UTC, datetime
from decimal import Decimal

import psutil
import pytest
from celery import Celery
from redis import Redis

from tests.rig import samples
from tests.rig.servers import Postgres, until
from tests.rig.site import HOOKS, Site
from wordmover import JobError, NotFound


def send(site, task_id=None, task="wordmover.submit", celery=None, **arguments):
    with Celery(broker=site.client.settings.broker_url, set_as_current=False) as app:
        return app.send_task(
            task, kwargs=arguments, queue="wordmover.intake", task_id=task_id, kwargsrepr="-", **celery or {}
        ).id


def raw(site):
    return Redis.from_url(site.client.settings.broker_url)


def arrived(site, job_id):
    return until(lambda: site.client.job(job_id), ignoring=[NotFound])


def test_the_task_id_is_the_job_id_and_sending_twice_makes_one_job(queued):
    task_id = str(uuid.uuid4())
    for _ in range(2):
        send(queued, task_id, kind="score", rows=[["早安", "早安"]], options={"metrics": ["tf_cosine"]})
    corpus = send(queued, kind="dedup", rows=["a", {"text": "a"}], celery={"priority": 9})
    assert list(arrived(queued, task_id).results()) == [{"id": "1", "tf_cosine": 1, "reason": None}]
    assert [row["keep"] for row in arrived(queued, corpus).results()] == [True, False]
    until(lambda: not raw(queued).llen("wordmover.intake"))
    assert queued.query(f"SELECT count(*) FROM pairs WHERE job_id = '{task_id}'") == [(1,)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"kind": "sort", "rows": []}, "expected the keyword arguments"),
        ({"kind": "dedup", "rows": "/etc/hostname"}, "must be lists"),
        ({"kind": "dedup", "rows": ["a"], "options": {"threshold": "high"}}, "threshold"),
        ({"kind": "score", "rows": [["a"]]}, "row 1 has 1 values"),
        ({"kind": "dedup", "rows": ["a"], "celery": {"serializer": "pickle"}}, "must be uncompressed JSON"),
        ({"kind": "dedup", "rows": ["a"], "celery": {"compression": "gzip"}}, "must be uncompressed JSON"),
        ({"task": "other.task"}, "takes only the task"),
        ({"kind": "dedup", "rows": ["a" * 999_999] * 52}, "the limit is 67,108,864"),
    ],
)
def test_a_malformed_task_leaves_a_failed_job_that_says_why(queued, arguments, cause):
    with pytest.raises(JobError, match=cause):
        arrived(queued, send(queued, **arguments)).wait()


def test_garbage_on_the_queue_blocks_nothing(queued):
    raw(queued).lpush("wordmover.intake", b"\xff not a message")
    arrived(queued, send(queued, kind="dedup", rows=["a"])).wait()
    assert any("no Celery task" in job.error for job in queued.client.jobs("failed"))


def test_a_message_survives_a_killed_worker_and_a_database_outage(tmp_path, redis, need):
    need("initdb")
    with Postgres() as postgres, Site(tmp_path, postgres.new_database(), redis.url) as site:
        worker = site.worker()
        with site.client.database.write() as connection:
            connection.exec_driver_sql("LOCK TABLE shards")
            first = send(site, kind="score", rows=samples.pairs(50))
            until(lambda: site.query("SELECT 1 FROM pg_stat_activity WHERE starts_with(query, 'INSERT INTO shards')"))
            worker.kill()
        assert site.query("SELECT * FROM jobs") == []
        worker = site.worker()
        assert len(list(arrived(site, first).results())) == 50

        postgres.kill()
        second = send(site, kind="score", rows=samples.pairs(50))
        until(lambda: worker.log.read_text().count("cannot use the database") >= 2)
        assert redis.connection.llen("wordmover.intake") == 1
        postgres.start()
        assert len(list(arrived(site, second).results())) == 50


def test_values_that_kombu_wraps_arrive_as_they_were_sent(queued):
    ids, tenants, moment = [uuid.uuid4() for _ in range(3)], [uuid.uuid4(), uuid.uuid4()], datetime.now(UTC)
    rows = [
        {"id": row_id, "text": "hello", "tenant": tenants[number % 2], "at": moment, "price": Decimal("1.50")}
        for number, row_id in enumerate(ids)
    ]
    options = {"group_by": "tenant", "time_column": "at", "window": "1h"}
    job = arrived(queued, send(queued, kind="dedup", rows=rows, options=options))
    assert [row["duplicate_of"] for row in job.results()] == [None, None, str(ids[0])]
    assert job.cleaned() == rows[:2]


def test_protocol_1_leaves_a_failed_job_that_asks_for_2(queued):
    with Celery(broker=queued.client.settings.broker_url, set_as_current=False) as app:
        app.conf.task_protocol = 1
        sent = app.send_task("wordmover.submit", kwargs={"kind": "dedup", "rows": ["a"]}, queue="wordmover.intake")
    with pytest.raises(JobError, match="protocol 2"):
        arrived(queued, sent.id).wait()


def test_a_full_disk_or_a_bug_loses_no_message_and_blocks_no_other(tmp_path, postgres, redis):
    (bug := tmp_path / "bug").touch()
    with Site(tmp_path, postgres.new_database(), redis.url, TEST_BUG_WHILE=str(bug), **HOOKS) as site:
        family = psutil.Process(site.worker().popen.pid)
        [sweeper] = until(lambda: [each for each in family.children() if "wordmover_workers.sweeper" in each.cmdline()])
        sweeper.rlimit(psutil.RLIMIT_FSIZE, (2**20, psutil.RLIM_INFINITY))
        large = send(site, kind="score", rows=[["a" * 900_000, "b"]] * 6)
        send(site, "faulty", kind="score", rows=[["a", "b"]])
        arrived(site, send(site, kind="score", rows=[["a", "b"]])).wait()
        until(lambda: site.client.status().held_messages == 2)
        assert len(site.client.jobs()) == 1

        bug.unlink()
        sweeper.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        assert [len(list(arrived(site, job_id).results())) for job_id in (large, "faulty")] == [6, 1]
