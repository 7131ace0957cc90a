"""The near pairs of a dedup job, and the rows that their numbers stand for."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection
from sqlalchemy.orm import aliased

from wordmover_db.database import Row
from wordmover_db.inputs import among, whole
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import CollectionRow, InputText, Member, NearPair, ReferenceText
from wordmover_engine import records

_IS_DUPLICATE = NearPair.verdict == "duplicate"
_ROWS_AT_ONCE = 200_000


def exist(connection: Connection, job_id: str) -> bool:
    return connection.scalar(sql.select(NearPair.row_no).filter_by(job_id=job_id).limit(1)) is not None


def links(connection: Connection, job_id: str, rows: int) -> Iterator[tuple[Sequence[int], ...]]:
    """The two sides of the pairs that are duplicates, in parts."""
    query = sql.select(NearPair.row_no, NearPair.other_row_no).where(NearPair.job_id == job_id, _IS_DUPLICATE)
    for start in range(1, rows + 1, _ROWS_AT_ONCE):
        if found := connection.execute(query.where(NearPair.row_no.between(start, start + _ROWS_AT_ONCE - 1))).all():
            yield tuple(zip(*found, strict=True))


def duplicates_of(connection: Connection, job_id: str, rows: Collection[int]) -> dict[str, Sequence[Any]]:
    """By column."""
    query = sql.select(NearPair.__table__).where(NearPair.job_id == job_id, _IS_DUPLICATE)
    names, found = query.selected_columns.keys(), among(connection, query, NearPair.row_no, rows)
    return dict(zip(names, list(zip(*found, strict=True)) or [()] * len(names), strict=True))


def with_verdicts(connection: Connection, job_id: str, verdicts: Collection[str]) -> Sequence[Row]:
    query = sql.select(NearPair.row_no, NearPair.other_row_no, NearPair.covers).filter_by(job_id=job_id)
    return connection.execute(
        query.where(NearPair.verdict.in_(verdicts)).order_by(*NearPair.__table__.primary_key)
    ).all()


def placements(connection: Connection, job_id: str, rows: range) -> list[tuple[int, int, float | None]]:
    """Of the rows that have a result so far: the number, the cluster and the distance."""
    query = sql.select(Member.row_no, Member.cluster, Member.distance).filter_by(job_id=job_id).order_by(Member.row_no)
    return list(map(tuple, connection.execute(query.where(Member.row_no.between(rows.start, rows.stop - 1)))))  # type: ignore[arg-type]


def count_spared_by(connection: Connection, job_id: str, other_job_id: str) -> int:
    """Of one job's dropped rows, those that another job with the same rows keeps."""
    other = aliased(Member)
    is_kept = sql.select(other.keep).where(other.job_id == other_job_id, other.row_no == Member.row_no)
    dropped = sql.select(sql.func.count()).where(Member.job_id == job_id, Member.duplicate_of.is_not(None))
    return connection.execute(dropped.where(is_kept.scalar_subquery())).scalar_one()


def count_kept(connection: Connection, job_id: str, rows: Collection[int]) -> int:
    query = sql.select(sql.func.count()).where(Member.job_id == job_id, Member.keep)
    return sum(count for (count,) in among(connection, query, Member.row_no, rows))


def rows_by_number(connection: Connection, job: JobRecord, numbers: Collection[int], column: str) -> dict[int, Any]:
    """A column of rows, or their `length`. The `text` of a record has all its fields.

    A negative number is a reference row, or a position in the collection.
    """
    outside = (
        (CollectionRow, CollectionRow.position, CollectionRow.collection == job.collection)
        if job.collection
        else (ReferenceText, ReferenceText.row_no, ReferenceText.job_id == job.id)
    )
    found = {}
    for sign, (table, key, owned) in ((1, (InputText, InputText.row_no, InputText.job_id == job.id)), (-1, outside)):
        if keys := [sign * number for number in numbers if sign * number > 0]:
            derived = {"text": whole(table), "length": sql.func.length(whole(table))}
            query = sql.select(key, derived[column] if column in derived else getattr(table, column)).where(owned)
            found.update({sign * number: value for number, value in among(connection, query, key, keys)})
    return {number: records.shown(text) for number, text in found.items()} if column == "text" else found
