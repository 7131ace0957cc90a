"""The last stage of a dedup job: clusters from the stored pairs, and a result for every row."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collections, inputs, matches, uncompared
from wordmover_db.database import insert_columns
from wordmover_db.schema import Cluster, Member
from wordmover_engine.arrays import Longs, to_bytes
from wordmover_engine.dedup.clusters import Outcome, form_clusters
from wordmover_engine.dedup.collection import Segment
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.loading import Loaded, loaded
from wordmover_tasks.stages.dedup.match import CROWDED, stored_pairs

# Keeps memory flat, and the pauses within the transaction short.
_ROWS_AT_ONCE = 50_000
_Columns = dict[str, list[Any]]


def cluster(work: Work) -> Store:
    run, job = loaded(work), work.job
    work.forget()
    parts = list(work.artifacts(CROWDED))
    crowded = np.concatenate([part["texts"] for part in parts])
    results = _Results(work, run, form_clusters(run.corpus, stored_pairs(work, run), crowded))
    segments = results.segments() if job.collection else []
    summary = results.summary() | {"crowded": len(crowded), "read": sum(int(part["read"]) for part in parts)}

    def store(connection: Connection) -> dict[str, Any]:
        for keep, members in results.members():
            insert_columns(connection, Member, {"job_id": job.id, "keep": keep}, **members)
        insert_columns(connection, Cluster, {"job_id": job.id}, **results.clusters())
        if job.collection:
            collections.extend(connection, job, run.numbering.last_position, job.row_count - len(run.resent), segments)
        return summary

    return store


def _in_parts(rows: Longs) -> Iterator[Longs]:
    return (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))


class _Results:
    """The outcome, which speaks of array rows, as the tables hold it, by signed numbers."""

    def __init__(self, work: Work, run: Loaded, outcome: Outcome) -> None:
        self._job, self._run, self._outcome, self._numbering = work.job, run, outcome, run.numbering
        signed, own = run.numbering.signed, run.numbering.own_array_rows
        self._new = own[~np.isin(signed[own], run.resent)]
        # For each array row, that of its kept row.
        self._kept = np.arange(len(signed))
        self._kept[list(outcome.dropped)] = [home.kept for home in outcome.dropped.values()]
        dropped = np.array(list(outcome.dropped), np.int64)
        self._kept_for = dict(zip(signed[dropped].tolist(), signed[self._kept[dropped]].tolist(), strict=True))
        self._duplicates = Counter(self._kept_for.values())
        blank = signed[self._new[run.corpus.text_of[self._new] < 0]].tolist()
        with work.database.read() as connection:
            self._ids = matches.rows_by_number(connection, work.job, self._duplicates, "id")
            problems = inputs.problems(connection, work.job.id, blank)
            self._differences = uncompared.differences(connection, work.job, self._kept_for)
        self._notes = {row: problem or "empty text" for row, problem in problems.items()}

    def members(self) -> Iterator[tuple[bool, _Columns]]:
        """Apart from the dropped rows, the kept ones go in without their empty columns."""
        for rows in _in_parts(self._new):
            kept, dropped = rows[self._kept[rows] == rows], rows[self._kept[rows] != rows]
            own = self._placed(kept)
            own["reason"] = list(map(self._notes.get, own["row_no"]))
            own["duplicates"] = [self._duplicates.get(number, 0) for number in own["row_no"]]
            yield True, own
            own, homes = self._placed(dropped), [self._outcome.dropped[row] for row in dropped.tolist()]
            own["duplicate_of"] = [self._ids[self._kept_for[number]] for number in own["row_no"]]
            why = {name: [getattr(home, name) for home in homes] for name in ("distance", "reason", "relation")}
            yield False, own | why

    def _placed(self, rows: Longs) -> _Columns:
        signed = self._numbering.signed
        return {
            "row_no": signed[rows].tolist(),
            "cluster": self._numbering.clusters_of(signed[self._kept[rows]]).tolist(),
        }

    def clusters(self) -> _Columns:
        confidence: dict[int, float] = {}
        for kept, home in zip(self._kept_for.values(), self._outcome.dropped.values(), strict=True):
            confidence[kept] = min(confidence.get(kept, 1.0), home.confidence)
        kept_rows = sorted(confidence)
        return {
            "cluster": self._numbering.clusters_of(np.array(kept_rows, np.int64)).tolist(),
            "kept_row_no": kept_rows,
            "kept_id": [self._ids[kept] for kept in kept_rows],
            "duplicates": [self._duplicates[kept] for kept in kept_rows],
            "confidence": [confidence[kept] for kept in kept_rows],
        }

    def segments(self) -> list[tuple[int, bytes]]:
        """What later batches need of this one: every row but blanks and mere copies."""
        positions = self._numbering.positions_of(self._numbering.signed)
        distances = np.zeros(len(positions))
        distances[list(self._outcome.dropped)] = [home.distance for home in self._outcome.dropped.values()]
        whole = Segment(self._run.rows, positions, positions[self._kept], distances)
        rows = np.setdiff1d(self._new[self._run.corpus.text_of[self._new] >= 0], self._outcome.copies)
        return [(int(positions[part[0]]), to_bytes(whole.take(part).to_arrays())) for part in _in_parts(rows)]

    def summary(self) -> dict[str, Any]:
        rule, dropped = self._run.corpus.rule, self._outcome.dropped
        identical = sum(home.relation == "identical" for home in dropped.values())
        return {
            "rows": self._job.row_count,
            "kept": len(self._new) - len(dropped),
            "identical": identical,
            "near": len(dropped) - identical,
            **({"already_stored": len(self._run.resent)} if self._job.collection else {}),
            **({"story_would_drop": self._outcome.same_story} if rule.match == "same" and rule.guards else {}),
            **({"not_compared": len(self._notes)} if self._notes else {}),
            **self._differences,
            "spared": dict(sorted(self._outcome.spared.items(), key=lambda item: (-item[1], item[0]))),
            "max_distance": self._run.corpus.max_distance,
            "first_position": self._numbering.last_position + 1,
        }
