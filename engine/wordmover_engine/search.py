"""The exact k nearest texts. Ties go to the earlier text."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordmover_engine.arrays import Array, Doubles, Floats, Longs
from wordmover_engine.bags import Bags
from wordmover_engine.metrics.batch import Batch, Matrix
from wordmover_engine.metrics.measures import has_vector, space_of
from wordmover_engine.metrics.scores import has_words, score_pairs, transport_bags
from wordmover_engine.metrics.table import Method, Metric
from wordmover_engine.metrics.vectors import squared_lengths
from wordmover_engine.transport.bounds import surplus_costs
from wordmover_engine.transport.wmd import wmd, workspace_for

# Covers the rounding of bounds that are taken from float32 dot products.
_MARGIN = 2e-3
_CELLS_AT_ONCE = 16_000_000
_SHORTLIST_SPARE = 32


class Nearest(NamedTuple):
    """`distances` is 1 - s for a similarity s. `solved` counts the exact WMD problems that it took."""

    texts: Longs
    distances: Doubles
    solved: int = 0


def nearest(batch: Batch, metric: Metric, queries: Longs, corpus: range, k: int) -> list[Nearest]:
    """For each query, the nearest texts of the corpus; both are texts of the batch."""
    if metric.method is Method.TRANSPORT:
        search = batch.derived(f"{metric.name}_search", lambda _: _TransportSearch(transport_bags(batch, metric)))
        usable = np.arange(corpus.start, corpus.stop)[has_words(batch)[corpus.start : corpus.stop]]
        return [search.nearest(query, usable[: len(usable) * has_words(batch)[query]], k) for query in queries]
    if metric.compares_words:
        return [_best_of(batch, metric, query, np.arange(corpus.start, corpus.stop), k) for query in queries]
    chunks = np.array_split(queries, len(queries) * len(corpus) // _CELLS_AT_ONCE + 1)
    return [
        _best_of(batch, metric, query, shortlist, k)
        for chunk in chunks
        for query, shortlist in zip(chunk, _shortlists(batch, metric, chunk, corpus, k), strict=True)
    ]


def _best(texts: Longs, distances: Doubles, k: int) -> Nearest:
    order = np.lexsort((texts, distances))[:k]
    order = order[np.isfinite(distances[order])]
    return Nearest(texts[order], distances[order])


def _best_of(batch: Batch, metric: Metric, query: int, texts: Longs, k: int) -> Nearest:
    values = score_pairs(batch, metric, np.full(len(texts), query), texts)
    return _best(texts, metric.as_distance(values), k)


def _squares(batch: Batch, name: str, points: Matrix, queries: Longs, corpus: range) -> Array:
    lengths = batch.derived(f"{name}_lengths", lambda _: squared_lengths(points))
    columns = batch.derived(f"{name}_{corpus}", lambda _: _transposed(points[corpus.start : corpus.stop]))
    products = points[queries] @ columns
    products = products.toarray() if sparse.issparse(products) else products
    squares: Array = lengths[queries, None] + lengths[corpus.start : corpus.stop] - 2 * products
    return squares


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.T.tocsr() if sparse.issparse(matrix) else matrix.T


def _shortlists(batch: Batch, metric: Metric, queries: Longs, corpus: range, k: int) -> list[Longs]:
    """The texts that a fast, slightly rounded product puts first, with every one that ties for last."""
    assert metric.vectors
    assert metric.measure
    space, vectors = space_of(batch, metric.vectors, metric.measure), metric.vectors.name
    squares = _squares(batch, metric.name, space.points, queries, corpus)
    if space.surplus is not None:
        squares -= _squares(batch, f"{metric.name}_surplus", space.surplus, queries, corpus)
    squares[:, ~(has_vector(batch, vectors) & has_words(batch))[corpus.start : corpus.stop]] = np.inf
    last = min(k + _SHORTLIST_SPARE, len(corpus)) - 1
    return [corpus.start + np.flatnonzero(row <= np.partition(row, last)[last] * (1 + 1e-6) + 1e-6) for row in squares]


class _TransportSearch:
    """Prefetch and prune (Kusner et al. 2015): texts are solved in the order of a lower bound."""

    def __init__(self, bags: Bags) -> None:
        self._bags, self._work = bags, workspace_for(bags)
        shape = (len(bags.starts) - 1, len(bags.vectors))
        self._centroids = (
            sparse.csr_array((bags.mass.astype(np.float32), bags.words, bags.starts), shape) @ bags.vectors
        )
        self._lengths = squared_lengths(self._centroids).astype(np.float32)

    def nearest(self, query: int, texts: Longs, k: int) -> Nearest:
        if not len(texts):
            return Nearest(texts, np.empty(0))
        bounds = self._bounds(query, texts) - _MARGIN
        best, solved, size = Nearest(texts[:0], np.empty(0)), 0, k
        while len(texts):
            order = np.argpartition(bounds, min(size, len(texts)) - 1)
            limit = best.distances[-1] if len(best.texts) == k else np.inf
            chosen = texts[order[:size]]
            distances = wmd(self._bags, np.full(len(chosen), query), chosen, limit, self._work)
            solved += int(np.isfinite(distances).sum())
            best = _best(np.concatenate([best.texts, chosen]), np.concatenate([best.distances, distances]), k)
            rest = order[size:]
            if len(best.texts) == k:
                rest = rest[bounds[rest] <= best.distances[-1]]
            texts, bounds, size = texts[rest], bounds[rest], 2 * size
        return best._replace(solved=solved)

    def _bounds(self, query: int, texts: Longs) -> Floats:
        """The greater of the centroid distance and the relaxed distance towards the query."""
        bags = self._bags
        entries = slice(bags.starts[query], bags.starts[query + 1])
        words, cosines = bags.words[entries], np.full(len(bags.vectors), -1, np.float32)
        for block in np.array_split(words, len(words) * len(cosines) // _CELLS_AT_ONCE + 1):
            products = bags.vectors[block] @ bags.vectors.T
            products[np.arange(len(block)), block] = -1
            np.maximum(cosines, products.max(axis=0, initial=-1), out=cosines)
        query_mass = np.zeros(len(cosines), np.float32)
        query_mass[words] = bags.mass[entries]
        relaxed = surplus_costs(bags, texts, query_mass, np.sqrt((2 - 2 * cosines).clip(0)))
        squares = self._lengths + self._lengths[query] - 2 * (self._centroids @ self._centroids[query])
        bounds: Floats = np.maximum(relaxed, np.sqrt(squares[texts].clip(0)))
        return bounds
