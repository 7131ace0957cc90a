"""A dedup job: which rows another row makes needless. Its stages are in stages/dedup."""

from dataclasses import replace
from typing import Any, Literal, Self

import sqlalchemy as sql
from pydantic import Field, ValidationInfo, model_validator
from sqlalchemy import Connection

from wordmover_db import collection_rows, collections, spared
from wordmover_db.database import Database, Query, Row
from wordmover_db.inputs import layout_of
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_db.schema import REPLAN, Cluster, InputText, Member, NearPair
from wordmover_engine.dedup.rule import Keep, Rule, cells_for
from wordmover_engine.errors import InputError, option
from wordmover_engine.metrics.table import METRICS, WMD, Candidates, DedupMetric, Metric
from wordmover_tasks.collection import remembered
from wordmover_tasks.keywords import CollectionKeywords, VerdictKeywords
from wordmover_tasks.kinds.kind import JobKind, Link, Plan, SecondInput, Stage, in_stages, other_columns
from wordmover_tasks.options import CollectionOptions, Columns, Label, Name, VerdictOptions
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.reading.rows import RowReader
from wordmover_tasks.submitting.plan import PER_BYTE, PER_ROW, Extent, parts

# Seconds of one core. A row's keys cost most where it has most: with the reader, or without guards.
_COPIES_PER_ROW, _KEEP_PER_ROW, _KEYS_PER_ROW, _FAST_KEYS_PER_ROW = 1e-6, 3e-6, 8e-6, 3e-6
_KEYS_PER_BYTE = PER_BYTE / 20
# Judging takes about half as long as cutting into words, and a tenth of the rows have a copy or a duplicate.
_MATCH_PER_BYTE, _CLUSTERED = PER_BYTE / 2, 0.1
# A search of the whole corpus also costs by the pair: less by an index than with each word's neighbours. Listing those
# neighbours takes ten times as long as cutting.
_PER_PAIR, _PER_PAIR_EXHAUSTIVE, _EXHAUSTIVE_FACTOR = 2e-10, 1.5e-9, 10
# A cosine within a matrix product. Finding the cells takes a hundred for each two of them.
_PER_COSINE, _COSINES_FOR_CELLS = 1e-8, 100
# A read takes 15 ms. In a small corpus every fifth row may need one, and beyond the first 20 s a fiftieth of that.
_READING_PER_ROW, _DENSE_READING_SECONDS, _THINNING = 15e-3 / 5, 20, 50
# Every shard of a stage deals to every shard of the next, so their product must stay bearable.
_MOST_RECEIVERS = 1000


class DedupOptions(VerdictOptions, CollectionOptions):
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
    collection: Name | None = Field(None, description="Check against this stored collection, and add the rows to it.")
    replace: bool = Field(False, description="A row whose id the collection has takes the place of the stored one.")

    @model_validator(mode="after")
    def _options_agree(self, info: ValidationInfo) -> Self:
        keep, exhaustive, threshold = map(option, ("keep", "exhaustive", "threshold"))
        is_final, has_own_vectors = self.is_final(info), self.encoder or self.vector_column
        broken = {
            f"{keep}=newest needs {option('time_column')}": is_final and self.keep == "newest" and not self.time_column,
            f"{exhaustive} applies to the metric wmd only": self.exhaustive and self.metric != WMD.name,
            f"a collection does not take {exhaustive}": self.collection and self.exhaustive,
            f"{option('replace')} needs {option('collection')}": self.replace and not self.collection,
            # To some encoders, all texts are within the default.
            f"with your own vectors and no guards, choose a {threshold}": is_final
            and has_own_vectors
            and not self.guards
            and self.threshold is None,
        }
        if problems := [problem for problem, holds in broken.items() if holds]:
            raise ValueError("; ".join(problems))
        return self

    @property
    def used_metrics(self) -> list[Metric]:
        return [METRICS[self.metric]]

    @property
    def expected(self) -> Expected:
        whole = replace(super().expected, keep_by=self.keep_by, whole_records=True)
        return replace(whole, other_columns=True, odd_main_cells=bool(self.collection))

    def rule(self, against: bool = False) -> Rule:
        return Rule(
            METRICS[self.metric],
            self.threshold,
            self.guards,
            self.exhaustive,
            self.keep,
            self.window_seconds,
            against,
            self.match,
            self.fast,
            bool(self.collection),
        )


