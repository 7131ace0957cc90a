"""The experiment of Kusner et al. (2015): kNN test error in percent, with k from 1 to 19 chosen on the training part.

Stop words are removed, as in the paper. The baselines are normalised, as Sato et al. (2022) show they must be.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.metrics.pairwise import cosine_distances, manhattan_distances
from sklearn.preprocessing import normalize

from benchmarks.data import parser, read_corpus
from benchmarks.harness import default_context, row, run_parts
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.statistics import fit
from wordmover_engine.metrics.table import METRICS, WMD
from wordmover_engine.metrics.vectors import vectors_of
from wordmover_engine.search import nearest
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.stopwords import DEFAULT_STOPWORDS
from wordmover_engine.transport.wmd import wmd

MOST = 19
VALIDATION_QUERIES = 1100


def _error(neighbours, labels, queries, k):
    """Counter keeps the order of first sight, so a tied vote goes to the nearer class."""
    return np.mean(
        [
            Counter(labels[found[:k]]).most_common(1)[0][0] != labels[query]
            for query, found in zip(queries, neighbours, strict=True)
        ]
    )


def _bm25(counts, size):
    frequencies, lengths = (counts[:size] > 0).sum(axis=0), counts.sum(axis=1)
    weights = counts.tocoo()
    damping = 1.5 * (0.25 + 0.75 * lengths[weights.row] / lengths[:size].mean())
    idf = np.log(1 + (size - frequencies + 0.5) / (frequencies + 0.5))
    weights.data = idf[weights.col] * weights.data * 2.5 / (weights.data + damping)
    return weights.tocsr()


def _batches(texts):
    context = replace(default_context(), settings=TextSettings(stopwords=DEFAULT_STOPWORDS))
    counting = replace(context, settings=replace(context.settings, weights="count"))
    return {"WMD": Batch(texts, context), "WMD, count weights": Batch(texts, counting)}


def _saved(found, size):
    return 100 - 100 * np.mean([one.solved for one in found]) / size


def _errors(rows, size, wmd_neighbours):
    """The first `size` rows are for training. `wmd_neighbours` gives each WMD method's lists for queries."""
    texts, labels = [one["text"] for one in rows], np.array([one["label"] for one in rows])
    context = _batches([])["WMD"].context
    batch = Batch(
        texts, replace(context, statistics=fit([METRICS["lsi_cosine"], METRICS["lda_cosine"]], [texts[:size]], context))
    )
    held_out, tested = np.arange(0, size, size // VALIDATION_QUERIES + 1), np.arange(size, len(texts))
    queries = np.concatenate([held_out, tested])

    def by(distance, matrix):
        if hasattr(matrix, "indices"):
            matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return np.argsort(distance(matrix[queries], matrix[:size]), axis=1, kind="stable")[:, : MOST + 1]

    neighbours = {
        **wmd_neighbours(queries),
        "bag of words": by(manhattan_distances, normalize(vectors_of(batch, "tf"), "l1")),
        "TF-IDF": by(manhattan_distances, normalize(vectors_of(batch, "tfidf"), "l1")),
        "BM25": by(cosine_distances, _bm25(vectors_of(batch, "tf"), size)),
        "LSI": by(cosine_distances, vectors_of(batch, "lsi")),
        "LDA": by(manhattan_distances, vectors_of(batch, "lda")),
    }
    errors = {}
    for method, lists in neighbours.items():
        others = [one[one != query] for query, one in zip(held_out, lists, strict=False)]
        k = min(range(1, MOST + 1), key=lambda k: _error(others, labels, held_out, k))
        errors[method] = 100 * _error(lists[len(held_out) :], labels, tested, k)
    return errors


def r8(data):
    """its own split"""
    rows = sorted(read_corpus(data, "r8"), key=lambda one: one["split"] == "test")
    size, found = sum(one["split"] == "train" for one in rows), {}

    def search(queries):
        for name, batch in _batches([one["text"] for one in rows]).items():
            found[name] = nearest(batch, WMD, queries, range(size), MOST + 1)
        return {name: [one.texts for one in lists] for name, lists in found.items()}

    for method, error in _errors(rows, size, search).items():
        row(method, f"{error:.1f}")
    row("solves saved by pruning", f"{_saved(found['WMD'], size):.1f}")


def bbcsport(data):
    """the mean of five seeded 517/220 splits, which share one matrix of distances"""
    rows, size, splits, matrices = read_corpus(data, "bbcsport"), 517, [], {}
    batches, (left, right) = _batches([one["text"] for one in rows]), np.tril_indices(len(rows), -1)
    for name, batch in batches.items():
        matrices[name] = np.zeros((len(rows), len(rows)))
        matrices[name][left, right] = matrices[name][right, left] = wmd(batch.bags, left, right)
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(rows))

        def look_up(queries, order=order):
            return {name: np.argsort(matrix[order[queries]][:, order[:size]]) for name, matrix in matrices.items()}

        splits.append(_errors([rows[position] for position in order], size, look_up))
    for method in splits[0]:
        row(method, f"{np.mean([errors[method] for errors in splits]):.1f}")
    found = nearest(
        _batches([rows[position]["text"] for position in order])["WMD"],
        WMD,
        np.arange(size, size + 50),
        range(size),
        MOST + 1,
    )
    row("solves saved by pruning", f"{_saved(found, size):.1f}")


if __name__ == "__main__":
    run_parts([r8, bbcsport], parser(__doc__))
