"""Some rows of a collection, in the order of their positions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools, Doubles, Longs
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import Prepared, join, stored_for_dedup

_MAIN = "main_"


class Segment(NamedTuple):
    """`clusters` has the position of each one's kept row, and `vouched` tells whether a reviewer put it there.

    If any row is a record, `mains` has the main texts alone.
    """

    rows: Prepared
    positions: Longs
    clusters: Longs
    distances: Doubles
    vouched: Bools
    mains: Prepared | None = None

    def to_arrays(self) -> dict[str, Array]:
        mains = {_MAIN + name: values for name, values in self.mains.to_arrays().items()} if self.mains else {}
        placed = {name: getattr(self, name) for name in ("positions", "clusters", "distances", "vouched")}
        return self.rows.to_arrays() | placed | mains

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], context: Context) -> Segment:
        mains = {name.removeprefix(_MAIN): values for name, values in arrays.items() if name.startswith(_MAIN)}
        vouched = arrays.get("vouched", np.zeros(len(arrays["positions"]), np.bool_))
        placed = arrays["positions"], arrays["clusters"], arrays["distances"], vouched
        return cls(stored_for_dedup(arrays, context), *placed, Prepared.from_arrays(mains) if mains else None)

    @classmethod
    def joined(cls, parts: Sequence[Segment]) -> Segment:
        if len(parts) == 1:
            return parts[0]
        columns = zip(*((part.positions, part.clusters, part.distances, part.vouched) for part in parts), strict=True)
        positions, clusters, distances, vouched = map(np.concatenate, columns)
        mains = join([part.mains or part.rows for part in parts]) if any(part.mains for part in parts) else None
        return cls(join([part.rows for part in parts]), positions, clusters, distances, vouched, mains)

    def take(self, rows: Array) -> Segment:
        placed = self.positions[rows], self.clusters[rows], self.distances[rows], self.vouched[rows]
        return Segment(self.rows.take(rows), *placed, self.mains.take(rows) if self.mains else None)

    def without(self, positions: Array) -> Segment:
        return self.take(np.flatnonzero(~np.isin(self.positions, positions))) if len(positions) else self

    def seen_by(self, main_texts: bool) -> Segment:
        """Its main texts alone, or else its whole rows alone."""
        return self._replace(rows=self.mains if main_texts and self.mains else self.rows, mains=None)
