"""The Celery app and its one task. wordmover_workers.worker adds what a worker needs around it."""

import logging
import os
import time
from functools import cache

from billiard import current_process
from celery import Celery

from wordmover_db import fleet
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_tasks.queue import broker
from wordmover_tasks.queue.redis_url import RedisAddress
from wordmover_tasks.running.run import Ran, ShardRunner
from wordmover_tasks.settings import Settings

_STEP_BACK_SECONDS = 0.25

settings = Settings.from_environment()
_redis = settings.redis if settings.broker_url else RedisAddress("", None, {})
app = Celery("wordmover", set_as_current=False)
app.conf.update(
    # These outrank CELERY_BROKER_URL, which may be set for another app.
    broker_read_url=_redis.url,
    broker_write_url=_redis.url,
    broker_use_ssl=_redis.tls,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}
    | _redis.socket,
    accept_content=["json"],
    task_ignore_result=True,
    # Leases in SQL recover lost work. Late acknowledgement would add nothing, and can stop a worker.
    task_acks_late=False,
    worker_disable_prefetch=True,
    worker_prefetch_multiplier=1,
    worker_concurrency=settings.concurrency,
    worker_enable_remote_control=False,
    worker_proc_alive_timeout=120,
    worker_log_format="%(asctime)s %(levelname)s %(processName)s %(message)s",
)


def worker_name() -> str:
    """The same in all processes of one worker, whether they are forked or spawned."""
    return os.environ.setdefault("WORDMOVER_WORKER_NAME", fleet.new_worker_name())


@cache
def _connections(process: int) -> tuple[ShardRunner, broker.Broker]:
    name = f"{worker_name()}/{process}"
    # In Celery's other pools, the task runs in the worker's own process.
    in_a_child = current_process().name != "MainProcess"
    return ShardRunner(settings, Database(settings.database_url, name), name, replaceable=in_a_child), broker.Broker(
        _redis
    )


@app.task(name=broker.RUN_TASK)  # type: ignore[untyped-decorator]
def run_shard(model: str) -> None:
    runner, connection = _connections(os.getpid())
    try:
        outcome = runner.run_next(model)
        if outcome in (Ran.OPENED_MORE, Ran.NOT_HERE):
            connection.wake(runner.database)
        if outcome is Ran.NOT_HERE:  # Or this process would use up the wake-ups of those that can do the work.
            time.sleep(_STEP_BACK_SECONDS)
    except DatabaseUnavailable as error:
        logging.getLogger("wordmover").warning("%s", error)
