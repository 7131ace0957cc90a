"""The Word Mover's Distance and its relaxed lower bound, for many pairs of bags in one call."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Doubles, Floats, Ints, Longs
from wordmover_engine.bags import Bags
from wordmover_engine.compiled import kernel, step
from wordmover_engine.transport.costs import fill_costs
from wordmover_engine.transport.simplex import Basis, Status, new_basis, solve

# 8,000 unshared words on each side, or 512 MB of buffers.
MAX_CELLS = 64_000_000
UNPROVEN = -1.0

# Less than this is the rounding error of equal masses.
_NEGLIGIBLE_MASS = 1e-12
_ROUNDING_MARGIN = 1e-6


class Workspace(NamedTuple):
    """One transport problem: `words` and `basis.flow` hold its n sources, then its m sinks."""

    basis: Basis
    words: Ints
    cost: Floats
    nearest: Floats


def workspace_for(bags: Bags) -> Workspace:
    """Room for any two of the bags. Pages that no pair needs are never touched."""
    longest = int(np.diff(bags.starts).max(initial=1))
    nodes, cells = 2 * longest, min(longest**2, MAX_CELLS)
    words, cost, nearest = np.empty(nodes, np.int32), np.empty(cells, np.float32), np.empty(nodes, np.float32)
    return Workspace(new_basis(nodes, cells), words, cost, nearest)


@step
def cancel_shared(bags: Bags, a: int, b: int, work: Workspace) -> tuple[int, int]:
    """Set up what is left to move once shared mass stays put, which is optimal for a metric cost."""
    flow, words = work.basis.flow, work.words
    i, i_end, j, j_end = bags.starts[a], bags.starts[a + 1], bags.starts[b], bags.starts[b + 1]
    n, m, sinks = 0, 0, i_end - i
    while i < i_end or j < j_end:
        word = bags.words[i] if j == j_end or (i < i_end and bags.words[i] < bags.words[j]) else bags.words[j]
        surplus = 0.0
        if i < i_end and bags.words[i] == word:
            surplus += bags.mass[i]
            i += 1
        if j < j_end and bags.words[j] == word:
            surplus -= bags.mass[j]
            j += 1
        if surplus > _NEGLIGIBLE_MASS:
            words[n], flow[n] = word, surplus
            n += 1
        elif surplus < -_NEGLIGIBLE_MASS:
            words[sinks + m], flow[sinks + m] = word, -surplus
            m += 1
    for sink in range(m):
        words[n + sink], flow[n + sink] = words[sinks + sink], flow[sinks + sink]
    return n, m


@step
def _relaxed(cost: Floats, supply: Doubles, demand: Doubles, nearest: Floats) -> float:
    """The dearer of the two directions, when each word sends all its mass to its nearest partner."""
    n, m = len(supply), len(demand)
    # Non-negative floats order as their bits do, and an integer minimum vectorises.
    cost_bits, nearest_bits = cost.view(np.int32), nearest[:m].view(np.int32)
    for column in range(m):
        nearest[column] = np.inf
    forward = backward = 0.0
    for row in range(n):
        line, least = cost_bits[row * m : row * m + m], np.int32(0x7F800000)
        for column in range(m):
            least = min(least, line[column])
            nearest_bits[column] = min(nearest_bits[column], line[column])
        forward += supply[row] * float(np.float64(np.int32(least).view(np.float32)))
    for column in range(m):
        backward += demand[column] * nearest[column]
    return max(forward, backward)


@step
def distance(bags: Bags, a: int, b: int, limit: float, work: Workspace) -> float:
    """WMD. It is inf if a bound shows it above `limit`, NaN for an empty or oversized pair, or UNPROVEN."""
    if bags.starts[a] == bags.starts[a + 1] or bags.starts[b] == bags.starts[b + 1]:
        return np.nan
    n, m = cancel_shared(bags, a, b, work)
    if n == 0 or m == 0:
        return 0.0
    if n * m > len(work.cost):
        return np.nan
    fill_costs(bags.vectors, work.words[:n], work.words[n : n + m], work.cost)
    if limit < np.inf:
        flow = work.basis.flow
        if _relaxed(work.cost, flow[:n], flow[n : n + m], work.nearest) > limit + _ROUNDING_MARGIN:
            return np.inf
    value, status = solve(work.basis, work.cost, n, m)
    return value if status == Status.OPTIMAL else UNPROVEN


@kernel
def _distances(bags: Bags, left: Longs, right: Longs, limit: float, work: Workspace) -> Doubles:
    values = np.empty(len(left))
    for pair in range(len(left)):
        values[pair] = distance(bags, left[pair], right[pair], limit, work)
    return values


def wmd(bags: Bags, left: Array, right: Array, limit: float = np.inf, work: Workspace | None = None) -> Doubles:
    """The exact distance of each pair. A pair that is provably above `limit` may come back as inf."""
    work = work or workspace_for(bags)
    values = _distances(bags, np.asarray(left, np.int64), np.asarray(right, np.int64), float(limit), work)
    for pair in np.flatnonzero(values == UNPROVEN):
        values[pair] = solve_with_pot(bags, int(left[pair]), int(right[pair]), work)[0]
    return values


def solve_with_pot(bags: Bags, a: int, b: int, work: Workspace) -> tuple[float, Doubles]:
    """The distance and the n x m plan of the problem that is left in `work`."""
    import ot

    n, m = cancel_shared(bags, a, b, work)
    fill_costs(bags.vectors, work.words[:n], work.words[n : n + m], work.cost)
    cost = work.cost[: n * m].reshape(n, m).astype(np.float64)
    plan = ot.emd(work.basis.flow[:n], work.basis.flow[n : n + m], cost, numItermax=2**31 - 1)
    return float((plan * cost).sum()), plan


@kernel
def _relaxed_distances(bags: Bags, left: Longs, right: Longs, work: Workspace) -> Doubles:
    values = np.full(len(left), np.nan)
    for pair in range(len(left)):
        a = slice(bags.starts[left[pair]], bags.starts[left[pair] + 1])
        b = slice(bags.starts[right[pair]], bags.starts[right[pair] + 1])
        if 0 < (a.stop - a.start) * (b.stop - b.start) <= len(work.cost):
            fill_costs(bags.vectors, bags.words[a], bags.words[b], work.cost)
            values[pair] = _relaxed(work.cost, bags.mass[a], bags.mass[b], work.nearest)
    return values


def rwmd(bags: Bags, left: Array, right: Array) -> Doubles:
    """The relaxed distance as Kusner et al. define it, on the whole bags."""
    return _relaxed_distances(bags, np.asarray(left, np.int64), np.asarray(right, np.int64), workspace_for(bags))
