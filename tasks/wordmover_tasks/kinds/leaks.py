"""A leaks job: which test items occur in a corpus. Its stages are in stages/leaks.py."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sql
from pydantic import Field
from sqlalchemy import Connection

from wordmover_db import blocks
from wordmover_db.database import Query
from wordmover_db.inputs import layout_of
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow, by_value
from wordmover_db.schema import InputText, Leak, LeakingRow, ReferenceText
from wordmover_engine.errors import InputError, option
from wordmover_tasks import limits
from wordmover_tasks.keywords import JobKeywords
from wordmover_tasks.kinds.kind import JobKind, Link, Plan, SecondInput, Stage, in_stages, other_columns
from wordmover_tasks.options import Columns, JobOptions
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.reading.rows import Rows
from wordmover_tasks.submitting.plan import PER_ROW, Extent, parts

# Of the corpus, as a guess: it is read a second time.
_SHARE_NOTED = 0.2
_FILE = "source_file"


class LeaksOptions(JobOptions):
    text_columns: Columns = Field([], max_length=100, description="A column of the items; may be given several times.")
    corpus_columns: Columns = Field(
        [], max_length=100, description="A column of the corpus to search, if it has other names than the items."
    )
    threshold: float = Field(0.8, ge=0.1, le=1, description="The least share of an item that makes a leak.")

    @property
    def expected(self) -> Expected:
        return replace(super().expected, whole_records=True)

    @property
    def expected_of_the_reference(self) -> Expected:
        usual = super().expected_of_the_reference
        return (
            replace(usual, texts=self.corpus_columns, optional=[self.id_column or ""]) if self.corpus_columns else usual
        )


class LeaksKeywords(JobKeywords, total=False):
    corpus_columns: Sequence[str]
    threshold: float


class LeakRow(ResultRow):
    """`sources` counts the rows that hold the item. Of several files, `source_file` names the source's."""

    __slots__ = ()
    id: str
    leaked: bool
    source_id: str | None
    share: float
    passage: str | None
    sources: int
    reason: str | None


SCAN = Stage("scan", in_stages("leaks:scan"), by_rows=True)
BOILERPLATE = Stage("boilerplate", in_stages("leaks:find_boilerplate"))
WEIGH = Stage("weigh", in_stages("leaks:weigh"))
REPORT = Stage("report", in_stages("leaks:report"))


class LeaksKind(JobKind[LeaksOptions]):
    name, options, row = "leaks", LeaksOptions, LeakRow
    input_name = "test"
    second_input = SecondInput("corpus", "The training corpus: files, or a folder.", required=True, several_files=True)
    stages = (SCAN, BOILERPLATE, WEIGH, REPORT)
    is_listed = True
    filters = ("min", "max", "only", "with_input")
    cleans_second_input = True

    def check_rows(self, options: LeaksOptions, rows: Rows, so_far: Extent) -> None:
        if so_far.is_reference and so_far.rows > limits.ROWS:
            raise InputError(f"a leak check takes a corpus of at most {limits.ROWS:,} rows; split it")
        if not so_far.is_reference and (so_far.rows > limits.TEST_ITEMS or so_far.size > limits.TEST_BYTES):
            raise InputError(
                f"a leak check takes at most {limits.TEST_ITEMS:,} test items, of {limits.TEST_BYTES:,} bytes in all; "
                "the items come first, and the corpus second"
            )

    def plan(self, options: LeaksOptions, rows: Extent, reference: Extent) -> Plan:
        noted = parts(sum(run.seconds for run in reference.runs) * _SHARE_NOTED, len(reference.runs))
        alone = parts(rows.rows * PER_ROW, 1)
        return {SCAN: reference.runs, BOILERPLATE: alone, WEIGH: noted, REPORT: alone}

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        return LeakRow.fields() + [_FILE] * _has_several_files(job)

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        if filters.only:
            return _corpus_rows(paging, filters)
        source = sql.and_(ReferenceText.job_id == job.id, ReferenceText.row_no == Leak.reference_row_no)
        query: Query = sql.select(
            InputText.id,
            (Leak.sources > 0).label("leaked"),
            sql.select(ReferenceText.id).where(source).correlate(Leak).scalar_subquery().label("source_id"),
            *(Leak.share, Leak.passage, Leak.sources, Leak.reason),
        ).join_from(Leak, InputText, InputText.row_no == Leak.row_no)
        query = filters.narrow(query, InputText.id, Leak.share)
        found = paging.one_each(query, [Leak, InputText], LeakRow, Leak.reference_row_no)
        if _has_several_files(job):
            places = blocks.places(paging.connection, job.id, reference=True)
            for row, number in zip(found.rows, found.others, strict=True):
                row[_FILE] = number and places[bisect_right(places, number, key=lambda at: at.first_row) - 1].file
        return found

    def ranking(self, job: JobRecord, metric: str | None, alike_first: bool) -> Query:
        return by_value(Leak.row_no, Leak.share, falling=alike_first).filter_by(job_id=job.id)

    def carried(self, job: JobRecord, filters: Filters) -> list[Link]:
        return [Link(name, name) for name in other_columns(job.layout) if filters.with_input and not filters.only]

    def ids(self, job: JobRecord) -> list[Link]:
        source = Link("source_id", layout_of(job, reference=True)["id"], "reference row")
        return super().ids(job) + [source] * bool(source.column)


def _has_several_files(job: JobRecord) -> bool:
    return bool(layout_of(job, reference=True)["files"] > 1)


def _corpus_rows(paging: Paging, filters: Filters) -> Found:
    """Just their numbers."""
    if filters.only == "spared" or (filters.id, filters.min, filters.max) != (None, None, None):
        raise InputError(
            f"of a leak check, {option('only')} gives the corpus's kept or dropped rows, with no other filter"
        )
    if filters.only == "dropped":
        return paging.one_each(sql.select().select_from(LeakingRow), [LeakingRow], ResultRow)
    rows = range(paging.after + 1, min(paging.after + paging.limit, paging.last) + 1)
    within = (
        sql.select(LeakingRow.row_no)
        .filter_by(job_id=paging.job_id)
        .where(LeakingRow.row_no.between(rows.start, rows.stop))
    )
    leaking = set(paging.connection.scalars(within))
    return Found([], [row for row in rows if row not in leaking], rows.stop - 1 if rows.stop <= paging.last else None)


KIND = LeaksKind()
