"""Candidates that provably include every pair within a distance.

Each word lists its neighbours within a radius r, so mass that moves to any other word travels at least r.
Two texts within WMD t therefore move at least 1 - t/r of their mass to the same word or to a neighbour.
"""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Floats, Ints, Longs, owners_of, starts_of
from wordmover_engine.bags import Bags
from wordmover_engine.compiled import kernel, step
from wordmover_engine.transport.bounds import MARGIN, surplus_cost

# More would widen the radius, and so prune more pairs, but make each probe read more lists.
_NEIGHBOURS_PER_WORD = 100
# A block of cosines this wide fits in a processor's cache.
_BLOCK = 1024
# Covers the rounding of a distance that is taken from a float32 dot product.
_DOT_PRODUCT_MARGIN = 2e-3
# Probing this much more than necessary rules out the many texts that share a single word.
_EXTRA = 0.1


class Lists(NamedTuple):
    starts: Longs
    items: Ints
    values: Floats


def _lists(owners: Array, items: Array, values: Array, count: int) -> Lists:
    order = np.argsort(owners, kind="stable")
    starts = starts_of(np.bincount(owners, minlength=count))
    return Lists(starts, items[order].astype(np.int32), values[order].astype(np.float32))


def radius_for(vectors: Floats) -> float:
    """A radius within which the average word has a bearable number of neighbours."""
    if len(vectors) <= _NEIGHBOURS_PER_WORD * 2:
        return 1.0
    cosines = vectors[:: len(vectors) // 64] @ vectors.T
    cosine = np.quantile(cosines, 1 - _NEIGHBOURS_PER_WORD / len(vectors))
    return round(float(np.sqrt(max(2 - 2 * cosine, 0))), 2)


def close_words(vectors: Floats, radius: float, part: int, parts: int) -> dict[str, Array]:
    """One part of all the pairs of different words within the radius, with lower bounds on their distances."""
    least = np.float32(1 - (radius + _DOT_PRODUCT_MARGIN) ** 2 / 2)
    found = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    for row in range(part * _BLOCK, len(vectors), parts * _BLOCK):
        for column in range(0, row + 1, _BLOCK):
            cosines = vectors[row : row + _BLOCK] @ vectors[column : column + _BLOCK].T
            cells = np.flatnonzero(cosines >= least)
            rows, columns = (cells // cosines.shape[1] + row), (cells % cosines.shape[1] + column)
            below = columns < rows
            found.append((rows[below].astype(np.int32), columns[below].astype(np.int32), cosines.ravel()[cells[below]]))
    first, second, cosines = map(np.concatenate, zip(*found, strict=True))
    distances = (np.sqrt((2 - 2 * cosines).clip(0)) - _DOT_PRODUCT_MARGIN).clip(0, radius).astype(np.float32)
    return {"first": first, "second": second, "distances": distances, "radius": np.array(radius)}


class ExhaustiveIndex:
    def __init__(self, bags: Bags, parts: list[dict[str, Array]]) -> None:
        self._bags, self._radius = bags, float(parts[0]["radius"])
        first, second, distances = (
            np.concatenate([p[name] for p in parts]) for name in ("first", "second", "distances")
        )
        words = len(bags.vectors)
        owners, others = np.concatenate([first, second]), np.concatenate([second, first])
        self._neighbours = _lists(owners, others, np.tile(distances, 2), words)
        self._postings = _lists(bags.words, owners_of(bags.starts), bags.mass, words)
        sizes = np.diff(self._postings.starts)
        self._effort = sizes + np.bincount(owners, sizes[others], words)

    def candidates(self, texts: Longs, before: Longs, max_distance: float) -> tuple[Ints, Ints]:
        return _candidates(
            self._bags,
            self._neighbours,
            self._postings,
            self._effort,
            texts,
            before,
            max_distance + MARGIN,
            self._radius,
        )


@step
def _credit(postings: Lists, word: int, before: int, saving: float, savings: Floats) -> None:
    for entry in range(postings.starts[word], postings.starts[word + 1]):
        if postings.items[entry] >= before:
            break
        savings[np.uint32(postings.items[entry])] += saving


@kernel
def _candidates(
    bags: Bags,
    neighbours: Lists,
    postings: Lists,
    effort: Array,
    texts: Longs,
    before: Longs,
    max_distance: float,
    radius: float,
) -> tuple[Ints, Ints]:
    left, right = [np.int32(0)][:0], [np.int32(0)][:0]
    savings = np.zeros(len(bags.starts) - 1, np.float32)
    query_mass = np.zeros(len(bags.vectors), np.float32)
    nearest = np.full(len(bags.vectors), radius, np.float32)
    for position, query in enumerate(texts):
        first, stop, below = bags.starts[query], bags.starts[query + 1], before[position]
        # Moving everything by the radius is too dear; `needed` is what a near text must save on that.
        needed = radius - max_distance - radius * (stop > first)
        for entry in first + np.argsort(effort[bags.words[first:stop]] / bags.mass[first:stop]):
            word, mass = bags.words[entry], bags.mass[entry]
            probed = needed < _EXTRA
            query_mass[word] = mass
            if probed:  # An unprobed word is assumed to save all that it can.
                needed += mass * radius
                _credit(postings, word, below, mass * radius, savings)
            for near in range(neighbours.starts[word], neighbours.starts[word + 1]):
                other, distance = neighbours.items[near], neighbours.values[near]
                nearest[other] = min(nearest[other], distance)
                if probed:
                    _credit(postings, other, below, mass * (radius - distance), savings)
        for text in range(below if stop > first else 0):
            if savings[text] >= needed and surplus_cost(bags, text, query_mass, nearest) <= max_distance:
                left.append(np.int32(query))
                right.append(np.int32(text))
        savings[:below] = 0
        for word in bags.words[first:stop]:
            query_mass[word] = 0
            for near in range(neighbours.starts[word], neighbours.starts[word + 1]):
                nearest[neighbours.items[near]] = radius
    return np.array(left), np.array(right)
