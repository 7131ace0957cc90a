"""Leases on shards. A shard may run twice; only the holder of its latest attempt can store the result.

Every transaction locks the job's row before any shard's, so none can deadlock.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import ColumnElement, Connection, bindparam

from wordmover_db import jobs
from wordmover_db.database import CLOCK, Database, Query, Row
from wordmover_db.jobs import RECORD_COLUMNS, JobRecord
from wordmover_db.schema import ACTIVE, REVIEW, Collection, Job, Shard

# A lease that has already run out: the shard is free at once, and its last attempt counts as a failure.
_LOST = 1.0


class Part(NamedTuple):
    """One of the equal parts of a stage that is not cut by rows. Numbers start at 0."""

    number: int
    among: int


class Span(NamedTuple):
    """The work of a shard. Stages run in the order of their `step`. Its rows may be those of the `reference`."""

    stage: str
    step: int
    reference: bool
    scope: range | Part
    seconds: float


@dataclass(frozen=True)
class Lease:
    job: JobRecord
    shard_id: int
    attempt: int
    failures: int
    error: str | None
    stage: str
    _stored: Row

    def span(self, by_rows: bool) -> Span:
        """The table holds either kind of scope as `start` and `stop`; only the stage knows which."""
        shard = self._stored
        scope = (range if by_rows else Part)(shard.start, shard.stop)
        return Span(shard.stage, shard.step, shard.reference, scope, shard.work)


def _columns_of(span: Span) -> dict[str, Any]:
    start, stop = (span.scope.start, span.scope.stop) if isinstance(span.scope, range) else span.scope
    place = {"stage": span.stage, "step": span.step, "reference": span.reference}
    return place | {"start": start, "stop": stop, "work": span.seconds}


class Progress(NamedTuple):
    shards: int
    done: int
    running: int
    share: float
    error: str | None


class LeaseLost(Exception):
    """The job has ended, or another process has taken the shard."""


_ACTIVE = sql.or_(*(Job.status == status for status in ACTIVE))
_FREE = sql.and_(~Shard.done, Shard.lease_until < CLOCK)
_CLAIMABLE = (Shard.job_id == Job.id, Shard.stage == Job.stage, _FREE)
_CLAIMABLE_COUNT = sql.select(sql.func.count()).where(*_CLAIMABLE).scalar_subquery()
_LAST_LEASE = sql.select(sql.func.max(Shard.lease_until)).where(*_CLAIMABLE).scalar_subquery()
_COLLECTION_HOLDER = sql.select(Collection.holder).where(Collection.name == Job.collection).scalar_subquery()
# Decisions bind the batches that come after them.
_EARLIER = sql.orm.aliased(Job)
_FIRST_REVIEW = (
    sql.select(_EARLIER.id)
    .where(_EARLIER.status.in_(ACTIVE), _EARLIER.collection == Job.collection, _EARLIER.kind == REVIEW)
    .where(_EARLIER.created_at <= Job.created_at)
    .order_by(_EARLIER.created_at, _EARLIER.id)
    .limit(1)
    .scalar_subquery()
)
_OPEN = (
    sql.select(Job.id, Job.model, Job.model_fingerprint)
    .add_columns(_CLAIMABLE_COUNT.label("shards"), _LAST_LEASE.label("last_lease"))
    .where(_ACTIVE, _CLAIMABLE_COUNT > 0, sql.func.coalesce(_COLLECTION_HOLDER, _FIRST_REVIEW, Job.id) == Job.id)
    .order_by(Job.served_at, Job.created_at)
)
_JOB = sql.and_(Job.id == bindparam("job"), _ACTIVE)
_SERVE = (
    sql.update(Job)
    .where(_JOB, sql.func.coalesce(Job.model_fingerprint, bindparam("fingerprint")) == bindparam("fingerprint"))
    .values(
        status="running",
        served_at=CLOCK,
        model_fingerprint=bindparam("fingerprint"),
        started_at=sql.func.coalesce(Job.started_at, bindparam("now", type_=Job.started_at.type)),
    )
    .returning(*RECORD_COLUMNS)
)
_NEXT_FREE = sql.select(sql.func.min(Shard.id)).where(
    Shard.job_id == bindparam("job"), Shard.stage == bindparam("at"), _FREE
)
_TAKE = (
    sql.update(Shard)
    .where(Shard.id == _NEXT_FREE.correlate(None).scalar_subquery())
    .values(
        attempt=Shard.attempt + 1,
        failures=Shard.failures + sql.case((Shard.lease_until > 0, 1), else_=0),
        lease_until=CLOCK + bindparam("seconds"),
        worker=bindparam("holder"),
    )
    .returning(Shard.__table__)
)
_HELD = sql.and_(Shard.id == bindparam("shard"), Shard.attempt == bindparam("held"), ~Shard.done)
_LOCK_JOB = sql.select(Job.id).where(_JOB).with_for_update()
_FINISH = sql.update(Shard).where(_HELD).values(done=True, lease_until=0, error=None)
_NEXT_STAGE = sql.select(Shard.stage).where(Shard.job_id == bindparam("job"), ~Shard.done).order_by(Shard.step).limit(1)
_INSERT = sql.insert(Shard)


def add(connection: Connection, job_id: str, spans: Sequence[Span], failures: int = 0) -> None:
    connection.execute(_INSERT, [{"job_id": job_id, "failures": failures, **_columns_of(span)} for span in spans])


def count(connection: Connection, job_id: str, stage: str) -> int:
    return connection.execute(
        sql.select(sql.func.count()).where(Shard.job_id == job_id, Shard.stage == stage)
    ).scalar_one()


def _run_by(runner: str) -> ColumnElement[bool]:
    """A runner's own jobs, and those that go before them on a collection."""
    own = sql.orm.aliased(Job)
    awaited = sql.select(own.collection).where(own.runner == runner, own.status.in_(ACTIVE))
    goes_first = (Job.kind == REVIEW) | (Job.id == _COLLECTION_HOLDER)
    return (Job.runner == runner) | (goes_first & Job.collection.in_(awaited))


