"""Pages of result rows. A page continues after a row number, so the last costs no more than the first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection
from sqlalchemy.orm import aliased

from wordmover_db import spared
from wordmover_db.database import Query, Row
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import Cell, Cluster, InputText, Match, Member, Neighbour, Pair, Passage, ReferenceText, Score
from wordmover_engine.errors import InputError, option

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
    file: str | None = None
    with_input: bool = False


class Page(NamedTuple):
    """`next` is the `after` of the following page, or None on the last."""

    rows: Rows
    next: int | None


class Found(NamedTuple):
    """Results, with the number of each one's input row, and of the row that it points to."""

    rows: Rows
    numbers: Sequence[int]
    next: int | None
    others: Sequence[int | None] = ()


def page(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int, kept_rows: bool) -> Found:
    """The results of up to `limit` input rows. With `kept_rows`, a dropped row points to its kept one."""
    if job.kind != "dedup" and (filters.cluster is not None or filters.only):
        raise InputError(
            f"{option('cluster')} and {option('only')} apply to dedup jobs, and {job.id} is a {job.kind} job"
        )
    if filters.metric and filters.metric not in job.options.get("metrics", [job.options.get("metric")]):
        raise InputError(f"job {job.id} did not compute {filters.metric!r}")
    if job.kind == "matrix" and (filters.min is not None or filters.max is not None):
        raise InputError("a matrix cannot be filtered by value")
    if job.kind == "dedup" and filters.only != "spared":
        return _members(connection, job, filters, after, limit, kept_rows)
    return _READERS[job.kind](connection, job, filters, after, limit)


