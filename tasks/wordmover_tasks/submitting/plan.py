"""Cutting a stage into shards. Work is estimated in seconds of one core; an error of a few times does no harm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wordmover_db.shards import Part
from wordmover_engine.metrics.table import Metric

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

    metrics: Sequence[Metric]
    is_reference: bool = False
    rows: int = 0
    characters: int = 0
    size: int = 0
    runs: list[Share] = field(default_factory=list)
    _seconds: float = 0.0
    _start: int = 1

    def __post_init__(self) -> None:
        encodings = len({metric.encodes_pieces for metric in self.metrics if metric.uses_encoder})
        self._per_byte = PER_BYTE + _ENCODER_PER_BYTE * encodings
        # Metrics on the same vectors make them once.
        self._per_row = PER_ROW * len(self.metrics) + max((m.seconds_per_row for m in self.metrics), default=0)

    def add(self, first: str, second: str = "") -> None:
        a, b = len(first), len(second)
        self.characters += a + b
        if not (first.isascii() and second.isascii()):
            a, b = 3 * a, 3 * b
        self.rows += 1
        self.size += a + b
        self._seconds += self._per_row + self._per_byte * (a + b) + _PER_BYTE_SQUARED * a * b
        if self._seconds >= SHARD_SECONDS:
            self.close_run()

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
