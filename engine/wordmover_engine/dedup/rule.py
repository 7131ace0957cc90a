"""What counts as a duplicate. Loads no numeric library, so producers can check options."""

from dataclasses import dataclass
from typing import Literal

DedupMetric = Literal["wmd", "tfidf_cosine", "bert_cosine", "combined"]
Match = Literal["same", "story"]
Keep = Literal["first", "longest", "newest"]

# The largest distance for `wmd`, else the least similarity.
DEFAULT_THRESHOLDS = {"wmd": 0.55, "tfidf_cosine": 0.8, "bert_cosine": 0.78, "combined": 0.56}
# Without the verdict, distance alone decides, and must be strict.
UNGUARDED_WMD_THRESHOLD = 0.2


@dataclass(frozen=True)
class Rule:
    metric: DedupMetric = "wmd"
    threshold: float | None = None
    guards: bool = True
    exhaustive: bool = False
    keep: Keep = "first"
    window_seconds: float | None = None
    # Rows are compared with the settled rows only, not with each other.
    against: bool = False
    match: Match = "same"
    fast: bool = False

    def limit(self, spread: float) -> float:
        """The largest distance of a duplicate. A similarity s is the distance 1 - s."""
        if self.metric != "wmd":
            return round(1 - (DEFAULT_THRESHOLDS[self.metric] if self.threshold is None else self.threshold), 12)
        if self.threshold is not None:
            return self.threshold
        return (DEFAULT_THRESHOLDS["wmd"] if self.guards else UNGUARDED_WMD_THRESHOLD) * spread

    @property
    def looks_further(self) -> bool:
        """Texts that share passages or spelling are judged at any distance, unless the user has set a threshold."""
        return self.guards and self.threshold is None

    @property
    def reads(self) -> bool:
        return self.guards and not self.fast
