"""Whether what a row holds of a test item is a leak."""

from enum import IntEnum

import numpy as np

from wordmover_engine.arrays import Array, Bools
from wordmover_engine.leaks.items import LEAST_LETTERS, Items, Rows

# Each gap after the first counts as this many missing letters. Sentences from one template differ in many small places.
_FURTHER_GAP = 12

FINDING = np.dtype([("item", "<i4"), ("row", "<i4"), ("share", "<f8"), ("kind", "i1"), ("sources", "<i4")])


class Kind(IntEnum):
    """From the weakest."""

    BOILERPLATE = 0
    EDITED = 1
    VERBATIM = 2
    EQUAL = 3


class Weigher:
    """An item's own letters are those that are neither `boilerplate` in the corpus, nor common among the items."""

    def __init__(self, items: Items, boilerplate: Bools, least_share: float) -> None:
        self._items, self._least_share = items, least_share
        self._own_before = np.append(np.int32(0), (~(boilerplate | items.seeds.is_common)).cumsum(dtype=np.int32))
        self._own = np.diff(self._own_before[items.letters.starts])
        self._all_recurs = np.diff(np.flatnonzero(~boilerplate).searchsorted(items.letters.starts)) == 0

    def findings_in(self, rows: Rows) -> Array:
        """At most one for each item and row."""
        equal = [(each.item, each.row, 1.0, Kind.EQUAL, 1) for each in self._items.equal_to(rows)]
        found = np.concatenate([np.array(equal, FINDING), self._contained(rows)])
        return found[np.unique(found["item"].astype(np.int64) << 32 | found["row"], return_index=True)[1]]

    def _contained(self, rows: Rows) -> Array:
        runs = self._items.runs_in(rows)
        # Runs may overlap, so each counts from where the earlier ones of its row end.
        offsets = runs.row << 32
        stops = np.maximum.accumulate(offsets + runs.start + runs.length)
        starts, stops = np.maximum(offsets + runs.start, np.append(0, stops[:-1])) - offsets, stops - offsets
        _, firsts, pair_of = np.unique(offsets + runs.item, return_index=True, return_inverse=True)
        letters = np.bincount(pair_of, stops - starts)
        own_letters = np.bincount(pair_of, self._own_before[stops] - self._own_before[starts])
        item, least = runs.item[firsts], self._least_share
        length, own = self._items.lengths[item], self._own[item].clip(1)
        forfeit = _FURTHER_GAP * (np.bincount(pair_of, stops > starts) - 2).clip(0)
        is_mostly_there, is_one_run = (
            letters - forfeit >= least * length,
            np.bincount(pair_of, runs.length == letters[pair_of]) > 0,
        )
        # A few own letters beside a long footer may be there by chance.
        is_telling = (own_letters >= LEAST_LETTERS) | (is_mostly_there & (2 * own >= length))
        leaks = is_telling & (own_letters - forfeit >= least * own)
        leaks |= is_one_run & (letters == length) & ~self._all_recurs[item]
        found = np.zeros(len(item), FINDING)
        found["item"], found["row"], found["sources"] = item, runs.row[firsts], leaks
        found["share"] = np.where(is_mostly_there, letters / length, own_letters / own)
        is_verbatim = is_one_run & (found["share"] == 1)
        found["kind"] = np.where(leaks, np.where(is_verbatim, Kind.VERBATIM, Kind.EDITED), Kind.BOILERPLATE)
        wanted: Array = found[leaks | (is_mostly_there & (2 * own < length))]
        return wanted


def strongest(findings: Array) -> Array:
    """One for each item, with the sum of its sources. Of equals it is the earliest row's."""
    ordered = findings[np.lexsort((findings["row"], -findings["share"], -findings["kind"], findings["item"]))]
    _, firsts, item_of = np.unique(ordered["item"], return_index=True, return_inverse=True)
    best: Array = ordered[firsts]
    best["sources"] = np.bincount(item_of, ordered["sources"])
    return best