@cache
def _open_query(runner: str | None) -> Query:
    return _OPEN.where(_run_by(runner)) if runner else _OPEN


def open_jobs(connection: Connection, runner: str | None = None) -> Sequence[Row]:
    """The jobs that have a shard to claim, least recently served first, so that all of them advance."""
    return connection.execute(_open_query(runner)).all()


def runner_has_work(connection: Connection, runner: str) -> bool:
    return connection.scalar(sql.select(Job.id).where(_ACTIVE, Job.runner == runner).limit(1)) is not None


def claim(database: Database, candidate: Row, fingerprint: str, worker: str, seconds: float) -> Lease | None:
    """Lease the next shard of one of the open jobs, unless others were faster."""
    if candidate.last_lease and not database.file:
        _end_stale_sessions(database, candidate.id, worker)
    with database.write() as connection:
        served = {"job": candidate.id, "fingerprint": fingerprint, "now": datetime.now(UTC)}
        row = connection.execute(_SERVE, served).first()
        if row is None:
            return None
        job = JobRecord(**row._asdict())
        if job.collection and not _hold_collection(connection, job):
            return None
        shard = connection.execute(
            _TAKE, {"job": job.id, "at": job.stage, "seconds": seconds, "holder": worker}
        ).first()
        if shard is None:
            return None
        return Lease(job, shard.id, shard.attempt, shard.failures, shard.error, shard.stage, shard)


def _end_stale_sessions(database: Database, job_id: str, worker: str) -> None:
    """A process that froze while writing would block its successor on the rows that it had inserted."""
    sessions = sql.table("pg_stat_activity", *map(sql.column, ("pid", "application_name", "usename", "xact_start"))).c
    lost = sql.select(Shard.worker).where(
        Shard.job_id == job_id, _FREE, Shard.lease_until > _LOST, Shard.worker != worker
    )
    with database.read() as connection:
        connection.execute(
            sql.select(sql.func.pg_terminate_backend(sessions.pid)).where(
                sessions.application_name.in_(lost),
                sessions.usename == sql.func.current_user(),
                sessions.xact_start.is_not(None),
            )
        )


