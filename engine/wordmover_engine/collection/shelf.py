"""A segment as a process holds it. Each of its indexes is built when it is first needed."""

from functools import cached_property

import numpy as np

from wordmover_engine.arrays import Array, Longs, owners_of
from wordmover_engine.collection.segment import Segment
from wordmover_engine.dedup.index import Index
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.shares import weighted_bags
from wordmover_engine.metrics.batch import Context


class Finder:
    """Finds the rows that have any of some values."""

    def __init__(self, values: Array, owners: Array | None = None) -> None:
        order = np.argsort(values, kind="stable")
        self._values, self._rows = values[order], order if owners is None else owners[order].astype(np.int64)

    def rows_with(self, wanted: Array, latest: int | None = None) -> Longs:
        """A row comes once for each time that its value is wanted."""
        first, stop = self._values.searchsorted(wanted, "left"), self._values.searchsorted(wanted, "right")
        first = np.maximum(first, stop - latest) if latest else first
        counts = stop - first
        rows: Longs = self._rows[np.arange(counts.sum()) + (stop - counts.cumsum()).repeat(counts)]
        return rows


class Shelf:
    """Its indexes work in buffers of their own, so one thread at a time may use it."""

    def __init__(self, segment: Segment, context: Context) -> None:
        self.segment, self.batch = segment, segment.rows.batch(context)
        self._index_for: dict[float, Index] = {}

    def __len__(self) -> int:
        return len(self.segment.positions)

    @cached_property
    def by_identity(self) -> Finder:
        return Finder(self.segment.rows.identities)

    @cached_property
    def by_cluster(self) -> Finder:
        return Finder(self.segment.clusters)

    @cached_property
    def by_passage(self) -> Finder:
        passages = self.segment.rows.passages
        return Finder(passages.keys, owners_of(passages.starts))

    def by_words(self, rule: Rule) -> Index:
        if (max_distance := rule.max_distance(self.batch.context.model.spread)) not in self._index_for:
            self._index_for = {max_distance: Index(weighted_bags(self.batch, self.segment.rows.groups, rule))}
        return self._index_for[max_distance]
