"""Reading the decisions of a job."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypedDict

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query
from wordmover_db.jobs import JobRecord
from wordmover_db.matches import rows_by_number
from wordmover_db.schema import Review

Action = Literal["is_a_duplicate", "not_a_duplicate", "keep_instead"]


@dataclass(frozen=True)
class Decision:
    """What a reviewer said of a `row` and another. A negative `other_row` is of the reference or the collection."""

    number: int
    action: Action
    row: int
    other_row: int
    created_at: datetime


class LabelledPair(TypedDict):
    """`label` is 1 for duplicates, and else 0."""

    text_a: str
    text_b: str
    label: int


_DECISIONS: Query = sql.select(Review.number, Review.action, Review.row_no, Review.other_row_no, Review.created_at)


def latest(connection: Connection, job_id: str, *conditions: Any, limit: int | None = None) -> list[Decision]:
    query = _DECISIONS.where(Review.job_id == job_id, *conditions).order_by(Review.number.desc()).limit(limit)
    return [Decision(*row) for row in connection.execute(query)]


def on_pair(row: Any, other: Any) -> sql.ColumnElement[bool]:
    return Review.row_no.in_([row, other]) & Review.other_row_no.in_([row, other])


def labelled_pairs(connection: Connection, job: JobRecord) -> list[LabelledPair]:
    """By the last word on each pair whose texts still exist."""
    labels: dict[tuple[int, int], int] = {}
    for each in latest(connection, job.id):
        pair = max(each.row, each.other_row), min(each.row, each.other_row)
        labels.setdefault(pair, int(each.action != "not_a_duplicate"))
    texts = rows_by_number(connection, job, {row for pair in labels for row in pair}, "text")
    return [
        {"text_a": texts[row], "text_b": texts[other], "label": label}
        for (row, other), label in reversed(labels.items())
        if other in texts
    ]
