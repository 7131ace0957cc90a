"""A dedup job's corpus as a process holds it, and the row numbers that the database knows it by."""

from typing import NamedTuple

import numpy as np

from wordmover_db import inputs
from wordmover_db.schema import InputText
from wordmover_engine.arrays import Array, Longs
from wordmover_engine.dedup.collection import Segment
from wordmover_engine.dedup.corpus import Corpus, Settled
from wordmover_engine.prepared import Prepared, join
from wordmover_tasks.options import DedupOptions
from wordmover_tasks.stages.corpus import prepared_parts
from wordmover_tasks.work import Work

RECALLED = "recalled"


class DedupRun(NamedTuple):
    """`numbers` gives each row of `rows` its row number; a settled row's is negative.

    In a collection, a new row's position is `base` plus its number, and `resent` rows are stored already.
    """

    corpus: Corpus
    rows: Prepared
    numbers: Longs
    base: int
    resent: Longs

    def number_of_text(self, texts: Array) -> Longs:
        numbers: Longs = self.numbers[self.corpus.first_rows[texts]]
        return numbers

    def text_of_number(self, numbers: Array) -> Longs:
        order = np.argsort(self.numbers)
        texts: Longs = self.corpus.text_of[order[np.searchsorted(self.numbers, numbers, sorter=order)]]
        return texts


def dedup_run(work: Work) -> DedupRun:
    return work.remember("dedup", lambda: _load(work))


def _load(work: Work) -> DedupRun:
    job = work.job
    earlier = prepared_parts(work, reference=True)
    settled, positions = Settled.all_kept(job.reference_count), np.arange(1, job.reference_count + 1)
    base, resent = 0, np.empty(0, np.int64)
    if job.collection:
        [arrays] = work.artifacts(RECALLED)
        base, resent = int(arrays["base"]), arrays["resent"]
        if "positions" in arrays:
            stored = Segment.from_arrays(arrays, work.context)
            earlier, settled, positions = [stored.rows], stored.settled(), stored.positions
    rows = join(earlier + prepared_parts(work, reference=False))
    rows.identities[len(positions) + resent - 1] = b""
    rule = work.options_as(DedupOptions).rule(against=job.reference_count > 0)
    numbers = np.concatenate([-positions, np.arange(1, job.row_count + 1)])
    return DedupRun(Corpus(rows, settled, rule, work.context, _keep_values(work)), rows, numbers, base, resent)


def _keep_values(work: Work) -> Array | None:
    """A row without one comes last."""
    if not work.options_as(DedupOptions).keep_by:
        return None
    with work.database.read() as connection:
        [values] = inputs.read_columns(connection, InputText, work.job.id, 1, work.job.row_count + 1, ["keep_value"])
    return np.array([value or "-inf" for value in values], np.longdouble)
