"""An inverted index that finds the texts which share enough mass with a query, by prefix filtering.

Terms are ranked from rare to common. Only a text's prefix is indexed or probed: its rarest terms, down to
where too little mass is left to reach the share without them.
"""

from typing import NamedTuple

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Bools, Doubles, Floats, Ints, Keys, Longs, owners_of, starts_of
from wordmover_engine.compiled import kernel, step
from wordmover_engine.dedup.crowding import CROWD_LIKENESS, MOST_CANDIDATES, MOST_CLOSE_CANDIDATES, USUAL_SHARE

# How far back a crowded text looks in each list. It bounds the cost where a flood's rows are all kept.
_RECENT = 256
# Enough to tell a flood from chance, at a small part of the cost of reading a list that long.
_SAMPLES_PER_LIST = 8
# The error of float32 masses.
_ROUNDING = 1e-5
# Below this share the prefix is the whole bag, and any two texts with a common word would be candidates.
_LEAST_SHARE = 0.05
# A prefix this much longer than necessary rules out the many texts that share a single rare term.
_EXTRA = 0.12


class Ranked(NamedTuple):
    """Bags by term rank. A prefix ends at `prefix_ends`, on rank `last`, with `rest` of the mass after it."""

    starts: Longs
    ranks: Ints
    mass: Floats
    prefix_ends: Longs
    last: Ints
    rest: Floats
    shares: Doubles


class Postings(NamedTuple):
    """List r is `starts[r]:starts[r + 1]` of `texts` (ascending) and `mass`."""

    starts: Longs
    texts: Ints
    mass: Floats


class Scratch(NamedTuple):
    """`overlap` holds each text's sum on top of `base[0]`, which rises per query to save clearing it."""

    overlap: Doubles
    base: Doubles
    query_mass: Floats
    found: Ints


class Weighted(NamedTuple):
    """Bag i is `starts[i]:starts[i + 1]` of `terms` and `mass`; `keys` names the terms, ascending.

    A pair is wanted if the mass that it shares reaches the `shares` of both bags.
    """

    starts: Longs
    terms: Ints
    mass: Array
    keys: Keys
    shares: Doubles


class Index:
    def __init__(self, bags: Weighted) -> None:
        size, terms = len(bags.starts) - 1, len(bags.keys)
        self._keys = bags.keys
        self._rank_of = np.empty(terms, np.int32)
        self._rank_of[np.argsort(np.bincount(bags.terms, minlength=terms), kind="stable")] = np.arange(terms)
        self.bags = self._ranked(bags, self._rank_of)
        self._postings = _postings_of(self.bags, terms)
        self._scratch = Scratch(np.zeros(size), np.zeros(1), np.zeros(terms, np.float32), np.empty(size, np.int32))

    def foreign(self, bags: Weighted) -> Ranked:
        """Bags over other terms, as queries for this index."""
        return self._ranked(bags, np.append(self._rank_of, np.int32(-1))[strings.find(self._keys, bags.keys)])

    def candidates(self, queries: Ranked, texts: Longs, before: Longs) -> tuple[Ints, Ints, Bools]:
        """Pairs (query, text below its `before`) that share enough, and which queries are crowded.

        A crowded query has no pairs: listing them would make a flood of similar texts quadratic.
        """
        return _candidates(self.bags, self._postings, self._scratch, queries, texts, before)

    def likeliest(self, queries: Ranked, query: int, count: int) -> Ints:
        """For a crowded query: the few texts that share most, from the latest entries of each list."""
        return _likeliest(self.bags, self._postings, self._scratch, queries, query, count)

    @staticmethod
    def _ranked(bags: Weighted, rank_of: Ints) -> Ranked:
        shares = np.maximum(bags.shares, _LEAST_SHARE) - _ROUNDING
        return _rank_bags(bags.starts, rank_of[bags.terms], bags.mass.astype(np.float32), shares)


@kernel
def _rank_bags(starts: Longs, ranks: Ints, mass: Floats, shares: Doubles) -> Ranked:
    """Sorts `ranks` and `mass` in place."""
    size = len(starts) - 1
    last, rests = np.zeros(size, np.int32), np.zeros(size, np.float32)
    bags = Ranked(starts, ranks, mass, starts[:-1].copy(), last, rests, shares)
    for text in range(size):
        first, stop = starts[text], starts[text + 1]
        gap = (stop - first) // 3 + 1
        while gap:  # Shell sort: bags are short, and it needs no allocation.
            for entry in range(first + gap, stop):
                rank, amount, hole = ranks[entry], mass[entry], entry
                while hole >= first + gap and ranks[hole - gap] > rank:
                    ranks[hole], mass[hole] = ranks[hole - gap], mass[hole - gap]
                    hole -= gap
                ranks[hole], mass[hole] = rank, amount
            gap = 0 if gap == 1 else gap // 3 + (gap < 3)
        rest = 0.0
        while stop > first + 1 and rest + mass[stop - 1] < shares[text] - _EXTRA:
            stop -= 1
            rest += mass[stop]
        if stop > first:
            bags.prefix_ends[text], bags.last[text], bags.rest[text] = stop, ranks[stop - 1], rest
    return bags


def _postings_of(bags: Ranked, terms: int) -> Postings:
    owners = owners_of(bags.starts)
    entries = np.flatnonzero(np.arange(len(owners)) < bags.prefix_ends[owners])
    entries = entries[np.argsort(bags.ranks[entries], kind="stable")]
    return Postings(starts_of(np.bincount(bags.ranks[entries], minlength=terms)), owners[entries], bags.mass[entries])


