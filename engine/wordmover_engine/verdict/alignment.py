"""What is left of two texts once their shared words are matched, and where it stands."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from wordmover_engine.arrays import Floats
from wordmover_engine.verdict.reading import START, Reading, Word


class Conflict(NamedTuple):
    kind: Literal["number", "negation", "opposite", "name", "roles", "wording"]
    words_a: list[str]
    words_b: list[str]


@dataclass(slots=True)
class Leftover:
    """A word that the other text lacks, between the stems of the shared words around it."""

    word: Word
    position: int
    after: str
    before: str


class Alignment:
    def __init__(self, a: Reading, b: Reading, vectors: Floats, spread: float) -> None:
        self.a, self.b = a, b
        self._vectors, self._spread = vectors, spread
        self.unshared = _leftovers(a, b), _leftovers(b, a)
        self.new = _really_new(*self.unshared, b), _really_new(*self.unshared[::-1], a)

    @property
    def shared_share(self) -> float:
        return 1 - sum(left.word.weight for side in self.unshared for left in side) / (self.a.weight + self.b.weight)

    @cached_property
    def distances(self) -> list[list[float]]:
        """Between the new words of the two sides, on the default model's scale. Empty if a side has none."""
        if not all(self.new):
            return []
        first, second = (self._vectors.take([left.word.row for left in side], axis=0) for side in self.new)
        return [[abs(2 - 2 * cosine) ** 0.5 / self._spread for cosine in row] for row in first.dot(second.T).tolist()]

    def replacements(self) -> list[tuple[Word, Word, float]]:
        """Each new word with its nearest new word in the same place of the other text, and their distance."""
        nearest: dict[int, tuple[Word, Word, float]] = {}
        for x, row in zip(self.new[0], self.distances, strict=False):
            for y, distance in zip(self.new[1], row, strict=True):
                if same_place(x, y):
                    for key in (x.position, ~y.position):
                        if key not in nearest or distance < nearest[key][2]:
                            nearest[key] = x.word, y.word, distance
        return list(nearest.values())


def spellings(leftovers: Iterable[Leftover]) -> list[str]:
    return list({left.word.text: None for left in leftovers})


def same_place(x: Leftover, y: Leftover) -> bool:
    return x.after == y.after or x.before == y.before


def _leftovers(text: Reading, other: Reading) -> list[Leftover]:
    leftovers, shared, words = [], other.stems, text.words
    after, start = START, 0
    for position, stem in enumerate(text.stem_list):
        if stem in shared or position == len(words):
            for waiting in range(start, position):
                leftovers.append(Leftover(words[waiting], waiting, after, stem))
            after, start = stem, position + 1
    return leftovers


def _really_new(mine: list[Leftover], theirs: list[Leftover], other: Reading) -> list[Leftover]:
    """Leave out fillers, words that the other text only cuts differently, and what is compared apart."""
    new = []
    for left in mine:
        text = left.word.text
        if left.word.silent and not left.word.name:
            continue
        covered = text in other.joined and (
            len(text) > 3 if text.isascii() else len(text) > 1 or any(text in their.word.text for their in theirs)
        )
        if not covered:
            new.append(left)
    return new
