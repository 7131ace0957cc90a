"""A job's input rows, and the arrays that its stages hand on."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.schema import Artifact, InputText, Pair, ReferenceText

InputTable = type[Pair] | type[InputText] | type[ReferenceText]

_KEYS_PER_QUERY = 5000


def in_chunks(keys: Collection[int]) -> Iterator[list[int]]:
    ordered = sorted(keys)
    return (ordered[start : start + _KEYS_PER_QUERY] for start in range(0, len(ordered), _KEYS_PER_QUERY))


def read_columns(
    connection: Connection, table: InputTable, job_id: str, start: int, stop: int, names: Sequence[str]
) -> list[tuple[Any, ...]]:
    """The named columns of a range of rows, one tuple for each column."""
    query = sql.select(*(getattr(table, name) for name in names)).order_by(table.row_no)
    rows = connection.execute(query.where(table.job_id == job_id, table.row_no >= start, table.row_no < stop))
    return list(zip(*rows.all(), strict=True)) or [() for _ in names]


def first_repeated_id(connection: Connection, table: InputTable, job_id: str) -> tuple[str, int, int] | None:
    """An id that several rows have, with the first and last of them."""
    first = sql.func.min(table.row_no)
    query = sql.select(table.id, first, sql.func.max(table.row_no)).where(table.job_id == job_id)
    row = connection.execute(query.group_by(table.id).having(sql.func.count() > 1).order_by(first).limit(1)).first()
    return row and (row[0], row[1], row[2])


def set_problem(connection: Connection, table: InputTable, job_id: str, row_no: int, problem: str) -> None:
    connection.execute(sql.update(table).where(table.job_id == job_id, table.row_no == row_no).values(problem=problem))


def problems(connection: Connection, job_id: str, row_numbers: Collection[int]) -> dict[int, str | None]:
    query = sql.select(InputText.row_no, InputText.problem).where(InputText.job_id == job_id)
    return {
        row: problem
        for chunk in in_chunks(row_numbers)
        for row, problem in connection.execute(query.where(InputText.row_no.in_(chunk)))
    }


def save_artifact(connection: Connection, job_id: str, name: str, part: int, data: bytes) -> None:
    connection.execute(sql.insert(Artifact), {"job_id": job_id, "name": name, "part": part, "data": data})


def has_artifact(connection: Connection, job_id: str, name: str) -> bool:
    return connection.scalar(sql.select(Artifact.part).filter_by(job_id=job_id, name=name).limit(1)) is not None


def load_artifacts(connection: Connection, job_id: str, name: str, part: int | None = None) -> Iterator[bytes]:
    """Every part in order, read one at a time; or just the given part, if it exists."""
    named = (Artifact.job_id == job_id, Artifact.name == name)
    parts = (
        [part]
        if part is not None
        else connection.scalars(sql.select(Artifact.part).where(*named).order_by(Artifact.part)).all()
    )
    for number in parts:
        query = sql.select(Artifact.data).where(*named, Artifact.part == number)
        yield from connection.scalars(query.execution_options(binary=True)).all()


def text_size(connection: Connection, job_id: str) -> int:
    """The characters in all of a corpus job's texts."""
    return connection.scalar(sql.select(sql.func.sum(sql.func.length(InputText.text))).filter_by(job_id=job_id)) or 0
