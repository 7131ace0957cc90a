"""Which rows are linked by copies and duplicates. No cluster reaches beyond such a component."""

import numpy as np

from wordmover_engine.arrays import Ints
from wordmover_engine.compiled import kernel, step


@step
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def components_of(nodes: int, left: Ints, right: Ints) -> Ints:
    """For each node, the lowest one that the edges connect it with."""
    parents = np.arange(nodes).astype(np.int32)
    for edge in range(len(left)):
        a, b = _root(parents, left[edge]), _root(parents, right[edge])
        parents[max(a, b)] = min(a, b)
    for node in range(nodes):
        parents[node] = parents[parents[node]]
    return parents
