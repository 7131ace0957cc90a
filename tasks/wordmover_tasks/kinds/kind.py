"""What a kind of job must say about itself.

Producers load kinds, and must load no numeric library. So a stage imports the engine only when it runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from sqlalchemy import Connection

from wordmover_db import matches
from wordmover_db.database import Database, Query
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, ResultRow
from wordmover_db.shards import Span
from wordmover_engine.errors import InputError
from wordmover_tasks import limits
from wordmover_tasks.options import FittedOptions, JobOptions
from wordmover_tasks.reading.rows import RowReader, Rows
from wordmover_tasks.submitting import plan
from wordmover_tasks.submitting.plan import Extent, Share

if TYPE_CHECKING:
    from wordmover_tasks.running.work import Work

# Writes a shard's result inside the transaction that marks it done, and may return the job's summary.
Store = Callable[[Connection], dict[str, Any] | None]


def together(*stores: Store) -> Store:
    def store(connection: Connection) -> None:
        for each in stores:
            each(connection)

    return store


class Stage(NamedTuple):
    """`run` computes a shard. A stage `by_rows` works on each row alone, so one that crashes it can be singled out."""

    name: str
    run: Callable[[Work], Store]
    by_rows: bool = False
    uses_statistics: bool = True


def in_stages(function: str) -> Callable[[Work], Store]:
    """A function of wordmover_tasks.stages, given as module:name."""
    return lambda work: resolve_name(f"wordmover_tasks.stages.{function}")(work)


FIT = Stage("fit", in_stages("statistics:fit_statistics"), uses_statistics=False)
PREPARE = Stage("prepare", in_stages("prepare:prepare_texts"), by_rows=True, uses_statistics=False)
Plan = Mapping[Stage, Sequence[Share]]


class SecondInput(NamedTuple):
    """It is stored as the job's reference. Users know it by this `name`."""

    name: str
    purpose: str
    required: bool = False
    several_files: bool = False


FOR_STATISTICS = SecondInput("reference", "Fit statistics (IDF, topics, variances) on this corpus.")


class Link(NamedTuple):
    """A column of the output that is `column` of an input: of the result's own row, or of the one that it points to."""

    shown: str
    column: str
    of: Literal["own row", "other row", "reference row"] = "own row"


def other_columns(layout: Mapping[str, Any]) -> list[str]:
    return [name for name in layout["columns"] if name != layout["id"]]


class JobKind[Options: JobOptions](ABC):
    name: ClassVar[str]
    options: type[Options]
    # What the command calls its input, and whether that may be several files.
    input_name: ClassVar[str]
    several_files: ClassVar[bool] = False
    second_input: ClassVar[SecondInput] = FOR_STATISTICS
    stages: ClassVar[Sequence[Stage]]
    row: ClassVar[type[ResultRow]]
    # Besides id, metric and file, which every kind takes.
    filters: ClassVar[Sequence[str]] = ("min", "max")
    one_result_for_each_row: ClassVar[bool] = True
    # Whether its rows say which of several input files they are from.
    names_files: ClassVar[bool] = True

    # Whether the rows that it keeps or drops are those of its second input.
    cleans_second_input: ClassVar[bool] = False
    # Whether its results are read row by row, beside their texts.
    is_listed: ClassVar[bool] = False

    # Submitting.

    def completed(self, database: Database, options: Options) -> Options:
        """With what a collection remembers."""
        return options

    def needs_second_input(self, options: Options) -> bool:
        return self.second_input.required

    def before_reading(self, database: Database, options: Options, rows: RowReader, reference: RowReader) -> None:
        """May change which columns are read."""

    def holds_its_input(self, options: Options) -> bool:
        """Whether each process that works on the job holds all its rows."""
        return not options.expected.pairs

    def check_rows(self, options: Options, rows: Rows, so_far: Extent) -> None:
        """Refuses an input as soon as it is past a limit."""
        is_corpus, metric = not options.expected.pairs, options.used_metrics[0]
        if so_far.rows > (most := limits.CORPUS_ROWS if self.holds_its_input(options) else limits.ROWS):
            raise InputError(f"this {self.name} job takes at most {most:,} rows; split the input")
        most = limits.PIECE_SEARCH_CHARACTERS if metric.encodes_pieces else limits.CORPUS_CHARACTERS
        if is_corpus and so_far.characters > most:
            raise InputError(f"a {self.name} job by {metric.name} takes at most {most:,} characters")

    @abstractmethod
    def plan(self, options: Options, rows: Extent, reference: Extent) -> Plan:
        """The shards of each stage, in order."""

    def spans(self, options: Options, rows: Extent, reference: Extent) -> list[Span]:
        return [
            Span(stage.name, step, share.reference, share.scope, share.seconds)
            for step, (stage, shares) in enumerate(self.plan(options, rows, reference).items())
            for share in shares
        ]

    def collection_of(self, options: Options) -> str | None:
        """The collection that the job must have to itself while it runs."""
        return None

    def needs_the_reader(self, options: Options) -> bool:
        return False

    def on_store(self, connection: Connection, job_id: str, options: Options, rows: RowReader) -> None:
        """Within the transaction that stores the job."""

    # Reading its results.

    def fields(self, connection: Connection, job: JobRecord, filters: Filters) -> list[str]:
        return self.row.fields()

    @abstractmethod
    def page(self, paging: Paging, job: JobRecord, filters: Filters, with_others: bool) -> Found:
        """`with_others` asks for the rows that the results point to, where that costs more."""

    def ranking(self, job: JobRecord, metric: str | None, alike_first: bool) -> Query | None:
        """The numbers of all its input rows, by their results."""
        return None

    def found_texts(self, connection: Connection, job: JobRecord, found: Found) -> list[str | None]:
        """Of the rows that the results point to, if they do."""
        texts = matches.rows_by_number(connection, job, {-number for number in found.others if number}, "text")
        return [texts.get(-(number or 0)) for number in found.others]

    def carried(self, job: JobRecord, filters: Filters) -> list[Link]:
        """The input's columns that follow the fields."""
        return []

    def ids(self, job: JobRecord) -> list[Link]:
        """The fields that hold ids. In a typed table they are taken from the input."""
        return [Link("id", job.layout["id"])] if job.layout["id"] else []


def fitting(options: FittedOptions, texts: int, rows: Extent, reference: Extent) -> list[Share]:
    """The shard of the stage FIT, if there is one. A lone pair is no corpus: its IDF comes from general text."""
    if options.statistics_from:
        return []
    if texts <= 2 and not reference.rows:
        if metric := next((metric for metric in options.used_metrics if metric.needs_corpus), None):
            raise metric.lacks_a_corpus()
        return []
    is_fitted = any(metric.is_fitted for metric in options.used_metrics)
    return plan.parts((reference.size or rows.size) * plan.PER_BYTE, 1) if is_fitted else []