def fields(connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
    if job.kind == "score":
        return ["id", *job.options["metrics"], "reason"]
    if filters.only == "spared":
        return list(spared.SparedPair.__dataclass_fields__)
    if job.kind == "dedup":
        return list(DEDUP_FIELDS)
    if job.kind == "matrix":
        ids = sql.select(InputText.id).where(InputText.job_id == job.id).order_by(InputText.row_no)
        return ["id", *renamed(list(connection.scalars(ids)), ["id"])]
    return list(SEARCH_FIELDS) if job.kind == "search" else ["id", *PASSAGE_FIELDS]


def renamed(names: Sequence[str], fields: Sequence[str]) -> list[str]:
    """An input column that has a result field's name is carried as input_NAME."""
    taken, own, found = set(fields), set(names), []
    for name in names:
        if name in taken:
            while name in taken or name in own:
                name = f"input_{name}"
        taken.add(name)
        found.append(name)
    return found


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
        stop = min(after + window, job.row_count)
        bounds = [sql.and_(t.job_id == job.id, t.row_no > after, t.row_no <= stop) for t in tables]
        result = connection.execute(
            query.add_columns(tables[0].row_no).where(*bounds).order_by(tables[0].row_no).limit(limit - len(rows))
        )
        rows += [row[:] for row in result.all()]  # As tuples, which are far quicker to read.
        after, window = after + window, min(2 * window, job.row_count)
    return rows, rows[-1][-1] if len(rows) == limit and rows[-1][-1] < job.row_count else None


def _scores(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Found:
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
    return Found(results, [row[-1] for row in rows], following)


def _members(
    connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int, kept_rows: bool
) -> Found:
    """For `only`, just the rows' numbers."""
    wanted: list[Any] = [InputText.id, InputText.text, *(getattr(Member, name) for name in DEDUP_FIELDS[2:])]
    if kept_rows:
        own = sql.and_(Cluster.job_id == job.id, Cluster.cluster == Member.cluster)
        wanted.append(sql.case((~Member.keep, sql.select(Cluster.kept_row_no).where(own).scalar_subquery())))
    query: Query = sql.select(*([] if filters.only else wanted)).select_from(Member)
    tables: list[Any] = [Member] if filters.only and filters.id is None else [Member, InputText]
    if InputText in tables:
        query = query.join(InputText, InputText.row_no == Member.row_no)
    query = _narrowed(query, filters, InputText.id, Member.distance)
    if filters.cluster is not None:
        query = query.where(Member.cluster == filters.cluster)
    if filters.only:
        query = query.where(Member.keep == (filters.only == "kept"))
    rows, following = _one_each(connection, query, tables, job, after, limit)
    numbers = [row[-1] for row in rows]
    if filters.only:
        return Found([], numbers, following)
    results = [dict(zip(DEDUP_FIELDS, row, strict=False)) for row in rows]
    return Found(results, numbers, following, [row[-2] for row in rows] if kept_rows else ())


def _many_each(
    connection: Connection, query: Query, inputs: Any, table: Any, job: JobRecord, after: int, limit: int
) -> tuple[Sequence[Row], int | None]:
    stop = min(after + limit, job.row_count)
    bounds = [sql.and_(t.job_id == job.id, t.row_no > after, t.row_no <= stop) for t in (inputs, table)]
    query = query.join_from(table, inputs, inputs.row_no == table.row_no).where(*bounds)
    rows = connection.execute(query.order_by(*table.__table__.primary_key)).all()
    return rows, stop if stop < job.row_count else None


def _spared(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Found:
    if filters.cluster is not None:
        raise InputError("spared pairs belong to no cluster")
    if not job.row_count:
        return Found([], [], None)
    query = _narrowed(spared.query_of(job), filters, InputText.id, Match.distance)
    pairs: list[Row] = []
    following: int | None = after
    while following is not None and len(pairs) < limit:
        found, following = _many_each(connection, query, InputText, Match, job, following, limit)
        pairs += found
    return Found(list(map(vars, spared.with_texts(connection, job, pairs))), [pair.row_no for pair in pairs], following)


def _neighbours(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Found:
    found = sql.and_(ReferenceText.job_id == job.id, ReferenceText.row_no == Neighbour.reference_row_no)
    found_id = sql.select(ReferenceText.id).where(found).correlate(Neighbour).scalar_subquery()
    query = sql.select(InputText.id, sql.func.nullif(Neighbour.rank, 0), found_id, Neighbour.distance)
    query = query.add_columns(Neighbour.row_no, Neighbour.reference_row_no)
    query = _narrowed(query, filters, InputText.id, Neighbour.distance)
    rows, following = _many_each(connection, query, InputText, Neighbour, job, after, max(limit // job.options["k"], 1))
    results = [dict(zip(SEARCH_FIELDS, row, strict=False)) for row in rows]
    return Found(results, [row.row_no for row in rows], following, [row.reference_row_no for row in rows])


def _passages(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Found:
    query = sql.select(Pair.id, *(getattr(Passage, name) for name in PASSAGE_FIELDS), Passage.row_no)
    query = _narrowed(query, filters, Pair.id, Passage.distance)
    rows, following = _many_each(connection, query, Pair, Passage, job, after, max(limit // 50, 1))
    results = [dict(zip(("id", *PASSAGE_FIELDS), row, strict=False)) for row in rows]
    return Found(results, [row.row_no for row in rows], following)


def _cells(connection: Connection, job: JobRecord, filters: Filters, after: int, limit: int) -> Found:
    query = _narrowed(sql.select(InputText.id, Cell.value, Cell.row_no), filters, InputText.id, Cell.value)
    rows, following = _many_each(connection, query, InputText, Cell, job, after, min(limit, 100))
    names = fields(connection, job, filters)
    lines = ((row_id, *(cell.value for cell in cells)) for row_id, cells in groupby(rows, lambda row: row.id))
    numbers = list(dict.fromkeys(row.row_no for row in rows))
    return Found([dict(zip(names, line, strict=True)) for line in lines], numbers, following)


_READERS: dict[str, Callable[[Connection, JobRecord, Filters, int, int], Found]] = {
    "score": _scores,
    "dedup": _spared,
    "search": _neighbours,
    "align": _passages,
    "matrix": _cells,
}
