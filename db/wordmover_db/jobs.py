"""A job's own row: reading it, ending it, and removing it with all that it stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import insert_new
from wordmover_db.schema import (
    ACTIVE,
    JOB_INPUTS,
    JOB_OUTPUTS,
    REPLAN,
    REVIEW,
    STATISTICS,
    Artifact,
    Base,
    Collection,
    Job,
    Shard,
)
from wordmover_engine.errors import InputError, NotFound

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


@dataclass(frozen=True)
class JobRecord:
    id: str
    kind: str
    status: Status
    stage: str | None
    label: str | None
    options: dict[str, Any]
    layout: dict[str, Any]
    model: str
    model_fingerprint: str | None
    collection: str | None
    row_count: int
    reference_count: int
    summary: dict[str, Any]
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


RECORD_COLUMNS = [getattr(Job, name) for name in JobRecord.__dataclass_fields__]
_FEW = 20
_BY_ID = sql.select(*RECORD_COLUMNS).where(Job.id == sql.bindparam("job_id"))
_STATUS = sql.select(Job.status).where(Job.id == sql.bindparam("job_id"))


def add(connection: Connection, job_id: str, **values: Any) -> bool:
    """Queue a job unless its id is taken, and tell whether it was new."""
    fresh = {"status": "queued", "summary": {}, "served_at": 0.0, "created_at": datetime.now(UTC)}
    return insert_new(connection, Job, id=job_id, **fresh | values)


def find(connection: Connection, job_id: str) -> JobRecord | None:
    row = connection.execute(_BY_ID, {"job_id": job_id}).first() if job_id.isprintable() else None
    return JobRecord(**row._asdict()) if row else None


def get(connection: Connection, job_id: str) -> JobRecord:
    job = find(connection, job_id)
    if job is None:
        raise NotFound(f"there is no job {job_id[:64]!r}")
    return job


def is_active(connection: Connection, job_id: str) -> bool:
    return connection.scalar(_STATUS, {"job_id": job_id}) in ACTIVE


def active_among(connection: Connection, job_ids: Sequence[str]) -> set[str]:
    """Of many jobs, it is quicker to list all active ones."""
    query = sql.select(Job.id).where(Job.status.in_(ACTIVE))
    if len(job_ids) <= _FEW:
        query = query.where(Job.id.in_(list(filter(str.isprintable, job_ids))))
    return set(connection.scalars(query)).intersection(job_ids)


def active_ids(connection: Connection, collection: str | None = None) -> list[str]:
    query = sql.select(Job.id).where(Job.status.in_(ACTIVE)).order_by(Job.created_at)
    return list(connection.scalars(query.filter_by(collection=collection) if collection else query))


def newest(connection: Connection, status: str | None, limit: int, before: str | None) -> list[JobRecord]:
    query = sql.select(*RECORD_COLUMNS).order_by(Job.created_at.desc(), Job.id.desc()).limit(limit)
    # Each decision on a collection makes a job, which is of no interest once it is done.
    query = query.where((Job.kind != REVIEW) | (Job.status != "succeeded"))
    if status:
        query = query.where(Job.status == status)
    if before:
        query = query.where(sql.tuple_(Job.created_at, Job.id) < (get(connection, before).created_at, before))
    return [JobRecord(**row._asdict()) for row in connection.execute(query)]


def count_by_status(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(sql.select(Job.status, sql.func.count()).group_by(Job.status)).all())


def oldest_active(connection: Connection) -> JobRecord | None:
    query = sql.select(*RECORD_COLUMNS).where(Job.status.in_(ACTIVE)).order_by(Job.created_at).limit(1)
    row = connection.execute(query).first()
    return JobRecord(**row._asdict()) if row else None


def finished_before(connection: Connection, moment: datetime) -> list[str]:
    return list(connection.scalars(sql.select(Job.id).where(Job.status.not_in(ACTIVE), Job.finished_at < moment)))


def most_first(counts: Mapping[str, int]) -> dict[str, int]:
    """As a summary has them."""
    return {name: counts[name] for name in sorted(counts, key=lambda name: (-counts[name], name)) if counts[name]}


def update(connection: Connection, job_id: str, **values: Any) -> None:
    connection.execute(sql.update(Job).where(Job.id == job_id).values(values))


def end(connection: Connection, job_id: str, status: str, error: str | None = None) -> bool:
    """End the job if it is still active, and hand on its collection."""
    ended = connection.execute(
        sql.update(Job)
        .where(Job.id == job_id, Job.status.in_(ACTIVE))
        .values(status=status, error=error, stage=None, finished_at=datetime.now(UTC))
        .returning(Job.collection)
    ).first()
    if ended and ended.collection:
        connection.execute(sql.update(Collection).where(Collection.holder == job_id).values(holder=None))
    if ended and status == "succeeded":
        connection.execute(sql.delete(Artifact).where(Artifact.job_id == job_id, Artifact.name != STATISTICS))
    return ended is not None


def retry(connection: Connection, job_id: str) -> None:
    """Queue a failed or cancelled job again. Finished shards stand, unless they saw a collection, which may grow."""
    connection.execute(sql.select(Job.id).where(Job.id == job_id).with_for_update())
    job = get(connection, job_id)
    if job.status not in ("failed", "cancelled"):
        raise InputError(f"job {job_id} is {job.status}; only a failed or cancelled job can be retried")
    if job.collection and job.row_count:
        _delete_rows(connection, job_id, (Shard, *JOB_OUTPUTS))
        plan_anew(connection, job_id)
    redone = [Shard.job_id == job_id, ~Shard.done]
    connection.execute(
        sql.update(Shard)
        .where(*redone)
        .values(done=False, attempt=Shard.attempt + 1, failures=0, lease_until=0, error=None)
    )
    stage = connection.scalar(sql.select(Shard.stage).where(*redone).order_by(Shard.step).limit(1))
    if stage is None:
        raise InputError(f"job {job_id} was refused when it arrived and has no rows; send it again with a new id")
    update(connection, job_id, status="queued", stage=stage, error=None, started_at=None, finished_at=None)


def plan_anew(connection: Connection, job_id: str) -> None:
    """For a dedup job that has rows and no shards."""
    only = {"stage": REPLAN, "step": -1, "reference": False, "start": 0, "stop": 1, "work": 0.01}
    connection.execute(sql.insert(Shard).values(job_id=job_id, **only))
    update(connection, job_id, stage=REPLAN)


def delete(connection: Connection, job_id: str) -> None:
    get(connection, job_id)
    end(connection, job_id, "cancelled")
    connection.execute(sql.delete(Job).where(Job.id == job_id))
    _delete_rows(connection, job_id, (Shard, *JOB_INPUTS, *JOB_OUTPUTS))


def _delete_rows(connection: Connection, job_id: str, models: tuple[type[Base], ...]) -> None:
    for model in models:
        connection.execute(sql.delete(model).filter_by(job_id=job_id))


def copy_rows(
    connection: Connection, model: type[Base], source: str, target: str, *conditions: sql.ColumnElement[bool]
) -> None:
    columns = list(model.__table__.columns)
    rows = sql.select(sql.literal(target), *columns[1:]).filter_by(job_id=source).where(*conditions)
    connection.execute(sql.insert(model).from_select([column.name for column in columns], rows))
