"""An index of every 16 letters of the test items. A scan looks up the corpus's letters in it."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools, Ints, Keys, owners_of
from wordmover_engine.compiled import kernel, step
from wordmover_engine.leaks.letters import Letters

SEED = 16
# An entry has the leading bits of a seed's hash, and in these its place among the items' letters.
PLACE_BITS = np.uint64(28)
# What more items have is their template or a stock phrase. It is no seed, which also bounds the work for a hit.
_MOST_HOLDERS = 32
_MOST_IN_ONE_ITEM = 4
# One in this many lookups passes the filter by chance.
_BITS_FOR_EACH = 32


class Seeds(NamedTuple):
    """`entries` rise. Those whose hashes lead with n start at `directory[n]`, after a shift by `directory_shift`."""

    entries: Keys
    directory: Ints
    directory_shift: np.uint64
    filter: Keys
    filter_shift: np.uint64
    # For each letter of the items: its item, and whether it is in a stretch that many items have.
    owners: Ints
    is_common: Bools


@step
def hash_at(data: Array, at: int) -> np.uint64:
    low = high = np.uint64(0)
    for place in range(8):  # The compiler makes one load of each.
        low |= np.uint64(data[np.uint64(at + place)]) << np.uint64(8 * place)
        high |= np.uint64(data[np.uint64(at + 8 + place)]) << np.uint64(8 * place)
    mixed = low * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed ^ (mixed >> np.uint64(29))) + high) * np.uint64(0xD6E8FEB86659FD93)


def seeds_of(items: Letters, is_sought: Bools) -> Seeds:
    owners, entries = owners_of(items.starts), _entries(items, is_sought)
    entries.sort()
    is_common = np.zeros(len(owners), np.bool_)
    entries = _without_common(entries, owners, is_common)
    directory_bits, filter_bits = (
        max(size.bit_length(), 8) for size in (len(entries) // 4, len(entries) * _BITS_FOR_EACH // 2)
    )
    directory_shift, filter_shift = np.uint64(64 - directory_bits), np.uint64(64 - filter_bits)
    leads = np.arange(2**directory_bits, dtype=np.uint64) << directory_shift
    directory = np.append(entries.searchsorted(leads), len(entries)).astype(np.int32)
    return Seeds(entries, directory, directory_shift, _filter(entries, filter_shift), filter_shift, owners, is_common)


@kernel
def _entries(items: Letters, is_sought: Bools) -> Keys:
    entries, size = np.empty(items.starts[-1], np.uint64), 0
    for item in np.flatnonzero(is_sought):
        for at in range(items.starts[item], items.starts[item + 1] - SEED + 1):
            entries[size] = hash_at(items.data, at) >> PLACE_BITS << PLACE_BITS | np.uint64(at)
            size += 1
    return entries[:size]


@step
def place_of(entry: np.uint64) -> int:
    return np.int64(entry & ((np.uint64(1) << PLACE_BITS) - np.uint64(1)))  # type: ignore[return-value]


@kernel
def _without_common(entries: Keys, owners: Ints, is_common: Bools) -> Keys:
    """In place."""
    size = stop = 0
    while stop < len(entries):
        first, holders, last_owner = stop, 0, -1
        while stop < len(entries) and entries[stop] >> PLACE_BITS == entries[first] >> PLACE_BITS:
            holders += owners[place_of(entries[stop])] != last_owner
            last_owner, stop = owners[place_of(entries[stop])], stop + 1
        repeats, last_owner = 0, -1
        for entry in entries[first:stop]:
            at = place_of(entry)
            repeats, last_owner = repeats + 1 if owners[at] == last_owner else 1, owners[at]
            if holders > _MOST_HOLDERS:
                is_common[at : at + SEED] = True
            elif repeats <= _MOST_IN_ONE_ITEM:
                entries[size] = entry
                size += 1
    return entries[:size]


@kernel
def _filter(entries: Keys, shift: np.uint64) -> Keys:
    bits = np.zeros(1 << (58 - np.int64(shift)), np.uint64)
    for entry in entries:
        bit = entry >> shift
        bits[bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))
    return bits
