"""A Celery worker. `wordmover worker` and `celery -A wordmover_workers.worker worker` both start here."""

import logging
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from typing import Any

from celery import bootsteps, signals
from threadpoolctl import threadpool_limits

from wordmover_db.database import Database, DatabaseRefused, DatabaseUnavailable
from wordmover_db.migrate import migrate
from wordmover_engine.errors import InputError, ModelError, WordmoverError
from wordmover_engine.models.store import DEFAULT_MODEL
from wordmover_tasks import shared_model
from wordmover_tasks.queue.app import app, settings, worker_name
from wordmover_tasks.queue.broker import Broker, BrokerRefused, BrokerUnavailable, queue_of
from wordmover_workers.preload import preload

_CHECK_SECONDS = 2.0

log = logging.getLogger("wordmover")
app.conf.task_default_queue = queue_of(DEFAULT_MODEL)


def _check_broker() -> None:
    """Celery waits for a Redis that is still starting, but would wait as well for one that will never let it in."""
    if not settings.broker_url:
        raise InputError("a worker needs WORDMOVER_BROKER_URL, such as redis://localhost:6379/0")
    with closing(Broker(settings.redis)) as broker:
        try:
            broker.check()
        except BrokerRefused:
            raise
        except BrokerUnavailable as error:
            log.warning("waiting: %s", error)


def _prepare_database() -> None:
    """Waits for a database that is still starting. A worker with its own models can do without the default."""
    database = Database(settings.database_url)
    while True:
        try:
            migrate(database)
            shared_model.obtain(database, settings.models)
        except DatabaseUnavailable as error:
            if isinstance(error, DatabaseRefused):
                raise
            log.warning("waiting: %s", error)
            time.sleep(_CHECK_SECONDS)
            continue
        except ModelError as error:
            if not settings.models.names():
                raise
            log.warning("running without the default model: %s", error)
        database.close()
        return


@signals.celeryd_init.connect  # type: ignore[untyped-decorator]
def _before_the_pool(**_arguments: Any) -> None:
    worker_name()
    try:
        _check_broker()
        _prepare_database()
        preload(settings.models, list(settings.models.names().values()))
    except WordmoverError as error:
        sys.exit(f"Error: {error}")  # Celery would log any other exception here, and carry on.


@signals.after_setup_logger.connect  # type: ignore[untyped-decorator]
def _quieten_celery(**_arguments: Any) -> None:
    for name in ("celery.app.trace", "celery.worker.strategy"):
        logging.getLogger(name).setLevel(logging.WARNING)


@signals.worker_process_init.connect  # type: ignore[untyped-decorator]
def _in_each_child(**_arguments: Any) -> None:
    threadpool_limits(1)


class Sweeper(bootsteps.StartStopStep):  # type: ignore[misc]
    """Keeps the sweeper running, and listens to the queue of each model as it appears in the cache."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    process: subprocess.Popen[bytes] | None = None
    timer: Any = None

    def start(self, consumer: Any) -> None:
        self._check(consumer)
        self.timer = consumer.timer.call_repeatedly(_CHECK_SECONDS, self._check, (consumer,))

    def _check(self, consumer: Any) -> None:
        if self.process is None or self.process.poll() is not None:
            arguments = map(str, (worker_name(), os.getpid(), consumer.controller.concurrency))
            self.process = subprocess.Popen([sys.executable, "-P", "-m", "wordmover_workers.sweeper", *arguments])
        for queue in map(queue_of, settings.models.names()):
            if not consumer.task_consumer.consuming_from(queue):
                consumer.add_task_queue(queue)

    def stop(self, consumer: Any) -> None:
        if self.timer:
            self.timer.cancel()

    def shutdown(self, consumer: Any) -> None:
        self.stop(consumer)
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_CHECK_SECONDS)


app.steps["consumer"].add(Sweeper)


def main(concurrency: int | None) -> None:
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=INFO"]
    app.worker_main(["--quiet", "worker", f"--concurrency={concurrency or settings.concurrency}", *quiet])
