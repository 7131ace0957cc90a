"""A handle on a stored job."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack, overload

from sqlalchemy import Connection

from wordmover import exporting
from wordmover.backend import Backend
from wordmover.filters import FilterKeywords, ValueFilterKeywords, filters_from
from wordmover.job_status import JobStatus, status_of
from wordmover.listing import ListedRow, Order, listing
from wordmover.output import Output
from wordmover_db import inputs, jobs
from wordmover_db.database import DatabaseUnavailable
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Only
from wordmover_db.schema import ACTIVE, InputText
from wordmover_engine.errors import InputError, JobError, from_stored

# A row of the input, or a spared pair.
Record = dict[str, Any]

_POLL_SECONDS = (0.002, 0.05)
_REPORT_SECONDS = 0.2
_ATTEND_SECONDS = 2.0


class Page[Row](NamedTuple):
    """`next` is the `after` of the following page, or None on the last."""

    rows: list[Row]
    next: int | None


class Job[Row]:
    """`announced` is False if Redis was down at submit; the job then starts once Redis is back."""

    def __init__(self, backend: Backend, job_id: str, announced: bool = True, given: Any = None) -> None:
        """`given` is the frame or table that was submitted, to hand its rows back in kind."""
        self._backend, self._database, self._given = backend, backend.database, given
        self.id, self.announced = job_id, announced

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    @property
    def why_unannounced(self) -> str | None:
        return None if self.announced else self._backend.dispatch.problem

    def status(self) -> JobStatus:
        with self._database.read() as connection:
            return status_of(connection, jobs.get(connection, self.id), self._backend.settings)

    def wait(self, timeout: float | None = None, on_progress: Callable[[JobStatus], object] | None = None) -> Self:
        """Return once the job has succeeded. Raises JobError if it fails or is cancelled, or TimeoutError.

        Without a broker, this also resumes a job whose run was interrupted.
        """
        try:
            self._wait(timeout, on_progress)
        except KeyboardInterrupt:
            self._backend.dispatch.interrupt()
            raise
        with self._finished():
            return self

    def _wait(self, timeout: float | None, on_progress: Callable[[JobStatus], object] | None) -> None:
        started = time.monotonic()
        report_at, attend_at = started + 0.05, started + 0.05
        while True:
            now = time.monotonic()
            try:
                with self._database.read() as connection:
                    if not jobs.is_active(connection, self.id):
                        return
                if now >= report_at:
                    report_at, status = now + _REPORT_SECONDS, self.status()
                    if on_progress:
                        on_progress(status)
                    if now >= attend_at and not status.shards_running:
                        attend_at = now + _ATTEND_SECONDS
                        self.resume()
            except DatabaseUnavailable:
                if not self._backend.settings.broker_url:
                    raise
                time.sleep(_REPORT_SECONDS)  # Workers outlast an outage, so the wait does too.
            if timeout is not None and now - started >= timeout:
                raise TimeoutError(f"job {self.id} is still running after {timeout:g} s")
            time.sleep(min(max((now - started) / 20, _POLL_SECONDS[0]), _POLL_SECONDS[1]))

    def resume(self) -> None:
        """Without a broker, have this Client's local processes take over the job if it is unfinished."""
        with self._database.read() as connection:
            job = jobs.get(connection, self.id)
        if job.status in ACTIVE:
            self._backend.dispatch.attend(job)

    def cancel(self) -> bool:
        """Stop the job, and tell whether it was still active."""
        with self._database.write() as connection:
            return jobs.end(connection, jobs.get(connection, self.id).id, "cancelled")

    def retry(self) -> Self:
        """Continue a failed or cancelled job."""
        with self._database.write() as connection:
            jobs.retry(connection, self.id)
        self.resume()
        self.announced = self._backend.dispatch.announce()
        return self

    def delete(self) -> None:
        """Remove the job, its input and its results. What it added to a collection stays."""
        with self._database.write() as connection:
            jobs.delete(connection, self.id)

    @contextmanager
    def _finished(self, write: bool = False) -> Iterator[tuple[Connection, JobRecord]]:
        with self._database.write() if write else self._database.snapshot() as connection:
            job = jobs.get(connection, self.id)
            if job.status != "succeeded":
                state = {"failed": f"failed: {from_stored(job.error or '')}", "cancelled": "was cancelled"}
                raise JobError(f"job {self.id} {state.get(job.status, f'is still {job.status}; wait for it first')}")
            yield connection, job

    @contextmanager
    def output(self, typed: bool = False, **filters: Unpack[FilterKeywords]) -> Iterator[Output]:
        """What the methods below hand out."""
        with self._finished() as (connection, job):
            yield Output(connection, job, filters_from(filters), typed)

    @overload
    def page(
        self, after: int = 0, limit: int = 100, *, only: None = None, **filters: Unpack[ValueFilterKeywords]
    ) -> Page[Row]: ...
    @overload
    def page(
        self, after: int = 0, limit: int = 100, *, only: Only, **filters: Unpack[ValueFilterKeywords]
    ) -> Page[Record]: ...
    def page(self, after: int = 0, limit: int = 100, **filters: Any) -> Page[Any]:
        """Results of a finished job, from the input row after `after`."""
        if limit < 1:
            raise InputError("limit must be at least 1")
        with self.output(**filters) as output:
            found = output.found(after, limit)
            return Page([row for _, block in output.blocks_of(found) for row in block.records], found.next)

    def listing(
        self, order: Order = "input", metric: str | None = None, offset: int = 0, limit: int = 50
    ) -> list[ListedRow]:
        """Input rows with their texts and results. The `order` may put the most `alike` or `unlike` first."""
        with self._finished() as (connection, job):
            return listing(connection, job, order, metric, offset, limit)

    def columns(self, **filters: Unpack[FilterKeywords]) -> list[str]:
        with self.output(**filters) as output:
            return output.columns

    def texts(self) -> list[str]:
        """The input texts of a corpus job."""
        with self._finished() as (connection, job):
            return list(inputs.read_columns(connection, InputText, self.id, range(1, job.row_count + 1), ["text"])[0])

    @overload
    def results(self, *, only: None = None, **filters: Unpack[ValueFilterKeywords]) -> Iterator[Row]: ...
    @overload
    def results(self, *, only: Only, **filters: Unpack[ValueFilterKeywords]) -> Iterator[Record]: ...
    def results(self, **filters: Any) -> Iterator[Any]:
        """Wait for the job, and stream its rows in input order."""
        return self.wait()._streamed(filters)

    def _streamed(self, filters: dict[str, Any]) -> Iterator[Record]:
        with self.output(**filters) as output:
            for _, block in output.numbered():
                yield from block.records

    def export(self, path: str | Path, **filters: Unpack[FilterKeywords]) -> None:
        """Wait for the job, and write its rows in the format that the file's ending names.

        A folder gets the kept rows of each input file, under that file's name.
        """
        with self.wait()._finished() as (connection, job):
            exporting.export(connection, job, filters_from(filters), path)

    def to_pandas(self, **filters: Unpack[FilterKeywords]) -> Any:
        from wordmover import frames

        with self.wait().output(typed=True, **filters) as output:
            return frames.to_pandas(output, frames.as_frame(self._given) if hasattr(self._given, "iloc") else None)

    def to_polars(self, **filters: Unpack[FilterKeywords]) -> Any:
        from wordmover import frames

        with self.wait().output(typed=True, **filters) as output:
            return frames.to_polars(output)

    def to_arrow(self, **filters: Unpack[FilterKeywords]) -> Any:
        from wordmover import frames

        with self.wait().output(typed=True, **filters) as output:
            return frames.to_arrow(output)
