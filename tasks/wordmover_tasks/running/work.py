"""What a stage is given: one leased shard, and the means to read its job."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wordmover_db import inputs
from wordmover_db.database import Database, insert_columns
from wordmover_db.schema import STATISTICS, Base, InputPair, InputText, ReferenceText
from wordmover_db.shards import Lease, Part
from wordmover_engine.arrays import Array, Floats, Longs, from_bytes, to_bytes
from wordmover_engine.metrics.batch import Context
from wordmover_engine.models.model import Model
from wordmover_tasks.kinds import kind_named
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.options import JobOptions, MetricOptions
from wordmover_tasks.preparing import Preparer, TextColumns, unpacked
from wordmover_tasks.running.recent import RecentCache

# Short enough to spread a costly stretch over many shards, and long enough for neighbours to share a cache.
_LONGEST_RUN = 64
# Enough that jobs which take turns do not evict each other.
_JOBS = RecentCache(owners=4, idle_seconds=60)


class Pairs(NamedTuple):
    """`texts` has all first texts and then all second ones, blank where the row has a problem."""

    texts: list[str]
    problems: Sequence[str | None]
    vectors: Floats | None


class Work:
    def __init__(self, database: Database, lease: Lease, model: Model) -> None:
        self.database, self.model, self.job = database, model, lease.job
        kind = kind_named(self.job.kind)
        [self.stage] = [stage for stage in kind.stages if stage.name == lease.stage]
        self.span = lease.span(self.stage.by_rows)
        self.options: JobOptions = kind.options.model_validate(self.job.options)
        # A retried collection job starts afresh, and sees a collection that may have grown.
        self._owner = (self.job.id, self.job.created_at, self.job.started_at)

    @property
    def rows(self) -> range:
        assert isinstance(self.span.scope, range)
        return self.span.scope

    @property
    def part(self) -> Part:
        assert isinstance(self.span.scope, Part)
        return self.span.scope

    @property
    def number(self) -> int:
        """Of the shard. Those of a stage rise with their rows."""
        return self.rows.start if self.stage.by_rows else self.part.number

    def options_as[Options: JobOptions](self, declared: type[Options]) -> Options:
        assert isinstance(self.options, declared)
        return self.options

    @cached_property
    def context(self) -> Context:
        options = self.options
        assert isinstance(options, MetricOptions)
        fitted = self.stage.uses_statistics and any(metric.is_fitted for metric in options.used_metrics)
        stored = self.remember(STATISTICS, lambda: list(self.artifacts(STATISTICS))) if fitted else []
        return Context(self.model, options.text_settings(), stored[0] if stored else {}, options.blend, options.encoder)

    @property
    def dimensions(self) -> int:
        """Of the user's own vectors."""
        return int(self.job.layout.get("dimensions", 0))

    @property
    def preparer(self) -> Preparer:
        return Preparer(self.options, self.context, self.dimensions)

    def input_table(self, reference: bool) -> inputs.InputTable:
        return ReferenceText if reference else InputPair if self.options.expected.pairs else InputText

    def columns(self, *names: str) -> list[tuple[Any, ...]]:
        """Columns of the shard's own rows."""
        with self.database.read() as connection:
            return inputs.read_columns(connection, self.input_table(self.span.reference), self.job.id, self.rows, names)

    def text_columns(self) -> TextColumns:
        return TextColumns(*self.columns(*TextColumns._fields))

    def text_columns_at(self, rows: Collection[int], reference: bool = False) -> TextColumns:
        """Of any rows, in their order."""
        with self.database.read() as connection:
            table = self.input_table(reference)
            return TextColumns(*inputs.read_rows(connection, table, self.job.id, rows, TextColumns._fields))

    def pairs(self) -> Pairs:
        first, second, problems, vectors = self.columns("text_a", "text_b", "problem", "vector")
        texts = [*first, *second]
        if any(problems):
            texts = ["" if problem else text for text, problem in zip(texts, problems * 2, strict=True)]
        if not self.options.expected.vectors:
            return Pairs(texts, problems, None)
        return Pairs(texts, problems, np.vstack(np.hsplit(unpacked(vectors, 2 * max(self.dimensions, 1)), 2)))

    def part_of(self, whole: range) -> Longs:
        """This shard's share of a range, in a stage that is cut into parts.

        Short runs are dealt out in turn, since the costly rows of a corpus tend to lie together.
        """
        run = min(max(len(whole) // self.part.among, 1), _LONGEST_RUN)
        starts = np.arange(whole.start + self.part.number * run, whole.stop, self.part.among * run)
        numbers: Longs = (starts[:, None] + np.arange(run)).ravel()
        return numbers[numbers < whole.stop]

    def artifacts(self, name: str, part: int | None = None) -> Iterator[dict[str, Array]]:
        """Every part in order, or just the given one if it exists. No connection is held while one is worked on."""
        with self.database.read() as connection:
            parts = inputs.artifact_parts(connection, self.job.id, name) if part is None else [part]
        for number in parts:
            with self.database.read() as connection:
                data = inputs.load_artifact(connection, self.job.id, name, number)
            if data:
                yield from_bytes(data)

    def remember[Value](self, name: str, compute: Callable[[], Value]) -> Value:
        return _JOBS.get(self._owner, name, compute)

    def forget(self) -> None:
        _JOBS.forget(self._owner)

    def saving(self, name: str, arrays: dict[str, Array]) -> Store:
        """As a part of the artifact, numbered so that the parts are in the shards' order."""
        data = {name: to_bytes(arrays)}
        return lambda connection: inputs.save_artifacts(connection, self.job.id, self.number, data)

    def inserting(self, model: type[Base], /, **columns: Sequence[Any] | Array) -> Store:
        cells = {
            name: _cells_of(column) if isinstance(column, np.ndarray) else column for name, column in columns.items()
        }
        return lambda connection: insert_columns(connection, model, {"job_id": self.job.id}, **cells)


def _cells_of(values: Array) -> list[Any]:
    """SQLite would store NaN as NULL and PostgreSQL as NaN."""
    listed: list[Any] = values.tolist()
    for position in np.flatnonzero(~np.isfinite(values)):
        listed[position] = None
    return listed
