"""Preparing a corpus, and the stages that compare its texts with each other or with queries."""

from itertools import repeat
from typing import Any

import numpy as np

from wordmover_db.schema import PREPARED, PREPARED_REFERENCE, Cell, Neighbour
from wordmover_engine import strings
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.names import uses_encoder
from wordmover_engine.metrics.scores import score_pairs
from wordmover_engine.prepared import Prepared, join, prepare, prepare_for_dedup, stored_for_dedup
from wordmover_engine.search import nearest
from wordmover_tasks.options import DedupOptions, SearchOptions
from wordmover_tasks.work import Store, Work, inserting, nullable


def _artifact(reference: bool) -> str:
    return PREPARED_REFERENCE if reference else PREPARED


def prepare_rows(work: Work) -> Store:
    written, records, problems, groups, times = work.columns("text", "record", "problem", "group_key", "time")
    metric = work.options.used_metrics[0]
    texts = [
        "" if problem else record or text for text, record, problem in zip(written, records, problems, strict=True)
    ]
    encode = uses_encoder(metric) and metric != "bert_wmd"
    if isinstance(work.options, DedupOptions):
        group_keys = None if groups[0] is None else strings.keys_of(strings.pack(groups))
        prepared = prepare_for_dedup(
            texts, work.context, group_keys, None if times[0] is None else np.array(times), encode
        )
    else:
        prepared = prepare(texts, work.context, encode)
    return work.saving(_artifact(work.span.reference), prepared.to_arrays())


def prepared_parts(work: Work, reference: bool) -> list[Prepared]:
    parts = work.artifacts(_artifact(reference))
    if isinstance(work.options, DedupOptions):
        return [stored_for_dedup(arrays, work.context) for arrays in parts]
    return list(map(Prepared.from_arrays, parts))


def _batch(work: Work) -> Batch:
    """The reference rows, then the input rows."""
    return work.remember(
        "batch", lambda: join(prepared_parts(work, True) + prepared_parts(work, False)).batch(work.context)
    )


def search(work: Work) -> Store:
    options, size = work.options_as(SearchOptions), work.job.reference_count
    queries = work.part_of(size, size + work.job.row_count)
    rows: list[tuple[Any, ...]] = []
    for query, found in zip(
        queries.tolist(), nearest(_batch(work), options.metric, queries, range(size), options.k), strict=True
    ):
        ranked = zip(range(1, options.k + 1), (found.texts + 1).tolist(), found.distances.tolist(), strict=False)
        # A query without words finds nothing, and says so in a row of rank 0.
        rows += [(work.job.id, query - size + 1, *hit) for hit in list(ranked) or [(0, None, None)]]
    return inserting(Neighbour, rows)


def matrix(work: Work) -> Store:
    """Every metric is symmetric, so a shard computes some rows of one triangle and stores both."""
    left, right = np.tril_indices(work.job.row_count)
    mine = left % work.span.stop == work.span.start
    left, right = left[mine], right[mine]
    values = score_pairs(_batch(work), work.options.used_metrics[0], left, right)
    mirrored = left != right
    rows, columns = np.concatenate([left, right[mirrored]]) + 1, np.concatenate([right, left[mirrored]]) + 1
    order = np.lexsort((columns, rows))
    cells = nullable(np.concatenate([values, values[mirrored]])[order])
    return inserting(Cell, list(zip(repeat(work.job.id), rows[order].tolist(), columns[order].tolist(), cells)))
