"""A dedup job: which rows another row makes needless. Its stages are in stages/dedup."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import sqlalchemy as sql
from pydantic import Field, model_validator
from sqlalchemy import Connection

from wordmover_db import collections, spared
from wordmover_db.database import Database, Query, Row
from wordmover_db.inputs import layout_of
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_db.schema import REPLAN, Cluster, InputText, Member, NearPair
from wordmover_engine.dedup.rule import Keep, Rule
from wordmover_engine.errors import InputError, option
from wordmover_engine.metrics.table import METRICS, DedupMetric, Method, Metric
from wordmover_tasks.keywords import JobKeywords, VerdictKeywords
from wordmover_tasks.kinds.kind import JobKind, Link, Plan, SecondInput, Stage, in_stages, other_columns
from wordmover_tasks.options import (
    DURATION_PATTERN,
    Columns,
    JobOptions,
    Label,
    Name,
    TextOptions,
    VerdictOptions,
    seconds_in,
)
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.reading.rows import RowReader
from wordmover_tasks.submitting.plan import PER_BYTE, PER_ROW, Extent, parts

# Seconds of one core. A row's keys cost most where it has most: with the reader, or without guards.
_COPIES_PER_ROW, _KEEP_PER_ROW, _KEYS_PER_ROW, _FAST_KEYS_PER_ROW = 1e-6, 3e-6, 8e-6, 3e-6
_KEYS_PER_BYTE = PER_BYTE / 20
# Judging takes about half as long as cutting into words, and a tenth of the rows have a copy or a duplicate.
_MATCH_PER_BYTE, _CLUSTERED = PER_BYTE / 2, 0.1
# A search of the whole corpus also costs by the pair: least by an index, more with each word's neighbours, and most as
# a product of encoded texts. Listing those neighbours takes ten times as long as cutting.
_PER_PAIR, _PER_PAIR_EXHAUSTIVE, _PER_PAIR_ENCODED, _EXHAUSTIVE_FACTOR = 2e-10, 1.5e-9, 1e-8, 10
# A read takes 15 ms. In a small corpus every fifth row may need one, and beyond the first 20 s a fiftieth of that.
_READING_PER_ROW, _DENSE_READING_SECONDS, _THINNING = 15e-3 / 5, 20, 50
# Every shard of a stage deals to every shard of the next, so their product must stay bearable.
_MOST_RECEIVERS = 1000


class DedupOptions(VerdictOptions, JobOptions):
    text_columns: Columns = Field(
        [], max_length=100, description="A column to compare. If several are named, every one must agree."
    )
    metric: DedupMetric = Field("wmd", description="What to compare by.")
    threshold: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The largest distance for wmd, else the least similarity. Each metric has a default.",
    )
    guards: bool = Field(True, description="Judge each near pair. Without guards, the threshold alone decides.")
    exhaustive: bool = Field(False, description="Provably find every pair within the threshold; slower.")
    keep: Keep = Field("first", description="Which row of a cluster to keep.")
    keep_by: Label | None = Field(None, description="Among equal rows, keep the one that is highest in this column.")
    group_by: Label | None = Field(None, description="Only rows that agree in this column can be duplicates.")
    time_column: Label | None = Field(None, description="The column that holds each row's time.")
    window: Annotated[str, Field(pattern=DURATION_PATTERN)] | None = Field(
        None, description="Rows further apart in time, such as 3d or 12h, are no duplicates."
    )
    collection: Name | None = Field(None, description="Check against this stored collection, and add the rows to it.")

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        window, keep, time_column, exhaustive = map(option, ("window", "keep", "time_column", "exhaustive"))
        by_transport = METRICS[self.metric].method is Method.TRANSPORT
        timed = self.window or self.keep == "newest"
        broken = {
            f"{window} and {keep}=newest need {time_column}": timed and not self.time_column,
            f"{window} must be longer than 0": self.window and not seconds_in(self.window),
            f"{exhaustive} applies to the metric wmd only": self.exhaustive and not by_transport,
            f"a collection takes the metric wmd, without {exhaustive}": self.collection
            and (self.exhaustive or not by_transport),
        }
        if problems := [problem for problem, holds in broken.items() if holds]:
            raise ValueError("; ".join(problems))
        return self

    @property
    def used_metrics(self) -> list[Metric]:
        return [METRICS[self.metric]]

    @property
    def expected(self) -> Expected:
        details = self.id_column, self.group_by, self.time_column, self.keep_by
        return Expected(self.text_columns, self.bare, *details, whole_records=True)

    def rule(self, against: bool = False) -> Rule:
        window = seconds_in(self.window) if self.window else None
        return Rule(
            METRICS[self.metric],
            self.threshold,
            self.guards,
            self.exhaustive,
            self.keep,
            window,
            against,
            self.match,
            self.fast,
        )


class DedupKeywords(JobKeywords, VerdictKeywords, total=False):
    metric: DedupMetric
    threshold: float | None
    guards: bool
    exhaustive: bool
    keep: Keep
    keep_by: str | None
    group_by: str | None
    time_column: str | None
    window: str | None
    collection: str | None


class DedupRow(ResultRow):
    """It also has the input's other columns."""

    __slots__ = ()
    id: str
    text: str
    cluster: int
    keep: bool
    duplicate_of: str | None
    distance: float | None
    reason: str | None
    relation: Literal["identical", "same", "covered", "overlap"] | None
    duplicates: int | None


