"""The near pairs of a dedup job, and the rows that their numbers stand for."""

from collections.abc import Collection, Sequence

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Row
from wordmover_db.inputs import in_chunks
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import CollectionRow, InputText, Match, ReferenceText


def load(connection: Connection, job_id: str) -> Sequence[Row]:
    """Reasons are read for duplicates alone: only they are passed on."""
    reason = sql.case((Match.verdict == "duplicate", Match.reason), else_="")
    query = sql.select(Match.row_no, Match.other_row_no, Match.distance, Match.verdict, Match.confidence, reason)
    return connection.execute(query.where(Match.job_id == job_id)).all()


def revise(connection: Connection, job_id: str, revised: Sequence[tuple[int, int, str, float, str]]) -> None:
    if revised:
        same = (Match.job_id == job_id, Match.row_no == sql.bindparam("a"), Match.other_row_no == sql.bindparam("b"))
        names = ("a", "b", "verdict", "confidence", "reason")
        connection.execute(sql.update(Match).where(*same), [dict(zip(names, row, strict=True)) for row in revised])


def rows_by_number(connection: Connection, job: JobRecord, numbers: Collection[int], column: str) -> dict[int, str]:
    """The `id` or `text` of rows. A negative number is a reference row, or a position in the collection."""
    outside = (
        (CollectionRow, CollectionRow.position, CollectionRow.collection == job.collection)
        if job.collection
        else (ReferenceText, ReferenceText.row_no, ReferenceText.job_id == job.id)
    )
    found = {}
    for sign, (table, key, owned) in ((1, (InputText, InputText.row_no, InputText.job_id == job.id)), (-1, outside)):
        for chunk in in_chunks([sign * number for number in numbers if sign * number > 0]):
            rows = connection.execute(sql.select(key, getattr(table, column)).where(owned, key.in_(chunk)))
            found.update({sign * number: value for number, value in rows.all()})
    return found
