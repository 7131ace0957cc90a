"""Faults for a running service. Each strikes while a shard is held at a gate, and yields to let that shard go on.

It then puts back only what an operator would have to.
"""

import signal
import time
from contextlib import suppress

import psutil

from tests.rig.servers import until
from wordmover_tasks.queue import broker

LEASE_SECONDS = 2


def kill_child(_service, held):
    held.child.kill()
    yield


def kill_worker(service, held):
    service.replace(held.worker)
    yield


def kill_all_workers(service, _held):
    for worker in service.workers:
        worker.kill()
    for worker in list(service.workers):
        service.replace(worker)
    yield


def freeze_worker(service, held):
    held.worker.signal(signal.SIGSTOP)
    yield
    if service.postgres or held.moment == "computing":
        held.job.wait(60)  # The other worker must finish it, whatever locks the frozen one holds.
    else:
        time.sleep(LEASE_SECONDS + 0.5)
    held.worker.signal(signal.SIGCONT)
    until(lambda: f"shard={held.shard} " in held.worker.log.read_text())


def cancel_and_retry(_service, held):
    assert held.job.cancel()
    yield
    held.job.retry()


def kill_redis(service, _held):
    service.redis.kill()
    yield
    time.sleep(0.3)
    service.redis.start()


def flush_redis(service, _held):
    service.redis.connection.flushall()
    yield


def freeze_redis(service, _held):
    service.redis.process.send_signal(signal.SIGSTOP)
    yield
    time.sleep(2.2)
    service.redis.process.send_signal(signal.SIGCONT)


def deliver_twice(service, _held):
    """Every wake-up that there is, and some for which there is no shard."""
    service.site.client.dispatch.broker._top_up("default", 3)
    queue = broker.queue_of("default")
    if messages := service.redis.connection.lrange(queue, 0, -1):
        service.redis.connection.lpush(queue, *messages)
    yield


def restart_postgres(service, _held):
    service.postgres.kill()
    yield
    time.sleep(0.3)
    service.postgres.start()


def make_read_only(service, _held):
    name = service.site.database_url.rpartition("/")[2]
    service.postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    service.postgres.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    yield
    time.sleep(1.2)
    service.postgres.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    service.site.client.database.close()


def fill_disk(service, _held):
    """No worker process can write to any file for a while."""
    children = [child for worker in service.workers for child in worker.children()]

    def limit(size):
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    limit(0)
    yield
    time.sleep(1.2)
    limit(psutil.RLIM_INFINITY)


_ANYWHERE = [
    kill_child,
    kill_worker,
    kill_all_workers,
    freeze_worker,
    cancel_and_retry,
    kill_redis,
    flush_redis,
    freeze_redis,
    deliver_twice,
]
FAULTS = {"postgresql": [*_ANYWHERE, restart_postgres, make_read_only], "sqlite": [*_ANYWHERE, fill_disk]}
