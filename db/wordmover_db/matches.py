"""The near pairs of a dedup job, and the rows that their numbers stand for."""

from collections.abc import Collection, Sequence

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query, Row
from wordmover_db.inputs import in_chunks, whole
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import CollectionRow, InputText, Match, ReferenceText
from wordmover_engine import records


def load(connection: Connection, job_id: str) -> Sequence[Row]:
    """Reasons are read for duplicates alone: only they are passed on."""
    reason = sql.case((Match.verdict == "duplicate", Match.reason), else_="")
    found = (Match.distance, Match.verdict, Match.confidence, reason, Match.relation, Match.covers)
    return connection.execute(sql.select(Match.row_no, Match.other_row_no, *found).where(Match.job_id == job_id)).all()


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
