"""The near pairs of a dedup job, and the rows that their numbers stand for."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query
from wordmover_db.inputs import in_chunks, whole
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import CollectionRow, InputText, NearPair, ReferenceText
from wordmover_engine import records


def load(connection: Connection, job_id: str) -> dict[str, Sequence[Any]]:
    """By column. Reasons are read for duplicates alone: only they are passed on."""
    reason = sql.case((NearPair.verdict == "duplicate", NearPair.reason), else_="").label("reason")
    others = (column for column in NearPair.__table__.columns if column.name not in ("job_id", "reason"))
    found = connection.execute(sql.select(reason, *others).where(NearPair.job_id == job_id))
    names = list(found.keys())
    return dict(zip(names, list(zip(*found.all(), strict=True)) or [()] * len(names), strict=True))


def rows_with(job: JobRecord, search: str) -> Query:
    found = whole(InputText).icontains(search, autoescape=True) | (InputText.id == search)
    return sql.select(InputText.row_no).where(InputText.job_id == job.id, found)


def rows_by_number(connection: Connection, job: JobRecord, numbers: Collection[int], column: str) -> dict[int, str]:
    """The `id`, `extra` or `text` of rows; the text of a record has all its fields.

    A negative number is a reference row, or a position in the collection.
    """
    outside = (
        (CollectionRow, CollectionRow.position, CollectionRow.collection == job.collection)
        if job.collection
        else (ReferenceText, ReferenceText.row_no, ReferenceText.job_id == job.id)
    )
    found = {}
    for sign, (table, key, owned) in ((1, (InputText, InputText.row_no, InputText.job_id == job.id)), (-1, outside)):
        for chunk in in_chunks([sign * number for number in numbers if sign * number > 0]):
            wanted = whole(table) if column == "text" else getattr(table, column)
            rows = connection.execute(sql.select(key, wanted).where(owned, key.in_(chunk)))
            found.update({sign * number: value for number, value in rows.all()})
    return {number: records.shown(text) for number, text in found.items()} if column == "text" else found
