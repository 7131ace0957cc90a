"""The close calls of a dedup job: near pairs that the verdict kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query, Row
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number, rows_with
from wordmover_db.schema import NearPair


@dataclass(frozen=True)
class SparedPair:
    """`relation` is None if it is unsure. In `reason`, the words of the other text come first."""

    id: str
    text: str
    other_id: str
    other_text: str
    distance: float
    verdict: str
    reason: str
    relation: str | None


def query_of(job: JobRecord) -> Query:
    columns = (NearPair.other_row_no, NearPair.distance, NearPair.verdict, NearPair.reason, NearPair.relation)
    query = sql.select(NearPair.row_no, *columns).where(NearPair.job_id == job.id, NearPair.verdict != "duplicate")
    return query if job.options["threshold"] is None else query.where(NearPair.distance <= job.summary["max_distance"])


def with_texts(connection: Connection, job: JobRecord, pairs: Sequence[Row]) -> list[SparedPair]:
    numbers = {number for pair in pairs for number in (pair.row_no, pair.other_row_no)}
    ids, texts = (rows_by_number(connection, job, numbers, column) for column in ("id", "text"))
    return [
        SparedPair(
            ids[pair.row_no],
            texts[pair.row_no],
            ids.get(pair.other_row_no, ""),
            texts.get(pair.other_row_no, ""),
            pair.distance,
            pair.verdict,
            pair.reason,
            pair.relation,
        )
        for pair in pairs
    ]


def closest(
    connection: Connection, job: JobRecord, search: str | None, verdict: str | None, offset: int, limit: int
) -> list[SparedPair]:
    query = query_of(job)
    if verdict:
        query = query.where(NearPair.verdict == verdict)
    if search:
        query = query.where(
            NearPair.row_no.in_(rows_with(job, search)) | NearPair.other_row_no.in_(rows_with(job, search))
        )
    query = query.order_by(NearPair.distance, NearPair.row_no, NearPair.other_row_no).offset(offset).limit(limit)
    return with_texts(connection, job, connection.execute(query).all())
