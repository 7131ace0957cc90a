"""A stored job's input, read back as it was given."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from compression import zstd
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import Connection

from wordmover.files.delimited import Delimited
from wordmover.files.lines import JsonLines, Lines
from wordmover_db import blocks, inputs
from wordmover_db.blocks import Place
from wordmover_db.jobs import JobRecord
from wordmover_tasks.reading.blocks import BLOCK_ROWS, Block, Origin

_FORMS = {kind.form: kind for kind in (Block, Lines, JsonLines, Delimited)}


class Originals:
    def __init__(self, connection: Connection, job: JobRecord, reference: bool = False) -> None:
        self._connection, self._job, self._reference = connection, job, reference
        self.layout = inputs.layout_of(job, reference)
        self.row_count = job.reference_count if reference else job.row_count
        self.block = lru_cache(maxsize=2)(self._load)
        self.column = lru_cache(maxsize=None)(self._whole_column)

    @cached_property
    def _stored(self) -> list[Place]:
        return blocks.places(self._connection, self._job.id, self._reference)

    @cached_property
    def places(self) -> list[Place]:
        rows = self.row_count
        starts = range(1, rows + 1, BLOCK_ROWS) or [1]
        return self._stored or [
            Place(n, first, min(BLOCK_ROWS, rows + 1 - first), None) for n, first in enumerate(starts)
        ]

    def _load(self, place: Place) -> Block:
        if not self._stored:  # The first release kept the rows alone.
            return Block(inputs.rebuilt(self._connection, self._job, self._reference, self.layout, place.rows))
        origin, form, data = blocks.load(self._connection, self._job.id, self._reference, place.number)
        if form not in _FORMS:
            from wordmover.files.arrow import ArrowBlock

            return ArrowBlock.load(zstd.decompress(data), Origin(**origin))
        return _FORMS[form].load(zstd.decompress(data), Origin(**origin))

    @property
    def origin(self) -> Origin:
        """Of the first block, without its rows."""
        return Origin(**blocks.first_origin(self._connection, self._job.id, self._reference))

    def _whole_column(self, name: str) -> list[Any]:
        return [cell for place in self.places for cell in self.block(place).column(name)]

    def runs(self, numbers: Sequence[int]) -> Iterator[tuple[Place, slice]]:
        """Rising row numbers, cut where the blocks end."""
        start = 0
        while start < len(numbers):
            place = self.places[bisect_right(self.places, numbers[start], key=lambda place: place.first_row) - 1]
            stop = bisect_left(numbers, place.rows.stop, start)
            yield place, slice(start, stop)
            start = stop

    def take(self, place: Place, numbers: Sequence[int]) -> Block:
        return self.block(place).take([number - place.first_row for number in numbers])

    def first_blocks(self, file: str | None = None) -> list[Place]:
        """Of each file, or of the named one."""
        firsts = {place.file: place for place in reversed(self.places) if file in (None, place.file)}
        return list(firsts.values())[::-1]

    def like(self, file: str | None) -> Block | None:
        """An empty block of the input's own kind, unless its files differ in format or header."""
        places = self.first_blocks(file)
        first = self.take(places[0], [])
        others = (self.take(place, []) for place in places[1:])
        return first if all(_kind(other) == _kind(first) for other in others) else None


def _kind(block: Block) -> Any:
    alike = replace(
        block.origin, file=None, head="", notes=(), sheet=None, encoding="", header_row=block.origin.header_row != 0
    )
    return alike, getattr(block, "stored_names", None)
