"""Which texts have each passage. That finds excerpts, which are far from their source, and tells boilerplate."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Bools, Ints, Keys, Longs, owners_of, starts_of
from wordmover_engine.dedup.candidates import CANDIDATE, LEAST_SHARED, SHARED_PER_WORD, merged
from wordmover_engine.dedup.passage_keys import PassageKeys
from wordmover_engine.prepared import Prepared

# In words.
_LONGEST_FOOTER = 80
# A passage that more texts have makes no candidates, or a footer would make them quadratic.
_MOST_HOLDERS = 50
_SHARE = 0.5
_BOILERPLATE_HOLDERS, HOLDERS_SAMPLED = 3, 12
# Each can make as many pairs as a passage has holders.
_HOLDINGS_AT_ONCE = 50_000

# That a row has a passage.
HOLDING = np.dtype([("key", "<u8"), ("row", "<i4"), ("size", "<i4"), ("group", "<u4")])
# A passage that enough rows have to be boilerplate, with a sample of them. The rest of `holders` is 0.
RECURRING = np.dtype([("key", "<u8"), ("count", "<i4"), ("holders", "<i4", HOLDERS_SAMPLED)])


def holdings_of(texts: Prepared, rows: Ints) -> Array:
    """For the texts whose number in `rows` is not 0."""
    passages, owners = texts.passages, owners_of(texts.passages.starts)
    holdings = np.empty(len(owners), HOLDING)
    holdings["key"], holdings["size"] = passages.keys, (passages.sizes * SHARED_PER_WORD).round()
    holdings["row"], holdings["group"] = rows[owners], texts.groups[owners]
    wanted: Array = holdings[holdings["row"] != 0]
    return wanted


def shared_passages(holdings: Array, against: bool) -> tuple[Array, Array]:
    """From all the holdings of some passages: the candidates that they make, and those of them that recur."""
    holdings = holdings.take(np.lexsort((holdings["row"], holdings["key"])))
    keys, firsts, counts = np.unique(holdings["key"], return_index=True, return_counts=True)
    often = counts >= _BOILERPLATE_HOLDERS
    recurring = np.zeros(often.sum(), RECURRING)
    recurring["key"], recurring["count"] = keys[often], counts[often]
    offsets = np.arange(HOLDERS_SAMPLED) * (counts[often, None] // HOLDERS_SAMPLED + 1)
    exists = offsets < counts[often, None]
    recurring["holders"][exists] = holdings["row"][(firsts[often, None] + offsets)[exists]]

    earlier = np.arange(len(holdings)) - np.repeat(firsts, counts)
    later = np.flatnonzero((earlier > 0) & (holdings["row"] > 0) & (np.repeat(counts, counts) <= _MOST_HOLDERS))
    parts = np.array_split(later, len(later) // _HOLDINGS_AT_ONCE + 1)
    return np.concatenate([_pairs(holdings, part, earlier[part], against) for part in parts]), recurring


def _pairs(holdings: Array, later: Longs, counts: Longs, against: bool) -> Array:
    """Each of the `later` holdings with the `counts` before it."""
    starts = starts_of(counts)
    places = later[owners_of(starts)]
    own, others = holdings.take(places), holdings.take(places - starts[1:][owners_of(starts)] + np.arange(starts[-1]))
    found = np.zeros(len(own), CANDIDATE)
    found["row"], found["other"], found["shared"] = own["row"], others["row"], own["size"]
    return merged(found[(own["group"] == others["group"]) & ((others["row"] < 0) | (not against))])


class Recurrences:
    """What a corpus tells of its passages. `recurring` is in the order of its keys."""

    def __init__(self, recurring: Array, passages_of: Callable[[Array], PassageKeys]) -> None:
        self._recurring, self._keys, self._passages_of = recurring, recurring["key"].copy(), passages_of
        self._recurs = lru_cache(maxsize=10_000)(self._recurs_in_different_texts)

    @classmethod
    def none(cls) -> Recurrences:
        return cls(np.empty(0, RECURRING), lambda rows: PassageKeys.none(len(rows)))

    def are_excerpts(self, passages: PassageKeys, candidates: Array) -> Bools:
        """Whether one text of each pair is mostly in the other, but for what many texts have."""
        rare = passages.sizes * (self._counts(passages.keys) == 0)
        sizes = np.bincount(owners_of(passages.starts), rare, len(passages.starts) - 1)
        needed = np.maximum(_SHARE * np.minimum(sizes[candidates["row"]], sizes[candidates["other"]]), LEAST_SHARED)
        found: Bools = candidates["shared"] >= (needed * SHARED_PER_WORD).round()
        return found

    def holders(self, keys: Sequence[str]) -> list[int]:
        """0 for a passage that is too rare to be boilerplate."""
        counts: list[int] = self._counts(strings.keys_of(strings.pack(keys))).tolist()
        return counts

    def is_boilerplate(self, keys: Sequence[str]) -> list[bool]:
        numbers = strings.find(self._keys, strings.keys_of(strings.pack(keys))).tolist()
        return [number >= 0 and self._recurs(number) for number in numbers]

    def _counts(self, keys: Keys) -> Longs:
        numbers, counts = strings.find(self._keys, keys), np.zeros(len(keys), np.int64)
        counts[numbers >= 0] = self._recurring["count"][numbers[numbers >= 0]]
        return counts

    def _recurs_in_different_texts(self, number: int) -> bool:
        """Texts differ if most of each is not in the other. The rest of the passage's footer does not count."""
        passage = self._recurring[number]
        holders = self._passages_of(passage["holders"][passage["holders"] != 0])
        in_footer, different = self._counts(holders.keys) >= passage["count"], list[set[int]]()
        for own in map(slice, holders.starts, holders.starts[1:], strict=False):
            keys, footer = holders.keys[own], in_footer[own]
            rest = set(keys[~footer if holders.sizes[own][footer].sum() <= _LONGEST_FOOTER else keys != passage["key"]])
            if rest and all(len(rest & other) < _SHARE * min(len(rest), len(other)) for other in different):
                different.append(rest)
        return len(different) >= _BOILERPLATE_HOLDERS
