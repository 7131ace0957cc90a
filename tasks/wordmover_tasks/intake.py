"""Jobs sent as the Celery task `wordmover.submit` by producers that have only Redis.

Such a message is the only copy of its job. It is read in place, and removed only after the SQL commit.
Celery's own late acknowledgement is not used: it redelivers slowly, and can stop a worker when Redis drops.
"""

import base64
import hashlib
import json
import logging
import re
from typing import Any

import redis

from wordmover_db import jobs
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_engine.errors import InputError, WordmoverError
from wordmover_tasks import limits
from wordmover_tasks.blocks import Origin, blocks_of
from wordmover_tasks.broker import INTAKE_LISTS, INTAKE_QUEUE
from wordmover_tasks.cells import storable
from wordmover_tasks.columns import ONE_TEXT
from wordmover_tasks.options import JOB_KINDS, parse
from wordmover_tasks.submit import Submission, submit

SUBMIT_TASK = "wordmover.submit"

# Only saves double work: two workers that take one message store one job.
_CLAIM_MILLISECONDS = 5000
_JOB_ID = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}", re.ASCII)

log = logging.getLogger("wordmover")


def take_in(broker: redis.Redis, database: Database) -> bool:
    """Turn the oldest message into a job, and tell whether there was one to take."""
    waiting = broker.pipeline(transaction=False)
    for name in INTAKE_LISTS:
        waiting.llen(name)
    for name, length in zip(INTAKE_LISTS, waiting.execute(), strict=True):
        if length and broker.set(f"{name}.claim", "", nx=True, px=_CLAIM_MILLISECONDS):
            try:
                if (message := broker.lindex(name, -1)) is not None:
                    _store(database, bytes(message))  # type: ignore[arg-type]
                    broker.lrem(name, -1, message)  # type: ignore[arg-type]
            finally:
                broker.delete(f"{name}.claim")
            return True
    return False


def _store(database: Database, message: bytes) -> None:
    job_id = hashlib.sha256(message).hexdigest()[:20]
    try:
        envelope = json.loads(message)
        task_id = str(envelope["headers"]["id"])
        if not _JOB_ID.fullmatch(task_id):
            raise InputError("the task id must be at most 64 letters, digits, dots, colons, hyphens or underscores")
        job_id = task_id
        submit(database, _submission(envelope, len(message)), job_id)
        log.info("job=%s taken in", job_id)
    except DatabaseUnavailable:
        raise
    except Exception as error:  # Whatever is wrong with one message, it must not block those behind it.
        cause = f"the message is no Celery task in JSON, protocol 2 ({type(error).__name__})"
        cause = str(error) if isinstance(error, WordmoverError) else cause
        with database.write() as connection:
            if jobs.add(
                connection, job_id, kind="unknown", options={}, layout={}, model="", row_count=0, reference_count=0
            ):
                jobs.end(connection, job_id, "failed", storable(cause))
        log.warning("job=%s refused", job_id)


def _submission(envelope: dict[str, Any], size: int) -> Submission:
    if size > limits.MESSAGE_BYTES:
        raise InputError(f"the message has {size:,} bytes; the limit is {limits.MESSAGE_BYTES:,}. Send several jobs")
    if envelope["headers"]["task"] != SUBMIT_TASK:
        raise InputError(f"the queue {INTAKE_QUEUE} takes only the task {SUBMIT_TASK}")
    if envelope["content-type"] != "application/json" or envelope["headers"].get("compression"):
        raise InputError("the message must be uncompressed JSON; send it with serializer='json'")
    encoded = envelope["properties"].get("body_encoding") == "base64"
    positional, named = json.loads(base64.b64decode(envelope["body"]) if encoded else envelope["body"])[:2]
    if (
        positional
        or named.keys() - {"kind", "rows", "reference", "options"}
        or named.get("kind") not in list(JOB_KINDS)
    ):
        raise InputError(
            f"expected the keyword arguments kind ({', '.join(JOB_KINDS)}), rows, and optionally reference and options"
        )
    rows, reference = named.get("rows"), named.get("reference")
    if not isinstance(rows, list) or not isinstance(reference, list | None):
        raise InputError("rows and reference must be lists")
    options = parse(JOB_KINDS[named["kind"]], named.get("options") or {})
    second = None if reference is None else blocks_of(reference, Origin(bare=ONE_TEXT))
    return Submission(options, blocks_of(rows, Origin(bare=options.expected.bare)), second)
