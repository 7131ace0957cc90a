"""Strings as arrays of code points, and the 64-bit keys that identify words on every machine."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Ints, Keys, Longs, starts_of, take_ragged
from wordmover_engine.compiled import kernel, step

EMPTY_HASH = np.uint64(0xCBF29CE484222325)


class Strings(NamedTuple):
    starts: Longs
    chars: Ints


def pack(strings: Sequence[str]) -> Strings:
    chars = np.frombuffer(bytearray("".join(strings), "utf-32-le"), np.int32)
    return Strings(starts_of(map(len, strings)), chars)


def unpack(strings: Strings) -> list[str]:
    joined = strings.chars.tobytes().decode("utf-32-le")
    starts = strings.starts.tolist()
    return [joined[start:end] for start, end in pairwise(starts)]


def string_at(strings: Strings, index: int) -> str:
    return strings.chars[strings.starts[index] : strings.starts[index + 1]].tobytes().decode("utf-32-le")


def take(strings: Strings, items: Array) -> Strings:
    starts, positions = take_ragged(strings.starts, items)
    return Strings(starts, strings.chars[positions])


@step
def extend_hash(state: np.uint64, char: int) -> np.uint64:
    """The key of a string, from the key of all but its last character. Stored models depend on it."""
    state = (state ^ np.uint64(char)) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return state ^ (state >> np.uint64(32))


@kernel
def keys_of(strings: Strings) -> Keys:
    keys = np.empty(len(strings.starts) - 1, np.uint64)
    for item in range(len(keys)):
        key = EMPTY_HASH
        for position in range(strings.starts[item], strings.starts[item + 1]):
            key = extend_hash(key, strings.chars[position])
        keys[item] = key
    return keys


def find(sorted_keys: Keys, keys: Keys) -> Longs:
    """The position of each key, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1, np.int64)
    positions = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[positions] == keys, positions, -1)
