"""Very short texts that are spelled almost alike. One typing error can move half of such a text's mass."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from wordmover_engine import strings
from wordmover_engine.arrays import Bools, Ints, starts_of
from wordmover_engine.text.tokens import Tokens

_MOST_WORDS = 8
_SIMILARITY = 0.82


class Spellings:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens, self._words = tokens, np.array(strings.unpack(tokens.spellings), object)
        lengths = np.diff(starts_of(np.diff(tokens.spellings.starts)[tokens.words])[tokens.starts])
        self._lengths = np.where(np.diff(tokens.starts) <= _MOST_WORDS, lengths, 0)
        self._joined = np.full(len(lengths), None, object)

    def alike(self, left: Ints, right: Ints) -> Bools:
        first, second = self._lengths[left], self._lengths[right]
        alike: Bools = 2 * np.minimum(first, second) > _SIMILARITY * (first + second)
        if alike.any():
            sides = self._of(left[alike]), self._of(right[alike])
            alike[alike] = process.cpdist(*sides, scorer=Indel.normalized_similarity) >= _SIMILARITY
        return alike

    def _of(self, texts: Ints) -> list[str]:
        starts, words = self._tokens.starts, self._tokens.words
        for text in np.unique(texts).tolist():
            if self._joined[text] is None:
                self._joined[text] = "".join(self._words[words[starts[text] : starts[text + 1]]])
        joined: list[str] = self._joined[texts].tolist()
        return joined
