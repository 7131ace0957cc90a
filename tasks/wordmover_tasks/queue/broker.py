"""Wake-ups through Redis. A message only says that a model's jobs have a shard to claim.

The database decides which shard, so losing or doubling a message costs nothing but time.
"""

import logging
import ssl
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import kombu
import redis

from wordmover_db import shards
from wordmover_db.database import Database
from wordmover_engine.errors import Unavailable
from wordmover_tasks.queue.redis_url import RedisAddress

RUN_TASK = "wordmover.run_shard"
INTAKE_QUEUE = "wordmover.intake"
# Messages that could not be taken in, for a cause that is not theirs.
HELD_LIST = "wordmover.intake.held"

# Without time-outs, and with retries, a frozen Redis would hang its callers.
_IMPATIENT = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
_MOST_WAITING = 500
OLDEST_REDIS = 6

# redis-py's warning about an old server would come before the error that says what to do.
logging.getLogger("redis.connection").addFilter(lambda record: "support HELLO" not in str(record.msg))


class BrokerUnavailable(Unavailable):
    """Redis is down, frozen or full."""


class BrokerRefused(BrokerUnavailable):
    """Redis is there, but cannot be used as it is set up. Waiting would not help."""


def queue_of(model: str) -> str:
    """A queue for each model, so that only workers that have it are woken."""
    return f"wordmover.model.{model}"


class Broker:
    """One kombu channel, which threads take in turn. It is opened again after any error."""

    def __init__(self, address: RedisAddress) -> None:
        self._address, self._lock = address, threading.RLock()
        self._connection: Any = None
        # Why the last wake-up failed.
        self.problem: str | None = None

    @contextmanager
    def channel(self) -> Iterator[Any]:
        with self._lock:
            try:
                if self._connection is None:
                    options = _IMPATIENT | self._address.socket
                    self._connection = kombu.Connection(
                        self._address.url, ssl=self._address.tls, transport_options=options
                    )
                yield self._connection.default_channel
            except (redis.RedisError, kombu.exceptions.OperationalError) as error:
                self.close()
                raise _explained(error) from None

    def check(self) -> None:
        with self.channel() as channel:
            try:
                version = str(channel.client.info("server").get("redis_version", ""))
            except redis.ResponseError:  # Some hosts withhold INFO.
                return
        if (major := version.partition(".")[0]).isdecimal() and int(major) < OLDEST_REDIS:
            raise BrokerRefused(
                f"this is Redis {version}, and wordmover needs Redis {OLDEST_REDIS} or newer; upgrade it"
            )

    def wake(self, database: Database) -> bool:
        """Top each queue up to one message for each claimable shard. False if Redis cannot be used."""
        claimable: Counter[str] = Counter()
        with database.read() as connection:
            for job in shards.open_jobs(connection):
                claimable[job.model] += job.shards
        try:
            for model, count in claimable.items():
                self._top_up(model, min(count, _MOST_WAITING))
        except BrokerUnavailable as error:
            self.problem = str(error)
            return False
        return True

    def _top_up(self, model: str, count: int) -> None:
        with self.channel() as channel:
            producer, queue = kombu.Producer(channel, serializer="json", auto_declare=False), queue_of(model)
            missing = count - channel.client.llen(queue)
            with producer.batch():
                for _ in range(missing):
                    headers = {"lang": "py", "task": RUN_TASK, "id": str(uuid.uuid4()), "ignore_result": True}
                    producer.publish([[model], {}, {}], routing_key=queue, headers=headers)

    def depth(self, models: set[str]) -> tuple[int, int]:
        """How many messages wait, and how many are held."""
        with self.channel() as channel:
            waiting = sum(map(channel.client.llen, (*map(queue_of, models), *intake_lists(channel))))
            return waiting, channel.client.llen(HELD_LIST)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(redis.RedisError, OSError):
                connection.collect()


def intake_lists(channel: Any) -> list[str]:
    """kombu keeps a list for each band of priorities."""
    return [
        f"{INTAKE_QUEUE}{channel.sep}{priority}" if priority else INTAKE_QUEUE for priority in channel.priority_steps
    ]


def _explained(error: BaseException) -> BrokerUnavailable:
    causes = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    if certificate := next((cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)), None):
        return BrokerRefused(
            f"the certificate of Redis cannot be verified ({certificate.verify_message}); "
            "if your own authority signed it, add ?ssl_ca_certs=FILE to the broker URL"
        )
    refused = any(isinstance(cause, redis.AuthenticationError | FileNotFoundError) for cause in causes)
    return (BrokerRefused if refused or "DB index" in str(error) else BrokerUnavailable)(f"cannot use Redis: {error}")
