"""Where the words and lines of a flow picture go. The page draws this as SVG, and `--plot` with Matplotlib."""

from collections import Counter
from typing import NamedTuple
from unicodedata import east_asian_width

from wordmover_engine.reports import Comparison

MOST_MOVES = 40
HEIGHT, TOP, BOTTOM = 260, 44, 216

_LONGEST_LABEL = 16
_THICKEST = 22


class Label(NamedTuple):
    text: str
    x: float
    top: bool


class Line(NamedTuple):
    source_x: float
    target_x: float
    width: float
    stays: bool
    title: str


class Picture(NamedTuple):
    """`omitted` counts the moves of least cost that a long pair's picture leaves out."""

    width: float
    labels: list[Label]
    lines: list[Line]
    omitted: int


def _places(words: list[str]) -> tuple[dict[str, float], float]:
    places, x = {}, 0.0
    for word in words:
        width = 22 + sum(17 if east_asian_width(char) in "WF" else 9 for char in word[:_LONGEST_LABEL])
        places[word], x = x + width / 2, x + width
    return places, x


def lay_out(comparison: Comparison) -> Picture:
    moves = sorted(comparison.flow, key=lambda move: (-move.cost, -move.mass))[:MOST_MOVES]
    sources, targets = Counter(move.source for move in moves), Counter(move.target for move in moves)
    rows = [
        _places([word for word in words if word in used])
        for words, used in ((comparison.words_a, sources), (comparison.words_b, targets))
    ]
    width = max(640, *(length for _, length in rows))
    top, bottom = ({word: x * width / length for word, x in places.items()} for places, length in rows)
    heaviest = max((move.mass for move in moves), default=1)
    lines = [
        Line(
            top[move.source],
            bottom[move.target],
            _THICKEST * move.mass / heaviest,
            move.distance == 0,
            f"{move.source} → {move.target}: mass {move.mass:.3f}, distance {move.distance:.3f}",
        )
        for move in reversed(moves)
    ]
    labels = [Label(word[:_LONGEST_LABEL], x, row is top) for row in (top, bottom) for word, x in row.items()]
    return Picture(width, labels, lines, len(comparison.flow) - len(moves))
