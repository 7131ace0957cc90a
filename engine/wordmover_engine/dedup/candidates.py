"""Candidates: the pairs of rows that are worth measuring, and how many of them a row gets."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools, Longs
from wordmover_engine.dedup.crowding import MOST_OF_A_CROWD
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.table import WMD, Method

# `other` is below `row`. `likeness` is the estimated share of their words, and `shared` the size of their common
# passages. Both are whole numbers, so that no sum depends on its order.
CANDIDATE = np.dtype([("row", "<i4"), ("other", "<i4"), ("shared", "<i4"), ("likeness", "<u2"), ("crowded", "?")])
FULL_LIKENESS, SHARED_PER_WORD = 1000, 10
# In words: a shorter stretch is no sign of kinship.
LEAST_SHARED = 8
_MOST_SHARING, _EARLIEST_SHARING = 12, 4
# The least that unshared mass travels on average, where one close synonym carries it all.
SHORT_TRAVEL = 0.74
# In longer texts it travels about this far.
_USUAL_TRAVEL = 0.81
# A sketch rounds each word to whole bits, and may make this much of a lone word's share.
_ROUNDED = 0.75
# Rules accept only texts that are nearly the same. Those of a few words get more room, unless there are so many rows
# that they meet by chance.
_LEAST_FOR_RULES, _MANY_ROWS = 0.55, 100_000


class Reach(NamedTuple):
    """How widely a rule must look."""

    # Two texts meet if they share two of this many rarest words, or one that has `lone_mass` in both.
    key_words: int
    lone_mass: float
    # Of a few words, where one is a large share, and of any other text.
    least_likeness: tuple[float, float]
    # Candidates for each row.
    most: int
    against: bool

    @classmethod
    def of(cls, rule: Rule, spread: float, rows: int = 0) -> Reach:
        """It is never narrower than by default, so a stricter threshold finds a part of the same pairs."""
        assert WMD.dedup
        own = rule.max_distance(spread) / spread if rule.metric.method is Method.TRANSPORT else 0
        distance = max(own, WMD.dedup.threshold)
        lone_mass, least = 1 - distance / SHORT_TRAVEL, max(1 - distance / _USUAL_TRAVEL, 0.01)
        least_of_few = max(_ROUNDED * lone_mass, 0.01)
        if not rule.guards:  # Each candidate may be the kept row, and judging it costs next to nothing.
            return cls(8, lone_mass, (least_of_few, least), 64, rule.against)
        if rule.fast:
            least_of_few = _LEAST_FOR_RULES if rows > _MANY_ROWS else least_of_few
            return cls(4, lone_mass, (least_of_few, _LEAST_FOR_RULES), 4, rule.against)
        return cls(6, lone_mass, (least_of_few, least), 12, rule.against)


def merged(candidates: Array) -> Array:
    """One for each pair, in the order of the rows."""
    if not len(candidates):
        return candidates.copy()
    pairs = (candidates["row"].astype(np.int64) << 32) + candidates["other"]
    order = np.argsort(pairs)
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    distinct: Array = candidates.take(order[firsts])
    for name, join in (("shared", np.add), ("likeness", np.maximum), ("crowded", np.logical_or)):
        distinct[name] = join.reduceat(candidates[name][order], firsts)
    return distinct


def _places(rows: Array, merits: Array) -> Longs:
    """Each candidate's place among those of its row, from the highest merit. Of equals, the earlier is first."""
    order, places = np.argsort((rows.astype(np.int64) << 32) - merits, kind="stable"), np.empty(len(rows), np.int64)
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    places[order] = np.arange(len(rows)) - np.repeat(starts, np.diff(starts, append=len(rows)))
    return places


def likeliest(candidates: Array, most: int) -> Array:
    """Of each row: the `most` that are most alike, and a few that share passages. A row is crowded in all or none."""
    found = merged(candidates)
    rows = found["row"]
    found["crowded"] = np.isin(rows, rows[found["crowded"]])
    wanted: Bools = _places(rows, found["likeness"]) < np.where(found["crowded"], MOST_OF_A_CROWD, most)
    wanted &= found["likeness"] > 0
    sharing = np.flatnonzero(found["shared"] >= LEAST_SHARED * SHARED_PER_WORD)
    # The earliest are the likeliest to be kept.
    for merits, count in ((found["shared"][sharing], _MOST_SHARING), (np.zeros_like(sharing), _EARLIEST_SHARING)):
        wanted[sharing[_places(rows[sharing], merits) < count]] = True
    chosen: Array = found[wanted]
    return chosen
