"""Which letters of the test items are boilerplate: those that many different rows of the corpus have."""

import numpy as np

from wordmover_engine.arrays import Array, Bools, Longs
from wordmover_engine.leaks.letters import Letters
from wordmover_engine.leaks.runs import Runs, fingerprints

# That a run was seen in a row.
SIGHTING = np.dtype([("start", "<i4"), ("length", "<i4"), ("fingerprint", "<u8")])
# In letters: some five words, and some 120.
_SHORTEST, _LONGEST_ITEM = 24, 600


def rows_that_make_boilerplate(corpus_rows: int) -> int:
    """More in a larger corpus, where a much quoted sentence has many too."""
    return max(10, min(corpus_rows // 100, 50), corpus_rows // 10_000)


def sightings_of(runs: Runs, rows: Letters) -> Array:
    long = runs.take(runs.length >= _SHORTEST)
    holders, places = np.unique(long.row, return_inverse=True)
    seen = np.empty(len(places), SIGHTING)
    seen["start"], seen["length"], seen["fingerprint"] = long.start, long.length, fingerprints(rows, holders)[places]
    return seen


def at_most(sightings: Array, enough: int) -> Array:
    """Distinct ones, and no more than are `enough` for each run. So they do not grow with the corpus."""
    runs = sightings["start"].astype(np.int64) << 32 | sightings["length"]
    order = np.lexsort((sightings["fingerprint"], runs))
    order = order[(np.diff(runs[order], prepend=-1) != 0) | (np.diff(sightings["fingerprint"][order], prepend=0) != 0)]
    chosen: Array = sightings[order[np.arange(len(order)) - runs[order].searchsorted(runs[order]) < enough]]
    return chosen


def boilerplate_in(item_starts: Longs, sightings: Array, enough: int) -> Bools:
    """A long item that many rows have whole is no boilerplate, but a text that is often quoted."""
    steps = np.zeros(item_starts[-1] + 1, np.int32)
    np.add.at(steps, sightings["start"], 1)
    np.add.at(steps, sightings["start"] + sightings["length"], -1)
    recurs: Bools = steps.cumsum(dtype=np.int32)[:-1] >= enough
    for item in np.flatnonzero(np.diff(item_starts) > _LONGEST_ITEM):
        letters = recurs[item_starts[item] : item_starts[item + 1]]
        letters &= ~letters.all()
    return recurs
