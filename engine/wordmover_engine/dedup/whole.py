"""Further candidates, from a search of the whole corpus: for `exhaustive`, and for `tfidf_cosine`."""

from functools import cached_property

import numpy as np

from wordmover_engine.arrays import Array, Longs
from wordmover_engine.dedup.candidates import CANDIDATE
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.crowding import CROWD
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex
from wordmover_engine.dedup.index import Index
from wordmover_engine.dedup.shares import weighted_bags

# Enough to amortise a kernel call, and few enough that their candidates fit in memory.
_QUERIES_AT_ONCE = 256


class WholeSearch:
    """The corpus's first `settled` texts are those of a reference."""

    def __init__(self, corpus: Corpus, settled: int = 0, exhaustive: ExhaustiveIndex | None = None) -> None:
        self._corpus, self._settled, self._exhaustive = corpus, settled, exhaustive

    @cached_property
    def _index(self) -> Index:
        return Index(weighted_bags(self._corpus.batch, self._corpus.texts.groups, self._corpus.rule))

    def candidates(self, texts: Longs) -> Array:
        """The earlier texts within the threshold of each. Unless the search is exhaustive, a crowded text has none."""
        return np.concatenate(list(map(self._near, np.array_split(texts, len(texts) // _QUERIES_AT_ONCE + 1))))

    def _near(self, texts: Longs) -> Array:
        corpus = self._corpus
        before = np.minimum(texts, self._settled) if corpus.rule.against else texts
        if self._exhaustive:
            left, right = self._exhaustive.candidates(texts, before, corpus.max_distance)
        else:
            left, right, _ = self._index.candidates(self._index.bags, texts, before)
        near = corpus.distances(left, right, corpus.max_distance) <= corpus.max_distance
        if not self._exhaustive:
            places = np.searchsorted(texts, left)
            near &= np.bincount(places[near], minlength=len(texts))[places] <= CROWD
        found = np.zeros(near.sum(), CANDIDATE)
        found["row"], found["other"] = left[near], right[near]
        return found