@step
def _spread(queries: Ranked, query: int, query_mass: Floats, scale: float) -> None:
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        if queries.ranks[entry] >= 0:
            query_mass[queries.ranks[entry]] = queries.mass[entry] * scale


@step
def _shared(bags: Ranked, first: int, stop: int, query_mass: Floats) -> float:
    total = 0.0
    for entry in range(np.uint64(first), np.uint64(stop)):
        total += min(bags.mass[entry], query_mass[np.uint32(bags.ranks[entry])])
    return total


@step
def _list_below(postings: Postings, rank: int, before: int) -> tuple[int, int]:
    if rank < 0:
        return 0, 0
    first, stop = postings.starts[rank], postings.starts[rank + 1]
    low, high = first, stop
    while low < high:
        middle = (low + high) // 2
        if postings.texts[middle] < before:
            low = middle + 1
        else:
            high = middle
    return int(first), int(low)


@step
def _is_crowded(bags: Ranked, texts: Ints, first: int, stop: int, query_mass: Floats, share: float) -> bool:
    """Judge from an even sample of one list. Half of the sample must agree, so chance crowds nothing."""
    close = reaching = 0
    for sample in range(_SAMPLES_PER_LIST):
        text = texts[first + (stop - first) * sample // _SAMPLES_PER_LIST]
        shared = _shared(bags, bags.starts[text], bags.starts[text + 1], query_mass)
        close += shared >= max(share, CROWD_LIKENESS)
        reaching += shared >= share
        if sample - reaching >= _SAMPLES_PER_LIST // 2:
            return False
    per_sample = (stop - first) / _SAMPLES_PER_LIST
    most = MOST_CANDIDATES * (USUAL_SHARE / share) ** 2
    return (
        2 * close >= _SAMPLES_PER_LIST and close * per_sample > MOST_CLOSE_CANDIDATES
    ) or reaching * per_sample > most


@step
def _accumulate(
    postings: Postings, first: int, stop: int, amount: float, needed: float, scratch: Scratch, found: int
) -> int:
    """Add one list to the overlaps, and note each text whose overlap now reaches `needed`."""
    base, overlap = scratch.base[0], scratch.overlap
    level = base + needed
    for entry in range(np.uint64(first), np.uint64(stop)):
        text = np.uint32(postings.texts[entry])
        earlier = max(overlap[text], base)
        overlap[text] = now = earlier + min(amount, postings.mass[entry])
        if (now >= level) & (earlier < level):
            scratch.found[found] = text
            found += 1
    return found


@kernel
def _candidates(
    bags: Ranked, postings: Postings, scratch: Scratch, queries: Ranked, texts: Longs, before: Longs
) -> tuple[Ints, Ints, Bools]:
    left, right = [np.int32(0)][:0], [np.int32(0)][:0]
    crowded = np.zeros(len(texts), np.bool_)
    for position, query in enumerate(texts):
        prefix = range(queries.starts[query], queries.prefix_ends[query])
        _spread(queries, query, scratch.query_mass, 1.0)
        scratch.base[0] += 2.0
        found, share = 0, queries.shares[query]
        for entry in prefix:
            first, stop = _list_below(postings, queries.ranks[entry], before[position])
            if stop - first > MOST_CLOSE_CANDIDATES and _is_crowded(
                bags, postings.texts, first, stop, scratch.query_mass, share
            ):
                crowded[position], found = True, 0
                break
            found = _accumulate(postings, first, stop, queries.mass[entry], min(share, _EXTRA), scratch, found)
        for text in scratch.found[:found]:
            # Whatever else is shared lies after the prefix that ends first.
            rest = queries.rest[query] if queries.last[query] <= bags.last[text] else bags.rest[text]
            needed = max(share, bags.shares[text])
            if scratch.overlap[text] - scratch.base[0] + rest >= needed and (
                _shared(bags, bags.starts[text], bags.starts[text + 1], scratch.query_mass) >= needed
            ):
                left.append(np.int32(query))
                right.append(text)
        _spread(queries, query, scratch.query_mass, 0.0)
    return np.array(left), np.array(right), crowded


@kernel
def _likeliest(bags: Ranked, postings: Postings, scratch: Scratch, queries: Ranked, query: int, count: int) -> Ints:
    scratch.base[0] += 2.0
    found = 0
    for entry in range(queries.starts[query], queries.prefix_ends[query]):
        rank = queries.ranks[entry]
        if rank >= 0:
            first, stop = max(postings.starts[rank], postings.starts[rank + 1] - _RECENT), postings.starts[rank + 1]
            found = _accumulate(postings, first, stop, queries.mass[entry], _ROUNDING, scratch, found)
    _spread(queries, query, scratch.query_mass, 1.0)
    best, best_shared = np.full(count, -1, np.int32), np.full(count, queries.shares[query])
    for text in scratch.found[:found]:
        shared = _shared(bags, bags.starts[text], bags.starts[text + 1], scratch.query_mass)
        place = count
        while place and shared > best_shared[place - 1]:
            place -= 1
            if place + 1 < count:
                best[place + 1], best_shared[place + 1] = best[place], best_shared[place]
        if place < count:
            best[place], best_shared[place] = text, shared
    _spread(queries, query, scratch.query_mass, 0.0)
    return best[best >= 0]
