"""A handle on a dedup job: its cleaned input, its clusters, and a reviewer's decisions."""

from collections.abc import Callable, Collection
from typing import Any, cast

from wordmover.job import Job
from wordmover_db import clusters, finding, spared
from wordmover_db.clusters import ClusterView
from wordmover_db.finding import FoundRow
from wordmover_db.matches import rows_by_number
from wordmover_db.reviewing import records
from wordmover_db.reviewing.log import Log
from wordmover_db.reviewing.records import Action, Decision, LabelledPair
from wordmover_db.schema import Review
from wordmover_db.spared import SparedPair
from wordmover_db.stretch import Stretch
from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds import review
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

    def clusters(
        self,
        search: str | None = None,
        offset: int = 0,
        limit: int = 50,
        *,
        relation: str | None = None,
        reason: str | None = None,
        unreviewed: bool = False,
        for_review: bool = False,
        start: int | None = None,
        before: int | None = None,
    ) -> list[ClusterView]:
        """The clusters that have duplicates, least certain first: from the cluster `start` on, or those `before` one.

        `for_review` lists each text once, and keeps a cluster whose duplicates were all restored.
        """
        with self._finished() as (connection, job):
            stretch = Stretch(offset, limit, start, before)
            return clusters.least_certain(connection, job, stretch, search, relation, reason, unreviewed, for_review)

    def cluster(self, number: int, after: int = 0, limit: int = 50) -> ClusterView:
        """One cluster, with its dropped rows that follow the row `after`."""
        with self._finished() as (connection, job):
            return clusters.one_cluster(connection, job, number, after, limit)

    def spared(
        self,
        search: str | None = None,
        verdict: str | None = None,
        offset: int = 0,
        limit: int = 50,
        *,
        relation: str | None = None,
        unreviewed: bool = False,
        for_review: bool = False,
        start: tuple[int, int] | None = None,
        before: tuple[int, int] | None = None,
    ) -> list[SparedPair]:
        """Near pairs that were kept apart, and why; closest first. `for_review` keeps those that were merged since."""
        with self._finished() as (connection, job):
            if not job.row_count:
                return []
            stretch = Stretch(offset, limit, start, before)
            return spared.closest(connection, job, stretch, search, verdict, relation, unreviewed, for_review)

    def find(self, search: str | None = None, after: int = 0, limit: int = 50) -> list[FoundRow]:
        """Any rows with these words or this id, and what became of them. Case, spacing and script do not count."""
        with self._finished() as (connection, job):
            return finding.find(connection, job, search, after, limit)

    def rows_at(self, rows: Collection[int]) -> dict[int, tuple[str, str]]:
        """The id and the text of rows by their numbers, as decisions have them."""
        with self._finished() as (connection, job):
            ids, texts = (rows_by_number(connection, job, rows, column) for column in ("id", "text"))
        return {row: (ids[row], texts[row]) for row in ids}

    def distance_counts(self, width: float = 0.05) -> dict[int, int]:
        """How many rows were dropped at each distance: entry n covers up to n x width."""
        with self._finished() as (connection, job):
            return clusters.distance_counts(connection, job, width)

    def recut(self, threshold: float | None = None, match: MatchMode | None = None) -> DedupJob:
        """A new job from this one's stored rows and decisions, with a stricter threshold or another `match`."""
        changes = {name: value for name, value in (("threshold", threshold), ("match", match)) if value is not None}
        if not changes:
            raise InputError("a re-cut needs a threshold or a match")
        job_id, dispatch = new_job_id(), self._backend.dispatch
        with self._finished() as (_, job):
            model = job.model
        recut(self._database, self.id, changes, job_id, runner=dispatch.prepare(model).get("runner"))
        return DedupJob(self._backend, job_id, dispatch.announce(), self._given)

    def not_a_duplicate(self, row: int, of: int | None = None) -> Decision:
        """Keep the dropped row with this number (from 1) after all. Of a spared pair, agree that both stay."""
        return cast(Decision, self.decide("not_a_duplicate", row, of))

    def is_a_duplicate(self, row: int, of: int | None = None) -> Decision:
        """Agree that a row was dropped, or drop it for the row `of`."""
        return cast(Decision, self.decide("is_a_duplicate", row, of))

    def keep_instead(self, row: int, of: int | None = None) -> Decision | None:
        """Keep this row in place of its cluster's kept row, or of the row `of`."""
        return self.decide("keep_instead", row, of)

    def decide(self, action: Action, row: int, of: int | None = None) -> Decision | None:
        """Any of the three. None if it only took back an earlier `keep_instead`."""
        return self._reviewing(lambda log: log.decide(action, row, of))

    def undo(self, decision: Decision | int) -> None:
        """Leave the job as if this decision, or the one with this number, had never been taken."""
        self._reviewing(lambda log: log.undo(decision.number if isinstance(decision, Decision) else decision))

    def _reviewing[Result](self, act: Callable[[Log], Result]) -> Result:
        with self._finished() as (_, job):
            in_collection, model = job.collection is not None, job.model
        columns = self._backend.dispatch.prepare(model) if in_collection else {}
        with self._finished(write=True) as (connection, job):
            result = act(log := Log(connection, job))
            if in_collection:
                review.pass_on(connection, job, log.moved, **columns)
        if in_collection:
            self._backend.dispatch.announce()
        return result

    def decisions(self, before: int | None = None, limit: int | None = None) -> list[Decision]:
        """The latest first; with `before`, those with a lower number."""
        with self._finished() as (connection, job):
            return records.latest(connection, job.id, *([Review.number < before] if before else []), limit=limit)

    def labels(self) -> list[LabelledPair]:
        """The decisions as labelled pairs, for `Client.calibrate`."""
        with self._finished() as (connection, job):
            return records.labelled_pairs(connection, job)
