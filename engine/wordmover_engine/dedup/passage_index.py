"""Which texts have each passage. It finds excerpts, whose bags are far from their source's, and tells boilerplate."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Floats, Keys, Longs, owners_of, starts_of, take_ragged
from wordmover_engine.text.splitting import key_of, lines_and_sentences, size_of

# In words: a shorter line is not worth indexing, and a shorter stretch no sign of kinship.
_LEAST_TEXT, _LEAST_SHARED = 14, 8
_LONGEST_FOOTER = 80
# A passage that more texts have makes no candidates, or a footer would make them quadratic.
MOST_HOLDERS = 50
_SHARE = 0.5
_BOILERPLATE_HOLDERS, _HOLDERS_SAMPLED = 3, 12


class PassageKeys(NamedTuple):
    """Text i has the distinct passages `starts[i]:starts[i + 1]` of `keys`, with their `sizes` in words."""

    starts: Longs
    keys: Keys
    sizes: Floats

    @classmethod
    def of(cls, texts: Sequence[str]) -> "PassageKeys":
        found = list(map(_sizes_by_key, texts))
        keys = strings.keys_of(strings.pack([key for passages in found for key in passages]))
        sizes = np.array([size for passages in found for size in passages.values()], np.float32)
        return cls(starts_of(map(len, found)), keys, sizes)

    @classmethod
    def none(cls, texts: int) -> "PassageKeys":
        return cls(np.zeros(texts + 1, np.int64), np.empty(0, np.uint64), np.empty(0, np.float32))

    @classmethod
    def joined(cls, parts: Sequence["PassageKeys"]) -> "PassageKeys":
        counts, keys, sizes = zip(*((np.diff(part.starts), part.keys, part.sizes) for part in parts), strict=True)
        return cls(starts_of(np.concatenate(counts)), np.concatenate(keys), np.concatenate(sizes))

    def take(self, texts: Array) -> "PassageKeys":
        starts, positions = take_ragged(self.starts, texts)
        return PassageKeys(starts, self.keys[positions], self.sizes[positions])


def _sizes_by_key(text: str) -> dict[str, float]:
    if len(text) < 2 * _LEAST_TEXT or (size_of(text) < _LEAST_TEXT and "\n" not in text):
        return {}
    return {key: size_of(passage) for passage, _ in lines_and_sentences(text) if (key := key_of(passage))}


class PassageIndex:
    def __init__(self, passages: PassageKeys) -> None:
        self._passages = passages
        self._keys, self._numbers, self._counts = np.unique(passages.keys, return_inverse=True, return_counts=True)
        owners = owners_of(passages.starts)
        self._starts, self._holders = starts_of(self._counts), owners[np.argsort(self._numbers, kind="stable")]
        rare = self._counts[self._numbers] < _BOILERPLATE_HOLDERS
        self._rare_sizes = np.bincount(owners, passages.sizes * rare, len(passages.starts) - 1)
        self._recurs = lru_cache(maxsize=10_000)(self._recurs_in_different_texts)

    def candidates(self, texts: Longs, before: Longs) -> tuple[Longs, Longs]:
        """Pairs (text, one below its `before`) of which one is mostly in the other, but for what many texts have."""
        starts, entries = take_ragged(self._passages.starts, texts)
        usable = self._counts[self._numbers[entries]] <= MOST_HOLDERS
        queries, entries = owners_of(starts)[usable], entries[usable]
        starts, positions = take_ragged(self._starts, self._numbers[entries])
        entry, others = owners_of(starts), self._holders[positions]
        earlier = others < before[queries[entry]]
        entry, total = entry[earlier], len(self._rare_sizes)
        pairs, pair_of = np.unique(texts[queries[entry]] * total + others[earlier], return_inverse=True)
        shared = np.bincount(pair_of, self._passages.sizes[entries[entry]], len(pairs))
        left, right = np.divmod(pairs, total)
        needed = np.maximum(_SHARE * np.minimum(self._rare_sizes[left], self._rare_sizes[right]), _LEAST_SHARED)
        return left[shared >= needed], right[shared >= needed]

    def latest_holders(self, keys: Keys) -> Longs:
        """For each passage, enough of the texts that have it to tell whether it is boilerplate."""
        numbers = strings.find(self._keys, np.unique(keys))
        starts, positions = take_ragged(self._starts, numbers[numbers >= 0])
        latest = starts[1:][owners_of(starts)] - np.arange(len(positions)) <= _HOLDERS_SAMPLED
        return np.unique(self._holders[positions[latest]]).astype(np.int64)

    def holders(self, keys: Sequence[str]) -> list[int]:
        numbers = self._numbers_of(keys)
        return [int(self._counts[number]) if number >= 0 else 0 for number in numbers]

    def is_boilerplate(self, keys: Sequence[str]) -> list[bool]:
        return [number >= 0 and self._recurs(number) for number in self._numbers_of(keys)]

    def _numbers_of(self, keys: Sequence[str]) -> list[int]:
        numbers: list[int] = strings.find(self._keys, strings.keys_of(strings.pack(keys))).tolist()
        return numbers

    def _recurs_in_different_texts(self, number: int) -> bool:
        """Texts differ if most of each is not in the other. The rest of the passage's footer does not count."""
        holders = self._holders[self._starts[number] : self._starts[number + 1]]
        different: list[set[int]] = []
        for text in holders[:: len(holders) // _HOLDERS_SAMPLED + 1]:
            own = slice(*self._passages.starts[text : text + 2])
            numbers = self._numbers[own]
            footer = self._counts[numbers] >= len(holders)
            rest = set(
                numbers[~footer if self._passages.sizes[own][footer].sum() <= _LONGEST_FOOTER else numbers != number]
            )
            if rest and all(len(rest & other) < _SHARE * min(len(rest), len(other)) for other in different):
                different.append(rest)
        return len(different) >= _BOILERPLATE_HOLDERS
