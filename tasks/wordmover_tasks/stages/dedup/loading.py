"""The texts that a shard measures and judges."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Ints
from wordmover_engine.dedup.corpus import Corpus
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.candidates import recurrences_of, rule_of
from wordmover_tasks.stages.dedup.copies import are_distinct
from wordmover_tasks.stages.dedup.texts import parts_of, recalled, texts_of


class Loaded(NamedTuple):
    """`signed` has the number of each text's row, rising."""

    corpus: Corpus
    signed: Array

    def texts_of(self, signed: Array) -> Ints:
        return self.signed.searchsorted(signed).astype(np.int32)


def loaded(work: Work, *needed: Array) -> Loaded:
    """At least the texts of these rows. A rule that searches the whole corpus gets all."""
    if not rule_of(work).searches_whole:
        return _load(work, np.unique(np.concatenate(needed)))

    def whole() -> Loaded:
        earlier = [-stored.positions] if (stored := recalled(work).stored) else []
        every = np.sort(np.concatenate([*earlier, *(part.signed for part in parts_of(work))]))
        return _load(work, every[are_distinct(work, every)])

    return work.remember("corpus", whole)


def _load(work: Work, signed: Array) -> Loaded:
    size = work.job.row_count + work.job.reference_count
    return Loaded(Corpus(texts_of(work, signed), rule_of(work), work.context, recurrences_of(work), size), signed)
