"""A handle on a stored job."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from sqlalchemy import Connection

from wordmover import exporting
from wordmover.job_status import JobStatus, status_of
from wordmover.output import Output
from wordmover_db import clusters, inputs, jobs, reviews, spared
from wordmover_db.clusters import ClusterView
from wordmover_db.database import DatabaseUnavailable
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Only, Page
from wordmover_db.schema import ACTIVE, InputText
from wordmover_db.spared import SparedPair
from wordmover_engine.dedup.rule import Match
from wordmover_engine.errors import InputError, JobError, from_stored, option
from wordmover_tasks import reuse
from wordmover_tasks.cells import storable
from wordmover_tasks.options import suggestion
from wordmover_tasks.submit import new_job_id

if TYPE_CHECKING:
    from wordmover.client import Client

_POLL_SECONDS = (0.002, 0.05)
_REPORT_SECONDS = 0.2
_ATTEND_SECONDS = 2.0


class Job:
    """`announced` is False if Redis was down at submit; the job then starts once Redis is back."""

    def __init__(self, client: "Client", job_id: str, announced: bool = True, given: Any = None) -> None:
        """`given` is the frame or table that was submitted, to hand its rows back in kind."""
        self._client, self._database, self._given = client, client.database, given
        self.id, self.announced = job_id, announced

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    @property
    def why_unannounced(self) -> str | None:
        return None if self.announced else self._client.dispatch.problem

    def status(self) -> JobStatus:
        with self._database.read() as connection:
            return status_of(connection, jobs.get(connection, self.id), self._client.settings)

    def wait(self, timeout: float | None = None, on_progress: Callable[[JobStatus], object] | None = None) -> Self:
        """Return once the job has succeeded. Raises JobError if it fails or is cancelled, or TimeoutError.

        Without a broker, this also resumes a job whose run was interrupted.
        """
        try:
            self._wait(timeout, on_progress)
        except KeyboardInterrupt:
            self._client.dispatch.interrupt()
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
                if not self._client.settings.broker_url:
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
            self._client.dispatch.attend(job)

    def cancel(self) -> bool:
        """Stop the job, and tell whether it was still active."""
        with self._database.write() as connection:
            return jobs.end(connection, jobs.get(connection, self.id).id, "cancelled")

    def retry(self) -> Self:
        """Continue a failed or cancelled job."""
        with self._database.write() as connection:
            jobs.retry(connection, self.id)
        self.resume()
        self.announced = self._client.dispatch.announce()
        return self

    def delete(self) -> None:
        """Remove the job, its input and its results. What it added to a collection stays."""
        with self._database.write() as connection:
            jobs.delete(connection, self.id)

    @contextmanager
    def _finished(self, kind: str | None = None, write: bool = False) -> Iterator[tuple[Connection, JobRecord]]:
        with self._database.write() if write else self._database.snapshot() as connection:
            job = jobs.get(connection, self.id)
            if job.status != "succeeded":
                state = {"failed": f"failed: {from_stored(job.error or '')}", "cancelled": "was cancelled"}
                raise JobError(f"job {self.id} {state.get(job.status, f'is still {job.status}; wait for it first')}")
            if kind and job.kind != kind:
                raise InputError(f"job {self.id} is a {job.kind} job, not a {kind} job")
            yield connection, job

    @contextmanager
    def output(self, typed: bool = False, **filters: Any) -> Iterator[Output]:
        """What the methods below hand out."""
        with self._finished() as (connection, job):
            yield Output(connection, job, _filters(filters), typed)

    def page(self, after: int = 0, limit: int = 100, **filters: Any) -> Page:
        """Results of a finished job, from the input row after `after`. docs/python.md lists the filters."""
        if limit < 1:
            raise InputError("limit must be at least 1")
        with self.output(**filters) as output:
            found = output.found(after, limit)
            return Page([row for _, block in output.blocks_of(found) for row in block.records], found.next)

    def pages(self, **filters: Any) -> Iterator[list[dict[str, Any]]]:
        """All results of a finished job, in pages that are sized to keep memory flat."""
        with self.output(**filters) as output:
            yield from (block.records for _, block in output.numbered())

    def columns(self, **filters: Any) -> list[str]:
        with self.output(**filters) as output:
            return output.columns

    def texts(self) -> list[str]:
        """The input texts of a corpus job."""
        with self._finished() as (connection, job):
            return list(inputs.read_columns(connection, InputText, self.id, 1, job.row_count + 1, ["text"])[0])

    def results(self, **filters: Any) -> Iterator[dict[str, Any]]:
        """Wait for the job, and stream its rows in input order."""
        return (row for rows in self.wait().pages(**filters) for row in rows)

    def export(self, path: str | Path, **filters: Any) -> None:
        """Wait for the job, and write its rows in the format that the file's ending names.

        A folder gets the kept rows of each input file, under that file's name.
        """
        with self.wait()._finished() as (connection, job):
            exporting.export(connection, job, _filters(filters), path)

    def to_pandas(self, **filters: Any) -> Any:
        from wordmover import frames

        with self.wait().output(typed=True, **filters) as output:
            return frames.to_pandas(output, frames.as_frame(self._given) if hasattr(self._given, "iloc") else None)

    def to_polars(self, **filters: Any) -> Any:
        from wordmover import frames

        with self.wait().output(typed=True, **filters) as output:
            return frames.to_polars(output)

    def to_arrow(self, **filters: Any) -> Any:
        from wordmover import frames

        with self.wait().output(typed=True, **filters) as output:
            return frames.to_arrow(output)

    def cleaned(self) -> Any:
        """Wait for a dedup job, and give its input less the dropped rows.

        A frame, Series, Arrow table or Dataset comes back as one. Anything else gives a list of records.
        """
        if self._given is None:
            return list(self.results(only="kept"))
        from wordmover import frames

        with self.wait().output(typed=True, only="kept") as output:
            return frames.in_kind(output, self._given)

    def clusters(self, search: str | None = None, offset: int = 0, limit: int = 50) -> list[ClusterView]:
        """A dedup job's clusters that have duplicates, least certain first."""
        with self._finished("dedup") as (connection, job):
            return clusters.least_certain(connection, job, search, offset, limit)

    def spared(
        self, search: str | None = None, verdict: str | None = None, offset: int = 0, limit: int = 50
    ) -> list[SparedPair]:
        """Near pairs that were kept apart, and why; closest first."""
        with self._finished("dedup") as (connection, job):
            return spared.closest(connection, job, search, verdict, offset, limit) if job.row_count else []

    def distance_counts(self, width: float = 0.05) -> dict[int, int]:
        """How many rows were dropped at each distance: entry n covers up to n x width."""
        with self._finished("dedup") as (connection, job):
            return clusters.distance_counts(connection, job, width)

    def recut(self, threshold: float | None = None, match: Match | None = None) -> "Job":
        """A new job from this one's stored rows, with a stricter threshold or another `match`."""
        changes = {name: value for name, value in (("threshold", threshold), ("match", match)) if value is not None}
        if not changes:
            raise InputError("a re-cut needs a threshold or a match")
        job_id, dispatch = new_job_id(), self._client.dispatch
        with self._finished("dedup") as (_, job):
            runner = dispatch.prepare(job.model).get("runner")
        reuse.recut(self._database, self.id, changes, job_id, runner=runner)
        return Job(self._client, job_id, dispatch.announce(), self._given)

    def not_a_duplicate(self, row: int) -> None:
        """Keep the dropped row with this number (from 1) after all."""
        with self._finished("dedup", write=True) as (connection, job):
            reviews.not_a_duplicate(connection, job, row)

    def keep_instead(self, row: int) -> None:
        """Keep this dropped row in place of its cluster's kept row."""
        with self._finished("dedup", write=True) as (connection, job):
            reviews.keep_instead(connection, job, row)

    def labels(self) -> list[dict[str, Any]]:
        """Those two kinds of decision as labelled pairs, for `Client.calibrate`."""
        with self._finished("dedup") as (connection, job):
            return reviews.labelled_pairs(connection, job)


def _filters(given: dict[str, Any]) -> Filters:
    if unknown := given.keys() - Filters.__dataclass_fields__.keys():
        name, known = unknown.pop(), Filters.__dataclass_fields__
        raise InputError(f"unknown filter {name!r}{suggestion(name, known)}; choose from {', '.join(known)}")
    if given.get("only") not in (None, *get_args(Only)):
        raise InputError(f"{option('only')} must be 'kept', 'dropped' or 'spared'")
    if given.get("id") is not None:
        given["id"] = storable(str(given["id"]))
    return Filters(**given)
