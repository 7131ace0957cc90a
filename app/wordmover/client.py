"""The producer's side of wordmover."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from wordmover import direct, health
from wordmover.collection import Collection
from wordmover.dispatch import EmbeddedDispatch, QueueDispatch
from wordmover.job import Job
from wordmover.job_status import JobStatus, status_of
from wordmover.sources import Source, input_from, options_from, refuse_file_names
from wordmover_db import collections, jobs
from wordmover_db.database import Database
from wordmover_db.migrate import migrate
from wordmover_engine.reports import Calibration, Comparison
from wordmover_tasks.columns import Expected
from wordmover_tasks.options import (
    AlignOptions,
    CalibrateOptions,
    CompareOptions,
    DedupOptions,
    JobOptions,
    MatrixOptions,
    ScoreOptions,
    SearchOptions,
    seconds_in,
)
from wordmover_tasks.settings import Settings
from wordmover_tasks.submit import Submission, new_job_id, submit


class Client:
    """Submits jobs and reads their results. Arguments that are left out come from the WORDMOVER_* variables.

    With a broker, jobs go to Celery workers. Without one, local processes run them; if the program ends
    first they finish its jobs, and with `detached` they also outlive its terminal.

    A method that submits takes an `idempotency_key`, and the options that docs/python.md lists.
    """

    def __init__(
        self,
        database_url: str | None = None,
        broker_url: str | None = None,
        *,
        home: str | Path | None = None,
        cache: str | Path | None = None,
        detached: bool = False,
    ) -> None:
        self.settings = Settings.from_environment(database_url, broker_url, home, cache)
        self._detached = detached

    @cached_property
    def database(self) -> Database:
        database = Database(self.settings.database_url)
        migrate(database)
        return database

    @cached_property
    def dispatch(self) -> QueueDispatch | EmbeddedDispatch:
        if self.settings.broker_url:
            return QueueDispatch(self.settings, self.database)
        return EmbeddedDispatch(self.settings, self.database, self._detached)

    def score(self, pairs: Source, *, reference: Source | None = None, **options: Any) -> Job:
        """Score each pair. `reference` is a corpus to fit statistics on, in place of the pairs' own texts."""
        return self._submit_as(ScoreOptions, pairs, reference, **options)

    def dedup(self, corpus: Source, *, against: Source | None = None, **options: Any) -> Job:
        """Find the duplicates in a corpus, or with `against`, its rows that duplicate another corpus."""
        return self._submit_as(DedupOptions, corpus, against, **options)

    def search(self, queries: Source, corpus: Source, **options: Any) -> Job:
        """Find the `k` nearest texts of the corpus for each query."""
        return self._submit_as(SearchOptions, queries, corpus, **options)

    def matrix(self, corpus: Source, *, reference: Source | None = None, **options: Any) -> Job:
        """Score all pairs of a small corpus."""
        return self._submit_as(MatrixOptions, corpus, reference, **options)

    def align(self, pairs: Source, *, reference: Source | None = None, **options: Any) -> Job:
        """Match the sentences or paragraphs of each pair of long texts."""
        return self._submit_as(AlignOptions, pairs, reference, **options)

    def _submit_as(
        self,
        declared: type[JobOptions],
        rows: Source,
        reference: Source | None,
        /,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Job:
        refuse_file_names(rows)
        refuse_file_names(reference)
        return self.submit(options_from(declared, options), rows, reference, idempotency_key)

    def submit(
        self, options: JobOptions, rows: Source, reference: Source | None = None, idempotency_key: str | None = None
    ) -> Job:
        """Store a job of any kind. Once this returns, the job cannot be lost."""
        job_id = new_job_id(idempotency_key)
        first = input_from(rows, options.expected)
        second = None if reference is None else input_from(reference, Expected(options.expected.named))
        sources = (*first.digests, *(second.digests if second else ()))
        submission = Submission(options, first.blocks, second.blocks if second else None, first.label, sources)
        submit(self.database, submission, job_id, **self.dispatch.prepare(options.model))
        if isinstance(options, DedupOptions) and options.rule().reads:
            self.dispatch.fetch_reader()
        return Job(self, job_id, self.dispatch.announce(), first.frame)

    def compare(self, text_a: str, text_b: str, *, reference: Source | None = None, **options: Any) -> Comparison:
        """One pair, with its word flow and verdict. It runs in this process, and stores nothing."""
        return direct.compare(self.settings, text_a, text_b, options_from(CompareOptions, options), reference)

    def calibrate(self, labelled_pairs: Source, **options: Any) -> Calibration:
        """Precision and recall of dedup at each threshold, from pairs with a `label` of 1 or 0."""
        return direct.calibrate(self.settings, labelled_pairs, options_from(CalibrateOptions, options))

    def job(self, job_id: str) -> Job:
        with self.database.read() as connection:
            return Job(self, jobs.get(connection, job_id).id)

    def jobs(self, status: str | None = None, limit: int = 50, before: str | None = None) -> list[JobStatus]:
        """The newest jobs; with `before`, those older than that job."""
        with self.database.read() as connection:
            return [status_of(connection, job, self.settings) for job in jobs.newest(connection, status, limit, before)]

    def prune(self, older_than: str | timedelta) -> int:
        """Delete the jobs that ended more than this long ago, such as "30d". Returns how many."""
        age = timedelta(seconds=min(seconds_in(older_than), 1e9)) if isinstance(older_than, str) else older_than
        with self.database.read() as connection:
            old = jobs.finished_before(connection, datetime.now(UTC) - age)
        for job_id in old:
            Job(self, job_id).delete()
        return len(old)

    def collection(self, name: str) -> Collection:
        with self.database.read() as connection:
            return Collection(self.database, collections.get(connection, name).name)

    def collections(self) -> list[dict[str, Any]]:
        with self.database.read() as connection:
            return collections.summaries(connection)

    def status(self) -> health.Health:
        """Whether database, broker, workers and model are in order."""
        return health.check(self)

    def close(self) -> None:
        for resource in ("dispatch", "database"):
            if resource in vars(self):
                vars(self).pop(resource).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
