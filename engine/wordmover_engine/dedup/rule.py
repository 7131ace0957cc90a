"""What counts as a duplicate. Loads no numeric library, so producers can check options."""

from dataclasses import dataclass
from typing import Literal

from wordmover_engine.metrics.table import WMD, Candidates, Metric

MatchMode = Literal["same", "story"]
Keep = Literal["first", "longest", "newest"]

# A vector goes to this many cells of the space.
CELLS_FOR_EACH = 4
_ROWS_IN_ONE_CELL, _MOST_CELLS = 10_000, 4096


def cells_for(rows: int) -> int:
    """About as many as make finding a vector's cells cost as much as searching them."""
    return 1 if rows <= _ROWS_IN_ONE_CELL else min(int(0.75 * CELLS_FOR_EACH * rows**0.5), _MOST_CELLS)


@dataclass(frozen=True)
class Rule:
    metric: Metric = WMD
    threshold: float | None = None
    guards: bool = True
    exhaustive: bool = False
    keep: Keep = "first"
    window_seconds: float | None = None
    # Rows are compared with the settled rows only, not with each other.
    against: bool = False
    match: MatchMode = "same"
    fast: bool = False
    # A collection keeps changing, so its rows are not weighed by the statistics of any one batch.
    in_collection: bool = False

    def max_distance(self, spread: float) -> float:
        """Of a duplicate. A default distance shrinks with the model's `spread`."""
        if self.threshold is not None:
            return self.metric.as_distance(self.threshold)
        assert self.metric.dedup
        default = self.metric.dedup.threshold if self.guards else self.metric.dedup.unguarded_threshold
        return self.metric.as_distance(default) if self.metric.is_similarity else default * spread

    @property
    def candidates(self) -> Candidates:
        assert self.metric.dedup
        return self.metric.dedup.candidates

    @property
    def searches_whole(self) -> bool:
        """Whether each process must hold all texts."""
        return self.exhaustive or self.candidates is Candidates.SHARED_SQUARES

    @property
    def looks_further(self) -> bool:
        """Texts that share passages or spelling are judged at any distance, unless the user has set a threshold."""
        return self.guards and self.threshold is None

    @property
    def reads(self) -> bool:
        return self.guards and not self.fast
