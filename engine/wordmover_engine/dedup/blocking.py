"""Finding the texts that share many words, without holding the corpus.

Each text gives a few keys: the pairs among its rarest words. The texts with one key are a block, and only they are
compared, by sketches of their words. A key depends on its text alone, so blocks can be dealt out to any shards.
"""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Doubles, Ints, Keys, Longs
from wordmover_engine.bags import count_words
from wordmover_engine.compiled import kernel, step
from wordmover_engine.dedup.candidates import CANDIDATE, FULL_LIKENESS, Reach, likeliest
from wordmover_engine.dedup.crowding import CROWD, CROWD_LIKENESS, MOST_OF_A_CROWD
from wordmover_engine.models.model import Model
from wordmover_engine.prepared import Prepared
from wordmover_engine.strings import extend_hash

# A sketch has a bit for each unit of weight of a text's rarest words. About a quarter are set, so few meet by chance.
_LANES, _SKETCHED_WORDS, _WEIGHT_PER_BIT = 3, 20, 3.0
_BITS = 64 * _LANES
# Of about five words.
_FEW_BITS = 15
# `detail` stands for the text's next rarest words. It brings like texts together in a large block.
ENTRY = np.dtype([("key", "<u4"), ("detail", "<u4"), ("row", "<i4"), ("sketch", "<u8", _LANES)])
# In a larger block, a text meets only this many on each side. That keeps the work linear.
_NEIGHBOURS = 256
# Rare words make small blocks. But the very rarest are often typing errors, so some chance is mixed in.
_RARITY_POWER = 3


def entries_of(texts: Prepared, rows: Ints, model: Model, reach: Reach) -> Array:
    """For the texts whose number in `rows` is not 0."""
    tokens, weights = texts.tokens, model.weights(texts.tokens)
    starts, words, _, mass = count_words(tokens.starts, tokens.words, weights)
    uniform = ((tokens.keys >> np.uint64(11)) + 1) / 2**53
    vocabulary = _Words(tokens.keys, weights, -np.log(uniform) / weights**_RARITY_POWER)
    keys, details, owners, sketches = _keys(
        starts, words, mass, vocabulary, texts.groups, rows, reach.key_words, reach.lone_mass
    )
    entries = np.empty(len(keys), ENTRY)
    entries["key"], entries["detail"], entries["row"] = keys, details, rows[owners]
    entries["sketch"] = sketches.take(owners, axis=0)
    return entries


class _Words(NamedTuple):
    """Words of lower `rank` are chosen first."""

    keys: Keys
    weights: Doubles
    ranks: Doubles


@step
def _rarest(words: Ints, first: int, stop: int, ranks: Doubles, chosen: Longs) -> int:
    """Fills `chosen` with the places of a bag's first words by rank, and tells how many there are."""
    count = 0
    for entry in range(first, stop):
        rank, place = ranks[words[entry]], count
        while place and ranks[words[chosen[place - 1]]] > rank:
            if place < len(chosen):
                chosen[place] = chosen[place - 1]
            place -= 1
        if place < len(chosen):
            chosen[place], count = entry, min(count + 1, len(chosen))
    return count


@step
def _detail(word_keys: Keys, count: int, first: int, second: int) -> np.uint64:
    """Of the two rarest words besides the key's own."""
    detail, shift = np.uint64(0), 16
    for place in range(count):
        if place != first and place != second and shift >= 0:
            detail |= (word_keys[place] & np.uint64(0xFFFF)) << np.uint64(shift)
            shift -= 16
    return detail


@kernel
def _keys(
    starts: Longs,
    words: Ints,
    mass: Doubles,
    vocabulary: _Words,
    groups: Keys,
    rows: Ints,
    key_words: int,
    lone_mass: float,
) -> tuple[Array, Array, Ints, Array]:
    most = len(rows) * key_words * (key_words + 1) // 2
    keys, details, owners = np.empty(most, np.uint32), np.empty(most, np.uint32), np.empty(most, np.int32)
    sketches, size = np.zeros((len(rows), _LANES), np.uint64), 0
    chosen, word_keys = np.empty(_SKETCHED_WORDS, np.int64), np.empty(_SKETCHED_WORDS, np.uint64)
    for text in range(len(rows)):
        count = _rarest(words, starts[text], starts[text + 1], vocabulary.ranks, chosen) if rows[text] else 0
        for place in range(count):
            word = words[chosen[place]]
            word_keys[place] = state = vocabulary.keys[word]
            for _ in range(max(int(vocabulary.weights[word] / _WEIGHT_PER_BIT + 0.5), 1)):
                state = extend_hash(state, 1)
                bit = state % np.uint64(_BITS)
                sketches[text, bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))
        for second in range(min(count, key_words)):
            # A word that is heavy enough to make a near pair is a key by itself too.
            for first in range(second + (mass[chosen[second]] >= lone_mass)):
                keys[size] = extend_hash(extend_hash(word_keys[first] ^ groups[text], 0) + word_keys[second], 0)
                details[size], owners[size] = _detail(word_keys, count, first, second), text
                size += 1
    return keys[:size], details[:size], owners[:size], sketches


