"""Cutting a stage into shards. Work is estimated in seconds of one core; an error of a few times does no harm."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from wordmover_db.shards import Part
from wordmover_engine.metrics.table import Metric
from wordmover_tasks.options import JobOptions

# Long enough to make a shard's few transactions negligible, and short enough for a small job to get its turn soon.
SHARD_SECONDS = _USUAL_SHARD_SECONDS = 0.3

# Reading a row and storing one result for it.
PER_ROW = 1e-5
# Cutting a text into words. Sizes are in UTF-8, which evens out Chinese and English.
PER_BYTE = 2e-7
# A transport problem grows with the product of its texts' sizes.
_PER_BYTE_SQUARED = 2e-10
# The encoder takes some 250 times as long as cutting.
_ENCODER_PER_BYTE = 250 * PER_BYTE
# Reading a text and scanning it, for a job that has no metric.
_SCAN_PER_BYTE = PER_BYTE / 10
# More than moving one number takes, so that a shard's vectors stay a few MB.
_PER_DIMENSION = 2e-7
# One pair of short texts or of vectors, within a kernel or a matrix product.
_PER_PAIR = 1e-6
# Each part is a row of the shards table, and the job's progress reads them all.
_MOST_PARTS = 5000


class Share(NamedTuple):
    """What one shard of a stage does."""

    scope: range | Part
    seconds: float
    reference: bool = False


@dataclass
class Extent:
    """The size of one input, gathered as its rows go by, and the runs of rows that make a shard each."""

    options: JobOptions
    is_reference: bool = False
    rows: int = 0
    characters: int = 0
    size: int = 0
    # Of the user's own vectors.
    dimensions: int = 0
    runs: list[Share] = field(default_factory=list)
    _seconds: float = 0.0
    _start: int = 1

    def __post_init__(self) -> None:
        metrics = self.options.used_metrics
        encodings = len({metric.encodes_pieces for metric in metrics if metric.uses_encoder}) * self.options.encodes
        self._per_byte = PER_BYTE + _ENCODER_PER_BYTE * encodings if metrics else _SCAN_PER_BYTE
        # Metrics on the same vectors make them once.
        self._per_row = PER_ROW * (len(metrics) or 1) + max((metric.seconds_per_row for metric in metrics), default=0)

    def add(self, *columns: Sequence[str]) -> None:
        """Rows of one text, or of two."""
        sizes = ([len(text) if text.isascii() else 3 * len(text) for text in column] for column in columns)
        self.add_sizes(sum(sum(map(len, column)) for column in columns), *sizes)

    def add_sizes(self, characters: int, first: Sequence[int], second: Sequence[int] = ()) -> None:
        per_row, per_byte, before = self._per_row + _PER_DIMENSION * self.dimensions, self._per_byte, self.rows
        if second:
            costs = [
                per_row + per_byte * (a + b) + _PER_BYTE_SQUARED * a * b for a, b in zip(first, second, strict=True)
            ]
        else:
            costs = [per_row + per_byte * size for size in first]
        totals, closed = list(accumulate(costs, initial=self._seconds)), 0.0
        while (stop := bisect_left(totals, closed + SHARD_SECONDS, self.rows - before + 1)) < len(totals):
            self.rows, self._seconds, closed = before + stop, totals[stop] - closed, totals[stop]
            self.close_run()
        self.rows, self._seconds = before + len(first), totals[-1] - closed
        self.characters += characters
        self.size += sum(first) + sum(second)

    def close_run(self) -> None:
        if self._start <= self.rows:
            self.runs.append(Share(range(self._start, self.rows + 1), self._seconds, self.is_reference))
        self._start, self._seconds = self.rows + 1, 0.0


def parts(seconds: float, most: int = _MOST_PARTS, guessed: float = 0.0) -> list[Share]:
    """`guessed` is further work that may never arise. Tests cut finely, and that must not multiply its shards."""
    count = max(min(math.ceil(seconds / SHARD_SECONDS + guessed / _USUAL_SHARD_SECONDS), most, _MOST_PARTS), 1)
    return [Share(Part(number, count), (seconds + guessed) / count + PER_ROW) for number in range(count)]


def all_pairs_seconds(metric: Metric, first: Extent, second: Extent) -> float:
    """Comparing every row of one input with every row of the other."""
    return _PER_PAIR * first.rows * second.rows + _PER_BYTE_SQUARED * first.size * second.size * metric.compares_words
