"""The optimal flow between two bags, word by word."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.bags import Bags
from wordmover_engine.transport.wmd import UNPROVEN, cancel_shared, distance, solve_with_pot, workspace_for


class Move(NamedTuple):
    source: int
    target: int
    mass: float
    distance: float


def flow_between(bags: Bags, a: int, b: int) -> list[Move]:
    """Every move of an optimal flow, with shared mass as moves of distance 0. Empty if WMD is undefined."""
    work = workspace_for(bags)
    n, m = cancel_shared(bags, a, b, work)
    value = distance(bags, a, b, np.inf, work)
    if np.isnan(value):
        return []
    sides = [slice(*bags.starts[bag : bag + 2]) for bag in (a, b)]
    first, second = (dict(zip(bags.words[at].tolist(), bags.mass[at].tolist(), strict=True)) for at in sides)
    moves = [Move(word, word, min(mass, second[word]), 0.0) for word, mass in first.items() if word in second]
    if n == 0 or m == 0:
        return moves
    if value == UNPROVEN:
        plan = solve_with_pot(bags, a, b, work)[1]
        edges = [(row, n + column, plan[row, column]) for row, column in np.argwhere(plan > 0).tolist()]
    else:
        tree = enumerate(work.basis.parent[: n + m].tolist())
        edges = [(min(node, parent), max(node, parent), work.basis.flow[node]) for node, parent in tree]
    return moves + [
        Move(int(work.words[row]), int(work.words[sink]), float(mass), float(work.cost[row * m + sink - n]))
        for row, sink, mass in edges
        if mass > 1e-12
    ]
