"""What comparing and calibrating report. Loads no numeric library, so producers can name them."""

from dataclasses import dataclass
from typing import TypedDict

from wordmover_engine.verdict.verdict import Relation, Side


@dataclass(frozen=True)
class WordMove:
    """`mass` goes from a word of the first text to one of the second, at `cost` = mass x distance."""

    source: str
    target: str
    mass: float
    distance: float
    cost: float


@dataclass(frozen=True)
class PairVerdict:
    """`words_a` and `words_b` decided it. `relation` is None if it is unsure; `fuller` is the text that says more."""

    duplicate: bool
    kind: str
    reason: str
    confidence: float
    words_a: list[str]
    words_b: list[str]
    relation: Relation | None
    fuller: Side | None


class PassageMatch(TypedDict):
    """A passage of side `a` or `b`, and the nearest passage of the other side. Spans count characters."""

    side: Side
    start: int
    stop: int
    text: str
    match_start: int | None
    match_stop: int | None
    match_text: str | None
    distance: float | None
    mutual: bool


@dataclass(frozen=True)
class Comparison:
    """`reason` says why a score is None. The costs of the `flow` sum to the WMD."""

    scores: dict[str, float | None]
    reason: str | None
    verdict: PairVerdict
    words_a: list[str]
    words_b: list[str]
    flow: list[WordMove]
    passages: list[PassageMatch] | None


@dataclass(frozen=True)
class CalibrationPoint:
    """How one setting of dedup does on labelled pairs."""

    threshold: float
    guards: bool
    precision: float
    recall: float
    merged: int


@dataclass(frozen=True)
class Calibration:
    metric: str
    pairs: int
    duplicates: int
    points: list[CalibrationPoint]
    recommended: CalibrationPoint | None
    precise_enough: bool
