"""Where a few new rows would stand among stored ones. It takes the steps of a dedup job, in one process."""

import numpy as np

from wordmover_engine.arrays import Longs
from wordmover_engine.collection.segment import Segment
from wordmover_engine.dedup.clusters import Outcome, Rows, Settled, form_clusters
from wordmover_engine.dedup.components import components_of
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.in_memory import duplicates_among
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import Prepared, join


def place(stored: Segment, new: Prepared, keep_order: Longs, rule: Rule, context: Context) -> Outcome:
    """`stored` has whole clusters. The outcome numbers its rows from 0, and then the new ones."""
    rows, settled = join([stored.rows, new]), len(stored.positions)
    numbers: dict[bytes, int] = {}
    text_of = np.array([numbers.setdefault(identity, len(numbers)) for identity in rows.identities.tolist()], np.int32)
    has_copies, stored_texts = len(numbers) < len(text_of), int(text_of[:settled].max(initial=-1)) + 1
    firsts = np.unique(text_of, return_index=True)[1]
    corpus = Corpus(rows.take(firsts) if has_copies else rows, rule, context, run_size=len(keep_order))
    pairs = duplicates_among(corpus, stored_texts) if stored_texts < len(numbers) else []
    if not (pairs or has_copies):
        return Outcome()
    kept = stored.positions.searchsorted(stored.clusters)
    left = np.array([*text_of[:settled], *(pair.text for pair in pairs)], np.int32)
    right = np.array([*text_of[kept], *(pair.earlier for pair in pairs)], np.int32)
    components, order = components_of(len(numbers), left, right), np.append(np.arange(settled), settled + keep_order)
    return form_clusters(
        corpus,
        Rows(text_of, components[text_of], rows.times, order, Settled(kept, stored.distances, stored.vouched)),
        pairs,
    )
