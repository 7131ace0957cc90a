"""Word vectors as sums of sub-word pieces, and pseudo-random vectors for words that have none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordmover_engine.arrays import Floats, Ints, Keys
from wordmover_engine.compiled import kernel, step, summing_step
from wordmover_engine.strings import EMPTY_HASH, Strings, extend_hash

WORD_START = "\u2581"
# Piece vectors are stored as integers, scaled so that the median piece has this length.
PIECE_LENGTH = 8192.0
LONGEST_PIECE = 16
LONGEST_WORD = 40

_WORD_START_CODE = ord(WORD_START)
_UNCOVERED_SCORE = -30.0
# Without a trace of its own, 蜜蜂 would equal 蜂蜜 wherever both are summed from characters.
_OWN_SHARE = 0.1


class Pieces(NamedTuple):
    slots: Ints
    keys: Keys
    scores: Floats
    vectors: NDArray[np.int16]


@kernel
def slots_for(keys: Keys) -> Ints:
    """An open-addressing table of positions in `keys`, at most a quarter full."""
    size = 4
    while size < 4 * len(keys):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for position in range(len(keys)):
        slot = np.int64(keys[position] & np.uint64(size - 1))
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = position
    return slots


@step
def _piece_with(pieces: Pieces, key: np.uint64) -> int:
    mask = len(pieces.slots) - 1
    slot = np.int64(key & np.uint64(mask))
    while pieces.slots[slot] >= 0 and pieces.keys[pieces.slots[slot]] != key:
        slot = (slot + 1) & mask
    piece: int = pieces.slots[slot]
    return piece


@step
def _add_random(vector: Floats, key: np.uint64, length: float) -> None:
    """Add a vector of about this length, fixed by the key. One hash gives eight coordinates."""
    scale = length / (73.9 * np.sqrt(len(vector)))  # 73.9 is the deviation of a uniform byte
    for first in range(0, len(vector), 8):
        bits, eight = extend_hash(key, first), vector[first : first + 8]
        for byte in range(len(eight)):
            eight[byte] += (np.int32((bits >> np.uint64(8 * byte)) & np.uint64(255)) - 127.5) * scale


@summing_step
def _to_unit_length(vector: Floats) -> None:
    square = np.float32(0)
    for dimension in range(len(vector)):
        square += vector[dimension] * vector[dimension]
    scale = np.float32(1) / np.sqrt(square)
    for dimension in range(len(vector)):
        vector[dimension] *= scale


@kernel
def random_vectors(keys: Keys, dimensions: int) -> Floats:
    vectors = np.zeros((len(keys), dimensions), np.float32)
    for word in range(len(keys)):
        _add_random(vectors[word], keys[word], 1.0)
        _to_unit_length(vectors[word])
    return vectors


@step
def _best_split(pieces: Pieces, chars: Ints, score: Floats, back: Ints, last: Ints) -> None:
    """Viterbi over unigram scores: `chars[:end]` ends in piece `last[end]` (-1: none) from `back[end]`."""
    score[0] = 0.0
    for end in range(1, len(chars) + 1):
        score[end] = -np.inf
    for start in range(len(chars)):
        key = EMPTY_HASH
        for end in range(start + 1, min(start + LONGEST_PIECE, len(chars)) + 1):
            key = extend_hash(key, chars[end - 1])
            piece = _piece_with(pieces, key)
            if piece >= 0 or end == start + 1:
                reached = score[start] + (pieces.scores[piece] if piece >= 0 else _UNCOVERED_SCORE)
                if reached > score[end]:
                    score[end], back[end], last[end] = reached, start, piece


@kernel
def piece_vectors(pieces: Pieces, spellings: Strings, keys: Keys) -> Floats:
    """A unit vector for each word. Numbers, identifiers and overlong words get a pseudo-random one."""
    vectors = np.zeros((len(keys), pieces.vectors.shape[1]), np.float32)
    chars = np.empty(LONGEST_WORD + 1, np.int32)
    score = np.empty(LONGEST_WORD + 2, np.float32)
    back = np.empty(LONGEST_WORD + 2, np.int32)
    last = np.empty(LONGEST_WORD + 2, np.int32)
    for word in range(len(keys)):
        vector = vectors[word]
        first, stop = spellings.starts[word], spellings.starts[word + 1]
        end, uncovered, used = 0, 0, 0
        if stop - first <= LONGEST_WORD:
            if spellings.chars[first] < 0x3000:
                chars[0], end = _WORD_START_CODE, 1
            for position in range(first, stop):
                if 48 <= spellings.chars[position] <= 57:
                    end = 0
                    break
                chars[end] = spellings.chars[position]
                end += 1
        _best_split(pieces, chars[:end], score, back, last)
        while end > 0:
            if last[end] >= 0:
                used += 1
                piece = pieces.vectors[last[end]]
                for dimension in range(len(vector)):
                    vector[dimension] += np.float32(piece[dimension])
            elif chars[end - 1] != _WORD_START_CODE:
                uncovered += 1
            end = back[end]
        if used != 1 or uncovered:
            _add_random(vector, keys[word], PIECE_LENGTH * (_OWN_SHARE + uncovered))
        _to_unit_length(vector)
    return vectors
