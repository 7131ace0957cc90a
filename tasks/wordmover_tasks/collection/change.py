"""A change to the rows of a collection, and the steps that every edit takes to work one out."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collection_rows, collections, matches, segments
from wordmover_db.database import Row
from wordmover_engine.arrays import Longs, from_bytes, to_bytes
from wordmover_engine.collection.placing import place
from wordmover_engine.collection.segment import Segment
from wordmover_engine.dedup.rule import Rule
from wordmover_tasks.preparing import TextColumns
from wordmover_tasks.running.work import Work

Placements = dict[int, dict[str, Any]]
_FINDINGS = ("distance", "reason", "relation")


def kept_at(position: int) -> dict[str, Any]:
    nothing = dict.fromkeys(("duplicate_of", "vouched", *_FINDINGS))
    return nothing | {"cluster": position, "keep": True, "duplicates": 0}


def dropped_for(kept: int, kept_id: str, why: Mapping[str, Any]) -> dict[str, Any]:
    under = {"cluster": kept, "keep": False, "duplicate_of": kept_id, "duplicates": None}
    return under | {name: why.get(name) for name in ("vouched", *_FINDINGS)}


def placed_as(rows: Segment, placements: Placements) -> Segment:
    standing = [placements[position] for position in rows.positions.tolist()]
    return rows._replace(
        clusters=np.array([each["cluster"] for each in standing], np.int64),
        distances=np.array([each["distance"] or 0.0 for each in standing]),
        vouched=np.array([bool(each["vouched"]) for each in standing], np.bool_),
    )


def without_copies(rows: Segment) -> Segment:
    """The arrays hold one row of each text in a cluster: the kept one, or else one that is vouched for."""
    order = np.lexsort((~rows.vouched, rows.positions != rows.clusters))
    _, firsts = np.unique(np.rec.fromarrays([rows.clusters, rows.rows.identities])[order], return_index=True)
    return rows.take(np.sort(order[firsts]))


class Change(NamedTuple):
    """All by positions. `more_duplicates` is for kept rows, and `segments` are those to write anew."""

    going: Sequence[int]
    placements: Placements
    more_duplicates: Counter[int]
    segments: dict[int, bytes]

    @property
    def summary(self) -> dict[str, int]:
        kept_now = sum(placement["keep"] for placement in self.placements.values())
        return {"removed": len(self.going), "placed_again": len(self.placements), "kept_again": kept_now}

    def delete_rows(self, connection: Connection, name: str) -> None:
        collection_rows.delete(connection, name, self.going)

    def store_the_rest(self, connection: Connection, name: str, revision: int) -> None:
        """After a batch has been added, since orphans may join its rows."""
        collection_rows.set_placements(connection, name, self.placements)
        collection_rows.count_duplicates(connection, name, self.more_duplicates)
        segments.save(connection, name, revision, self.segments)


class Edit:
    """For a job that holds its collection. Nothing changes until a `Change` is stored."""

    def __init__(self, work: Work) -> None:
        self._work, self._name = work, str(work.job.collection)
        with work.database.read() as connection:
            self.stored = collections.get(connection, self._name)

    def _segment_of(self, rows: Sequence[Row]) -> Segment:
        columns = TextColumns._make([getattr(row, name, None) for row in rows] for name in TextColumns._fields)
        preparer = self._work.preparer._replace(dimensions=self.stored.settings.get("dimensions", 0))
        positions, clusters = np.array([(row.position, row.cluster) for row in rows], np.int64).T
        standing = np.array([row.distance or 0.0 for row in rows]), np.array([bool(row.vouched) for row in rows])
        return Segment(preparer.for_dedup(columns), positions, clusters, *standing, preparer.main_texts(columns))

    def _placed_among(self, near: Segment, orphans: Segment, rule: Rule) -> Placements:
        """Where rows go whose kept row is one no longer. `near` has whole clusters."""
        merit = {"longest": np.array(list(map(len, orphans.rows.texts))), "newest": orphans.rows.times}
        order = np.argsort(-merit.get(rule.keep, -orphans.positions), kind="stable")
        outcome = place(near, orphans.rows, order, rule, self._work.context)
        positions = np.append(near.positions, orphans.positions).tolist()
        ids = self._ids({positions[home.kept] for home in outcome.dropped.values()})
        placements = {position: kept_at(position) for position in orphans.positions.tolist()}
        for row, home in outcome.dropped.items():
            placements[positions[row]] = dropped_for(positions[home.kept], ids[positions[home.kept]], home._asdict())
        return placements

    def _ids(self, positions: set[int]) -> dict[int, str]:
        job, last = self._work.job, self.stored.last_position
        signed = {position: position - last if position > last else -position for position in positions}
        with self._work.database.read() as connection:
            ids = matches.rows_by_number(connection, job, signed.values(), "id")
        return {position: ids[number] for position, number in signed.items()}

    def _rewritten(self, touched: Longs, entries: Sequence[Segment]) -> dict[int, bytes]:
        """The segments in whose ranges these positions lie, without their rows but with the new entries."""
        work, written = self._work, {}
        with work.database.read() as connection:
            firsts = sorted({0, *segments.revisions(connection, self._name)})
        for number in sorted({bisect_right(firsts, position) - 1 for position in touched.tolist()}):
            first, stop = firsts[number], firsts[number + 1] if number + 1 < len(firsts) else np.inf
            with work.database.read() as connection:
                data = segments.load(connection, self._name, first)
            parts = [Segment.from_arrays(from_bytes(data), work.context).without(touched)] if data else []
            parts += [
                each.take(np.flatnonzero((each.positions >= first) & (each.positions < stop))) for each in entries
            ]
            written[first] = b""
            if parts := [part for part in parts if len(part.positions)]:
                joined = Segment.joined(parts)
                written[first] = to_bytes(joined.take(np.argsort(joined.positions)).to_arrays())
        return written
