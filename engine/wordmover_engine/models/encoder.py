"""What the metrics ask of a sentence encoder."""

from collections.abc import Sequence
from typing import Protocol

from wordmover_engine.arrays import Floats


class Encoder(Protocol):
    @property
    def dimensions(self) -> int: ...

    @property
    def window(self) -> int:
        """The most pieces that it takes at once, besides the marks of start and end."""

    def pieces(self, text: str) -> list[int]:
        """The ids of a text's pieces, however many."""

    def states(self, sequences: Sequence[Sequence[int]]) -> Floats:
        """The last layer for each sequence of piece ids, with its start and end marks; padded."""
