"""The stages that fit a job's statistics, once, so that no score depends on its shard."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from wordmover_db import inputs
from wordmover_db.schema import STATISTICS, InputPair
from wordmover_engine.arrays import Floats
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.statistics import fit
from wordmover_engine.text.tokens import Tokens
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.preparing import unpacked
from wordmover_tasks.running.work import Pairs, Work

_CUT = "cut"
_CHARACTERS_PER_READ = 2_000_000


def cut_pairs(work: Work) -> Store:
    """Statistics need every text's words before any score does. Cutting them here is parallel, and done once."""
    return work.saving(_CUT, Batch(work.pairs().texts, work.context).tokens.to_arrays())


def already_cut(work: Work, pairs: Pairs) -> Tokens | None:
    """After a crash, either stage may have been split, or have left a row out."""
    stored = map(Tokens.from_arrays, work.artifacts(_CUT, work.rows.start) if work.context.statistics else ())
    fitting = (tokens for tokens in stored if len(tokens.starts) == len(pairs.texts) + 1)
    return None if any(pairs.problems) else next(fitting, None)


def fit_statistics(work: Work) -> Store:
    with work.database.read() as connection:
        is_cut = bool(inputs.artifact_parts(connection, work.job.id, _CUT))
    cut = map(Tokens.from_arrays, work.artifacts(_CUT)) if is_cut else None
    vectors_at = partial(_own_vectors, work) if work.options.expected.vectors else None
    return work.saving(STATISTICS, fit(work.options.used_metrics, _chunks(work), work.context, cut, vectors_at))


def _own_vectors(work: Work, texts: list[int]) -> Floats:
    table = work.input_table(reference=work.job.reference_count > 0)
    sides = 2 if table is InputPair else 1
    rows, places = np.unique(np.array(texts) // sides + 1, return_inverse=True)
    with work.database.read() as connection:
        [cells] = inputs.read_rows(connection, table, work.job.id, rows.tolist(), ["vector"])
    vectors: Floats = unpacked(cells, sides * work.dimensions).reshape(len(rows), sides, -1)[
        places, np.array(texts) % sides
    ]
    return vectors


def _chunks(work: Work) -> Iterator[list[str]]:
    job = work.job
    table = work.input_table(reference=job.reference_count > 0)
    names = ("text_a", "text_b") if table is InputPair else ("text",)
    start, size = 1, 50
    while start <= (job.reference_count or job.row_count):
        with work.database.read() as connection:
            columns = inputs.read_columns(connection, table, job.id, range(start, start + size), names)
        texts = [text for row in zip(*columns, strict=True) for text in row]
        yield texts
        start, size = (
            start + size,
            min(8 * size, size * _CHARACTERS_PER_READ // (sum(map(len, texts)) + size) + 1, 50_000),
        )
