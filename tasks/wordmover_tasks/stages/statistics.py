"""The stage that fits a job's statistics, once, so that no score depends on its shard."""

from collections.abc import Iterator

from wordmover_db import inputs
from wordmover_db.schema import Pair
from wordmover_engine.metrics.statistics import fit
from wordmover_engine.text.tokens import Tokens
from wordmover_tasks.reuse import STATISTICS
from wordmover_tasks.stages.pairs import CUT
from wordmover_tasks.work import Store, Work

_CHARACTERS_PER_READ = 2_000_000


def fit_statistics(work: Work) -> Store:
    is_cut = work.job.kind == "score" and not work.job.reference_count
    cut = map(Tokens.from_arrays, work.artifacts(CUT)) if is_cut else None
    return work.saving(STATISTICS, fit(work.options.used_metrics, _chunks(work), work.context, cut))


def _chunks(work: Work) -> Iterator[list[str]]:
    job = work.job
    table = work.table(reference=job.reference_count > 0)
    names = ("text_a", "text_b") if table is Pair else ("text",)
    start, size = 1, 50
    while start <= (job.reference_count or job.row_count):
        with work.database.read() as connection:
            columns = inputs.read_columns(connection, table, job.id, start, start + size, names)
        texts = [text for row in zip(*columns, strict=True) for text in row]
        yield texts
        start, size = (
            start + size,
            min(8 * size, size * _CHARACTERS_PER_READ // (sum(map(len, texts)) + size) + 1, 50_000),
        )
