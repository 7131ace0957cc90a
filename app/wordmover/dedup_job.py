"""A handle on a dedup job: its cleaned input, its clusters, and a reviewer's decisions."""

from typing import Any

from wordmover.job import Job
from wordmover_db import clusters, reviews, spared
from wordmover_db.clusters import ClusterView
from wordmover_db.reviews import LabelledPair
from wordmover_db.spared import SparedPair
from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds.dedup import DedupRow
from wordmover_tasks.submitting.recut import recut
from wordmover_tasks.submitting.submit import new_job_id


class DedupJob(Job[DedupRow]):
    def cleaned(self) -> Any:
        """Wait for the job, and give its input less the dropped rows.

        A frame, Series, Arrow table or Dataset comes back as one. Anything else gives a list of records.
        """
        if self._given is None:
            return list(self.results(only="kept"))
        from wordmover import frames

        with self.wait().output(typed=True, only="kept") as output:
            return frames.in_kind(output, self._given)

    def clusters(self, search: str | None = None, offset: int = 0, limit: int = 50) -> list[ClusterView]:
        """The clusters that have duplicates, least certain first."""
        with self._finished() as (connection, job):
            return clusters.least_certain(connection, job, search, offset, limit)

    def spared(
        self, search: str | None = None, verdict: str | None = None, offset: int = 0, limit: int = 50
    ) -> list[SparedPair]:
        """Near pairs that were kept apart, and why; closest first."""
        with self._finished() as (connection, job):
            return spared.closest(connection, job, search, verdict, offset, limit) if job.row_count else []

    def distance_counts(self, width: float = 0.05) -> dict[int, int]:
        """How many rows were dropped at each distance: entry n covers up to n x width."""
        with self._finished() as (connection, job):
            return clusters.distance_counts(connection, job, width)

    def recut(self, threshold: float | None = None, match: MatchMode | None = None) -> "DedupJob":
        """A new job from this one's stored rows, with a stricter threshold or another `match`."""
        changes = {name: value for name, value in (("threshold", threshold), ("match", match)) if value is not None}
        if not changes:
            raise InputError("a re-cut needs a threshold or a match")
        job_id, dispatch = new_job_id(), self._backend.dispatch
        with self._finished() as (_, job):
            model = job.model
        recut(self._database, self.id, changes, job_id, runner=dispatch.prepare(model).get("runner"))
        return DedupJob(self._backend, job_id, dispatch.announce(), self._given)

    def not_a_duplicate(self, row: int) -> None:
        """Keep the dropped row with this number (from 1) after all."""
        with self._finished(write=True) as (connection, job):
            reviews.not_a_duplicate(connection, job, row)

    def keep_instead(self, row: int) -> None:
        """Keep this dropped row in place of its cluster's kept row."""
        with self._finished(write=True) as (connection, job):
            reviews.keep_instead(connection, job, row)

    def labels(self) -> list[LabelledPair]:
        """Those two kinds of decision as labelled pairs, for `Client.calibrate`."""
        with self._finished() as (connection, job):
            return reviews.labelled_pairs(connection, job)
