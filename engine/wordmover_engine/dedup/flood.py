"""The pairs of crowded texts, found while the clusters form. Only kept texts are candidates, and those are few."""

import numpy as np

from wordmover_engine.arrays import Bools
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.crowding import LIKELIEST
from wordmover_engine.dedup.index import post
from wordmover_engine.dedup.matching import JudgedPair


class Flood:
    def __init__(self, corpus: Corpus, kept: Bools) -> None:
        """`kept` marks the texts that can be joined. Its owner marks more as it goes."""
        self._corpus, self._kept = corpus, kept
        self._postings, self._posted = corpus.index.empty_postings(), 0

    def pairs_of(self, text: int) -> list[JudgedPair]:
        """With the likeliest kept texts before it, by rules alone."""
        corpus = self._corpus
        post(corpus.index.bags, self._postings, self._kept, self._posted, text)
        self._posted = max(self._posted, text)
        likeliest = corpus.index.likeliest(corpus.index.bags, text, self._postings, LIKELIEST)
        distances = corpus.distances(np.full(len(likeliest), text), likeliest)
        return [
            JudgedPair.of(text, earlier, distance, corpus.judge.verdict(earlier, text))
            for earlier, distance in zip(likeliest.tolist(), distances.tolist(), strict=True)
            if distance <= corpus.max_distance
        ]
