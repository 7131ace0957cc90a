"""Producers that have only a Celery client and Redis."""

import uuid

import pytest
from celery import Celery

from tests.rig import samples
from tests.rig.servers import Postgres, until
from tests.rig.site import Site
from wordmover import JobError, NotFound


def send(site, task_id=None, task="wordmover.submit", celery=None, **arguments):
    with Celery(broker=site.client.settings.broker_url, set_as_current=False) as app:
        return app.send_task(
            task, kwargs=arguments, queue="wordmover.intake", task_id=task_id, kwargsrepr="-", **celery or {}
        ).id


def arrived(site, job_id):
    return until(lambda: site.client.job(job_id), ignoring=[NotFound])


def test_the_task_id_is_the_job_id_and_sending_twice_makes_one_job(queued):
    task_id = str(uuid.uuid4())
    for _ in range(2):
        send(queued, task_id, kind="score", rows=[["早安", "早安"]], options={"metrics": ["tf_cosine"]})
    corpus = send(queued, kind="dedup", rows=["a", {"text": "a"}], celery={"priority": 9})
    assert list(arrived(queued, task_id).results()) == [{"id": "1", "tf_cosine": 1, "reason": None}]
    assert [row["keep"] for row in arrived(queued, corpus).results()] == [True, False]
    until(lambda: not queued.client.dispatch.broker.llen("wordmover.intake"))
    assert queued.query(f"SELECT count(*) FROM pairs WHERE job_id = '{task_id}'") == [(1,)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"kind": "sort", "rows": []}, "expected the keyword arguments"),
        ({"kind": "dedup", "rows": "/etc/hostname"}, "must be lists"),
        ({"kind": "dedup", "rows": ["a"], "options": {"threshold": "high"}}, "threshold"),
        ({"kind": "score", "rows": [["a"]]}, "row 1 has 1 values"),
        ({"kind": "dedup", "rows": ["a"], "celery": {"serializer": "pickle"}}, "must be uncompressed JSON"),
        ({"task": "other.task"}, "takes only the task"),
        ({"kind": "dedup", "rows": ["a" * 999_999] * 52}, "the limit is 67,108,864"),
    ],
)
def test_a_malformed_task_leaves_a_failed_job_that_says_why(queued, arguments, cause):
    with pytest.raises(JobError, match=cause):
        arrived(queued, send(queued, **arguments)).wait()


def test_garbage_on_the_queue_blocks_nothing(queued):
    queued.client.dispatch.broker.lpush("wordmover.intake", b"\xff not a message")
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
