"""The numbers that a row of a dedup job goes by, and the one place that converts between them.

row number      its place in the job's input, from 1
position        its place in a collection, from 1; for a new row, the collection's last position plus its row number
signed number   what stages and tables hold: the row number; for an earlier row, minus its position or reference row
text number     its place among the distinct texts that a shard has loaded, from 0
"""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Longs


class Numbering(NamedTuple):
    in_collection: bool = False
    last_position: int = 0

    def positions_of(self, signed: Array) -> Longs:
        return np.where(signed > 0, signed + self.last_position, -signed).astype(np.int64)

    def clusters_of(self, kept_signed: Array) -> Array:
        """A cluster is numbered by its kept row; in a collection, by that row's position."""
        return self.positions_of(kept_signed) if self.in_collection else kept_signed


def turns_of(signed: Array) -> Longs:
    """Lower for a row that came first: the earlier rows in their order, and then the job's own."""
    return np.where(signed > 0, signed, -(2**31) - signed.astype(np.int64))


def places_in(numbers: Array, wanted: Array) -> Longs:
    """The place of each wanted number among `numbers`. With the signed numbers of a shard's texts, its text number."""
    order = np.argsort(numbers, kind="stable")
    places: Longs = order[np.searchsorted(numbers, wanted, sorter=order)]
    return places
