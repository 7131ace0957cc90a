"""The exact k nearest texts. Ties go to the earlier text."""

import numpy as np
from scipy import sparse

from wordmover_engine.arrays import Array, Longs
from wordmover_engine.metrics.batch import Batch, Matrix
from wordmover_engine.metrics.measures import has_vector, space_of
from wordmover_engine.metrics.scores import has_words, score_pairs, transport_bags
from wordmover_engine.metrics.table import Method, Metric
from wordmover_engine.metrics.vectors import squared_lengths
from wordmover_engine.pruning import Nearest, best_of
from wordmover_engine.transport.search import TransportSearch

_CELLS_AT_ONCE = 16_000_000
_SHORTLIST_SPARE = 32


def nearest(batch: Batch, metric: Metric, queries: Longs, corpus: range, k: int) -> list[Nearest]:
    """For each query, the nearest texts of the corpus; both are texts of the batch."""
    if metric.method is Method.TRANSPORT:
        search = batch.derived(f"{metric.name}_search", lambda _: TransportSearch(transport_bags(batch, metric)))
        usable = np.arange(corpus.start, corpus.stop)[has_words(batch)[corpus.start : corpus.stop]]
        return [search.nearest(query, usable[: len(usable) * has_words(batch)[query]], k) for query in queries]
    if metric.compares_words:
        return [_measured(batch, metric, query, np.arange(corpus.start, corpus.stop), k) for query in queries]
    chunks = np.array_split(queries, len(queries) * len(corpus) // _CELLS_AT_ONCE + 1)
    return [
        _measured(batch, metric, query, shortlist, k)
        for chunk in chunks
        for query, shortlist in zip(chunk, _shortlists(batch, metric, chunk, corpus, k), strict=True)
    ]


def _measured(batch: Batch, metric: Metric, query: int, texts: Longs, k: int) -> Nearest:
    values = score_pairs(batch, metric, np.full(len(texts), query), texts)
    return best_of(texts, metric.as_distance(values), k)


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
