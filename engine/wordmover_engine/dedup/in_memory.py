"""The steps that find candidates, for texts that are few enough to need no shards."""

import numpy as np

from wordmover_engine.arrays import Array
from wordmover_engine.dedup.blocking import candidates_in, entries_of
from wordmover_engine.dedup.candidates import Reach, likeliest
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.recurrence import holdings_of, shared_passages


def candidates_among(corpus: Corpus) -> Array:
    model, rows = corpus.batch.context.model, np.arange(1, len(corpus.texts.groups) + 1, dtype=np.int32)
    reach = Reach.of(corpus.rule, model.spread)
    by_words = candidates_in(entries_of(corpus.texts, rows, model, reach), reach)
    by_passages, _ = shared_passages(holdings_of(corpus.texts, rows), reach.against)
    found = likeliest(np.concatenate([by_words, by_passages]), reach.most)
    for side in ("row", "other"):
        found[side] -= 1
    return found
