"""What a stage is given: one leased shard, and the means to read its job."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import Connection

from wordmover_db import inputs
from wordmover_db.database import Database, insert_rows
from wordmover_db.schema import Base, InputText, Pair, ReferenceText
from wordmover_db.shards import Lease
from wordmover_engine.arrays import Array, Longs, from_bytes, to_bytes
from wordmover_engine.metrics.batch import Context
from wordmover_engine.metrics.names import is_fitted
from wordmover_engine.models.model import Model
from wordmover_tasks.memory import Memory
from wordmover_tasks.options import JOB_KINDS, JobOptions
from wordmover_tasks.reuse import STATISTICS

# Writes a shard's result inside the transaction that marks it done, and may return the job's summary.
Store = Callable[[Connection], dict[str, Any] | None]
Value = TypeVar("Value")
Options = TypeVar("Options", bound=JobOptions)

_LONGEST_RUN = 64
_JOBS = Memory(owners=2, idle_seconds=60)


class Work:
    def __init__(self, database: Database, lease: Lease, model: Model) -> None:
        self.database, self.model = database, model
        self.job, self.span = lease.job, lease.span
        self.options = JOB_KINDS[self.job.kind].model_validate(self.job.options)
        # A retried collection job starts afresh, and sees a collection that may have grown.
        self._owner = (self.job.id, self.job.created_at, self.job.started_at)

    def options_as(self, declared: type[Options]) -> Options:
        assert isinstance(self.options, declared)
        return self.options

    @cached_property
    def context(self) -> Context:
        fitted = any(map(is_fitted, self.options.used_metrics)) and self.span.stage not in ("cut", "fit", "prepare")
        stored = self.remember(STATISTICS, lambda: list(self.artifacts(STATISTICS))) if fitted else []
        return Context(self.model, self.options.text_settings(), stored[0] if stored else {}, self.options.blend)

    def table(self, reference: bool) -> inputs.InputTable:
        return ReferenceText if reference else Pair if self.options.texts_per_row == 2 else InputText

    def columns(self, *names: str) -> list[tuple[Any, ...]]:
        """Columns of the shard's own rows."""
        with self.database.read() as connection:
            table = self.table(self.span.reference)
            return inputs.read_columns(connection, table, self.job.id, self.span.start, self.span.stop, names)

    def part_of(self, first: int, stop: int) -> Longs:
        """This shard's share of a range, in a stage that is cut into parts.

        Short runs are dealt out in turn, since the costly rows of a corpus tend to lie together.
        """
        part, parts = self.span.start, self.span.stop
        run = min(max((stop - first) // parts, 1), _LONGEST_RUN)
        rows: Longs = (np.arange(first + part * run, stop, parts * run)[:, None] + np.arange(run)).ravel()
        return rows[rows < stop]

    def artifacts(self, name: str, part: int | None = None) -> Iterator[dict[str, Array]]:
        """Every part in order, or just the given one if it exists. No connection is held while one is worked on."""
        with self.database.read() as connection:
            parts = inputs.artifact_parts(connection, self.job.id, name) if part is None else [part]
        for number in parts:
            with self.database.read() as connection:
                data = inputs.load_artifact(connection, self.job.id, name, number)
            if data:
                yield from_bytes(data)

    def remember(self, name: str, compute: Callable[[], Value]) -> Value:
        return _JOBS.get(self._owner, name, compute)

    def forget(self) -> None:
        _JOBS.forget(self._owner)

    def saving(self, name: str, arrays: dict[str, Array]) -> Store:
        data = to_bytes(arrays)
        return lambda connection: inputs.save_artifact(connection, self.job.id, name, self.span.start, data)


def inserting(model: type[Base], rows: Sequence[tuple[Any, ...]]) -> Store:
    return lambda connection: insert_rows(connection, model, rows)


def nullable(values: Array) -> list[float | None]:
    """SQLite would store NaN as NULL and PostgreSQL as NaN."""
    listed: list[float | None] = values.tolist()
    for position in np.flatnonzero(~np.isfinite(values)):
        listed[position] = None
    return listed
