"""Fitting what some metrics need from a corpus: IDF, topics, variances and covariance."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordmover_engine.arrays import Array, Floats
from wordmover_engine.bags import count_words
from wordmover_engine.errors import InputError, option
from wordmover_engine.metrics import topics
from wordmover_engine.metrics.batch import Batch, Context, Matrix
from wordmover_engine.metrics.measures import has_vector
from wordmover_engine.metrics.table import Metric
from wordmover_engine.metrics.vectors import vectors_of
from wordmover_engine.text.tokens import Tokens

SAMPLE_TEXTS = 20_000
SAMPLE_CHARACTERS = 10_000_000
ENCODED_CHARACTERS = 200_000
SPARSE_AXES = 100
FEWEST_TEXTS = 3


class _Drawn(NamedTuple):
    lot: float
    text: str
    number: int


def word_frequencies(tokens: Tokens) -> dict[str, Array]:
    """In how many texts each word occurs."""
    words = count_words(tokens.starts, tokens.words, np.ones(len(tokens.keys)))[1]
    frequencies = np.bincount(words, minlength=len(tokens.keys))
    return {"keys": tokens.keys, "frequencies": frequencies, "documents": np.array(len(tokens.starts) - 1)}


def fit(
    metrics: Sequence[Metric],
    chunks: Iterable[Sequence[str]],
    context: Context,
    cut: Iterable[Tokens] | None = None,
    vectors_at: Callable[[list[int]], Floats] | None = None,
) -> dict[str, Array]:
    """IDF counts every text. The rest is fitted on a seeded sample, so that memory and time are bounded.

    `cut` is the same texts as tokens, if they have been cut already. `vectors_at` gives the user's own vectors
    of texts, by their numbers from 0.
    """
    statistics = reduce(_added, map(word_frequencies, cut or ()), word_frequencies(Batch([], context).tokens))
    draw = random.Random(0)
    sampled = [metric for metric in metrics if metric.needs_corpus]
    drawn, numbers = list[_Drawn](), count()
    for texts in chunks if sampled or cut is None else ():
        if cut is None:
            statistics = _added(statistics, word_frequencies(Batch(texts, context).tokens))
        if sampled:
            drawn = _leading(
                sorted(drawn + [_Drawn(draw.random(), text, next(numbers)) for text in texts]), SAMPLE_CHARACTERS
            )
    context = replace(context, statistics=statistics)
    sample = Batch([each.text for each in drawn], context)
    if vectors_at and drawn:
        encoded = Batch(sample.texts, context, encoded=vectors_at([each.number for each in drawn]))
    else:
        encoded = Batch([each.text for each in _leading(drawn, ENCODED_CHARACTERS)], context)
    if sampled:
        statistics["sample_keys"] = sample.tokens.keys
    for metric in sampled:
        _fit_metric(metric, encoded if metric.uses_encoder else sample, statistics)
    return statistics


def _added(first: dict[str, Array], second: dict[str, Array]) -> dict[str, Array]:
    keys, merged = np.unique(np.concatenate([first["keys"], second["keys"]]), return_inverse=True)
    counts = np.bincount(merged, np.concatenate([first["frequencies"], second["frequencies"]]), len(keys))
    return {"keys": keys, "frequencies": counts, "documents": first["documents"] + second["documents"]}


def _leading(drawn: list[_Drawn], characters: int) -> list[_Drawn]:
    fitting = int(np.searchsorted(np.cumsum([len(each.text) for each in drawn]), characters))
    return drawn[: min(max(fitting, 20), SAMPLE_TEXTS)]


def _fit_metric(metric: Metric, sample: Batch, statistics: dict[str, Array]) -> None:
    assert metric.vectors
    assert metric.measure
    vectors = metric.vectors.name
    bags = sample.bags
    distinct = {bags.words[start:end].tobytes() for start, end in zip(bags.starts, bags.starts[1:], strict=False)}
    if len(distinct - {b""}) < FEWEST_TEXTS:
        raise InputError(
            f"{metric.name} needs statistics from at least {FEWEST_TEXTS} texts with different words; "
            f"name a corpus of typical texts with {option('reference')}"
        )
    if metric.vectors.has_topics and vectors not in statistics:
        fit_topics, basis = _TOPICS[vectors]
        statistics[vectors] = fit_topics(vectors_of(sample, basis))
    if metric.measure.needs_spread:
        matrix = vectors_of(sample, vectors)[np.flatnonzero(has_vector(sample, vectors))].astype(np.float64)
        statistics |= {f"{vectors}_{name}": values for name, values in _SPREADS[metric.measure.name](matrix).items()}


def _spread_by_dimension(matrix: Matrix) -> dict[str, Array]:
    return {"variances": _positive(_variances(matrix))}


def _spread_by_axis(matrix: Matrix) -> dict[str, Array]:
    variances, axes = _principal_axes(matrix)
    return {"axes": axes, "axis_variances": _positive(variances)}


# By the names of vectors, with the vectors that their topics are fitted on; and by the names of measures.
_TOPICS = {"lsi": (topics.fit_lsi, "tfidf"), "lda": (topics.fit_lda, "tf")}
_SPREADS = {"seuclidean": _spread_by_dimension, "mahalanobis": _spread_by_axis}


def _variances(matrix: Matrix) -> Array:
    texts = matrix.shape[0]
    variances: Array = ((matrix * matrix).mean(axis=0) - matrix.mean(axis=0) ** 2) * texts / (texts - 1)
    return variances


def _positive(variances: Array) -> Array:
    """A dimension that never varies counts as the one that varies least."""
    varying = variances > max(variances.max() * 1e-10, 1e-14)
    return np.where(varying, variances, variances[varying].min() if varying.any() else 1.0)


def _principal_axes(matrix: Matrix) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of the Ledoit-Wolf covariance; for sparse rows, of the leading axes."""
    from sklearn.covariance import ledoit_wolf
    from sklearn.decomposition import PCA

    if not sparse.issparse(matrix):
        variances, axes = np.linalg.eigh(ledoit_wolf(matrix)[0])
        return variances, axes
    wanted = min(SPARSE_AXES, min(matrix.shape) - 1)
    basis = PCA(wanted, svd_solver="arpack", random_state=0).fit(matrix).components_.T
    variances, axes = _principal_axes(matrix @ basis)
    return variances, (basis @ axes).astype(np.float32)