class DedupKeywords(CollectionKeywords, VerdictKeywords, total=False):
    metric: DedupMetric
    threshold: float | None
    guards: bool
    exhaustive: bool
    keep: Keep
    keep_by: str | None
    replace: bool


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
CELLS = Stage("cells", in_stages("dedup.candidates:find_cells"))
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
    second_input = SecondInput(
        "against", "Report the rows that duplicate a whole row of this corpus. For passages, see `leaks`."
    )
    stages = (PLAN, PREPARE, RECALL, COPIES, CELLS, KEYS, CANDIDATES, NEIGHBOURS, MATCH, LINK, CLUSTER, KEEP, FINISH)
    # Its rows always have the input's columns, so asking for them changes nothing.
    filters = ("min", "max", "cluster", "only", "with_input")

    def completed(self, database: Database, options: DedupOptions) -> DedupOptions:
        if not options.collection:
            return options
        with database.read() as connection:
            stored = collections.find(connection, options.collection)
        return remembered.for_a_batch(options, stored)

    def holds_its_input(self, options: DedupOptions) -> bool:
        return options.rule().searches_whole or bool(options.collection)

    def before_reading(self, database: Database, options: DedupOptions, rows: RowReader, reference: RowReader) -> None:
        rows.choice.agree_with(reference.choice)
        if reference.choice.names:
            rows.notes["Whole rows are compared. To find texts inside longer documents, use `wordmover leaks`."] = None
        if options.collection:
            with database.read() as connection:
                remembered.read_as_stored(rows, collections.find(connection, options.collection))

    def plan(self, options: DedupOptions, rows: Extent, reference: Extent) -> Plan:
        if reference.rows and options.collection:
            raise InputError("choose either a collection or a file to check against")
        rule, count, size = options.rule(), rows.rows + reference.rows, rows.size + reference.size
        keys = count * (_FAST_KEYS_PER_ROW if rule.fast and rule.guards else _KEYS_PER_ROW) + size * _KEYS_PER_BYTE
        matching, dense = rows.size * _MATCH_PER_BYTE, rows.rows * _READING_PER_ROW
        reading = min(dense, _DENSE_READING_SECONDS + dense / _THINNING) * rule.reads
        neighbours = size * PER_BYTE * _EXHAUSTIVE_FACTOR * rule.exhaustive
        if rule.searches_whole:
            per_pair = _PER_PAIR_EXHAUSTIVE if rule.exhaustive else _PER_PAIR
            matching += neighbours + rows.rows * (reference.rows or rows.rows / 2) * per_pair
        cells = cells_for(count) * (rule.candidates is Candidates.ENCODER)
        keys += count * cells * _PER_COSINE
        most = min(rows.rows, _MOST_RECEIVERS)
        return {
            PREPARE: reference.runs + rows.runs,
            # It loads the collection's index, and cannot be cut.
            RECALL: parts(0.1, 1) if options.collection else [],
            COPIES: parts(count * _COPIES_PER_ROW, _MOST_RECEIVERS),
            CELLS: parts(cells**2 * _COSINES_FOR_CELLS * _PER_COSINE, 1) if cells else [],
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
            fixed, learnt = remembered.fixed_settings(options), remembered.learnt_settings(options, rows)
            collections.join(connection, options.collection, fixed, learnt, rows.choice.parts)
            collection_rows.known_rows(connection, job_id, options.collection, options.replace)

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        return spared.EXPORTED if filters.only == "spared" else DedupRow.fields()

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
    shown = spared.with_texts(paging.connection, job, pairs)
    rows = [ResultRow({name: getattr(pair, name) for name in spared.EXPORTED}) for pair in shown]
    return Found(rows, [pair.row_no for pair in pairs], following)


KIND = DedupKind()
