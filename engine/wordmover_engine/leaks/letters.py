"""Texts as their letters and digits alone, folded, in UTF-8.

So case, accents, spacing and punctuation are gone, and a Chinese character weighs as much as three letters.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools, Longs, starts_of
from wordmover_engine.compiled import kernel
from wordmover_engine.text.normalise import simplify

# The bytes that a kernel may read past the last text.
SPARE = 16
_ACCENTS = re.compile("[\u0300-\u036f\ufe00-\ufe0f]")
# For each character: up to seven bytes, and in the eighth their count plus one. It is filled as characters are met.
_FOLDED = np.zeros((0x110000, 8), np.uint8)


class Letters(NamedTuple):
    """Text i is `data[starts[i]:starts[i + 1]]`."""

    starts: Longs
    data: Array

    def of(self, text: int) -> bytes:
        return self.data[self.starts[text] : self.starts[text + 1]].tobytes()


def letters_of(texts: Sequence[str]) -> Letters:
    encoded = list(map(str.encode, texts))
    starts, written = starts_of(map(len, encoded)), np.frombuffer(b"".join(encoded), np.uint8)
    while True:
        is_new = np.zeros(len(_FOLDED), np.bool_)
        letters, is_complete = _fold(starts, written, _FOLDED, is_new)
        if is_complete:
            return letters
        for character in np.flatnonzero(is_new).tolist():
            folded = _folded(chr(character))
            _FOLDED[character] = [*folded.ljust(7, b"\0"), len(folded) + 1]


def _folded(character: str) -> bytes:
    """At most twice as long as the character."""
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", character).casefold()))
    letters = "".join(each for each in plain if unicodedata.category(each)[0] in "LNM")
    folded = simplify(letters).encode()
    return folded if len(folded) <= min(7, 2 * len(character.encode())) else character.encode()


def span_in(text: str, start: int, stop: int) -> tuple[int, int]:
    """The characters that some of a text's letters come from, to the ends of their words."""
    ends = (_FOLDED[np.frombuffer(text.encode("utf-32-le"), np.uint32), 7] - 1).cumsum()
    first, last = int(ends.searchsorted(start, "right")), int(ends.searchsorted(stop)) + 1
    while first and _joins(text, first):
        first -= 1
    while last < len(text) and _joins(text, last):
        last += 1
    return first, last


def _joins(text: str, at: int) -> bool:
    both = text[at - 1 : at + 1]
    return both.isascii() and both.isalpha()


@kernel
def _fold(starts: Longs, written: Array, table: Array, is_new: Bools) -> tuple[Letters, bool]:
    data, ends = np.empty(2 * len(written) + SPARE, np.uint8), np.zeros(len(starts), np.int64)
    size, at, is_complete = np.uint64(0), np.uint64(0), True
    for text in range(1, len(starts)):
        while at < np.uint64(starts[text]):
            character, at = np.uint64(written[at]), at + np.uint64(1)
            if character < 0x80:  # No branch asks whether it is a letter.
                data[size], count = table[character, 0], np.uint64(table[character, 7])
            else:
                following = 1 + (character >= 0xE0) + (character >= 0xF0)
                character &= np.uint64(0x3F >> following)
                for _ in range(following):
                    character, at = character << np.uint64(6) | np.uint64(written[at] & 0x3F), at + np.uint64(1)
                for place in range(7):
                    data[size + np.uint64(place)] = table[character, place]
                count = np.uint64(table[character, 7])
            if count:
                size += count - np.uint64(1)
            else:
                is_new[character], is_complete = True, False
        ends[text] = size
    return Letters(ends, data[: size + np.uint64(SPARE)]), is_complete
