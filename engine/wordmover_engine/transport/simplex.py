"""A network simplex for dense transport problems.

Minimises sum(flow[i, j] * cost[i, j]) for n supplies and m demands of equal total. Nodes 0..n-1 are the rows
and n..n+m-1 the columns. A basis is a spanning tree, and each node holds the flow on the edge to its parent.

Pivots are chosen on costs rounded to 26 bits, finer than the float32 that they come from. Integer pricing
fills SIMD registers and needs no tolerance.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Doubles, Floats, Ints
from wordmover_engine.compiled import step

_NONE = -1
_CLOSED = 0x7FFFFFFF
_LARGEST_COST = float(1 << 26)
_LARGEST_POTENTIAL = 1 << 29
_PIVOTS_PER_NODE = 200


class Status(IntEnum):
    OPTIMAL = 0
    UNPROVEN = 1


class Basis(NamedTuple):
    """Buffers that are reused from problem to problem. `flow` holds the supplies and demands at first."""

    flow: Doubles
    parent: Ints
    child: Ints
    next_sibling: Ints
    previous_sibling: Ints
    depth: Ints
    potential: Ints
    rounded_cost: Ints


def new_basis(nodes: int, cells: int) -> Basis:
    return Basis(np.empty(nodes), *np.empty((6, nodes), np.int32), np.empty(cells, np.int32))  # type: ignore[call-arg]


@step
def _round_costs(cost: Floats, rounded: Ints) -> None:
    # Non-negative floats order as their bits do, and an integer maximum vectorises.
    bits = cost.view(np.int32)
    top = np.int32(1)
    for cell in range(len(bits)):
        top = max(top, bits[cell])
    scale = np.float32(_LARGEST_COST / (np.int32(top).view(np.float32) + 1e-30))
    for cell in range(len(cost)):
        rounded[cell] = np.int32(cost[cell] * scale)


@step
def _cheapest_open(costs: Ints, closed: Ints) -> tuple[int, int]:
    """The position and value of the least cost, among positions where `closed` is 0."""
    # With the position in its low bits, one pass without a branch finds both.
    key = np.int64(_CLOSED) << 32
    for position in range(len(costs)):
        key = min(key, np.int64(costs[position] | closed[position]) << 32 | position)
    return int(key & 0xFFFFFFFF), int(key >> 32)


@step
def _attach(basis: Basis, node: int, parent: int) -> None:
    sibling = basis.child[parent]
    basis.parent[node], basis.child[parent] = parent, node
    basis.next_sibling[node], basis.previous_sibling[node] = sibling, _NONE
    if sibling != _NONE:
        basis.previous_sibling[sibling] = node


@step
def _detach(basis: Basis, node: int) -> None:
    before, after = basis.previous_sibling[node], basis.next_sibling[node]
    if before != _NONE:
        basis.next_sibling[before] = after
    else:
        basis.child[basis.parent[node]] = after
    if after != _NONE:
        basis.previous_sibling[after] = before


@step
def _start_greedily(basis: Basis, n: int, m: int) -> None:
    """Fill the cheapest open cell until one node is left. Each fill closes a row or a column."""
    cost, flow = basis.rounded_cost, basis.flow
    # The tree's arrays are free until the order of closing is known.
    closed, order = basis.depth, basis.child
    best_cost, best_column = basis.potential, basis.next_sibling
    for node in range(n + m):
        closed[node] = 0
    for row in range(n):
        best_column[row], best_cost[row] = _cheapest_open(cost[row * m : row * m + m], closed[n : n + m])
    rows, columns, root = n, m, 0
    while rows and columns:
        row, _ = _cheapest_open(best_cost[:n], closed[:n])
        column = n + best_column[row]
        if closed[column]:
            best_column[row], best_cost[row] = _cheapest_open(cost[row * m : row * m + m], closed[n : n + m])
            continue
        if columns == 1 or (rows > 1 and flow[row] <= flow[column]):
            node, root = row, column
            rows -= 1
        else:
            node, root = column, row
            columns -= 1
        flow[root] = max(flow[root] - flow[node], 0.0)
        closed[node], basis.parent[node] = _CLOSED, root
        order[rows + columns] = node

    # A node closes before its parent does, so the reverse order runs down the tree.
    basis.parent[root], basis.depth[root], basis.potential[root], flow[root] = _NONE, 0, 0, 0.0
    for position in range(1, n + m):
        node = order[position]
        parent = basis.parent[node]
        basis.depth[node] = basis.depth[parent] + 1
        edge = -cost[node * m + parent - n] if node < n else cost[parent * m + node - n]
        basis.potential[node] = basis.potential[parent] + edge
    for node in range(n + m):
        basis.child[node] = _NONE
    for node in range(n + m):
        if node != root:
            _attach(basis, node, basis.parent[node])


@step
def _least_difference(costs: Ints, potentials: Ints) -> int:
    least = np.int32(_CLOSED)
    for column in range(len(costs)):
        least = min(least, np.int32(costs[column] - potentials[column]))
    return int(least)


@step
def _pivot(basis: Basis, n: int, row: int, column: int, reduced_cost: int) -> None:
    """Bring the edge into the tree, push flow round the cycle that it closes, and drop an emptied edge."""
    parent, depth, flow = basis.parent, basis.depth, basis.flow
    # Flow falls on edges above rows on the row's side of the cycle, and above columns on the other.
    up_row, up_column = row, column
    row_limit = column_limit = np.inf
    row_leaving = column_leaving = _NONE
    while up_row != up_column:
        if depth[up_row] > depth[up_column]:
            if up_row < n and flow[up_row] < row_limit:
                row_limit, row_leaving = flow[up_row], up_row
            up_row = parent[up_row]
        else:
            if up_column >= n and flow[up_column] <= column_limit:
                column_limit, column_leaving = flow[up_column], up_column
            up_column = parent[up_column]
    pushed = min(row_limit, column_limit)
    if pushed > 0.0:
        for node, change in ((row, -pushed), (column, pushed)):
            while node != up_row:
                flow[node] += change if node < n else -change
                node = parent[node]

    if row_limit < column_limit:
        top, anchor, leaving, shift = row, column, row_leaving, -reduced_cost
    else:
        top, anchor, leaving, shift = column, row, column_leaving, reduced_cost
    node = top
    while anchor != leaving:
        above = parent[node]
        flow[node], pushed = pushed, flow[node]
        _detach(basis, node)
        _attach(basis, node, anchor)
        anchor, node = node, above
    _shift_subtree(basis, top, shift)


@step
def _shift_subtree(basis: Basis, top: int, shift: int) -> None:
    node = top
    while True:
        basis.potential[node] += shift
        basis.depth[node] = basis.depth[basis.parent[node]] + 1
        if basis.child[node] != _NONE:
            node = basis.child[node]
            continue
        while node != top and basis.next_sibling[node] == _NONE:
            node = basis.parent[node]
        if node == top:
            return
        node = basis.next_sibling[node]


@step
def _improve(basis: Basis, n: int, m: int, pivots: int) -> Status:
    """Price a few rows at a time and pivot on their best edge, until a full round finds none."""
    cost, potential = basis.rounded_cost, basis.potential
    column_potential = potential[n : n + m]
    block = min(n, 4 + n // 20)
    row, clean_rows = 0, 0
    while clean_rows < n:
        best, best_row = 0, _NONE
        for _ in range(block):
            reduced = _least_difference(cost[row * m : row * m + m], column_potential) + potential[row]
            if reduced < best:
                best, best_row = reduced, row
            row = row + 1 if row + 1 < n else 0
        if best_row == _NONE:
            clean_rows += block
            continue
        if pivots == 0:
            return Status.UNPROVEN
        column, costs, wanted = m, cost[best_row * m : best_row * m + m], best - potential[best_row]
        for position in range(m):
            column = min(column, position if np.int32(costs[position] - column_potential[position]) == wanted else m)
        _pivot(basis, n, best_row, n + column, best)
        pivots, clean_rows = pivots - 1, 0
    # Small potentials mean that no reduced cost overflowed, so they certify the optimum.
    for node in range(n + m):
        if abs(np.int64(potential[node])) > _LARGEST_POTENTIAL:
            return Status.UNPROVEN
    return Status.OPTIMAL


@step
def solve(basis: Basis, cost: Floats, n: int, m: int) -> tuple[float, Status]:
    """The least cost of moving `basis.flow[:n]` onto `basis.flow[n:n + m]`; both sides non-empty.

    `cost` is the n x m matrix, flattened by rows, finite and non-negative.
    """
    _round_costs(cost[: n * m], basis.rounded_cost)
    _start_greedily(basis, n, m)
    status = _improve(basis, n, m, _PIVOTS_PER_NODE * (n + m))
    total = 0.0
    for node in range(n + m):
        parent = basis.parent[node]
        if parent != _NONE:
            total += basis.flow[node] * cost[min(node, parent) * m + max(node, parent) - n]
    return total, status
