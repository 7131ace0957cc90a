"""A search job: the nearest texts of a corpus for each query."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import sqlalchemy as sql
from pydantic import Field, model_validator
from sqlalchemy import Connection

from wordmover_db import collection_rows, collections
from wordmover_db.collection_rows import cells_of, stored_columns
from wordmover_db.collections import CollectionRecord
from wordmover_db.database import Database, Query, Row
from wordmover_db.inputs import layout_of
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow, by_value
from wordmover_db.schema import InputText, Neighbour, ReferenceText
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.errors import InputError, option
from wordmover_tasks.collection import remembered
from wordmover_tasks.keywords import CollectionKeywords, OneMetricKeywords
from wordmover_tasks.kinds.kind import (
    FIT,
    PREPARE,
    JobKind,
    Link,
    Plan,
    SecondInput,
    Stage,
    Store,
    fitting,
    other_columns,
)
from wordmover_tasks.options import CollectionOptions, Name, OneMetricOptions
from wordmover_tasks.reading.rows import RowReader
from wordmover_tasks.submitting.plan import Extent, all_pairs_seconds, parts

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work

# Bounds spare about nine in ten of the comparisons.
_SHARE_COMPARED = 0.1
# In a collection of some tens of thousands.
_SECONDS_A_QUESTION = 3e-3
MOST_FOUND = 1000


class SearchOptions(OneMetricOptions, CollectionOptions):
    asks_queries = True

    k: int = Field(10, ge=1, le=MOST_FOUND, description="How many texts to find for each query.")
    collection: Name | None = Field(None, description="Search this stored collection, in place of a corpus.")

    @model_validator(mode="after")
    def _scope_needs_a_collection(self) -> Self:
        for name in () if self.collection else ("group_by", "time_column", "window"):
            if getattr(self, name):
                raise ValueError(f"{option(name)} needs {option('collection')}")
        return self


class SearchKeywords(OneMetricKeywords, CollectionKeywords, total=False):
    k: int


class SearchRow(ResultRow):
    """A query without words has one row, in which all but `query_id` is None."""

    __slots__ = ()
    query_id: str
    rank: int | None
    id: str | None
    distance: float | None


def _search(work: Work) -> Store:
    from wordmover_engine.search import nearest
    from wordmover_tasks.stages.prepare import prepared_batch

    options, corpus = work.options_as(SearchOptions), range(work.job.reference_count)
    queries = work.part_of(range(corpus.stop, corpus.stop + work.job.row_count))
    found = nearest(prepared_batch(work), options.used_metrics[0], queries, corpus, options.k)
    row_no, ranks, texts, distances = list[int](), list[int](), list[int | None](), list[float | None]()
    for row, hits in zip((queries - corpus.stop + 1).tolist(), found, strict=True):
        # A query without words finds nothing, and says so in a row of rank 0.
        row_no += [row] * max(len(hits.texts), 1)
        ranks += range(1, len(hits.texts) + 1) or [0]
        texts += (hits.texts + 1).tolist() or [None]
        distances += hits.distances.tolist() or [None]
    return work.inserting(Neighbour, row_no=row_no, rank=ranks, reference_row_no=texts, distance=distances)


def _ask(work: Work) -> Store:
    from wordmover_tasks.collection.asking import Asking

    options, queries = work.options_as(SearchOptions), work.part_of(range(1, work.job.row_count + 1)).tolist()
    with work.database.read() as connection:
        stored = collections.get(connection, str(options.collection))
    stored.check(remembered.fixed_settings(options))
    rule = Rule(options.used_metrics[0], window_seconds=options.window_seconds)
    asking = Asking(work.database, stored, work.preparer, rule, work.job.created_at.timestamp())
    rows: list[tuple[Any, ...]] = []
    for row, hits in zip(
        queries, asking.search(work.text_columns_at(queries), options.k) if queries else (), strict=True
    ):
        rows += [(row, rank, hit.row.position, hit.distance, hit.row.id) for rank, hit in enumerate(hits, 1)]
        rows += [] if hits else [(row, 0, None, None, None)]
    names = ("row_no", "rank", "reference_row_no", "distance", "found_id")
    return work.inserting(Neighbour, **dict(zip(names, zip(*rows, strict=True), strict=False)))


SEARCH, ASK = Stage("search", _search), Stage("ask", _ask)


class SearchKind(JobKind[SearchOptions]):
    name, options, row = "search", SearchOptions, SearchRow
    input_name, second_input = "queries", SecondInput("corpus", "The texts to search.")
    stages = (FIT, PREPARE, SEARCH, ASK)
    is_listed = True
    filters = ("min", "max", "with_input")
    one_result_for_each_row = False

    def completed(self, database: Database, options: SearchOptions) -> SearchOptions:
        if not options.collection:
            return options
        with database.read() as connection:
            stored = collections.get(connection, options.collection)
        filled = remembered.filled_in(options, remembered.options_of(stored) | {"text_columns": [], "id_column": None})
        stored.check(remembered.fixed_settings(filled))
        return filled.doing_without(None if options.time_column else filled.time_column)

    def needs_second_input(self, options: SearchOptions) -> bool:
        return not options.collection

    def before_reading(self, database: Database, options: SearchOptions, rows: RowReader, reference: RowReader) -> None:
        if options.collection:
            with database.read() as connection:
                rows.dimensions = collections.get(connection, options.collection).settings.get("dimensions", 0)

    def plan(self, options: SearchOptions, rows: Extent, reference: Extent) -> Plan:
        if options.collection and reference.rows:
            raise InputError("choose either a collection or a corpus to search")
        if options.collection:
            return {ASK: parts(sum(run.seconds for run in rows.runs) + rows.rows * _SECONDS_A_QUESTION, rows.rows)}
        seconds = _SHARE_COMPARED * all_pairs_seconds(options.used_metrics[0], rows, reference)
        fit = fitting(options, rows.rows, rows, reference)
        return {FIT: fit, PREPARE: reference.runs + rows.runs, SEARCH: parts(seconds, rows.rows)}

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        stored = filters.with_input and collections.find(connection, job.options.get("collection") or "")
        return SearchRow.fields() + (list(stored_columns(stored, SearchRow.fields())) if stored else [])

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        hit = sql.and_(ReferenceText.job_id == job.id, ReferenceText.row_no == Neighbour.reference_row_no)
        in_the_corpus = sql.select(ReferenceText.id).where(hit).correlate(Neighbour).scalar_subquery()
        query = sql.select(
            InputText.id.label("query_id"),
            sql.func.nullif(Neighbour.rank, 0).label("rank"),
            sql.func.coalesce(Neighbour.found_id, in_the_corpus).label("id"),
            Neighbour.distance,
        )
        fewer = replace(paging, limit=max(paging.limit // job.options["k"], 1))
        narrowed = filters.narrow(query, InputText.id, Neighbour.distance)
        found = fewer.many_each(narrowed, InputText, Neighbour, SearchRow, Neighbour.reference_row_no)
        if stored := filters.with_input and collections.find(paging.connection, job.options.get("collection") or ""):
            _add_stored_columns(paging.connection, stored, found)
        return found

    def ranking(self, job: JobRecord, metric: str | None, alike_first: bool) -> Query:
        ranked = by_value(Neighbour.row_no, Neighbour.distance, falling=not alike_first)
        return ranked.where(Neighbour.job_id == job.id, Neighbour.rank <= 1)

    def found_texts(self, connection: Connection, job: JobRecord, found: Found) -> list[str | None]:
        if not (name := job.options.get("collection")):
            return super().found_texts(connection, job, found)
        return [row.text if row else None for row in _still_stored(connection, name, found)]

    def carried(self, job: JobRecord, filters: Filters) -> list[Link]:
        own = [Link(f"query_{name}", name) for name in other_columns(job.layout)]
        found = [Link(name, name, "reference row") for name in other_columns(layout_of(job, reference=True))]
        return own + found * bool(job.reference_count) if filters.with_input else []

    def ids(self, job: JobRecord) -> list[Link]:
        links = Link("query_id", job.layout["id"]), Link("id", layout_of(job, reference=True)["id"], "reference row")
        return [link for link in links if link.column]


def _still_stored(connection: Connection, name: str, found: Found) -> list[Row | None]:
    """Each result's row as it is now, unless it has been removed."""
    stored = collection_rows.shown_rows(connection, name, set(filter(None, found.others)))
    rows = (stored.get(position or 0) for position in found.others)
    return [row if row and row.id == result["id"] else None for row, result in zip(rows, found.rows, strict=True)]


def _add_stored_columns(connection: Connection, stored: CollectionRecord, found: Found) -> None:
    names = stored_columns(stored, SearchRow.fields())
    for result, row in zip(found.rows, _still_stored(connection, stored.name, found), strict=True):
        result |= cells_of(row, names) if row else dict.fromkeys(names)


KIND = SearchKind()
