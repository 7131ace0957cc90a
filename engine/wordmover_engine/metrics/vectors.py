"""The ways to turn a text into one vector. A row of zeros means that the text has none."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Doubles, owners_of
from wordmover_engine.metrics import contextual, topics
from wordmover_engine.metrics.batch import Batch, Matrix


def squared_lengths(matrix: Matrix) -> Doubles:
    if sparse.issparse(matrix):
        return np.bincount(owners_of(matrix.indptr), matrix.data**2, matrix.shape[0]).astype(np.float64)
    squares: Doubles = np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
    return squares


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt(squared_lengths(matrix))
    lengths[lengths == 0] = 1
    if sparse.issparse(matrix):
        values = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
        return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
    return matrix / lengths[:, None].astype(matrix.dtype)


def _by_word(batch: Batch, values: Array) -> Matrix:
    bags = batch.bags
    return sparse.csr_array((values, bags.words, bags.starts), (len(batch.texts), len(bags.vectors)))


def _tf(batch: Batch) -> Matrix:
    return _by_word(batch, batch.bags.counts.astype(np.float64))


def _tfidf(batch: Batch) -> Matrix:
    """Smoothed as in scikit-learn. Without statistics, the IDF is the model's weight from general text."""
    statistics = batch.context.statistics
    if "documents" in statistics:
        idf = np.log((1 + statistics["documents"]) / (1 + batch.by_word("frequencies", "keys", 0))) + 1
    else:
        idf = batch.context.model.weights(batch.tokens)
    return unit_rows(_by_word(batch, batch.bags.counts * idf[batch.bags.words]))


def _mean(batch: Batch) -> Matrix:
    return _by_word(batch, batch.bags.mass.astype(np.float32)) @ batch.bags.vectors


def _lsi(batch: Batch) -> Matrix:
    return vectors_of(batch, "tfidf") @ batch.by_word("lsi", "sample_keys", 0)


def _lda(batch: Batch) -> Matrix:
    return topics.infer_lda(vectors_of(batch, "tf"), batch.by_word("lda", "sample_keys", 0))


def _bert(batch: Batch) -> Matrix:
    if batch.encoded is not None:
        return batch.encoded
    return contextual.sentence_vectors(batch.texts, batch.context.encoder)


def _characters(batch: Batch) -> Matrix:
    """Which characters each text has: Chinese ones singly, others in twos within a word."""
    spellings = strings.unpack(batch.tokens.spellings)
    grams = [
        list(word) if word >= "\u2e80" else [f" {word.lower()} "[i : i + 2] for i in range(len(word) + 1)]
        for word in spellings
    ]
    keys = strings.keys_of(strings.pack([gram for word in grams for gram in word]))
    distinct, columns = np.unique(keys, return_inverse=True)
    rows = np.repeat(np.arange(len(grams)), list(map(len, grams)))
    grams_of_word = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(grams), len(distinct)))
    return (vectors_of(batch, "tf") @ grams_of_word).sorted_indices().sign()


VECTORS: dict[str, Callable[[Batch], Matrix]] = {
    "tf": _tf,
    "tfidf": _tfidf,
    "mean": _mean,
    "lsi": _lsi,
    "lda": _lda,
    "bert": _bert,
    "characters": _characters,
}


def vectors_of(batch: Batch, name: str) -> Matrix:
    return batch.derived(name, VECTORS[name])
