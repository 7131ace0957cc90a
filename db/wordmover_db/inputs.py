"""A job's input rows, and the arrays that its stages hand on."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db import blobs
from wordmover_db.database import Query, Row
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import Artifact, InputPair, InputText, ReferenceText

InputTable = type[InputPair] | type[InputText] | type[ReferenceText]


_KEYS_PER_QUERY = 5000


def whole(table: Any) -> sql.ColumnElement[str]:
    """All of a row that is compared: its record, or else its text."""
    return sql.func.coalesce(table.record, table.text)


def in_chunks[Key: (int, str)](keys: Collection[Key]) -> Iterator[list[Key]]:
    ordered = sorted(keys)
    return (ordered[start : start + _KEYS_PER_QUERY] for start in range(0, len(ordered), _KEYS_PER_QUERY))


def among[Key: (int, str)](connection: Connection, query: Query, key: Any, keys: Collection[Key]) -> Iterator[Row]:
    """The query's rows that have one of the keys. To order them, PostgreSQL would scan a whole job: sort them here."""
    return (row for chunk in in_chunks(keys) for row in connection.execute(query.where(key.in_(chunk))).all())


def _within(table: InputTable, job_id: str, rows: range) -> list[sql.ColumnElement[bool]]:
    return [table.job_id == job_id, table.row_no >= rows.start, table.row_no < rows.stop]


def read_columns(
    connection: Connection, table: InputTable, job_id: str, rows: range, names: Sequence[str]
) -> list[tuple[Any, ...]]:
    """The named columns of a range of rows, one tuple for each column."""
    query = sql.select(*(getattr(table, name) for name in names)).order_by(table.row_no)
    found = connection.execute(query.where(*_within(table, job_id, rows)))
    return list(zip(*found.all(), strict=True)) or [() for _ in names]


def read_rows(
    connection: Connection, table: InputTable, job_id: str, rows: Collection[int], names: Sequence[str]
) -> list[tuple[Any, ...]]:
    """The same of any rows, in their order."""
    query = sql.select(table.row_no, *(getattr(table, name) for name in names)).where(table.job_id == job_id)
    return list(zip(*sorted(among(connection, query, table.row_no, rows), key=itemgetter(0)), strict=True))[1:]


def layout_of(job: JobRecord, reference: bool) -> dict[str, Any]:
    """The first release did not note the columns of a second input."""
    bare = {"columns": ["id", "text"], "id": "id", "texts": ["text"]}
    layout: dict[str, Any] = job.layout.get("reference", bare) if reference else job.layout
    return layout


def rebuilt(
    connection: Connection, job: JobRecord, reference: bool, layout: dict[str, Any], rows: range
) -> list[dict[str, Any]]:
    """The input's records, as far as its rows tell them."""
    is_pair = len(layout["texts"]) == 2
    table: InputTable = ReferenceText if reference else InputPair if is_pair else InputText
    stored = ["id", "text_a", "text_b"] if is_pair else ["id", "text", "extra"]
    records = []
    for row in zip(*read_columns(connection, table, job.id, rows, stored), strict=True):
        cells = dict(zip(stored, row, strict=True))
        others = json.loads(cells.pop("extra", None) or "{}")
        given = dict(zip([layout["id"], *layout["texts"]], cells.values(), strict=True)) | others
        records.append({name: given.get(name) for name in layout["columns"]})
    return records


def first_repeated_id(connection: Connection, table: InputTable, job_id: str) -> Row | None:
    """An `id` that several rows have, with the `first` and `last` of them."""
    first = sql.func.min(table.row_no).label("first")
    query = sql.select(table.id, first, sql.func.max(table.row_no).label("last")).where(table.job_id == job_id)
    return connection.execute(query.group_by(table.id).having(sql.func.count() > 1).order_by(first).limit(1)).first()


def prefix_ids(connection: Connection, table: InputTable, job_id: str, rows: range, prefix: str) -> None:
    connection.execute(sql.update(table).where(*_within(table, job_id, rows)).values(id=prefix + table.id))


def set_problem(connection: Connection, table: InputTable, job_id: str, row_no: int, problem: str) -> None:
    connection.execute(sql.update(table).where(table.job_id == job_id, table.row_no == row_no).values(problem=problem))


def problems(connection: Connection, job_id: str, row_numbers: Collection[int]) -> dict[int, str | None]:
    query = sql.select(InputText.row_no, InputText.problem).where(InputText.job_id == job_id)
    return {row: problem for row, problem in among(connection, query, InputText.row_no, row_numbers)}  # noqa: C416


def save_artifacts(connection: Connection, job_id: str, part: int, by_name: Mapping[str, bytes]) -> None:
    blobs.save(
        connection, Artifact, (({"job_id": job_id, "name": name, "part": part}, by_name[name]) for name in by_name)
    )


def delete_artifact(connection: Connection, job_id: str, name: str) -> None:
    connection.execute(sql.delete(Artifact).filter_by(job_id=job_id, name=name))


def artifact_parts(connection: Connection, job_id: str, name: str) -> list[int]:
    query = sql.select(Artifact.part).filter_by(job_id=job_id, name=name, piece=0)
    return list(connection.scalars(query.order_by(Artifact.part)))


def load_artifact(connection: Connection, job_id: str, name: str, part: int | None = None) -> bytes:
    """One part, or else all, joined. Empty if there is none."""
    return blobs.load(connection, Artifact, job_id=job_id, name=name, **({} if part is None else {"part": part}))


def text_sizes(connection: Connection, table: InputTable, job_id: str, rows: int) -> Iterator[tuple[Any, ...]]:
    """For runs of rows: the characters of each one's whole text, and its bytes."""
    text, in_sqlite = whole(table), connection.dialect.name == "sqlite"
    size = sql.func.length(sql.cast(text, sql.LargeBinary)) if in_sqlite else sql.func.octet_length(text)
    query = sql.select(sql.func.length(text), size).order_by(table.row_no)
    for start in range(1, rows + 1, _KEYS_PER_QUERY):
        found = connection.execute(query.where(*_within(table, job_id, range(start, start + _KEYS_PER_QUERY))))
        yield tuple(zip(*found.all(), strict=True))
