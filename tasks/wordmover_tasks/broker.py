"""Wake-ups through Redis. A message only says that a model's jobs have a shard to claim.

The database decides which shard, so losing or doubling a message costs nothing but time.
"""

import base64
import json
import uuid
from collections import Counter
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from wordmover_db import shards
from wordmover_db.database import Database

RUN_TASK = "wordmover.run_shard"
INTAKE_QUEUE = "wordmover.intake"
# Celery keeps a list for each band of priorities.
INTAKE_LISTS = (INTAKE_QUEUE, *(f"{INTAKE_QUEUE}\x06\x16{priority}" for priority in (3, 6, 9)))

_TIMEOUT_SECONDS = 2
_MOST_WAITING = 500


def queue_of(model: str) -> str:
    """A queue for each model, so that only workers that have it are woken."""
    return f"wordmover.model.{model}"


def connect(url: str) -> redis.Redis:
    """Without time-outs, and with retries, a frozen Redis would hang its callers."""
    return redis.Redis.from_url(
        url, socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 0)
    )


def _wake_up(model: str) -> str:
    """A Celery task message. Written directly, it spares producers Celery's start-up time."""
    task_id = str(uuid.uuid4())
    message: dict[str, Any] = {
        "body": base64.b64encode(json.dumps([[model], {}, {}]).encode()).decode(),
        "content-encoding": "utf-8",
        "content-type": "application/json",
        "headers": {"lang": "py", "task": RUN_TASK, "id": task_id, "ignore_result": True},
        "properties": {
            "body_encoding": "base64",
            "delivery_tag": task_id,
            "delivery_info": {"exchange": "", "routing_key": queue_of(model)},
        },
    }
    return json.dumps(message)


def wake(broker: redis.Redis, database: Database) -> bool:
    """Top each queue up to one message for each claimable shard. False if Redis cannot be reached."""
    claimable: Counter[str] = Counter()
    with database.read() as connection:
        for job in shards.open_jobs(connection):
            claimable[job.model] += job.shards
    try:
        for model, count in claimable.items():
            if (missing := min(count, _MOST_WAITING) - broker.llen(queue_of(model))) > 0:
                broker.lpush(queue_of(model), *(_wake_up(model) for _ in range(missing)))
    except redis.RedisError:
        return False
    return True


def queue_depth(broker: redis.Redis, models: set[str]) -> int:
    return sum(broker.llen(name) for name in (*map(queue_of, models), *INTAKE_LISTS))
