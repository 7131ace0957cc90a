"""What is left of two texts once their shared words are matched, and where it stands."""

from functools import cached_property
from typing import Literal, NamedTuple

from wordmover_engine.arrays import Floats
from wordmover_engine.verdict.lexicon import BARE_NEGATIONS, FILLERS
from wordmover_engine.verdict.reading import Reading, Word


class Conflict(NamedTuple):
    kind: Literal["number", "negation", "opposite", "name", "roles"]
    words_a: list[str]
    words_b: list[str]


class Leftover(NamedTuple):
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
        """Between the new words of the two sides, on the default model's scale."""
        first, second = (self._vectors.take([left.word.row for left in side], axis=0) for side in self.new)
        squares = (2 - 2 * (first @ second.T)).clip(0)
        distances: list[list[float]] = (squares**0.5 / self._spread).tolist()
        return distances

    @cached_property
    def replacements(self) -> list[tuple[Word, Word, float]]:
        """Each new word with its nearest new word in the same place of the other text, and their distance."""
        first, second = self.new
        nearest: dict[tuple[int, int], tuple[Word, Word, float]] = {}
        for i, j in ((i, j) for i, x in enumerate(first) for j, y in enumerate(second) if same_place(x, y)):
            for key in ((0, i), (1, j)):
                if key not in nearest or self.distances[i][j] < nearest[key][2]:
                    nearest[key] = first[i].word, second[j].word, self.distances[i][j]
        return list(nearest.values())


def same_place(x: Leftover, y: Leftover) -> bool:
    return x.after == y.after or x.before == y.before


def _leftovers(text: Reading, other: Reading) -> list[Leftover]:
    leftovers: list[Leftover] = []
    waiting: list[tuple[Word, int]] = []
    after, shared = "^", other.stems
    for position, word in enumerate(text.words):
        if word.stem not in shared:
            waiting.append((word, position))
            continue
        if waiting:
            leftovers += [Leftover(*left, after, word.stem) for left in waiting]
            waiting = []
        after = word.stem
    return leftovers + [Leftover(*left, after, "$") for left in waiting]


def _says_nothing_new(word: Word) -> bool:
    return (
        word.numeric
        or word.text in BARE_NEGATIONS
        or word.text.endswith("n't")
        or (word.text in FILLERS and not word.name)
    )


def _really_new(mine: list[Leftover], theirs: list[Leftover], other: Reading) -> list[Leftover]:
    """Leave out fillers, words that the other text only cuts differently, and what is compared apart."""

    def is_covered(text: str) -> bool:
        if len(text) == 1 and not text.isascii():
            return any(text in left.word.text for left in theirs)
        return len(text) > (3 if text.isascii() else 1) and text in other.joined

    return [left for left in mine if not (_says_nothing_new(left.word) or is_covered(left.word.text))]