def candidates_in(entries: Array, reach: Reach) -> Array:
    """Each row's likeliest earlier ones, among entries that hold their blocks whole."""
    packed = np.sort(entries["key"].astype(np.uint64) << np.uint64(32) | np.arange(len(entries), dtype=np.uint64))
    keys = packed >> np.uint64(32)
    repeats = keys[1:] == keys[:-1]
    shared = np.append(repeats, False)[: len(keys)] | np.append(False, repeats)[: len(keys)]
    blocks = entries.take(packed[shared].astype(np.uint32))
    keys, details, rows, sketches = (blocks[name].copy() for name in ("key", "detail", "row", "sketch"))
    found = _candidates(keys, details, rows, sketches, reach.least_likeness, reach.most, reach.against)
    candidates = np.zeros(len(found), CANDIDATE)
    candidates["row"], candidates["other"], candidates["likeness"], candidates["crowded"] = found.T
    return likeliest(candidates, reach.most)


@step
def _ones(bits: np.uint64) -> int:
    """The compiler knows this pattern, and makes one instruction of it."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@step
def _common(sketches: Array, a: int, b: int) -> int:
    common = 0
    for lane in range(_LANES):
        common += _ones(sketches[np.uint64(a), lane] & sketches[np.uint64(b), lane])
    return common


@step
def _rank_neighbours(
    rows: Ints, sketches: Array, sizes: Longs, entry: int, neighbours: Longs, least: float, best: Longs
) -> tuple[int, bool]:
    """Fills `best` with likeness and row, in one number that is lower for a likelier and an earlier one."""
    count = crowd = 0
    for other in neighbours:
        common, larger = _common(sketches, entry, other), max(sizes[entry], sizes[other])
        if common < least * larger or rows[other] >= rows[entry]:
            continue
        chance = sizes[entry] * sizes[other] / _BITS
        likeness = (common - chance) / (larger - chance)
        if likeness < least:
            continue
        crowd += likeness >= CROWD_LIKENESS
        # What only the smaller text has counts too. Else the siblings from a template would crowd out a true variant.
        likeness *= larger / (sizes[entry] + sizes[other] - common)
        merit, place = (-max(int(likeness * FULL_LIKENESS), 1) << 32) + (rows[other] + 2**31), count
        while place and best[place - 1] > merit:
            if place < len(best):
                best[place] = best[place - 1]
            place -= 1
        if place < len(best):
            best[place], count = merit, min(count + 1, len(best))
    return count, crowd >= CROWD


@kernel
def _candidates(
    keys: Array, details: Array, rows: Ints, sketches: Array, least: tuple[float, float], most: int, against: bool
) -> Ints:
    """Row, other row, likeness and whether the row is crowded. The entries are in the order of their keys."""
    sizes, order = np.empty(len(keys), np.int64), np.arange(len(keys))
    for entry in range(len(keys)):
        sizes[entry] = _common(sketches, entry, entry)
    found, size = np.empty((len(keys) + most, 4), np.int32), 0
    best, targets, stop = np.empty(most, np.int64), np.empty(len(keys), np.int64), 0
    while stop < len(keys):
        first = stop
        while stop < len(keys) and keys[stop] == keys[first]:
            stop += 1
        if stop - first > _NEIGHBOURS:
            places = (details[first:stop].astype(np.int64) - 2**31 << 32) + rows[first:stop] + 2**31
            order[first:stop] = first + np.argsort(places)
        count = passed = 0
        for entry in order[first:stop]:
            targets[count] = entry
            count += rows[entry] < 0 or not against
        for entry in order[first:stop]:
            if rows[entry] > 0:
                near = targets[max(passed - _NEIGHBOURS, 0) : min(passed + _NEIGHBOURS, count)]
                listed, crowded = _rank_neighbours(
                    rows, sketches, sizes, entry, near, least[int(sizes[entry] > _FEW_BITS)], best
                )
                if size + listed > len(found):
                    found = np.concatenate((found, found))
                for merit in best[: min(listed, MOST_OF_A_CROWD) if crowded else listed]:
                    found[size, 0], found[size, 1] = rows[entry], (merit & 0xFFFFFFFF) - 2**31
                    found[size, 2], found[size, 3] = -(merit >> 32), crowded
                    size += 1
            passed += rows[entry] < 0 or not against
    return found[:size]
