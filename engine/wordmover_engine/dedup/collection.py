"""Recalling the few stored rows of a collection that a new batch could match."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from wordmover_engine.arrays import Array, Doubles, Longs, owners_of
from wordmover_engine.dedup.index import Index, Weighted
from wordmover_engine.dedup.recurrence import HOLDERS_SAMPLED
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.shares import weighted_bags
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import Prepared, join, stored_for_dedup

# The stored rows that a crowded text recalls.
_LIKELIEST = 32


class Segment:
    """Stored rows, with each one's position in the collection and that of its kept row."""

    def __init__(self, rows: Prepared, positions: Longs, clusters: Longs, distances: Doubles) -> None:
        self.rows, self.positions, self.clusters, self.distances = rows, positions, clusters, distances
        self._index_for: dict[float, Index] = {}

    def to_arrays(self) -> dict[str, Array]:
        return {
            **self.rows.to_arrays(),
            "positions": self.positions,
            "clusters": self.clusters,
            "distances": self.distances,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], context: Context) -> "Segment":
        return cls(stored_for_dedup(arrays, context), arrays["positions"], arrays["clusters"], arrays["distances"])

    @classmethod
    def joined(cls, segments: Sequence["Segment"]) -> "Segment":
        columns = zip(*((part.positions, part.clusters, part.distances) for part in segments), strict=True)
        return cls(join([part.rows for part in segments]), *map(np.concatenate, columns))

    def take(self, rows: Array) -> "Segment":
        return Segment(self.rows.take(rows), self.positions[rows], self.clusters[rows], self.distances[rows])

    @cached_property
    def _by_identity(self) -> tuple[Longs, Array]:
        return _sorted(self.rows.identities)

    @cached_property
    def _by_cluster(self) -> tuple[Longs, Array]:
        return _sorted(self.clusters)

    @cached_property
    def _by_passage(self) -> tuple[Longs, Array]:
        order, keys = _sorted(self.rows.passages.keys)
        return owners_of(self.rows.passages.starts)[order].astype(np.int64), keys

    def members_of(self, clusters: Longs) -> "Segment":
        return self.take(_rows_with(*self._by_cluster, clusters))

    def clusters_near(self, batch: Prepared, queries: Weighted, rule: Rule, context: Context) -> Longs:
        max_distance = rule.max_distance(context.model.spread)
        if max_distance not in self._index_for:
            self._index_for = {max_distance: Index(weighted_bags(self.rows.batch(context), self.rows.groups, rule))}
        index = self._index_for[max_distance]
        ranked, texts = index.foreign(queries), np.arange(len(batch.times))
        _, near, crowded = index.candidates(ranked, texts, np.full(len(texts), len(self.positions)))
        likeliest = [index.likeliest(ranked, text, _LIKELIEST) for text in texts[crowded]]
        # Enough of each passage's holders to tell whether it is boilerplate.
        holders = _rows_with(*self._by_passage, batch.passages.keys, latest=HOLDERS_SAMPLED)
        rows = np.concatenate([_rows_with(*self._by_identity, batch.identities), near, holders, *likeliest])
        clusters: Longs = self.clusters[rows]
        return clusters


def _sorted(values: Array) -> tuple[Longs, Array]:
    order = np.argsort(values, kind="stable")
    return order, values[order]


def _rows_with(order: Longs, values: Array, wanted: Array, latest: int | None = None) -> Longs:
    wanted = np.unique(wanted)
    first, stop = np.searchsorted(values, wanted, "left"), np.searchsorted(values, wanted, "right")
    first = np.maximum(first, stop - latest) if latest else first
    counts = stop - first
    return np.sort(order[np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)])


def add_segment(segments: list[Segment], new: Sequence[Segment]) -> None:
    """Merge segments of like size, so that there are few, and a row is merged only a few times."""
    segments.append(Segment.joined(new))
    while len(segments) > 1 and 2 * len(segments[-1].positions) >= len(segments[-2].positions):
        segments[-2:] = [Segment.joined(segments[-2:])]


def recall(segments: Sequence[Segment], parts: Iterable[Prepared], rule: Rule, context: Context) -> Segment:
    """Every cluster that has a copy of a row of the batch, or a row that shares a passage or enough words with one."""
    clusters = np.empty(0, np.int64)
    for batch in parts:
        queries = weighted_bags(batch.batch(context), batch.groups, rule)
        clusters = np.union1d(
            clusters, np.concatenate([s.clusters_near(batch, queries, rule, context) for s in segments])
        )
    return Segment.joined([segment.members_of(clusters) for segment in segments])
