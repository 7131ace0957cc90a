"""The last stage of a dedup job: clusters from the stored matches, and a result for every row."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collections, inputs, matches, uncompared
from wordmover_db.database import insert_rows
from wordmover_db.schema import Cluster, Member
from wordmover_engine.arrays import to_bytes
from wordmover_engine.dedup.clusters import Outcome, form_clusters
from wordmover_engine.dedup.collection import Segment
from wordmover_engine.dedup.matching import Match
from wordmover_tasks.stages.dedup_run import DedupRun, dedup_run
from wordmover_tasks.stages.match import CROWDED
from wordmover_tasks.work import Store, Work

_ROWS_AT_ONCE = 50_000


def cluster(work: Work) -> Store:
    run, job = dedup_run(work), work.job
    work.forget()
    parts = list(work.artifacts(CROWDED))
    crowded = np.concatenate([part["texts"] for part in parts])
    outcome = form_clusters(run.corpus, _stored_matches(work, run), crowded)
    results = _Results(work, run, outcome)
    segments = results.segments() if job.collection else []
    summary = results.summary() | {"crowded": len(crowded), "read": sum(int(part["read"]) for part in parts)}

    def store(connection: Connection) -> dict[str, Any]:
        members = results.members()
        while chunk := list(islice(members, _ROWS_AT_ONCE)):
            for keep in (True, False):  # Apart, the kept rows go in without their empty columns.
                insert_rows(connection, Member, [row for row in chunk if row[3] is keep])
        insert_rows(connection, Cluster, results.clusters())
        if job.collection:
            collections.extend(connection, job, run.base, job.row_count - len(run.resent), segments)
        return summary

    return store


def _stored_matches(work: Work, run: DedupRun) -> list[Match]:
    with work.database.read() as connection:
        stored = matches.load(connection, work.job.id)
    if not stored:
        return []
    rows, others, *details = zip(*stored, strict=True)
    return sorted(map(Match, *(run.text_of_number(np.array(side)).tolist() for side in (rows, others)), *details))


class _Results:
    def __init__(self, work: Work, run: DedupRun, outcome: Outcome) -> None:
        self._job, self._run, self._outcome = work.job, run, outcome
        self._first = len(run.numbers) - work.job.row_count
        self._numbers: list[int] = run.numbers.tolist()
        self._resent = set(run.resent.tolist())
        blank = set(run.numbers[self._first :][run.corpus.text_of[self._first :] < 0].tolist()) - self._resent
        self._duplicates = Counter(self._numbers[home.kept] for home in outcome.dropped.values())
        with work.database.read() as connection:
            self._ids = matches.rows_by_number(connection, work.job, self._duplicates, "id")
            problems = inputs.problems(connection, work.job.id, blank)
            kept_for = {self._numbers[row]: self._numbers[home.kept] for row, home in outcome.dropped.items()}
            self._differences = uncompared.differences(connection, work.job, kept_for)
        self._notes = {row: problem or "empty text" for row, problem in problems.items()}

    def _cluster_of(self, number: int) -> int:
        """A cluster is numbered by its kept row; in a collection, by that row's position."""
        if number > 0:
            return number + self._run.base
        return -number if self._job.collection else number

    def members(self) -> Iterator[tuple[Any, ...]]:
        job_id, dropped, base = self._job.id, self._outcome.dropped, self._run.base
        for row in range(self._first, len(self._numbers)):
            number = self._numbers[row]
            if home := dropped.get(row):
                kept = self._numbers[home.kept]
                why = home.distance, home.reason, home.relation
                yield job_id, number, self._cluster_of(kept), False, self._ids[kept], *why, None
            elif number not in self._resent:
                yield (
                    job_id,
                    number,
                    number + base,
                    True,
                    None,
                    None,
                    self._notes.get(number),
                    None,
                    self._duplicates.get(number, 0),
                )

    def clusters(self) -> list[tuple[Any, ...]]:
        confidence: dict[int, float] = {}
        for home in self._outcome.dropped.values():
            kept = self._numbers[home.kept]
            confidence[kept] = min(confidence.get(kept, 1.0), home.confidence)
        return sorted(
            (self._job.id, self._cluster_of(kept), kept, self._ids[kept], size, confidence[kept])
            for kept, size in self._duplicates.items()
        )

    def segments(self) -> list[tuple[int, bytes]]:
        """What later batches need of this one: every row but blanks and mere copies."""
        run = self._run
        positions = np.where(run.numbers > 0, run.numbers + run.base, -run.numbers)
        clusters, distances = positions.copy(), np.zeros(len(positions))
        for row, home in self._outcome.dropped.items():
            clusters[row], distances[row] = positions[home.kept], home.distance
        whole = Segment(run.rows, positions, clusters, distances)
        rows = np.setdiff1d(self._first + np.flatnonzero(run.corpus.text_of[self._first :] >= 0), self._outcome.copies)
        parts = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
        return [(int(positions[part[0]]), to_bytes(whole.take(part).to_arrays())) for part in parts]

    def summary(self) -> dict[str, Any]:
        corpus, dropped = self._run.corpus, self._outcome.dropped
        identical = sum(home.relation == "identical" for home in dropped.values())
        return {
            "rows": self._job.row_count,
            "kept": self._job.row_count - len(dropped) - len(self._resent),
            "identical": identical,
            "near": len(dropped) - identical,
            **({"already_stored": len(self._resent)} if self._job.collection else {}),
            **(
                {"story_would_drop": self._outcome.same_story}
                if corpus.rule.match == "same" and corpus.rule.guards
                else {}
            ),
            **({"not_compared": len(self._notes)} if self._notes else {}),
            **self._differences,
            "spared": dict(sorted(self._outcome.spared.items(), key=lambda item: (-item[1], item[0]))),
            "max_distance": corpus.rule.limit(corpus.spread),
            "first_position": self._run.base + 1,
        }
