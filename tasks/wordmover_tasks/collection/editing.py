"""Taking rows out of a collection. The duplicates of a kept row that goes are orphans, and are placed again."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from wordmover_db import collection_rows, collections, matches, segments
from wordmover_db.database import Row
from wordmover_engine.arrays import Longs, from_bytes, to_bytes
from wordmover_engine.collection.placing import place
from wordmover_engine.collection.recall import recall
from wordmover_engine.collection.segment import Segment
from wordmover_engine.collection.shelf import Shelf
from wordmover_engine.dedup.rule import Rule
from wordmover_tasks.collection.index import index_of
from wordmover_tasks.preparing import TextColumns
from wordmover_tasks.running.work import Work

_Placements = dict[int, dict[str, Any]]

_KEPT: dict[str, Any] = {
    "keep": True,
    "duplicate_of": None,
    "distance": None,
    "reason": None,
    "relation": None,
    "duplicates": 0,
}


class Change(NamedTuple):
    """All by positions. `more_duplicates` is for kept rows, and `segments` are those to write anew."""

    going: Sequence[int]
    placements: _Placements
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


class Removal:
    """For a job that holds its collection. Nothing changes until its `Change` is stored."""

    def __init__(self, work: Work, going: Sequence[int]) -> None:
        self._work, self._name, self._going = work, str(work.job.collection), going
        with work.database.read() as connection:
            self._stored = collections.get(connection, self._name)
            cluster_of = collection_rows.clusters_at(connection, self._name, going)
            headless = set(cluster_of.values()).intersection(cluster_of)
            self._lost = Counter(cluster for cluster in cluster_of.values() if cluster not in headless)
            orphans = collection_rows.duplicates_in(connection, self._name, headless, copies=True)
            others = collection_rows.duplicates_in(connection, self._name, self._lost, copies=False)
        self._orphans, self._others = (
            [row for row in rows if row.position not in cluster_of] for rows in (orphans, others)
        )

    @property
    def hidden(self) -> Longs:
        """The rows that nothing may join."""
        return np.array([*self._going, *(row.position for row in self._orphans)], np.int64)

    def change(self, rule: Rule, batch: Sequence[Segment] = ()) -> Change:
        """`batch` has the rows that the job adds."""
        placements: _Placements = {}
        more, entries = Counter({kept: -count for kept, count in self._lost.items()}), []
        if self._orphans:
            placements, placed = self._placed_orphans(rule, batch)
            more.update(each["cluster"] for each in placements.values() if not each["keep"])
            entries.append(placed)
        if self._others:  # The arrays hold one row of each text in a cluster, and that may be one that goes.
            others = self._segment_of(self._others)
            _, firsts = np.unique(np.rec.fromarrays([others.clusters, others.rows.identities]), return_index=True)
            entries.append(others.take(firsts))
        touched = np.array([*self.hidden, *(row.position for row in self._others)], np.int64)
        return Change(self._going, placements, more, self._rewritten(touched, entries))

    def _segment_of(self, rows: Sequence[Row]) -> Segment:
        columns = TextColumns._make([getattr(row, name, None) for row in rows] for name in TextColumns._fields)
        preparer = self._work.preparer._replace(dimensions=self._stored.settings.get("dimensions", 0))
        positions, clusters = np.array([(row.position, row.cluster) for row in rows], np.int64).T
        distances = np.array([row.distance or 0.0 for row in rows])
        return Segment(preparer.for_dedup(columns), positions, clusters, distances, preparer.main_texts(columns))

    def _placed_orphans(self, rule: Rule, batch: Sequence[Segment]) -> tuple[_Placements, Segment]:
        work, context, orphans = self._work, self._work.context, self._segment_of(self._orphans)
        added = [Shelf(Segment.joined(batch).seen_by(main_texts=False), context)] if batch else []
        with index_of(work.database, self._stored, context, main_texts=False) as index:
            recalled = recall([*index.shelves, *added], [orphans.rows], rule, context)
        near = recalled.without(self.hidden) if recalled else orphans.take(np.empty(0, np.int64))
        merit = {"longest": np.array(list(map(len, orphans.rows.texts))), "newest": orphans.rows.times}
        order = np.argsort(-merit.get(rule.keep, -orphans.positions), kind="stable")
        outcome, settled = place(near, orphans.rows, order, rule, context), len(near.positions)
        positions = np.append(near.positions, orphans.positions).tolist()
        ids = self._ids({positions[home.kept] for home in outcome.dropped.values()})
        placements = {position: _KEPT | {"cluster": position} for position in positions[settled:]}
        for row, home in outcome.dropped.items():
            kept, why = positions[home.kept], {name: getattr(home, name) for name in ("distance", "reason", "relation")}
            placements[positions[row]] = why | {
                "cluster": kept,
                "keep": False,
                "duplicate_of": ids[kept],
                "duplicates": None,
            }
        clusters = np.array([each["cluster"] for each in placements.values()], np.int64)
        distances = np.array([each["distance"] or 0.0 for each in placements.values()])
        placed = orphans._replace(clusters=clusters, distances=distances)
        return placements, placed.without(np.array([positions[row] for row in outcome.copies], np.int64))

    def _ids(self, positions: set[int]) -> dict[int, str]:
        job, last = self._work.job, self._stored.last_position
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
