"""What counts as a duplicate. Loads no numeric library, so producers can check options."""

from dataclasses import dataclass
from typing import Literal

from wordmover_engine.metrics.table import WMD, Candidates, Metric

MatchMode = Literal["same", "story"]
Keep = Literal["first", "longest", "newest"]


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
        return self.exhaustive or self.candidates is not Candidates.SHARED_MASS

    @property
    def looks_further(self) -> bool:
        """Texts that share passages or spelling are judged at any distance, unless the user has set a threshold."""
        return self.guards and self.threshold is None

    @property
    def reads(self) -> bool:
        return self.guards and not self.fast
