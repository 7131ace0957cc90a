"""A pair of texts as the reader sees it."""

from pathlib import Path

from wordmover_engine.text.normalise import compose, simplify
from wordmover_engine.text.pieces import Pieces

_START, _SEPARATOR = 1, 2
# Time grows with the square of the length, and the model was tuned on sentences.
MOST_PIECES = 256


class Cutter:
    def __init__(self, file: Path) -> None:
        self._pieces = Pieces(file)

    def pair(self, text_a: str, text_b: str) -> list[int]:
        first, second = (self._pieces.of(_legible(text)) for text in (text_a, text_b))
        return [_START, *first, _SEPARATOR, *second, _SEPARATOR]


def _legible(text: str) -> str:
    """The model has seen few headlines in capitals."""
    return simplify(compose(text.lower() if text.isupper() and text.isascii() else text))
