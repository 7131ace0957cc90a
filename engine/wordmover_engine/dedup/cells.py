"""Finding the texts whose vectors are near, without holding the corpus.

The space is cut into cells by k-means, and a vector goes to its nearest few. Only the vectors of one cell are compared,
so cells can be dealt out to any shards. A small corpus has one cell.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wordmover_engine.arrays import Array, Floats, Ints, Keys, Longs
from wordmover_engine.dedup.candidates import CANDIDATE, FULL_LIKENESS, Reach, likeliest
from wordmover_engine.dedup.rule import CELLS_FOR_EACH, Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.metrics.table import Method
from wordmover_engine.metrics.vectors import unit_rows

SAMPLED_FOR_EACH_CELL = 20
_ROUNDS = 5
# Vectors travel as bytes, which moves a cosine by far less than this.
_ROUNDING = 0.01
# A flood can fill one cell. Beyond this many vectors, a graph takes the place of comparing them all.
_LARGEST_FLAT, _LINKS = 20_000, 16


def _faiss() -> Any:
    import faiss

    faiss.omp_set_num_threads(1)
    return faiss


def least_cosine(rule: Rule, context: Context) -> float:
    """Of a near pair. In `combined`, the encoder's part alone must stay within the threshold."""
    distance, blend = rule.max_distance(context.model.spread), context.blend
    if rule.metric.method is not Method.BLEND:
        return 1 - distance
    return 1 - (distance * sum(blend) / blend[2]) ** 2 if distance * sum(blend) < blend[2] else -1.0


def member_type(dimensions: int) -> np.dtype[Any]:
    """That a row's vector is in a cell."""
    return np.dtype([("cell", "<i4"), ("row", "<i4"), ("group", "<u8"), ("vector", "i1", (dimensions,))])


def centres_of(sample: Floats, cells: int) -> Floats:
    if cells == 1:
        return np.zeros((1, sample.shape[1]), np.float32)
    means = _faiss().Kmeans(sample.shape[1], cells, niter=_ROUNDS, spherical=True, seed=0, min_points_per_centroid=1)
    means.train(unit_rows(sample))
    centres: Floats = means.centroids
    return centres


def members_of(vectors: Floats, groups: Keys, rows: Ints, centres: Floats) -> Array:
    """For the texts whose number in `rows` is not 0."""
    largest = np.abs(vectors).max(axis=1, initial=0, keepdims=True)
    wanted = np.flatnonzero((rows != 0) & (largest[:, 0] > 0))
    codes = (vectors[wanted] * (127 / largest[wanted])).round()
    count, faiss = min(CELLS_FOR_EACH, len(centres)), _faiss()
    # Sums of small whole numbers are exact, so no cell depends on how a product is blocked.
    coarse = (centres * (127 / np.abs(centres).max(initial=1e-9))).round().astype(np.float32)
    members = np.empty((len(wanted), count), member_type(centres.shape[1]))
    members["cell"] = faiss.knn(codes, coarse, count, faiss.METRIC_INNER_PRODUCT)[1]
    members["row"], members["group"] = rows[wanted, None], groups[wanted, None]
    members["vector"] = codes.astype(np.int8)[:, None]
    return members.ravel()


def candidates_in_cells(members: Array, least: float, reach: Reach) -> Array:
    """Among members that hold their cells whole. Each is likelier than any candidate by words."""
    found = [_near(members[block], least - _ROUNDING, reach) for block in _blocks(members)]
    return likeliest(np.concatenate([np.empty(0, CANDIDATE), *found]), reach.most)


def _blocks(members: Array) -> Iterator[Longs]:
    """The members of one cell and group, by their rows."""
    order = np.lexsort((members["row"], members["group"], members["cell"]))
    cuts = np.flatnonzero(np.diff(members["cell"][order]).astype(bool) | np.diff(members["group"][order]).astype(bool))
    starts = np.concatenate([[0], cuts + 1, [len(order)]])
    return (order[starts[block] : starts[block + 1]] for block in np.flatnonzero(np.diff(starts) > 1))


def _near(block: Array, least: float, reach: Reach) -> Array:
    rows, points, faiss = block["row"], unit_rows(block["vector"].astype(np.float32)), _faiss()
    first_own = int(rows.searchsorted(0))
    targets, dimensions = points[:first_own] if reach.against else points, points.shape[1]
    if first_own == len(rows) or not len(targets):
        return np.empty(0, CANDIDATE)
    is_large = len(targets) > _LARGEST_FLAT
    index = faiss.index_factory(dimensions, f"HNSW{_LINKS}" if is_large else "Flat", faiss.METRIC_INNER_PRODUCT)
    index.add(targets)
    # A row finds itself too, and later rows as well as earlier ones.
    cosines, places = index.search(points[first_own:], min(2 * reach.most + 1, len(targets)))
    own, others = np.broadcast_arrays(rows[first_own:, None], rows[places])
    near = (cosines >= least) & (places >= 0) & (own != others)
    found = np.zeros(near.sum(), CANDIDATE)
    found["row"], found["other"] = np.maximum(own, others)[near], np.minimum(own, others)[near]
    found["likeness"] = FULL_LIKENESS * (12 + 10 * cosines[near])
    return found
