"""The steps of dedup that find and judge pairs, for texts that are few enough to need no shards."""

import numpy as np

from wordmover_engine.arrays import Array, Ints
from wordmover_engine.dedup import cells
from wordmover_engine.dedup.blocking import candidates_in, entries_of
from wordmover_engine.dedup.candidates import Reach, likeliest, merged
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.matching import JudgedPair, judged, near_pairs
from wordmover_engine.dedup.recurrence import Recurrences, holdings_of, shared_passages
from wordmover_engine.dedup.whole import WholeSearch
from wordmover_engine.metrics.table import Candidates
from wordmover_engine.verdict.verdict import DUPLICATE


def candidates_among(corpus: Corpus, settled: int = 0) -> Array:
    """The first `settled` texts are not compared with each other. The corpus learns which passages recur."""
    texts, rule, context = corpus.texts, corpus.rule, corpus.batch.context
    rows: Ints = np.arange(-settled, len(texts.groups) - settled, dtype=np.int32)
    rows[settled:] += 1
    reach = Reach.of(rule, context.model.spread, corpus.run_size)
    found = [candidates_in(entries_of(texts, rows, context.model, reach), reach)]
    if len(texts.passages.keys):
        by_passages, recurring = shared_passages(holdings_of(texts, rows), reach.against)
        corpus.recurrences = Recurrences(recurring, lambda holders: texts.passages.take(rows.searchsorted(holders)))
        found.append(by_passages)
    if rule.candidates is Candidates.ENCODER:
        members = cells.members_of(texts.encoded, texts.groups, rows, cells.centres_of(texts.encoded, 1))
        found.append(cells.candidates_in_cells(members, cells.least_cosine(rule, context), reach))
    chosen = likeliest(np.concatenate(found), reach.most) if len(found) > 1 else found[0]
    for side in ("row", "other"):
        chosen[side] = rows.searchsorted(chosen[side])
    if rule.searches_whole:
        chosen = merged(np.concatenate([chosen, WholeSearch(corpus, settled).candidates(np.flatnonzero(rows > 0))]))
    return chosen


def duplicates_among(corpus: Corpus, settled: int = 0) -> list[JudgedPair]:
    candidates = candidates_among(corpus, settled)
    pairs = judged(corpus, near_pairs(corpus, candidates)) if len(candidates) else []
    return [pair for pair in pairs if pair.kind == DUPLICATE]
