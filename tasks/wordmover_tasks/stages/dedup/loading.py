"""Preparing the records of a dedup job, and its whole corpus as a process holds it."""

from typing import NamedTuple

import numpy as np

from wordmover_db import inputs
from wordmover_db.schema import InputText
from wordmover_engine import strings
from wordmover_engine.arrays import Array, Longs
from wordmover_engine.dedup.collection import Segment
from wordmover_engine.dedup.corpus import Corpus, Settled
from wordmover_engine.prepared import Prepared, join, prepare_for_dedup, stored_for_dedup
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.numbering import Numbering
from wordmover_tasks.stages.prepare import artifact_of, texts_of

RECALLED = "recalled"


def prepare_records(work: Work) -> Store:
    groups, times = work.columns("group_key", "time")
    prepared = prepare_for_dedup(
        texts_of(work),
        work.context,
        None if groups[0] is None else strings.keys_of(strings.pack(groups)),
        None if times[0] is None else np.array(times),
        work.options.used_metrics[0].encodes_texts,
    )
    return work.saving(artifact_of(work.span.reference), prepared.to_arrays())


def prepared_parts(work: Work, reference: bool) -> list[Prepared]:
    return [stored_for_dedup(arrays, work.context) for arrays in work.artifacts(artifact_of(reference))]


class Loaded(NamedTuple):
    """`resent` has the numbers of the rows that the collection holds already."""

    corpus: Corpus
    rows: Prepared
    numbering: Numbering
    resent: Longs


def loaded(work: Work) -> Loaded:
    return work.remember("dedup", lambda: _load(work))


def _load(work: Work) -> Loaded:
    job, resent = work.job, np.empty(0, np.int64)
    earlier, settled = prepared_parts(work, reference=True), Settled.all_kept(job.reference_count)
    numbering = Numbering(np.arange(1, job.reference_count + 1), job.row_count)
    if job.collection:
        [arrays] = work.artifacts(RECALLED)
        resent, positions = arrays["resent"], arrays.get("positions", np.empty(0, np.int64))
        numbering = Numbering(positions, job.row_count, in_collection=True, last_position=int(arrays["base"]))
        if "positions" in arrays:
            stored = Segment.from_arrays(arrays, work.context)
            earlier, settled = [stored.rows], stored.settled()
    rows = join(earlier + prepared_parts(work, reference=False))
    rows.identities[numbering.own_array_rows[resent - 1]] = b""
    rule = work.options_as(DedupOptions).rule(against=job.reference_count > 0)
    return Loaded(Corpus(rows, settled, rule, work.context, _keep_values(work)), rows, numbering, resent)


def _keep_values(work: Work) -> Array | None:
    """A row without one comes last."""
    if not work.options_as(DedupOptions).keep_by:
        return None
    with work.database.read() as connection:
        every_row = range(1, work.job.row_count + 1)
        [values] = inputs.read_columns(connection, InputText, work.job.id, every_row, ["keep_value"])
    return np.array([value or "-inf" for value in values], np.longdouble)
