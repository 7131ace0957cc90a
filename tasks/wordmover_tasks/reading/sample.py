"""What the first rows of an input tell about its columns."""

from collections.abc import Iterable, Iterator
from itertools import chain
from statistics import fmean
from typing import Any

from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.cells import as_text, is_blank

_ROWS, _BLOCKS = 200, 4


class Sample:
    """It reads a few blocks ahead. `blocks` gives them all, once."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        remaining, self._first, self.rows = iter(blocks), list[Block](), 0
        for block in remaining:
            self._first.append(block)
            self.rows += len(block)
            if self.rows >= _ROWS or sum(map(bool, self._first)) >= _BLOCKS:
                break
        self.blocks: Iterator[Block] = chain(self._first, remaining)
        self.names = list(dict.fromkeys(name for block in self._first for name in block.names))

    def filled(self, name: str) -> list[Any]:
        cells = (cell for block in self._first for cell in block.column(name))
        return [cell for cell in cells if not is_blank(cell) and as_text(cell) != ""]

    def size(self, name: str, prose: bool = False) -> float:
        """The average size of a column's texts in UTF-8, which evens out Chinese and English.

        A number or date counts as 0, and for `prose` so does a single word or an address.
        """
        texts = [cell for cell in self.filled(name)[:_ROWS] if isinstance(cell, str)] or [""]
        return fmean(len(text.encode(errors="replace")) * _has_words(text, prose) for text in texts)


def _has_words(text: str, several: bool) -> bool:
    return any(map(str.isalpha, text)) and not (several and text.isascii() and " " not in text)
