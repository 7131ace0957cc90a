"""The producer's side of wordmover."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Unpack, cast

from wordmover import direct, health
from wordmover.backend import Backend
from wordmover.collection import Collection
from wordmover.dedup_job import DedupJob
from wordmover.files.reading import DataFile
from wordmover.job import Job
from wordmover.job_status import JobStatus, status_of
from wordmover.previews import Preview, preview_of
from wordmover.sources import Source, input_from, options_from, refuse_file_names
from wordmover_db import collections, jobs
from wordmover_db.collections import CollectionSummary
from wordmover_db.jobs import Status
from wordmover_engine.errors import InputError
from wordmover_engine.reports import Calibration, Comparison
from wordmover_tasks.keywords import CalibrateKeywords, CompareKeywords
from wordmover_tasks.kinds import PURPOSES, kind_named
from wordmover_tasks.kinds.align import AlignKeywords, AlignRow
from wordmover_tasks.kinds.dedup import DedupKeywords
from wordmover_tasks.kinds.kind import JobKind
from wordmover_tasks.kinds.leaks import LeakRow, LeaksKeywords
from wordmover_tasks.kinds.matrix import MatrixKeywords, MatrixRow
from wordmover_tasks.kinds.score import ScoreKeywords, ScoreRow
from wordmover_tasks.kinds.search import SearchKeywords, SearchRow
from wordmover_tasks.options import CalibrateOptions, CompareOptions, JobOptions, age_of
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.submitting.encoders import with_pinned_encoder
from wordmover_tasks.submitting.submit import Submission, new_job_id, submit

# The kinds whose handles can do more than a Job.
_HANDLES: dict[str, type[Job[Any]]] = {"dedup": DedupJob}


class Client(Backend):
    """Submits jobs and reads their results. Arguments that are left out come from the WORDMOVER_* variables.

    With a broker, jobs go to Celery workers. Without one, local processes run them; if the program ends
    first they finish its jobs, and with `detached` they also outlive its terminal.
    """

    def score(
        self, pairs: Source, *, reference: Source | None = None, **options: Unpack[ScoreKeywords]
    ) -> Job[ScoreRow]:
        """Score each pair. `reference` is a corpus to fit statistics on, in place of the pairs' own texts."""
        return self._submit("score", pairs, reference, options)

    def dedup(self, corpus: Source, *, against: Source | None = None, **options: Unpack[DedupKeywords]) -> DedupJob:
        """Find the duplicates in a corpus, or with `against`, its rows that duplicate another corpus."""
        return cast(DedupJob, self._submit("dedup", corpus, against, options))

    def search(
        self, queries: Source, corpus: Source | None = None, **options: Unpack[SearchKeywords]
    ) -> Job[SearchRow]:
        """Find the `k` nearest texts of the corpus, or of a `collection`, for each query."""
        return self._submit("search", queries, corpus, options)

    def leaks(self, test: Source, corpus: Source, **options: Unpack[LeaksKeywords]) -> Job[LeakRow]:
        """Find the test items that occur in the corpus. `only="kept"` gives the rows that hold none."""
        return self._submit("leaks", test, corpus, options)

    def matrix(
        self, corpus: Source, *, reference: Source | None = None, **options: Unpack[MatrixKeywords]
    ) -> Job[MatrixRow]:
        """Score all pairs of a small corpus."""
        return self._submit("matrix", corpus, reference, options)

    def align(
        self, pairs: Source, *, reference: Source | None = None, **options: Unpack[AlignKeywords]
    ) -> Job[AlignRow]:
        """Match the sentences or paragraphs of each pair of long texts."""
        return self._submit("align", pairs, reference, options)

    def _submit(self, name: str, rows: Source, second: Source | None, keywords: Mapping[str, Any]) -> Job[Any]:
        refuse_file_names(rows)
        refuse_file_names(second)
        kind, options = kind_named(name), dict(keywords)
        key = options.pop("idempotency_key", None)
        return self.submit(kind, options_from(kind.options, options), rows, second, key)

    def submit(
        self,
        kind: JobKind[Any],
        options: JobOptions,
        rows: Source,
        reference: Source | None = None,
        idempotency_key: str | None = None,
    ) -> Job[Any]:
        """Store a job of any kind. Once this returns, the job cannot be lost."""
        job_id = new_job_id(idempotency_key)
        options = kind.completed(self.database, with_pinned_encoder(self.database, options))
        self.dispatch.fetch_encoder(options.own_encoder)
        first = input_from(rows, options.expected)
        second = None if reference is None else input_from(reference, Expected(options.expected_of_the_reference.named))
        sources = (*first.digests, *(second.digests if second else ()))
        others, their_label = (second.blocks, second.label) if second else (None, None)
        submission = Submission(kind, options, first.blocks, others, first.label, sources, their_label)
        submit(self.database, submission, job_id, **self.dispatch.prepare(options.word_model))
        if kind.needs_the_reader(options):
            self.dispatch.fetch_reader()
        return _HANDLES.get(kind.name, Job)(self, job_id, self.dispatch.announce(), first.frame)

    def preview(
        self,
        file: str | os.PathLike[str] | DataFile,
        kind: str = "dedup",
        *,
        text_columns: Sequence[str] = (),
        id_column: str | None = None,
    ) -> Preview:
        """How a job of this kind would read the file: its sheet, header, columns and first rows. Nothing is stored."""
        if kind not in PURPOSES:
            raise InputError(f"kind must be one of {', '.join(PURPOSES)}")
        options = options_from(kind_named(kind).options, {"text_columns": text_columns, "id_column": id_column})
        return preview_of(file if isinstance(file, DataFile) else DataFile(os.fspath(file)), options.expected)

    def compare(
        self, text_a: str, text_b: str, *, reference: Source | None = None, **options: Unpack[CompareKeywords]
    ) -> Comparison:
        """One pair, with its word flow and verdict. It runs in this process, and stores nothing."""
        return direct.compare(self.settings, text_a, text_b, options_from(CompareOptions, options), reference)

    def calibrate(self, labelled_pairs: Source, **options: Unpack[CalibrateKeywords]) -> Calibration:
        """Precision and recall of dedup at each threshold, from pairs with a `label` of 1 or 0."""
        return direct.calibrate(self.settings, labelled_pairs, options_from(CalibrateOptions, options))

    def job(self, job_id: str) -> Job[Any]:
        """A stored job of any kind. That of a dedup job is a DedupJob."""
        with self.database.read() as connection:
            job = jobs.get(connection, job_id)
        return _HANDLES.get(job.kind, Job)(self, job.id)

    def dedup_job(self, job_id: str) -> DedupJob:
        """A stored job that must be a dedup job."""
        if not isinstance(job := self.job(job_id), DedupJob):
            raise InputError(f"job {job.id} is a {job.status().kind} job, not a dedup job")
        return job

    def jobs(self, status: Status | None = None, limit: int = 50, before: str | None = None) -> list[JobStatus]:
        """The newest jobs; with `before`, those older than that job."""
        with self.database.read() as connection:
            return [status_of(connection, job, self.settings) for job in jobs.newest(connection, status, limit, before)]

    def prune(self, older_than: str | timedelta) -> int:
        """Delete the jobs that ended more than this long ago, such as "30d". Returns how many."""
        with self.database.read() as connection:
            old = jobs.finished_before(connection, datetime.now(UTC) - age_of(older_than))
        for job_id in old:
            Job(self, job_id).delete()
        return len(old)

    def collection(self, name: str) -> Collection:
        with self.database.read() as connection:
            return Collection(self, collections.get(connection, name).name)

    def collections(self) -> list[CollectionSummary]:
        with self.database.read() as connection:
            return collections.summaries(connection)

    def status(self) -> health.Health:
        """Whether database, broker, workers and model are in order."""
        return health.check(self)
