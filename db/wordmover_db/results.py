"""Pages of result rows. A page continues after a row number, so the last costs no more than the first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import sqlalchemy as sql
from pydantic_core import from_json
from sqlalchemy import Connection
from sqlalchemy.orm import aliased

from wordmover_db import spared
from wordmover_db.database import Query, Row
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import Cell, InputText, Match, Member, Neighbour, Pair, Passage, ReferenceText, Score
from wordmover_engine.errors import InputError

DEDUP_FIELDS = ("id", "text", "cluster", "keep", "duplicate_of", "distance", "reason", "relation", "duplicates")
SEARCH_FIELDS = ("query_id", "rank", "id", "distance")
PASSAGE_FIELDS = ("side", "start", "stop", "text", "match_start", "match_stop", "match_text", "distance", "mutual")

Only = Literal["kept", "dropped", "spared"]
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Filters:
    """`min` and `max` bound `metric` in a score job (by default its first), else the distance."""

    id: str | None = None
    metric: str | None = None
    min: float | None = None
    max: float | None = None
    cluster: int | None = None
    only: Only | None = None


class Page(NamedTuple):
    """`next` is the `after` of the following page, or None on the last."""

    rows: Rows
    next: int | None


def page(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    """The results of up to `limit` input rows."""
    if job.kind != "dedup" and (filters.cluster is not None or filters.only):
        raise InputError(f"cluster and only apply to dedup jobs, and {job.id} is a {job.kind} job")
    if filters.metric and filters.metric not in job.options.get("metrics", [job.options.get("metric")]):
        raise InputError(f"job {job.id} did not compute {filters.metric!r}")
    if job.kind == "matrix" and (filters.min is not None or filters.max is not None):
        raise InputError("a matrix cannot be filtered by value")
    return (_spared if filters.only == "spared" else _READERS[job.kind])(connection, job, filters, after, limit)


def columns(connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
    if job.kind == "score":
        return ["id", *job.options["metrics"], "reason"]
    if filters.only == "spared":
        return list(spared.SparedPair.__dataclass_fields__)
    if job.kind == "dedup":
        return job.layout["columns"] if filters.only else [*DEDUP_FIELDS, *_carried(job).values()]
    if job.kind == "matrix":
        ids = sql.select(InputText.id).where(InputText.job_id == job.id).order_by(InputText.row_no)
        return ["id", *_renamed(list(connection.scalars(ids)), ["id"]).values()]
    return list(SEARCH_FIELDS) if job.kind == "search" else ["id", *PASSAGE_FIELDS]


def _renamed(names: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """An input column that has a result field's name is carried as input_NAME."""
    renamed = {name: name for name in names}
    for name in filter(renamed.__contains__, taken):
        while renamed[name] in taken or renamed[name] in names:
            renamed[name] = f"input_{renamed[name]}"
    return renamed


def _carried(job: JobRecord) -> dict[str, str]:
    layout = job.layout
    return _renamed([name for name in layout["columns"] if name not in (layout["id"], *layout["texts"])], DEDUP_FIELDS)


def _narrowed(query: Query, filters: Filters, row_id: Any, value: Any) -> Query:
    if filters.id is not None:
        query = query.where(row_id == filters.id)
    if filters.min is not None:
        query = query.where(value >= filters.min)
    if filters.max is not None:
        query = query.where(value <= filters.max)
    return query


def _one_each(
    connection: Connection, query: Query, tables: Sequence[Any], job: JobRecord, after: int, limit: int
) -> tuple[list[tuple[Any, ...]], int | None]:
    """Rows of tables that are joined on the row number, which comes last in each.

    They are read in windows that bound every table, so that no page scans a whole job.
    """
    rows: list[tuple[Any, ...]] = []
    window = limit
    while len(rows) < limit and after < job.row_count:
        bounds = [sql.and_(t.job_id == job.id, t.row_no > after, t.row_no <= after + window) for t in tables]
        result = connection.execute(
            query.add_columns(tables[0].row_no).where(*bounds).order_by(tables[0].row_no).limit(limit - len(rows))
        )
        rows += map(tuple, result.all())
        after, window = after + window, min(2 * window, job.row_count)
    return rows, rows[-1][-1] if len(rows) == limit and rows[-1][-1] < job.row_count else None


