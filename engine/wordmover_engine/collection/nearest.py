"""The exact k nearest stored rows to a text."""

from collections.abc import Sequence

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Doubles, Longs
from wordmover_engine.collection.shelf import Shelf
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.measures import unit_vectors
from wordmover_engine.metrics.scores import has_words, score_pairs
from wordmover_engine.metrics.table import Method, Metric
from wordmover_engine.prepared import Prepared, join
from wordmover_engine.pruning import Nearest, best_of, pruned
from wordmover_engine.transport.search import TransportSearch

_ROUNDING = 1e-5


def nearest_stored(shelves: Sequence[Shelf], query: Prepared, rule: Rule, k: int) -> Nearest:
    """By their positions: of the rows in the query's group, and within the window of its time."""
    best = Nearest(np.empty(0, np.int64), np.empty(0))
    for shelf in shelves if len(query.tokens.words) else ():
        found = _on_shelf(shelf, query, _usable(shelf, query, rule), rule.metric, k, best.limit(k))
        positions = np.append(best.texts, shelf.segment.positions[found.texts])
        best = best_of(positions, np.append(best.distances, found.distances), k)
    return best


def _usable(shelf: Shelf, query: Prepared, rule: Rule) -> Longs:
    rows, batch = shelf.segment.rows, shelf.batch
    usable = batch.derived("with_words", lambda _: np.flatnonzero(has_words(batch)))
    if query.groups[0]:
        usable = usable[rows.groups[usable] == query.groups[0]]
    if rule.window_seconds:
        usable = usable[np.abs(rows.times[usable] - query.times[0]) <= rule.window_seconds]
    return usable


def _on_shelf(shelf: Shelf, query: Prepared, texts: Longs, metric: Metric, k: int, limit: float) -> Nearest:
    stored, context = shelf.batch, shelf.batch.context
    asked = query.batch(context)
    if metric.method is Method.TRANSPORT:
        search = stored.derived("search", lambda _: TransportSearch(stored.bags))
        words = strings.find(stored.tokens.keys, asked.tokens.keys)
        return search.nearest(search.guest(asked.bags, words), texts, k, limit)

    def distances(chosen: Longs, _limit: float) -> Doubles:
        batch = join([query, shelf.segment.rows.take(chosen)]).batch(context)
        return metric.as_distance(score_pairs(batch, metric, np.zeros_like(chosen), 1 + np.arange(len(chosen))))

    return pruned(texts, _bounds(stored, asked, metric)[texts] - _ROUNDING, distances, k, limit)


def _bounds(stored: Batch, asked: Batch, metric: Metric) -> Array:
    """A cosine is its own bound. Of `combined`, the encoder's part is one."""
    if not metric.uses_encoder:
        own, dense = unit_vectors(asked, metric), np.zeros(len(stored.tokens.keys) + 1)
        dense[strings.find(stored.tokens.keys, asked.tokens.keys)[own.indices]] = own.data
        return np.asarray(1 - unit_vectors(stored, metric) @ dense[:-1])
    gaps: Array = 1 - unit_vectors(stored) @ unit_vectors(asked)[0]
    blend = stored.context.blend
    return blend[2] / sum(blend) * np.sqrt((gaps - _ROUNDING).clip(0, 1)) if metric.method is Method.BLEND else gaps
