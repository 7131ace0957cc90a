"""Taking rows out of a collection. The duplicates of a kept row that goes are orphans, and are placed again."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordmover_db import collection_rows
from wordmover_engine.arrays import Longs
from wordmover_engine.collection.recall import recall
from wordmover_engine.collection.segment import Segment
from wordmover_engine.collection.shelf import Shelf
from wordmover_engine.dedup.rule import Rule
from wordmover_tasks.collection.change import Change, Edit, Placements, placed_as, without_copies
from wordmover_tasks.collection.index import index_of
from wordmover_tasks.running.work import Work


class Removal(Edit):
    def __init__(self, work: Work, going: Sequence[int]) -> None:
        super().__init__(work)
        self._going = going
        with work.database.read() as connection:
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
        placements: Placements = {}
        more, entries = Counter({kept: -count for kept, count in self._lost.items()}), []
        if self._orphans:
            orphans = self._segment_of(self._orphans)
            placements = self._placed_among(self._near(orphans, rule, batch), orphans, rule)
            more.update(each["cluster"] for each in placements.values() if not each["keep"])
            entries.append(without_copies(placed_as(orphans, placements)))
        if self._others:  # The row that stands for a text in the arrays may be one that goes.
            entries.append(without_copies(self._segment_of(self._others)))
        touched = np.array([*self.hidden, *(row.position for row in self._others)], np.int64)
        return Change(self._going, placements, more, self._rewritten(touched, entries))

    def _near(self, orphans: Segment, rule: Rule, batch: Sequence[Segment]) -> Segment:
        work, context = self._work, self._work.context
        added = [Shelf(Segment.joined(batch).seen_by(main_texts=False), context)] if batch else []
        with index_of(work.database, self.stored, context, main_texts=False) as index:
            recalled = recall([*index.shelves, *added], [orphans.rows], rule, context)
        return recalled.without(self.hidden) if recalled else orphans.take(np.empty(0, np.int64))
