"""Collections: corpora that stay and grow. Their rows outlive the jobs that added them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db import blobs
from wordmover_db.database import Row, insert_new
from wordmover_db.inputs import whole
from wordmover_db.jobs import JobRecord
from wordmover_db.results import ResultRow
from wordmover_db.schema import ACTIVE, Cluster, Collection, CollectionRow, CollectionSegment, InputText, Job, Member
from wordmover_engine.errors import InputError, NotFound

_PLACEMENT = ("cluster", "keep", "duplicate_of", "distance", "reason", "relation", "duplicates")


def find(connection: Connection, name: str) -> Row | None:
    return connection.execute(sql.select(Collection.__table__).where(Collection.name == name)).first()


def get(connection: Connection, name: str) -> Row:
    row = find(connection, name)
    if row is None:
        raise NotFound(f"there is no collection {name!r}")
    return row


class CollectionSummary(ResultRow):
    __slots__ = ()
    name: str
    size: int
    model_fingerprint: str | None
    created_at: datetime


def summaries(connection: Connection) -> list[CollectionSummary]:
    query = sql.select(Collection.name, Collection.size, Collection.model_fingerprint, Collection.created_at)
    return [CollectionSummary(row._asdict()) for row in connection.execute(query.order_by(Collection.name))]


def join(connection: Connection, name: str, settings: dict[str, Any], parts: Sequence[str]) -> None:
    """Create the collection, or check that a new batch is read as its stored rows were."""
    new = {"settings": settings | {"parts": parts}, "size": 0, "last_position": 0, "created_at": datetime.now(UTC)}
    insert_new(connection, Collection, name=name, **new)
    stored = get(connection, name).settings
    if differing := [option for option, value in settings.items() if stored[option] != value]:
        described = ", ".join(f"{option}={str(stored[option])[:40]}" for option in differing)
        raise InputError(f"collection {name!r} was created with {described}; use the same options")


def _of_stored_twin(name: str | None, value: Any) -> sql.ScalarSelect[Any]:
    """A value of the stored row with a new row's id. Unlike a join, this never reads the whole collection."""
    return sql.select(value).where(CollectionRow.collection == name, CollectionRow.id == InputText.id).scalar_subquery()


def resent_rows(connection: Connection, job_id: str, name: str) -> list[int]:
    """The job's rows that the collection already has. A known id with another text is refused."""
    same = _of_stored_twin(name, whole(CollectionRow) == whole(InputText))
    query = sql.select(InputText.row_no, InputText.id, same).where(InputText.job_id == job_id, same.is_not(None))
    rows = connection.execute(query).all()
    for row_no, row_id, is_same in rows:
        if not is_same:
            raise InputError(f"row {row_no}: collection {name!r} already has the id {row_id[:80]!r}, with another text")
    return [row.row_no for row in rows]


def segments_after(connection: Connection, name: str, position: int) -> Iterator[bytes]:
    first = CollectionSegment.first_position
    query = sql.select(first).filter_by(collection=name, piece=0).where(first > position).order_by(first)
    for start in connection.scalars(query).all():
        yield blobs.load(connection, CollectionSegment, collection=name, first_position=start)


def extend(
    connection: Connection, job: JobRecord, base: int, added: int, segments: Sequence[tuple[int, bytes]]
) -> None:
    """Add the job's rows that have a member row, after position `base`; give the others their stored results."""
    own = InputText.job_id == job.id
    placed = sql.and_(Member.job_id == job.id, Member.row_no == InputText.row_no)
    carried = ("id", "text", "extra", "group_key", "time", "job_id", "record")
    new = sql.select(
        sql.literal(job.collection),
        InputText.row_no + base,
        *(getattr(InputText, name) for name in carried),
        *(getattr(Member, name) for name in _PLACEMENT),
    )
    connection.execute(
        sql.insert(CollectionRow).from_select(
            ["collection", "position", *carried, *_PLACEMENT], new.join(Member, placed).where(own)
        )
    )
    _count_new_duplicates(connection, job)
    if added < job.row_count:
        position, *placement = (
            _of_stored_twin(job.collection, getattr(CollectionRow, name)) for name in ("position", *_PLACEMENT)
        )
        resent = sql.select(InputText.job_id, InputText.row_no, *placement).where(own, position <= base)
        connection.execute(sql.insert(Member).from_select(["job_id", "row_no", *_PLACEMENT], resent))
    for first, data in segments:
        blobs.save(connection, CollectionSegment, [({"collection": job.collection, "first_position": first}, data)])
    # Locks the job before the collection, as every other transaction does.
    connection.execute(sql.select(Job.id).where(Job.id == job.id).with_for_update())
    if added:
        grown = {
            "size": Collection.size + added,
            "last_position": base + job.row_count,
            "model_fingerprint": job.model_fingerprint,
        }
        connection.execute(sql.update(Collection).where(Collection.name == job.collection).values(grown))


def _count_new_duplicates(connection: Connection, job: JobRecord) -> None:
    joined = sql.select((-Cluster.kept_row_no).label("kept"), Cluster.duplicates.label("more"))
    if counts := connection.execute(joined.where(Cluster.job_id == job.id, Cluster.kept_row_no < 0)).mappings().all():
        stored = (CollectionRow.collection == job.collection, CollectionRow.position == sql.bindparam("kept"))
        grown = CollectionRow.duplicates + sql.bindparam("more")
        connection.execute(sql.update(CollectionRow).where(*stored).values(duplicates=grown), list(map(dict, counts)))


def replace_segment(connection: Connection, name: str, first_position: int, data: bytes) -> None:
    key = {"collection": name, "first_position": first_position}
    connection.execute(sql.delete(CollectionSegment).filter_by(**key))
    blobs.save(connection, CollectionSegment, [(key, data)])


def rows_after(connection: Connection, name: str, position: int, limit: int) -> Sequence[sql.RowMapping]:
    query = sql.select(*(getattr(CollectionRow, name) for name in ("position", "id", "text", *_PLACEMENT)))
    query = query.where(CollectionRow.collection == name, CollectionRow.position > position)
    return connection.execute(query.order_by(CollectionRow.position).limit(limit)).mappings().all()


def delete(connection: Connection, name: str) -> None:
    get(connection, name)
    connection.execute(sql.delete(Collection).where(Collection.name == name))
    if busy := connection.scalar(sql.select(Job.id).where(Job.collection == name, Job.status.in_(ACTIVE)).limit(1)):
        raise InputError(f"job {busy} is adding to collection {name!r}; wait for it or cancel it first")
    for model in (CollectionRow, CollectionSegment):
        connection.execute(sql.delete(model).filter_by(collection=name))
