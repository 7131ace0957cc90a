"""From rows as the tables hold them to the engine's prepared texts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Floats
from wordmover_engine.encoders.recipe import Role
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import Encoding, Prepared, prepare_for_dedup
from wordmover_tasks.options import JobOptions
from wordmover_tasks.reading.vectors import NUMBER_BYTES


def unpacked(cells: Sequence[bytes | None], width: int) -> Floats:
    """Zero for a row that has no vector."""
    blank = bytes(width * NUMBER_BYTES)
    return np.frombuffer(bytearray().join([cell or blank for cell in cells]), np.float32).reshape(len(cells), width)


class Preparer(NamedTuple):
    """`dimensions` are those of the user's own vectors."""

    options: JobOptions
    context: Context
    dimensions: int

    def encoding(self, vectors: Sequence[bytes | None], role: Role) -> Encoding:
        if not self.options.used_metrics[0].encodes_texts:
            return None
        return role if self.options.encodes else unpacked(vectors, max(self.dimensions, 1))

    def for_dedup(self, rows: TextColumns, role: Role = "document") -> Prepared:
        groups = (
            strings.keys_of(strings.pack(rows.group_key))
            if any(key is not None for key in rows.group_key[:1])
            else None
        )
        times = np.array(rows.time) if any(time is not None for time in rows.time[:1]) else None
        return prepare_for_dedup(rows.compared, self.context, groups, times, self.encoding(rows.vector, role))

    def main_texts(self, rows: TextColumns) -> Prepared | None:
        """None if they are all that the rows have."""
        return self.for_dedup(rows.without_records()) if any(rows.record) else None


class TextColumns(NamedTuple):
    """By their names in the tables."""

    text: Sequence[str]
    record: Sequence[str | None]
    problem: Sequence[str | None]
    group_key: Sequence[Any]
    time: Sequence[float | None]
    vector: Sequence[bytes | None]

    @property
    def compared(self) -> list[str]:
        """A row with a problem is blank."""
        rows = zip(self.text, self.record, self.problem, strict=True)
        return ["" if problem else record or text for text, record, problem in rows]

    def without_records(self) -> TextColumns:
        return self._replace(record=[None] * len(self.text))

    def one(self, row: int) -> TextColumns:
        return TextColumns._make(column[row : row + 1] for column in self)
