"""Euclidean distances between word vectors.

They are summed from differences. The usual sqrt(2 - 2 x dot) is off by up to 1e-3 for close vectors in
float32, and a BLAS product rounds differently for each shape of matrix.
"""

import numpy as np

from wordmover_engine.arrays import Floats, Ints
from wordmover_engine.compiled import summing_step


@summing_step
def fill_costs(vectors: Floats, rows: Ints, columns: Ints, cost: Floats) -> None:
    """Write the rows x columns matrix into `cost`, in tiles of 2 x 4 that stay in registers.

    At an edge a tile repeats the last word, and so writes the last cell again.
    """
    n, m = len(rows), len(columns)
    for i0 in range(0, n, 2):
        i1 = min(i0 + 1, n - 1)
        a0, a1 = vectors[rows[i0]], vectors[rows[i1]]
        for j0 in range(0, m, 4):
            j1, j2, j3 = min(j0 + 1, m - 1), min(j0 + 2, m - 1), min(j0 + 3, m - 1)
            b0, b1 = vectors[columns[j0]], vectors[columns[j1]]
            b2, b3 = vectors[columns[j2]], vectors[columns[j3]]
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = np.float32(0)
            for k in range(len(a0)):
                s00 += (a0[k] - b0[k]) ** 2
                s01 += (a0[k] - b1[k]) ** 2
                s02 += (a0[k] - b2[k]) ** 2
                s03 += (a0[k] - b3[k]) ** 2
                s10 += (a1[k] - b0[k]) ** 2
                s11 += (a1[k] - b1[k]) ** 2
                s12 += (a1[k] - b2[k]) ** 2
                s13 += (a1[k] - b3[k]) ** 2
            cost[i0 * m + j0], cost[i0 * m + j1], cost[i0 * m + j2], cost[i0 * m + j3] = s00, s01, s02, s03
            cost[i1 * m + j0], cost[i1 * m + j1], cost[i1 * m + j2], cost[i1 * m + j3] = s10, s11, s12, s13
    for cell in range(n * m):
        cost[cell] = np.sqrt(cost[cell])