PLAN = Stage(REPLAN, in_stages("dedup.plan:plan"))
PREPARE = Stage("prepare", in_stages("dedup.texts:prepare"), by_rows=True, uses_statistics=False)
RECALL = Stage("recall", in_stages("dedup.recall:recall_stored"))
COPIES = Stage("copies", in_stages("dedup.copies:find_copies"))
KEYS = Stage("keys", in_stages("dedup.candidates:deal_keys"))
CANDIDATES = Stage("candidates", in_stages("dedup.candidates:join_keys"))
NEIGHBOURS = Stage("neighbours", in_stages("dedup.match:list_neighbours"))
MATCH = Stage("match", in_stages("dedup.match:match"))
LINK = Stage("link", in_stages("dedup.link:link"))
CLUSTER = Stage("cluster", in_stages("dedup.cluster:cluster"))
KEEP = Stage("keep", in_stages("dedup.keep:keep_the_rest"))
FINISH = Stage("finish", in_stages("dedup.finish:finish"))


class DedupKind(JobKind[DedupOptions]):
    name, options, row = "dedup", DedupOptions, DedupRow
    input_name, several_files = "corpus", True
    second_input = SecondInput("against", "Report the rows that duplicate a row of this corpus, instead.")
    stages = (PLAN, PREPARE, RECALL, COPIES, KEYS, CANDIDATES, NEIGHBOURS, MATCH, LINK, CLUSTER, KEEP, FINISH)
    # Its rows always have the input's columns, so asking for them changes nothing.
    filters = ("min", "max", "cluster", "only", "with_input")

    def holds_its_input(self, options: DedupOptions) -> bool:
        return options.rule().searches_whole or bool(options.collection)

    def before_reading(self, database: Database, options: DedupOptions, rows: RowReader, reference: RowReader) -> None:
        rows.choice.agree_with(reference.choice)
        if not options.collection:
            return
        with database.read() as connection:
            stored = collections.find(connection, options.collection)
        if stored and "parts" not in stored.settings:  # Made by the first release, it holds one text of each row.
            rows.choice.narrow_to(())
        elif stored and (first := stored.settings["parts"]) != (these := rows.choice.parts) and len(first + these) > 2:
            note = f"The collection began with rows of {' and '.join(first)}, and these have {' and '.join(these)}."
            rows.notes[f"{note} Rows are duplicates only if they fill the same columns."] = None

    def plan(self, options: DedupOptions, rows: Extent, reference: Extent) -> Plan:
        if reference.rows and options.collection:
            raise InputError("choose either a collection or a file to check against")
        rule, count, size = options.rule(), rows.rows + reference.rows, rows.size + reference.size
        keys = count * (_FAST_KEYS_PER_ROW if rule.fast and rule.guards else _KEYS_PER_ROW) + size * _KEYS_PER_BYTE
        matching, dense = rows.size * _MATCH_PER_BYTE, rows.rows * _READING_PER_ROW
        reading = min(dense, _DENSE_READING_SECONDS + dense / _THINNING) * rule.reads
        neighbours = size * PER_BYTE * _EXHAUSTIVE_FACTOR * rule.exhaustive
        if rule.searches_whole:
            per_pair = (
                _PER_PAIR_ENCODED
                if rule.metric.uses_encoder
                else _PER_PAIR_EXHAUSTIVE
                if rule.exhaustive
                else _PER_PAIR
            )
            matching += neighbours + rows.rows * (reference.rows or rows.rows / 2) * per_pair
        most = min(rows.rows, _MOST_RECEIVERS)
        return {
            PREPARE: reference.runs + rows.runs,
            # It loads the collection's index, and cannot be cut.
            RECALL: parts(0.1, 1) if options.collection else [],
            COPIES: parts(count * _COPIES_PER_ROW, _MOST_RECEIVERS),
            KEYS: parts(keys, len(reference.runs + rows.runs)),
            CANDIDATES: parts(keys, _MOST_RECEIVERS),
            NEIGHBOURS: parts(neighbours) if rule.exhaustive else [],
            MATCH: parts(matching, most, reading),
            LINK: parts(count * _COPIES_PER_ROW * _CLUSTERED, 1),
            CLUSTER: parts((rows.rows * PER_ROW + rows.size * PER_BYTE) * _CLUSTERED, most, reading * _CLUSTERED),
            KEEP: parts(rows.rows * _KEEP_PER_ROW, rows.rows),
            FINISH: parts(rows.rows * _COPIES_PER_ROW * _CLUSTERED, 1),
        }

    def collection_of(self, options: DedupOptions) -> str | None:
        return options.collection

    def needs_the_reader(self, options: DedupOptions) -> bool:
        return options.rule().reads

    def on_store(self, connection: Connection, job_id: str, options: DedupOptions, rows: RowReader) -> None:
        if options.collection:
            settings = options.model_dump(mode="json", include=set(TextOptions.model_fields))
            settings |= {"group_by": bool(options.group_by), "time_column": bool(options.time_column)}
            collections.join(connection, options.collection, settings, rows.choice.parts)
            collections.resent_rows(connection, job_id, options.collection)

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        return list(spared.SparedPair.__dataclass_fields__) if filters.only == "spared" else DedupRow.fields()

    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        """For the kept or dropped rows, just their numbers."""
        if filters.only == "spared":
            return _spared(paging, job, filters)
        wanted = [getattr(InputText if name in ("id", "text") else Member, name) for name in DedupRow.fields()]
        query: Query = sql.select(*([] if filters.only else wanted)).select_from(Member)
        tables: list[Any] = [Member] if filters.only and filters.id is None else [Member, InputText]
        if InputText in tables:
            query = query.join(InputText, InputText.row_no == Member.row_no)
        if filters.cluster is not None:
            query = query.where(Member.cluster == filters.cluster)
        if filters.only:
            query = query.where(Member.keep == (filters.only == "kept"))
        kept = sql.select(Cluster.kept_row_no).where(Cluster.job_id == job.id, Cluster.cluster == Member.cluster)
        other = sql.case((~Member.keep, kept.scalar_subquery())) if with_others and not filters.only else None
        return paging.one_each(filters.narrow(query, InputText.id, Member.distance), tables, DedupRow, other)

    def carried(self, job: JobRecord, filters: Filters) -> list[Link]:
        main = job.layout["texts"][0]
        is_the_field_text = main == "text" or not job.layout.get("records")
        names = [name for name in other_columns(job.layout) if name != main or not is_the_field_text]
        return [] if filters.only else [Link(name, name) for name in names]

    def ids(self, job: JobRecord) -> list[Link]:
        """A collection's rows have only the text of their ids."""
        against = job.reference_count > 0
        kept = Link("duplicate_of", layout_of(job, against)["id"], "reference row" if against else "other row")
        return super().ids(job) + [kept] * bool(kept.column and not job.collection)


def _spared(paging: Paging, job: JobRecord, filters: Filters) -> Found:
    if filters.cluster is not None:
        raise InputError("spared pairs belong to no cluster")
    if not job.row_count:
        return Found([], [], None)
    query = filters.narrow(spared.query_of(job), InputText.id, NearPair.distance)
    pairs: list[Row] = []
    following: int | None = paging.after
    while following is not None and len(pairs) < paging.limit:
        found, following = replace(paging, after=following).rows_of(query, InputText, NearPair)
        pairs += found
    rows = [ResultRow(vars(pair)) for pair in spared.with_texts(paging.connection, job, pairs)]
    return Found(rows, [pair.row_no for pair in pairs], following)


KIND = DedupKind()
