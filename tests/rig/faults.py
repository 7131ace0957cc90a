"""Faults for a running service. Each disturbs it, and then puts back only what an operator would have to."""

import signal
import time
from contextlib import ExitStack, suppress
from typing import NamedTuple

import psutil

from tests.rig import samples
from tests.rig.servers import Postgres, Redis, until
from tests.rig.site import HOOKS, Site
from wordmover_tasks import broker

LEASE_SECONDS = 2
STAGES = ("score", "prepare", "match", "cluster")


class Damage(NamedTuple):
    lost: int
    doubled: int
    changed: int
    struck_in_stage: bool


class Service(ExitStack):
    """Two workers on servers of their own, slowed so that a fault finds a shard in hand."""

    def __init__(self, folder, database):
        super().__init__()
        self.redis = self.enter_context(Redis())
        self.postgres = self.enter_context(Postgres()) if database == "postgresql" else None
        url = self.postgres.new_database() if self.postgres else None
        variables = HOOKS | {"TEST_PAUSE": "0.12", "WORDMOVER_LEASE_SECONDS": str(LEASE_SECONDS)}
        self.site = self.enter_context(Site(folder, url, self.redis.url, **variables))
        self.workers = [self.site.worker(wait=False) for _ in range(2)]
        for worker in self.workers:
            self.site.await_ready(worker)
        self.expected = {kind: list(self.submit(kind).results()) for kind in ("score", "dedup")}

    def submit(self, kind):
        client = self.site.client
        with samples.small_shards(0.003):
            if kind == "score":
                return client.score(samples.pairs(600))
            return client.dedup(samples.titles(600), fast=True)  # Each new process would load the reader.

    def holder(self, job):
        """The worker and the child that hold a shard of the job, or else any."""
        held = self.site.query(f"SELECT worker FROM shards WHERE job_id = '{job.id}' AND NOT done AND lease_until > 1")
        ids = {int(name.rpartition("/")[2]) for (name,) in held}
        pairs = until(lambda: [(w, child) for w in self.workers for child in w.children()], ignoring=[psutil.Error])
        return max(pairs, key=lambda pair: pair[1].pid in ids)

    def replace(self, worker):
        worker.kill()
        self.workers[self.workers.index(worker)] = self.site.worker(wait=False)

    def suffer(self, fault, stage, delay):
        """Run a job, strike `delay` seconds after a shard of the stage is taken, and count the damage."""
        for worker in self.workers:
            self.site.await_ready(worker)
        kind, table = ("score", "scores") if stage == "score" else ("dedup", "members")
        job = self.submit(kind)
        taken = f"SELECT 1 FROM shards WHERE job_id = '{job.id}' AND stage = '{stage}' AND attempt > 0"
        until(lambda: self.site.query(taken))
        time.sleep(delay)
        in_stage = job.status().stage == stage
        fault(self, job)
        rows, expected = list(job.wait(120).results()), self.expected[kind]
        [(stored, distinct)] = self.site.query(
            f"SELECT count(*), count(DISTINCT row_no) FROM {table} WHERE job_id = '{job.id}'"
        )
        changed = sum(row != right for row, right in zip(rows, expected, strict=False))
        return Damage(len(expected) - len(rows), stored - distinct, changed, in_stage)


def kill_child(service, job):
    with suppress(psutil.NoSuchProcess):
        service.holder(job)[1].kill()


def kill_worker(service, job):
    service.replace(service.holder(job)[0])


def kill_all_workers(service, _job):
    for worker in service.workers:
        worker.kill()
    for worker in list(service.workers):
        service.replace(worker)


def freeze_worker(service, job):
    worker = service.holder(job)[0]
    worker.signal(signal.SIGSTOP)
    if service.postgres:
        job.wait(60)  # The other worker must finish it, whatever locks the frozen one holds.
    else:
        time.sleep(LEASE_SECONDS + 1.5)
    worker.signal(signal.SIGCONT)
    time.sleep(0.4)


def kill_redis(service, _job):
    service.redis.kill()
    time.sleep(0.5)
    service.redis.start()


def flush_redis(service, _job):
    service.redis.connection.flushall()


def freeze_redis(service, _job):
    service.redis.process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    service.redis.process.send_signal(signal.SIGCONT)


def deliver_twice(service, _job):
    queue = broker.queue_of("default")
    messages = service.redis.connection.lrange(queue, 0, -1) or [broker._wake_up("default")]
    service.redis.connection.lpush(queue, *messages, *messages)


def restart_postgres(service, _job):
    service.postgres.kill()
    time.sleep(0.5)
    service.postgres.start()


def make_read_only(service, _job):
    name = service.site.database_url.rpartition("/")[2]
    service.postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    service.postgres.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    time.sleep(1.5)
    service.postgres.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    service.site.client.database.close()


def fill_disk(service, _job):
    """No worker process can write to any file for a while."""
    children = [child for worker in service.workers for child in worker.children()]
    for limit, seconds in ((0, 1.5), (psutil.RLIM_INFINITY, 0)):
        for child in children:
            child.rlimit(psutil.RLIMIT_FSIZE, (limit, psutil.RLIM_INFINITY))
        time.sleep(seconds)


_ANYWHERE = [
    kill_child,
    kill_worker,
    kill_all_workers,
    freeze_worker,
    kill_redis,
    flush_redis,
    freeze_redis,
    deliver_twice,
]
FAULTS = {"postgresql": [*_ANYWHERE, restart_postgres, make_read_only], "sqlite": [*_ANYWHERE, fill_disk]}
