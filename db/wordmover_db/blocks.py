"""A job's input as it was given, in compressed blocks of rows."""

from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.schema import InputBlock


class Place(NamedTuple):
    """Where a block lies in its input. A file without rows has one empty block, which keeps its columns."""

    number: int
    first_row: int
    row_count: int
    file: str | None

    @property
    def rows(self) -> range:
        return range(self.first_row, self.first_row + self.row_count)


class Stored(NamedTuple):
    origin: dict[str, Any]
    form: str
    data: bytes


def add(connection: Connection, job_id: str, reference: bool, place: Place, block: Stored) -> None:
    values = {"job_id": job_id, "reference": reference, **place._asdict(), **block._asdict()}
    connection.execute(sql.insert(InputBlock), values)


def places(connection: Connection, job_id: str, reference: bool) -> list[Place]:
    query = sql.select(*(getattr(InputBlock, name) for name in Place._fields)).order_by(InputBlock.number)
    return [Place(*row) for row in connection.execute(query.filter_by(job_id=job_id, reference=reference))]


def load(connection: Connection, job_id: str, reference: bool, number: int) -> Stored:
    query = sql.select(InputBlock.origin, InputBlock.form, InputBlock.data).execution_options(binary=True)
    return Stored(*connection.execute(query.filter_by(job_id=job_id, reference=reference, number=number)).one())


def first_origin(connection: Connection, job_id: str, reference: bool) -> dict[str, Any]:
    query = sql.select(InputBlock.origin).filter_by(job_id=job_id, reference=reference, number=0)
    return connection.scalar(query) or {}
