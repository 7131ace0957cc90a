"""The Celery app and its one task. wordmover_workers.worker adds what a worker needs around it."""

import logging
import os
import secrets
import socket
from functools import cache

import redis
from celery import Celery

from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_tasks import broker
from wordmover_tasks.run import Ran, ShardRunner
from wordmover_tasks.settings import Settings

settings = Settings.from_environment()
app = Celery("wordmover", set_as_current=False)
app.conf.update(
    # These outrank CELERY_BROKER_URL, which may be set for another app.
    broker_read_url=settings.broker_url,
    broker_write_url=settings.broker_url,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True},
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
    return os.environ.setdefault("WORDMOVER_WORKER_NAME", f"{socket.gethostname()[:32]}-{secrets.token_hex(4)}")


@cache
def _connections(process: int) -> tuple[ShardRunner, redis.Redis]:
    name = f"{worker_name()}/{process}"
    return ShardRunner(settings, Database(settings.database_url, name), name), broker.connect(str(settings.broker_url))


@app.task(name=broker.RUN_TASK)  # type: ignore[untyped-decorator]
def run_shard(model: str) -> None:
    runner, connection = _connections(os.getpid())
    try:
        if runner.run_next(model) is Ran.OPENED_MORE:
            broker.wake(connection, runner.database)
    except DatabaseUnavailable as error:
        logging.getLogger("wordmover").warning("%s", error)
