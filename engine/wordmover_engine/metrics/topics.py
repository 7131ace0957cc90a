"""Topic models, through gensim. Both are seeded, and are stored as a words x topics matrix."""

from typing import Any

import numpy as np

from wordmover_engine.arrays import Array, Doubles
from wordmover_engine.metrics.batch import Matrix
from wordmover_engine.optional import gensim

LSI_TOPICS = 200
LDA_TOPICS = 50
_LDA_UPDATES = 60
_LDA_CHUNK = 1000


def _corpus(matrix: Matrix) -> Any:
    return gensim("matutils").Sparse2Corpus(matrix, documents_columns=False)


def _vocabulary(size: int) -> Any:
    return gensim("utils").FakeDict(size)


def fit_lsi(tfidf: Matrix) -> Array:
    model = gensim("models").LsiModel(
        _corpus(tfidf), min(LSI_TOPICS, *tfidf.shape), _vocabulary(tfidf.shape[1]), random_seed=0
    )
    return np.asarray(model.projection.u, np.float32)


def fit_lda(counts: Matrix) -> Array:
    texts, words = counts.shape
    model = gensim("models").LdaModel(
        _corpus(counts),
        num_topics=min(LDA_TOPICS, max(texts // 4, 2)),
        id2word=_vocabulary(words),
        chunksize=_LDA_CHUNK,
        passes=int(np.clip(_LDA_UPDATES * _LDA_CHUNK // texts, 2, 12)),
        eval_every=None,
        random_state=0,
    )
    return np.asarray(model.expElogbeta.T, np.float32)


class _EvenStart:
    """Stands in for gensim's shared random state, which would make a text's topics depend on its batch."""

    def gamma(self, _shape: float, _scale: float, size: tuple[int, int]) -> Doubles:
        return np.ones(size)


def infer_lda(counts: Matrix, topics: Doubles) -> Doubles:
    """Each text's topic shares; zero if the topics know none of its words."""
    known = counts[:, np.flatnonzero(topics.any(axis=1))]
    model = gensim("models").LdaModel(num_topics=topics.shape[1], id2word=_vocabulary(1), dtype=np.float64)
    model.expElogbeta, model.random_state = topics[topics.any(axis=1)].T, _EvenStart()
    weights: Doubles = model.inference(list(_corpus(known)))[0]
    shares: Doubles = weights / weights.sum(axis=1, keepdims=True) * (np.diff(known.indptr) > 0)[:, None]
    return shares
