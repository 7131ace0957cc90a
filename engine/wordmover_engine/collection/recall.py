"""Recalling the few stored rows of a collection that new rows could match."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wordmover_engine.arrays import Array, Longs
from wordmover_engine.collection.segment import Segment
from wordmover_engine.collection.shelf import Shelf
from wordmover_engine.dedup.cells import least_cosine
from wordmover_engine.dedup.index import Weighted
from wordmover_engine.dedup.recurrence import HOLDERS_SAMPLED
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.shares import weighted_bags
from wordmover_engine.metrics.batch import Context
from wordmover_engine.metrics.measures import unit_vectors
from wordmover_engine.metrics.table import Candidates
from wordmover_engine.prepared import Prepared

# The stored rows that a text recalls if it is like very many.
_LIKELIEST = 32
_CELLS_AT_ONCE = 16_000_000
_ROUNDING = 1e-4


def recall(shelves: Sequence[Shelf], parts: Iterable[Prepared], rule: Rule, context: Context) -> Segment | None:
    """Every cluster that has a copy of a new row, a row that shares a passage with one, or a row that may be near."""
    clusters = [np.empty(0, np.int64)]
    for new in parts if shelves else ():
        by_vectors = rule.candidates is Candidates.ENCODER
        bags = None if by_vectors else weighted_bags(new.batch(context), new.groups, rule)
        for shelf in shelves:
            rows = [shelf.by_identity.rows_with(np.unique(new.identities))]
            rows += _near_by_words(shelf, bags, rule) if bags else _near_by_vectors(shelf, new, rule, context)
            if len(new.passages.keys):  # Enough of each one's holders to tell whether it is boilerplate.
                rows.append(shelf.by_passage.rows_with(np.unique(new.passages.keys), latest=HOLDERS_SAMPLED))
            clusters.append(shelf.segment.clusters[np.concatenate(rows)])
    if not len(wanted := np.unique(np.concatenate(clusters))):
        return None
    members = ((shelf, np.sort(shelf.by_cluster.rows_with(wanted))) for shelf in shelves)
    return Segment.joined([shelf.segment.take(rows) for shelf, rows in members if len(rows)])


def _near_by_words(shelf: Shelf, bags: Weighted, rule: Rule) -> list[Array]:
    index, texts = shelf.by_words(rule), np.arange(len(bags.shares))
    ranked = index.foreign(bags)
    _, near, crowded = index.candidates(ranked, texts, np.full(len(texts), len(shelf)))
    return [near, *(index.likeliest(ranked, text, _LIKELIEST) for text in texts[crowded])]


def _near_by_vectors(shelf: Shelf, new: Prepared, rule: Rule, context: Context) -> Iterator[Longs]:
    stored, points = unit_vectors(shelf.batch), unit_vectors(new.batch(context))
    least = least_cosine(rule, context) - _ROUNDING
    for texts in np.array_split(np.arange(len(points)), len(points) * len(shelf) // _CELLS_AT_ONCE + 1):
        for text, cosines in zip(texts, points[texts] @ stored.T, strict=True):
            near = np.flatnonzero(cosines >= least)
            near = near[shelf.segment.rows.groups[near] == new.groups[text]]
            # Of equals the latest, as they are the likeliest to be within a window.
            yield near[np.argsort(cosines[near], kind="stable")[-_LIKELIEST:]]
