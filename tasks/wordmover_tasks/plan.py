"""Cutting a job into stages of shards. Work is estimated in seconds of one core."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from wordmover_db.shards import Span
from wordmover_engine.metrics.names import is_fitted, uses_encoder
from wordmover_tasks.options import DedupOptions, JobOptions

SHARD_SECONDS = 0.3

_PER_ROW = 1e-5
# By UTF-8 length, which evens out Chinese and English.
_PER_BYTE = 2e-7
_PER_BYTE_SQUARED = 2e-10
_ENCODER_PER_BYTE = 5e-5
_READING_PER_ROW, _READING_PER_SHARD = 3e-3, 0.3
_MOST_PARTS = 5000


@dataclass
class Extent:
    """The size of one input, gathered as its rows go by, and the runs of rows that make a shard each."""

    metrics: Sequence[str]
    rows: int = 0
    characters: int = 0
    size: int = 0
    runs: list[tuple[int, int, float]] = field(default_factory=list)
    _work: float = 0.0
    _start: int = 1

    def __post_init__(self) -> None:
        encoders = len({metric == "bert_wmd" for metric in self.metrics if uses_encoder(metric)})
        self._per_byte = _PER_BYTE + _ENCODER_PER_BYTE * encoders
        self._per_row = _PER_ROW * len(self.metrics) + 2e-4 * any(metric.startswith("lda") for metric in self.metrics)

    def add(self, first: str, second: str = "") -> None:
        a, b = len(first), len(second)
        self.characters += a + b
        if not (first.isascii() and second.isascii()):
            a, b = 3 * a, 3 * b
        self.rows += 1
        self.size += a + b
        self._work += self._per_row + self._per_byte * (a + b) + _PER_BYTE_SQUARED * a * b
        if self._work >= SHARD_SECONDS:
            self.close_run()

    def close_run(self) -> None:
        if self._start <= self.rows:
            self.runs.append((self._start, self.rows + 1, self._work))
        self._start, self._work = self.rows + 1, 0.0


Shards = list[tuple[bool, int, int, float]]


def _runs(extent: Extent, reference: bool = False) -> Shards:
    return [(reference, *run) for run in extent.runs]


def _parts(work: float, most: int = _MOST_PARTS, reading: float = 0.0) -> Shards:
    count = max(min(math.ceil(work / SHARD_SECONDS + reading / _READING_PER_SHARD), most, _MOST_PARTS), 1)
    return [(False, part, count, (work + reading) / count + _PER_ROW) for part in range(count)]


def _pair_work(options: JobOptions, first: Extent, second: Extent) -> float:
    """Comparing every row of one input with every row of the other."""
    if any(metric.endswith(("wmd", "combined")) for metric in options.used_metrics):
        return 1e-6 * first.rows * second.rows + _PER_BYTE_SQUARED * first.size * second.size
    return 1e-6 * first.rows * second.rows


def _dedup_stages(options: DedupOptions, rows: Extent, reference: Extent) -> dict[str, Shards]:
    pairs, size = rows.rows * (reference.rows or rows.rows / 2), rows.size + reference.size
    per_pair = 1e-8 if uses_encoder(options.metric) else 1.5e-9 if options.exhaustive else 2e-10
    # How many pairs the reader gets is not known yet. Small corpora can be dense with them, and large ones seldom are.
    reading = min(rows.rows * _READING_PER_ROW, 20 + rows.rows * _READING_PER_ROW / 50) * options.rule().reads
    return {
        "prepare": _runs(reference, True) + _runs(rows),
        "recall": _parts(0.1, 1) if options.collection else [],
        "neighbours": _parts(size * 2e-6) if options.exhaustive else [],
        "match": _parts(rows.size * (3e-6 if options.exhaustive else 3e-7) + pairs * per_pair, rows.rows, reading),
        "cluster": _parts(rows.rows * _PER_ROW, 1),
    }


def plan(options: JobOptions, rows: Extent, reference: Extent) -> list[Span]:
    if isinstance(options, DedupOptions):
        stages = _dedup_stages(options, rows, reference)
    elif options.kind == "search":
        work = _pair_work(options, rows, reference) / 10
        stages = {"prepare": _runs(reference, True) + _runs(rows), "search": _parts(work, rows.rows)}
    elif options.kind == "matrix":
        stages = {"prepare": _runs(rows), "matrix": _parts(_pair_work(options, rows, rows) / 2, rows.rows)}
    else:
        stages = {options.kind: _runs(rows)}
    if fits_statistics(options, rows, reference):
        cut = _runs(rows) if options.kind == "score" and not reference.rows else []
        stages = {"cut": cut, "fit": _parts((reference.size or rows.size) * _PER_BYTE, 1), **stages}
    return [Span(stage, step, *shard) for step, (stage, shards) in enumerate(stages.items()) for shard in shards]


def fits_statistics(options: JobOptions, rows: Extent, reference: Extent) -> bool:
    """A lone pair is no corpus: its IDF comes from general text."""
    lone_pair = not reference.rows and rows.rows * options.texts_per_row <= 2
    reused = getattr(options, "statistics_from", None)
    return any(map(is_fitted, options.used_metrics)) and not (lone_pair or reused or options.kind == "dedup")
