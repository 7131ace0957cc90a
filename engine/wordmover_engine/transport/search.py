"""The exact nearest bags by WMD.

What a text has more of than the query must travel at least to the query's nearest other word. So one pass over the
vocabulary bounds every text. That pass takes most of the time, and reads the vectors as bytes.
"""

import numpy as np

from wordmover_engine.arrays import Array, Floats, Longs
from wordmover_engine.bags import Bags
from wordmover_engine.compiled import kernel, step
from wordmover_engine.pruning import Nearest, pruned
from wordmover_engine.transport.bounds import surplus_costs
from wordmover_engine.transport.wmd import wmd, workspace_for

# Covers the rounding of bounds that are taken in float32.
_MARGIN = 2e-3
# The query's words are rounded to 16 bits, and go through the kernel in fours.
_FINE, _TOGETHER = 2**14, 4
# With more query words than this, a matrix product is the quicker.
_MOST_FOR_BYTES = 32
_CELLS_AT_ONCE = 16_000_000
_SPARE_WORDS = 256


class TransportSearch:
    def __init__(self, bags: Bags) -> None:
        self._own = self._bags = bags
        self._work, self._room = workspace_for(bags), 0
        self._scales = np.abs(bags.vectors).max(axis=1, initial=1e-9) / np.float32(127)
        rounded = (bags.vectors / self._scales[:, None]).round()
        self._bytes = rounded.astype(np.int8)
        # The most by which rounding either side can change a word's cosine with a unit vector.
        self._errors = np.linalg.norm(rounded * self._scales[:, None] - bags.vectors, axis=1)
        self._errors += np.float32(bags.vectors.shape[1] ** 0.5 / _FINE)

    def guest(self, query: Bags, words: Longs) -> int:
        """Puts one bag after the others, and gives its number. `words` has each one's number here, or -1."""
        own, size, known = self._own, len(query.words), len(self._scales)
        if size > self._room:
            self._make_room(size + _SPARE_WORDS)
        bags, end, is_new = self._bags, own.starts[-1], words < 0
        numbers = np.where(is_new, known + np.arange(len(words)), words)
        bags.vectors[numbers[is_new]] = query.vectors[is_new]
        order = np.argsort(numbers[query.words])
        bags.words[end : end + size], bags.mass[end : end + size] = numbers[query.words][order], query.mass[order]
        bags.starts[-1] = end + size
        return len(own.starts) - 1

    def _make_room(self, words: int) -> None:
        own = self._own
        entries: list[Array] = [np.pad(values, (0, words)) for values in (own.words, own.counts, own.mass)]
        entries.append(np.pad(own.vectors, ((0, words), (0, 0))))
        self._bags = Bags(np.append(own.starts, own.starts[-1] + words), *entries)
        self._work, self._room = workspace_for(self._bags), words

    def nearest(self, query: int, texts: Longs, k: int, limit: float = np.inf) -> Nearest:
        """Among these texts, which all have words. One beyond the `limit` may be left out."""
        if not len(texts):
            return Nearest(texts, np.empty(0))
        bags = self._bags
        entries = slice(bags.starts[query], bags.starts[query + 1])
        query_mass = np.zeros(len(bags.vectors), np.float32)
        query_mass[bags.words[entries]] = bags.mass[entries]
        bounds = surplus_costs(bags, texts, query_mass, self._gaps(bags.words[entries]) - np.float32(_MARGIN))
        return pruned(
            texts, bounds, lambda near, reach: wmd(bags, np.full(len(near), query), near, reach, self._work), k, limit
        )

    def _gaps(self, words: Array) -> Floats:
        """At most each word's distance to the nearest of these, other than itself."""
        vectors, known = self._bags.vectors, len(self._scales)
        if len(words) <= _MOST_FOR_BYTES:
            fine = (vectors[np.resize(words, -(-len(words) // _TOGETHER) * _TOGETHER)] * _FINE).round().astype(np.int16)
            cosines = _largest_cosines(self._bytes, self._scales, self._errors, fine)
        else:
            cosines = np.full(known, -1, np.float32)
            for block in np.array_split(words, len(words) * known // _CELLS_AT_ONCE + 1):
                np.maximum(cosines, (vectors[block] @ vectors[:known].T).max(axis=0, initial=-1), out=cosines)
        for block in np.array_split(words[words < known], len(words) ** 2 // _CELLS_AT_ONCE + 1):
            products = np.where(block[:, None] == words, -1, vectors[block] @ vectors[words].T)
            cosines[block] = products.max(axis=1, initial=-1)
        gaps: Floats = np.sqrt(np.maximum(2 - 2 * cosines, 0))
        return gaps


@step
def _largest_of_four(word: Array, a: Array, b: Array, c: Array, d: Array) -> int:
    """Held to 32 bits at each step, so that the compiler multiplies 16 numbers at once."""
    sum_a = sum_b = sum_c = sum_d = np.int32(0)
    for at in range(len(word)):
        value = np.int32(word[at])
        sum_a, sum_b = np.int32(sum_a + value * np.int32(a[at])), np.int32(sum_b + value * np.int32(b[at]))
        sum_c, sum_d = np.int32(sum_c + value * np.int32(c[at])), np.int32(sum_d + value * np.int32(d[at]))
    return max(sum_a, sum_b, sum_c, sum_d)  # type: ignore[return-value]


@kernel
def _largest_cosines(vocabulary: Array, scales: Floats, errors: Floats, query: Array) -> Floats:
    cosines = np.empty(len(vocabulary), np.float32)
    for word in range(len(vocabulary)):
        largest = -(2**31)
        for at in range(0, len(query), _TOGETHER):
            found = _largest_of_four(vocabulary[word], query[at], query[at + 1], query[at + 2], query[at + 3])
            largest = max(largest, found)
        cosines[word] = largest * scales[word] / _FINE + errors[word]
    return cosines