def _scores(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    scores = {metric: aliased(Score) for metric in job.options["metrics"]}
    query = sql.select(Pair.id, *(s.value for s in scores.values()), *(s.reason for s in scores.values()))
    for metric, score in scores.items():
        query = query.join_from(Pair, score, sql.and_(score.row_no == Pair.row_no, score.metric == metric))
    query = _narrowed(query, filters, Pair.id, scores[filters.metric or next(iter(scores))].value)
    rows, following = _one_each(connection, query, [Pair, *scores.values()], job, after, limit)
    names, reasons = ["id", *scores, "reason"], slice(len(scores) + 1, -1)
    results = [dict(zip(names, row, strict=False)) for row in rows]
    if len(scores) > 1:
        for result, row in zip(results, rows, strict=True):
            result["reason"] = "; ".join(dict.fromkeys(filter(None, row[reasons]))) or None
    return Page(results, following)


def _members(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    query: Query = sql.select(
        InputText.id, InputText.text, *(getattr(Member, name) for name in DEDUP_FIELDS[2:]), InputText.extra
    )
    query = _narrowed(
        query.join_from(Member, InputText, InputText.row_no == Member.row_no), filters, InputText.id, Member.distance
    )
    if filters.cluster is not None:
        query = query.where(Member.cluster == filters.cluster)
    if filters.only:
        query = query.where(Member.keep == (filters.only == "kept"))
    rows, following = _one_each(connection, query, [Member, InputText], job, after, limit)
    if filters.only:
        layout = job.layout
        own = [{layout["id"]: row[0], layout["texts"][0]: row[1], **from_json(row[-2] or "{}")} for row in rows]
        return Page([{name: cells.get(name) for name in layout["columns"]} for cells in own], following)
    results = [dict(zip(DEDUP_FIELDS, row, strict=False)) for row in rows]
    if carried := _carried(job):
        for result, row in zip(results, rows, strict=True):
            extra = from_json(row[-2] or "{}")
            result.update({shown: extra.get(name) for name, shown in carried.items()})
    return Page(results, following)


def _many_each(
    connection: Connection, query: Query, inputs: Any, table: Any, job: JobRecord, after: int, limit: int
) -> tuple[Sequence[Row], int | None]:
    bounds = [sql.and_(t.job_id == job.id, t.row_no > after, t.row_no <= after + limit) for t in (inputs, table)]
    query = query.join_from(table, inputs, inputs.row_no == table.row_no).where(*bounds)
    rows = connection.execute(query.order_by(*table.__table__.primary_key)).all()
    return rows, after + limit if after + limit < job.row_count else None


def _spared(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    if filters.cluster is not None:
        raise InputError("spared pairs belong to no cluster")
    if not job.row_count:
        return Page([], None)
    query = _narrowed(spared.query_of(job), filters, InputText.id, Match.distance)
    pairs: list[Row] = []
    following: int | None = after
    while following is not None and len(pairs) < limit:
        found, following = _many_each(connection, query, InputText, Match, job, following, limit)
        pairs += found
    return Page(list(map(vars, spared.with_texts(connection, job, pairs))), following)


def _neighbours(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    found = sql.and_(ReferenceText.job_id == job.id, ReferenceText.row_no == Neighbour.reference_row_no)
    found_id = sql.select(ReferenceText.id).where(found).correlate(Neighbour).scalar_subquery()
    query = sql.select(InputText.id, sql.func.nullif(Neighbour.rank, 0), found_id, Neighbour.distance)
    query = _narrowed(query, filters, InputText.id, Neighbour.distance)
    rows, following = _many_each(connection, query, InputText, Neighbour, job, after, max(limit // job.options["k"], 1))
    return Page([dict(zip(SEARCH_FIELDS, row, strict=True)) for row in rows], following)


def _passages(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    query = sql.select(Pair.id, *(getattr(Passage, name) for name in PASSAGE_FIELDS))
    query = _narrowed(query, filters, Pair.id, Passage.distance)
    rows, following = _many_each(connection, query, Pair, Passage, job, after, max(limit // 50, 1))
    return Page([row._asdict() for row in rows], following)


def _cells(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Page:
    query = _narrowed(sql.select(InputText.id, Cell.value), filters, InputText.id, Cell.value)
    rows, following = _many_each(connection, query, InputText, Cell, job, after, min(limit, 100))
    names = columns(connection, job, filters)
    lines = ((row_id, *(cell.value for cell in cells)) for row_id, cells in groupby(rows, lambda row: row.id))
    return Page([dict(zip(names, line, strict=True)) for line in lines], following)


_READERS: dict[str, Callable[[Connection, JobRecord, Filters, int, int], Page]] = {
    "score": _scores,
    "dedup": _members,
    "search": _neighbours,
    "align": _passages,
    "matrix": _cells,
}
