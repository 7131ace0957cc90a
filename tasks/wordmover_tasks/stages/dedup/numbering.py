"""The numbers that a row of a dedup job goes by, and the one place that converts between them.

row number      its place in the job's input, from 1
position        its place in a collection, from 1; for a new row, the collection's last position plus its row number
signed number   what the tables hold: the row number, or minus the position or reference row number of an earlier row
array row       its place in the engine's arrays, from 0: the earlier rows, and then the job's own
text number     the engine's number of a distinct text, in the order of keeping
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wordmover_engine.arrays import Array, Longs
from wordmover_engine.dedup.corpus import Corpus


@dataclass(frozen=True)
class Numbering:
    """`earlier` has the positions of a collection's recalled rows, or the row numbers of a reference."""

    earlier: Longs
    row_count: int
    in_collection: bool = False
    last_position: int = 0

    @cached_property
    def signed(self) -> Longs:
        """Of each array row."""
        return np.concatenate([-self.earlier, np.arange(1, self.row_count + 1)])

    @property
    def own_array_rows(self) -> Longs:
        return np.arange(len(self.earlier), len(self.signed))

    def array_rows_of(self, signed: Array) -> Longs:
        order = np.argsort(self.signed)
        rows: Longs = order[np.searchsorted(self.signed, signed, sorter=order)]
        return rows

    def signed_of_texts(self, corpus: Corpus, texts: Array) -> Longs:
        """A text goes by its first row."""
        signed: Longs = self.signed[corpus.first_rows[texts]]
        return signed

    def texts_of(self, corpus: Corpus, signed: Array) -> Longs:
        texts: Longs = corpus.text_of[self.array_rows_of(signed)]
        return texts

    def positions_of(self, signed: Array) -> Longs:
        return np.where(signed > 0, signed + self.last_position, -signed)

    def clusters_of(self, kept_signed: Array) -> Longs:
        """A cluster is numbered by its kept row; in a collection, by that row's position."""
        return self.positions_of(kept_signed) if self.in_collection else kept_signed
