"""The ways to compare two vectors. Each maps the vectors to a space in which it is a Euclidean distance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordmover_engine.arrays import Array, Doubles
from wordmover_engine.metrics.batch import Batch, Matrix
from wordmover_engine.metrics.table import BERT_COSINE, Measure, Metric, Vectors
from wordmover_engine.metrics.vectors import squared_lengths, unit_rows, vectors_of

_PAIRS_AT_ONCE = 20_000


class Space(NamedTuple):
    """The squared distance between two texts is that in `points`, less that in `surplus`."""

    points: Matrix
    surplus: Matrix | None = None


def _cosine(batch: Batch, vectors: str) -> Space:
    return Space(unit_rows(vectors_of(batch, vectors)))


def _euclidean(batch: Batch, vectors: str) -> Space:
    return Space(vectors_of(batch, vectors))


def _seuclidean(batch: Batch, vectors: str) -> Space:
    matrix, variances = vectors_of(batch, vectors), batch.context.statistics[f"{vectors}_variances"]
    if sparse.issparse(matrix):
        # A word that the fitted texts lack varies as little as their rarest.
        scales = batch.by_word(f"{vectors}_variances", "sample_keys", variances.min()) ** -0.5
        return Space(sparse.csr_array(matrix.multiply(scales)))
    return Space(matrix / np.sqrt(variances))


def _mahalanobis(batch: Batch, vectors: str) -> Space:
    matrix, variances = vectors_of(batch, vectors), batch.context.statistics[f"{vectors}_axis_variances"]
    if sparse.issparse(matrix):
        # Off the fitted axes, every direction has the variance of the last axis.
        axes, rest = batch.by_word(f"{vectors}_axes", "sample_keys", 0), variances.min()
        return Space(matrix / np.sqrt(rest), matrix @ (axes * np.sqrt(1 / rest - 1 / variances)))
    return Space(matrix @ (batch.context.statistics[f"{vectors}_axes"] / np.sqrt(variances)))


MEASURES: dict[str, Callable[[Batch, str], Space]] = {
    "cosine": _cosine,
    "euclidean": _euclidean,
    "seuclidean": _seuclidean,
    "mahalanobis": _mahalanobis,
}


def space_of(batch: Batch, vectors: Vectors, measure: Measure) -> Space:
    return batch.derived(f"{vectors.name}_{measure.name}", lambda _: MEASURES[measure.name](batch, vectors.name))


def unit_vectors(batch: Batch, metric: Metric = BERT_COSINE) -> Matrix:
    """Of a metric that is a cosine."""
    assert metric.vectors
    assert metric.measure
    return space_of(batch, metric.vectors, metric.measure).points


def has_vector(batch: Batch, vectors: str) -> Array:
    return batch.derived(f"has_{vectors}", lambda _: squared_lengths(vectors_of(batch, vectors)) > 0)


def measure_pairs(batch: Batch, vectors: Vectors, measure: Measure, left: Array, right: Array) -> Doubles:
    """NaN where a text has no vector. Differences are taken first, so equal vectors give exactly 0, or 1."""
    space = space_of(batch, vectors, measure)
    squares = np.empty(len(left))
    for start in range(0, len(left), _PAIRS_AT_ONCE):
        at = slice(start, start + _PAIRS_AT_ONCE)
        squares[at] = squared_lengths(space.points[left[at]] - space.points[right[at]])
        if space.surplus is not None:
            squares[at] -= squared_lengths(space.surplus[left[at]] - space.surplus[right[at]])
    values = (1 - squares / 2).round(12).clip(-1, 1) + 0.0 if measure.is_similarity else np.sqrt(squares.clip(0))
    defined = has_vector(batch, vectors.name)
    return np.where(defined[left] & defined[right], values, np.nan)
