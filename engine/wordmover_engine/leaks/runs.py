"""The runs of letters that rows share with test items.

A seed that both have is grown to its full length. From a long one, the search goes on across small gaps, such as a
changed word.
"""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Keys, Longs
from wordmover_engine.compiled import kernel, step
from wordmover_engine.leaks.letters import Letters
from wordmover_engine.leaks.seeds import PLACE_BITS, SEED, Seeds, hash_at, place_of

# Every run that is this much longer than a seed, less one, is found.
_STRIDE = 4
# In letters: a long word; the run that ends a gap, or less at the end of an item; and one that is always followed up.
_LONGEST_GAP, _RESUMING, _RESUMING_AT_THE_END, _LONG_RUN = 20, 6, 2, 32


class Runs(NamedTuple):
    """`start` is a place among the letters of all items, and `at` among those of all rows."""

    row: Longs
    item: Longs
    start: Longs
    at: Longs
    length: Longs

    def take(self, chosen: Array) -> Runs:
        return Runs._make(column[chosen] for column in self)


def runs_in(rows: Letters, items: Letters, seeds: Seeds) -> Runs:
    """By row, item and start."""
    runs = Runs._make(_scan(rows, items, seeds).T)
    return runs.take(np.lexsort((runs.start, runs.row)))


class _Side(NamedTuple):
    """One text within its `data`."""

    data: Array
    start: int
    stop: int


@step
def _equal(item: _Side, i: int, row: _Side, j: int, way: int, most: int) -> int:
    """How many letters are equal, from these places on, forwards or backwards."""
    most = min(most, item.stop - i, row.stop - j) if way > 0 else min(most, i - item.start + 1, j - row.start + 1)
    count = 0
    while count < most and item.data[np.uint64(i + way * count)] == row.data[np.uint64(j + way * count)]:
        count += 1
    return count


@step
def _gap(item: _Side, i: int, row: _Side, j: int, way: int) -> tuple[int, int]:
    """The fewest letters to skip on each side so that they agree again, or -1."""
    left = item.stop - i if way > 0 else i - item.start + 1
    for both in range(1, 2 * _LONGEST_GAP + 1):
        for own in range(max(both - _LONGEST_GAP, 0), min(both, _LONGEST_GAP, left - _RESUMING_AT_THE_END) + 1):
            needed = min(_RESUMING, left - own)
            if _equal(item, i + way * own, row, j + way * (both - own), way, needed) == needed:
                return own, both - own
    return -1, -1


@kernel
def _follow(item: _Side, i: int, row: _Side, j: int, way: int, found: list[tuple[int, int, int]]) -> int:
    """Adds the runs beyond a mismatch, and tells where in the row they end."""
    while True:
        own, theirs = _gap(item, i, row, j, way)
        if own < 0:
            return j
        i, j = i + way * own, j + way * theirs
        length = _equal(item, i, row, j, way, item.stop)
        found.append((i, j, length) if way > 0 else (i - length + 1, j - length + 1, length))
        i, j = i + way * length, j + way * length


@kernel
def _scan(rows: Letters, items: Letters, seeds: Seeds) -> Longs:
    runs, chain = [(0, 0, 0, 0, 0)][:0], [(0, 0, 0)]
    # For each item, how far the rows have been followed for it.
    reached, data, bits = np.zeros(len(items.starts), np.int64), rows.data, seeds.filter
    for number in range(len(rows.starts) - 1):
        for at in range(rows.starts[number], rows.starts[number + 1] - SEED + 1, _STRIDE):
            key = hash_at(data, at)
            bit = key >> seeds.filter_shift
            if not bits[bit >> np.uint64(6)] >> (bit & np.uint64(63)) & np.uint64(1):
                continue
            lead = key >> seeds.directory_shift
            for entry in range(seeds.directory[lead], seeds.directory[lead + np.uint64(1)]):
                if seeds.entries[entry] >> PLACE_BITS != key >> PLACE_BITS:
                    continue
                place = place_of(seeds.entries[entry])
                owner = int(seeds.owners[place])
                if reached[owner] > at:
                    continue
                item = _Side(items.data, items.starts[owner], items.starts[owner + 1])
                row = _Side(data, rows.starts[number], rows.starts[number + 1])
                before = _equal(item, place - 1, row, at - 1, -1, item.stop)
                after = _equal(item, place, row, at, 1, item.stop)
                # One changed word leaves at least half of the rest in one piece.
                if before + after < max(min(_LONG_RUN, (item.stop - item.start - _LONGEST_GAP) // 2), SEED):
                    continue
                chain.clear()
                chain.append((place - before, at - before, before + after))
                _follow(item, place - before - 1, row, at - before - 1, -1, chain)
                reached[owner] = _follow(item, place + after, row, at + after, 1, chain)
                for start, found_at, length in chain:
                    runs.append((number, owner, start, found_at, length))
    found = np.empty((len(runs), 5), np.int64)
    for number, run in enumerate(runs):
        for column in range(5):
            found[number, column] = run[column]
    return found


@kernel
def fingerprints(rows: Letters, wanted: Longs) -> Keys:
    """Each one's least seed. Versions of one document mostly have the same."""
    least = np.full(len(wanted), np.uint64(2**64 - 1))
    for place, row in enumerate(wanted):
        for at in range(rows.starts[row], rows.starts[row + 1] - SEED + 1):
            least[place] = min(least[place], hash_at(rows.data, at))
    return least
