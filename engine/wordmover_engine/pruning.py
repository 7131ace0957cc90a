"""Prefetch and prune (Kusner et al. 2015): the exact k nearest, with texts measured in the order of a lower bound."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Doubles, Longs

# The first round measures this many times k, which makes its limit about the final one.
_PREFETCHED = 3


class Nearest(NamedTuple):
    """`distances` is 1 - s for a similarity s. `solved` counts the exact distances that it took."""

    texts: Longs
    distances: Doubles
    solved: int = 0

    def limit(self, k: int) -> float:
        """No text beyond it is among the k nearest."""
        return float(self.distances[-1]) if len(self.texts) == k else np.inf


def best_of(texts: Longs, distances: Doubles, k: int) -> Nearest:
    """Ties go to the earlier text."""
    order = np.lexsort((texts, distances))[:k]
    order = order[np.isfinite(distances[order])]
    return Nearest(texts[order], distances[order])


def pruned(texts: Longs, bounds: Array, measure: Callable[[Longs, float], Doubles], k: int, limit: float) -> Nearest:
    """`measure` may give inf beyond the limit that it is told. It changes `bounds`."""
    best, solved, size = Nearest(texts[:0], np.empty(0)), 0, _PREFETCHED * k
    while len(texts):
        reach = min(np.partition(bounds, size)[size], limit) if size < len(bounds) else limit
        if not len(places := np.flatnonzero(bounds <= reach)):
            break
        distances = measure(texts[places], limit)
        solved += int(np.isfinite(distances).sum())
        best = best_of(np.append(best.texts, texts[places]), np.append(best.distances, distances), k)
        limit, bounds[places] = min(limit, best.limit(k)), np.nan
        rest = np.flatnonzero(bounds <= limit)
        texts, bounds, size = texts[rest], bounds[rest], 4 * size
    return best._replace(solved=solved)