def _hold_collection(connection: Connection, job: JobRecord) -> bool:
    free = sql.func.coalesce(Collection.holder, job.id) == job.id
    held = connection.execute(
        sql.update(Collection).where(Collection.name == job.collection, free).values(holder=job.id)
    )
    return held.rowcount == 1


def _set(connection: Connection, lease: Lease, **values: Any) -> bool:
    held = {"shard": lease.shard_id, "held": lease.attempt}
    return connection.execute(sql.update(Shard).where(_HELD).values(values), held).rowcount == 1


def renew(database: Database, lease: Lease, seconds: float) -> bool:
    with database.write() as connection:
        return _set(connection, lease, lease_until=CLOCK + seconds)


def is_held(database: Database, lease: Lease) -> bool:
    """False once its job has ended, or the shard has passed on."""
    query = sql.select(Shard.id).where(_HELD, sql.exists().where(_JOB))
    with database.read() as connection:
        return bool(connection.scalar(query, {"shard": lease.shard_id, "held": lease.attempt, "job": lease.job.id}))


def release(database: Database, lease: Lease, error: str | None = None, failed: bool = False) -> None:
    with database.write() as connection:
        _set(connection, lease, lease_until=_LOST if failed else 0, error=error, attempt=lease.attempt + 1)


def expire_leases(database: Database, family: str, is_alive: Callable[[str], bool]) -> None:
    """Free at once the shards of a worker's dead processes, whose names start with `family`."""
    with database.read() as connection:
        active = connection.scalars(sql.select(Job.id).where(Job.status == "running")).all()
        running = sql.select(Shard.worker).where(Shard.job_id.in_(active), ~Shard.done, Shard.lease_until > _LOST)
        holders = connection.scalars(running.where(Shard.worker.startswith(family, autoescape=True))).all()
    for dead in (holder for holder in holders if holder and not is_alive(holder)):
        with database.write() as connection:
            connection.execute(
                sql.update(Shard)
                .where(Shard.worker == dead, ~Shard.done, Shard.lease_until > _LOST)
                .values(lease_until=_LOST, error="its process died")
            )


def _fence(connection: Connection, lease: Lease) -> None:
    active = connection.scalar(_LOCK_JOB, {"job": lease.job.id})
    if not active or connection.execute(_FINISH, {"shard": lease.shard_id, "held": lease.attempt}).rowcount != 1:
        raise LeaseLost


def finish(database: Database, lease: Lease, store: Callable[[Connection], dict[str, Any] | None]) -> bool:
    """Store a shard's result and mark it done, as one. True if that opened a stage or freed a collection.

    The fence comes last, so that shards of one job write side by side and leases stay renewable meanwhile.
    """
    with database.write() as connection:
        summary = store(connection)
        _fence(connection, lease)
        if summary:
            jobs.update(connection, lease.job.id, summary=summary)
        stage = connection.scalar(_NEXT_STAGE, {"job": lease.job.id})
        if stage is None:
            jobs.end(connection, lease.job.id, "succeeded")
            return lease.job.collection is not None
        if stage != lease.stage:
            jobs.update(connection, lease.job.id, stage=stage)
        return stage != lease.stage


def fail(database: Database, lease: Lease, error: str) -> None:
    with database.write() as connection:
        connection.execute(_LOCK_JOB, {"job": lease.job.id})
        if _set(connection, lease, lease_until=0, error=error):
            jobs.end(connection, lease.job.id, "failed", error)


_PROGRESS = sql.select(
    sql.func.count(),
    sql.func.count().filter(Shard.done),
    sql.func.count().filter(~Shard.done, Shard.lease_until > CLOCK),
    sql.func.coalesce(sql.func.sum(Shard.work).filter(Shard.done) / sql.func.sum(Shard.work), 0.0),
    sql.func.max(Shard.error),
).where(Shard.job_id == bindparam("job"))


def progress(connection: Connection, job_id: str) -> Progress:
    return Progress(*connection.execute(_PROGRESS, {"job": job_id}).one())
