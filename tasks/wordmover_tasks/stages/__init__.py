"""The stages by name. Each computes a shard's result and returns the function that stores it."""

from collections.abc import Callable

from wordmover_tasks.stages import cluster, corpus, match, pairs, statistics
from wordmover_tasks.work import Store, Work

STAGES: dict[str, Callable[[Work], Store]] = {
    "cut": pairs.cut,
    "fit": statistics.fit_statistics,
    "score": pairs.score,
    "align": pairs.align,
    "prepare": corpus.prepare_rows,
    "search": corpus.search,
    "matrix": corpus.matrix,
    "recall": match.recall_stored,
    "neighbours": match.list_neighbours,
    "match": match.match,
    "cluster": cluster.cluster,
}
# Their shards are ranges of rows that are worked on alone, so a row that crashes one can be singled out.
ROW_STAGES = ("cut", "score", "align", "prepare")
