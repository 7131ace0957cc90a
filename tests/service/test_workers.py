import json
import signal
import sys
import time

import pytest

from tests.rig import samples
from tests.rig.servers import until
from tests.rig.site import HOOKS, Site

SLOW = HOOKS | {"TEST_PAUSE": "0.1"}


@pytest.fixture
def service(tmp_path, redis):
    with Site(tmp_path, broker_url=redis.url) as site:
        yield site


def workers_of(site, job):
    return {
        name.partition("/")[0]
        for (name,) in site.query(f"SELECT worker FROM shards WHERE job_id = '{job.id}' AND done")
    }


def test_every_runner_gives_the_same_rows_and_a_late_worker_with_an_empty_cache_joins_in(service, embedded, queued):
    texts, pairs = samples.titles(1500), samples.pairs(500)
    expected = [list(job.results()) for job in (embedded.client.dedup(texts), embedded.client.score(pairs))]
    first = service.worker(**SLOW)
    with samples.small_shards():
        assert [list(job.results()) for job in (queued.client.dedup(texts), queued.client.score(pairs))] == expected
        jobs = service.client.dedup(texts), service.client.score(pairs)
    until(lambda: all(workers_of(service, job) for job in jobs))
    first.popen.send_signal(signal.SIGSTOP)
    late = {"WORDMOVER_CACHE": str(service.folder / "empty"), "HF_HUB_OFFLINE": "1"}
    celery = [sys.executable, "-m", "celery", "-A", "wordmover_workers.worker"]
    service.await_ready(service.start("worker", "-c", "1", "-l", "INFO", program=celery, **late))
    first.popen.send_signal(signal.SIGCONT)
    assert [list(job.results()) for job in jobs] == expected
    assert len(workers_of(service, jobs[0])) == 2


def test_a_job_waits_for_a_worker_and_says_which(service):
    job = service.client.score([("red", "blue")], model="own")
    assert "none is alive" in job.status().waiting_for
    assert "no worker is alive" in service.run("status", status=1).stderr
    assert "Waiting for a worker" in service.run("jobs", "wait", job.id, "--timeout", "0.3", status=1).stderr
    service.worker()
    until(lambda: job.status().waiting_for == "a worker that has the model 'own'")
    assert json.loads(service.run("status", "--json").stdout)["oldest_job"] == job.id
    (service.folder / "own.txt").write_text("red 1 0\nblue 0 1\n")
    service.run("models", "import", "own.txt", "--name", "own")
    assert next(job.wait(30).results())["wmd"] == pytest.approx(2**0.5)


def test_a_small_job_overtakes_large_ones_which_both_advance_and_sigterm_loses_no_shard(service):
    worker = service.worker(**SLOW)
    with samples.small_shards():
        large = [service.client.score(samples.pairs(9000)) for _ in range(2)]
    service.client.score([("a", "b")]).wait()
    until(lambda: all(job.status().progress > 0 for job in large))
    assert all(job.status().progress < 0.5 for job in large)
    worker.popen.terminate()
    assert worker.popen.wait(30) == 0
    assert service.query("SELECT * FROM shards WHERE NOT done AND lease_until > 0") == []
    assert service.client.status().workers == []


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGSTOP])
def test_a_job_submitted_while_redis_is_down_runs_when_it_is_back(service, redis, outage):
    service.worker()
    redis.process.send_signal(outage)
    job = service.client.score([("a", "a")])
    assert not job.announced
    redis.kill()
    redis.start()
    assert next(job.wait(60).results())["wmd"] == 0


@pytest.mark.parametrize("kind", ["score", "dedup"])
def test_a_row_that_always_crashes_its_process_gets_a_reason_and_the_others_finish(tmp_path, redis, embedded, kind):
    rows = samples.pairs(40) if kind == "score" else samples.titles(40)
    expected = list(getattr(embedded.client, kind)(rows).results())
    rows.append(("毒药", "a") if kind == "score" else "毒药")
    with Site(tmp_path, broker_url=redis.url * (kind == "score"), TEST_POISON="毒药", **HOOKS) as site:
        if kind == "score":
            site.worker(2)
        (tmp_path / "in.json").write_text(json.dumps(rows))
        *others, poisoned = map(json.loads, site.run(kind, "in.json").stdout.splitlines())
    assert others == expected
    assert "its process died" in poisoned["reason"]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_embedded_run_resumes_and_redoes_no_finished_shard(tmp_path, embedded, interruption):
    pairs = [(a * 400, b * 400) for a, b in samples.pairs(40)]
    (tmp_path / "in.json").write_text(json.dumps(pairs))
    with Site(tmp_path, WORDMOVER_LEASE_SECONDS="2") as site:
        run = site.start("score", "in.json", **HOOKS | {"TEST_PAUSE": "0.5"})
        until(lambda: site.query("SELECT id FROM shards WHERE done"))
        run.signal(interruption)
        run.popen.wait()
        time.sleep(0.2)
        finished = site.query("SELECT id, attempt, worker FROM shards WHERE done")
        [status] = site.client.jobs()
        assert status.status == "running"
        site.run("jobs", "wait", status.id)
        assert set(finished) < set(site.query("SELECT id, attempt, worker FROM shards WHERE done"))
        assert list(site.client.job(status.id).results()) == list(embedded.client.score(pairs).results())


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_producer_killed_in_its_transaction_leaves_nothing(tmp_path, redis, postgres, database):
    script = (
        "import os, wordmover; from wordmover_db import shards; shards.add = lambda *_: os.kill(os.getpid(), 9);"
        "wordmover.Client().score([('a', 'b')] * 50_000)"
    )
    with Site(tmp_path, postgres.new_database() if database == "postgresql" else None, redis.url) as site:
        assert site.start("-c", script, program=[sys.executable]).popen.wait() == -9
        assert site.query("SELECT count(*) FROM jobs") == site.query("SELECT count(*) FROM pairs") == [(0,)]


def test_an_embedded_run_on_a_full_disk_states_the_cause_and_can_be_resumed(tmp_path, redis):
    script = (
        "import resource, sys, wordmover; job = wordmover.Client().job(sys.argv[1]);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)); job.wait()"
    )
    with Site(tmp_path, broker_url=redis.url) as site:
        job = site.client.score(samples.pairs(20_000))
        site.run("models", "prepare")
        site.query("PRAGMA wal_checkpoint(TRUNCATE)")
        cramped = site.start("-c", script, job.id, program=[sys.executable], WORDMOVER_BROKER_URL="")
        assert cramped.popen.wait(120) == 1
        assert "disk I/O error" in cramped.log.read_text().splitlines()[-1]
        site.run("jobs", "wait", job.id, WORDMOVER_BROKER_URL="")
        assert len(list(job.results())) == 20_000
