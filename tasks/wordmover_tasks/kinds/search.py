"""A search job: the nearest texts of a corpus for each query."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sqlalchemy as sql
from pydantic import Field

from wordmover_db.inputs import layout_of
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_db.schema import InputText, Neighbour, ReferenceText
from wordmover_tasks.keywords import OneMetricKeywords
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
from wordmover_tasks.options import OneMetricOptions
from wordmover_tasks.submitting.plan import Extent, all_pairs_seconds, parts

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work

# Bounds spare about nine in ten of the comparisons.
_SHARE_COMPARED = 0.1


class SearchOptions(OneMetricOptions):
    k: int = Field(10, ge=1, le=1000, description="How many texts to find for each query.")


class SearchKeywords(OneMetricKeywords, total=False):
    k: int


class SearchRow(ResultRow):
    """A query without words has one row, in which all but `query_id` is None."""

    __slots__ = ()
    query_id: str
    rank: int | None
    id: str | None
    distance: float | None


def _search(work: "Work") -> Store:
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


SEARCH = Stage("search", _search)


class SearchKind(JobKind[SearchOptions]):
    name, options, row = "search", SearchOptions, SearchRow
    input_name, second_input = "queries", SecondInput("corpus", "The texts to search.", required=True)
    stages = (FIT, PREPARE, SEARCH)
    filters = ("min", "max", "with_input")
    one_result_for_each_row = False

    def plan(self, options: SearchOptions, rows: Extent, reference: Extent) -> Plan:
        seconds = _SHARE_COMPARED * all_pairs_seconds(options.used_metrics[0], rows, reference)
        fit = fitting(options, rows.rows, rows, reference)
        return {FIT: fit, PREPARE: reference.runs + rows.runs, SEARCH: parts(seconds, rows.rows)}

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        hit = sql.and_(ReferenceText.job_id == job.id, ReferenceText.row_no == Neighbour.reference_row_no)
        query = sql.select(
            InputText.id.label("query_id"),
            sql.func.nullif(Neighbour.rank, 0).label("rank"),
            sql.select(ReferenceText.id).where(hit).correlate(Neighbour).scalar_subquery().label("id"),
            Neighbour.distance,
        )
        fewer = replace(paging, limit=max(paging.limit // job.options["k"], 1))
        narrowed = filters.narrow(query, InputText.id, Neighbour.distance)
        return fewer.many_each(narrowed, InputText, Neighbour, SearchRow, Neighbour.reference_row_no)

    def carried(self, job: JobRecord, filters: Filters) -> list[Link]:
        own = [Link(f"query_{name}", name) for name in other_columns(job.layout)]
        found = [Link(name, name, "reference row") for name in other_columns(layout_of(job, reference=True))]
        return own + found if filters.with_input else []

    def ids(self, job: JobRecord) -> list[Link]:
        links = Link("query_id", job.layout["id"]), Link("id", layout_of(job, reference=True)["id"], "reference row")
        return [link for link in links if link.column]


KIND = SearchKind()
