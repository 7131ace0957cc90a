"""A text's passages as keys, which are equal for passages that say the same."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Floats, Keys, Longs, starts_of, take_ragged
from wordmover_engine.text.splitting import key_of, lines_and_sentences, size_of

# In words: a shorter line is not worth indexing.
_LEAST_TEXT = 14


class PassageKeys(NamedTuple):
    """Text i has the distinct passages `starts[i]:starts[i + 1]` of `keys`, with their `sizes` in words."""

    starts: Longs
    keys: Keys
    sizes: Floats

    @classmethod
    def of(cls, texts: Sequence[str]) -> PassageKeys:
        found = list(map(_sizes_by_key, texts))
        keys = strings.keys_of(strings.pack([key for passages in found for key in passages]))
        sizes = np.array([size for passages in found for size in passages.values()], np.float32)
        return cls(starts_of(map(len, found)), keys, sizes)

    @classmethod
    def none(cls, texts: int) -> PassageKeys:
        return cls(np.zeros(texts + 1, np.int64), np.empty(0, np.uint64), np.empty(0, np.float32))

    @classmethod
    def joined(cls, parts: Sequence[PassageKeys]) -> PassageKeys:
        counts, keys, sizes = zip(*((np.diff(part.starts), part.keys, part.sizes) for part in parts), strict=True)
        return cls(starts_of(np.concatenate(counts)), np.concatenate(keys), np.concatenate(sizes))

    def take(self, texts: Array) -> PassageKeys:
        starts, positions = take_ragged(self.starts, texts)
        return PassageKeys(starts, self.keys[positions], self.sizes[positions])


def _sizes_by_key(text: str) -> dict[str, float]:
    if len(text) < 2 * _LEAST_TEXT or (size_of(text) < _LEAST_TEXT and "\n" not in text):
        return {}
    return {key: size_of(passage) for passage, _ in lines_and_sentences(text) if (key := key_of(passage))}
