"""Jobs sent as the Celery task `wordmover.submit` by producers that have only Redis.

Such a message is the only copy of its job. It is read in place, and removed only after the SQL commit.
Celery's own late acknowledgement is not used: it redelivers slowly, and can stop a worker when Redis drops.
"""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kombu.exceptions import DecodeError
from kombu.utils.json import loads

from wordmover_db import jobs
from wordmover_db.database import Database
from wordmover_engine.errors import InputError
from wordmover_tasks import limits
from wordmover_tasks.failures import Failure, cause_of, failure_of, place_of
from wordmover_tasks.kinds import PURPOSES, kind_named
from wordmover_tasks.options import parse
from wordmover_tasks.queue.broker import HELD_LIST, INTAKE_QUEUE, Broker, intake_lists
from wordmover_tasks.reading.blocks import Origin, blocks_of
from wordmover_tasks.reading.cells import storable
from wordmover_tasks.reading.columns import ONE_TEXT
from wordmover_tasks.submitting.encoders import with_prepared_encoder
from wordmover_tasks.submitting.submit import Submission, submit

SUBMIT_TASK = "wordmover.submit"

# Only saves double work: two workers that take one message store one job.
_CLAIM_MILLISECONDS = 5000
_JOB_ID = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}", re.ASCII)
# In one step, and only if no other worker has removed the message meanwhile.
_MOVE = "if redis.call('LREM', KEYS[1], -1, ARGV[1]) > 0 then redis.call('LPUSH', KEYS[2], ARGV[1]) end"

log = logging.getLogger("wordmover")


def take_in(broker: Broker, database: Database) -> bool:
    """Turn the oldest message into a job, and tell whether there was one to take."""
    with broker.channel() as channel:
        client, names = channel.client, intake_lists(channel)
        waiting = client.pipeline(transaction=False)
        for name in names:
            waiting.llen(name)
        for name, length in zip(names, waiting.execute(), strict=True):
            if length and client.set(f"{name}.claim", "", nx=True, px=_CLAIM_MILLISECONDS):
                try:
                    if (message := client.lindex(name, -1)) is None:
                        return True
                    if _settle(database, channel, message):
                        client.lrem(name, -1, message)
                    else:  # Set aside, it blocks none behind it.
                        client.eval(_MOVE, 2, name, HELD_LIST, message)
                finally:
                    client.delete(f"{name}.claim")
                return True
    return False


def release_held(broker: Broker) -> None:
    """Queue the held messages again: another worker, or this one by now, may be able to store them."""
    with broker.channel() as channel:
        for _ in range(channel.client.llen(HELD_LIST)):
            channel.client.rpoplpush(HELD_LIST, INTAKE_QUEUE)


def _settle(database: Database, channel: Any, message: bytes) -> bool:
    """Store the message's job, or a failed one that says what is wrong with it. False if neither can be done now."""
    job_id = hashlib.sha256(message).hexdigest()[:20]
    try:
        job_id, envelope = _opened(channel, message)
        submit(database, _submission(database, envelope, len(message)), job_id)
        log.info("job=%s taken in", job_id)
    except Exception as error:
        failure = failure_of(error)
        if failure is Failure.OUTAGE:
            raise
        if failure is not Failure.FINAL:
            place = place_of(error) if failure is Failure.UNFORESEEN else ""
            log.error("job=%s is held in Redis, to be tried again: %s\n%s", job_id, cause_of(error), place)
            return False
        _refuse(database, job_id, cause_of(error))
    return True


def _refuse(database: Database, job_id: str, cause: str) -> None:
    with database.write() as connection:
        if jobs.add(
            connection, job_id, kind="unknown", options={}, layout={}, model="", row_count=0, reference_count=0
        ):
            jobs.end(connection, job_id, "failed", storable(cause))
    log.warning("job=%s refused", job_id)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, DecodeError) as error:
        raise InputError(f"the message is no Celery task in JSON, protocol 2 ({type(error).__name__})") from None


def _opened(channel: Any, message: bytes) -> tuple[str, Any]:
    """The task's id, and its message as kombu holds it."""
    with _decoding():
        payload = loads(message)
        # kombu would unpack a body of any size at once.
        compressed, headers = payload["headers"].pop("compression", None), payload["headers"]
        task_id = str(headers["id"] if "id" in headers else payload["properties"]["correlation_id"])
        payload["properties"].setdefault("delivery_tag", task_id)
        envelope = channel.Message(payload | {"content-type": None} if compressed else payload, channel=channel)
    if not _JOB_ID.fullmatch(task_id):
        raise InputError("the task id must be at most 64 letters, digits, dots, colons, hyphens or underscores")
    return task_id, envelope


def _submission(database: Database, envelope: Any, size: int) -> Submission:
    if size > limits.MESSAGE_BYTES:
        raise InputError(f"the message has {size:,} bytes; the limit is {limits.MESSAGE_BYTES:,}. Send several jobs")
    if "task" not in envelope.headers:
        raise InputError("the message must be in Celery's protocol 2; leave task_protocol at its default")
    if envelope.headers["task"] != SUBMIT_TASK:
        raise InputError(f"the queue {INTAKE_QUEUE} takes only the task {SUBMIT_TASK}")
    if envelope.content_type != "application/json":
        raise InputError("the message must be uncompressed JSON; send it with serializer='json'")
    with _decoding():
        positional, named = envelope.decode()[:2]
        unknown = named.keys() - {"kind", "rows", "reference", "options"}
    if positional or unknown or named.get("kind") not in list(PURPOSES):
        raise InputError(
            f"expected the keyword arguments kind ({', '.join(PURPOSES)}), rows, and optionally reference and options"
        )
    rows, reference = named.get("rows"), named.get("reference")
    if not isinstance(rows, list) or not isinstance(reference, list | None):
        raise InputError("rows and reference must be lists")
    kind = kind_named(named["kind"])
    options = with_prepared_encoder(database, parse(kind.options, named.get("options") or {}))
    options = kind.completed(database, options)
    second = None if reference is None else blocks_of(reference, Origin(bare=ONE_TEXT))
    return Submission(kind, options, blocks_of(rows, Origin(bare=options.expected.bare)), second)
