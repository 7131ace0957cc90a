"""How much two texts must share to be near, which is what an index can search for."""

import numpy as np

from wordmover_engine.arrays import Keys, owners_of
from wordmover_engine.dedup.candidates import SHORT_TRAVEL
from wordmover_engine.dedup.index import Weighted
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.table import Candidates
from wordmover_engine.metrics.vectors import vectors_of

# Between these numbers of words, the distances that unshared mass travels even out.
_TEXT_LENGTHS = (10, 50)
# Long texts that share less have more words to choose from, and find closer ones.
_MAX_DISTANCES, _LONG_TRAVEL = (0.5, 0.6), (0.98, 0.88)


def weighted_bags(batch: Batch, groups: Keys, rule: Rule) -> Weighted:
    """The bags to index, each with the mass that a near text must share with it."""
    bags, spread = batch.bags, batch.context.model.spread
    sizes = np.diff(bags.starts)
    mass, terms, keys = bags.mass, bags.words, batch.tokens.keys
    if rule.candidates is Candidates.SHARED_MASS:
        max_distance = rule.max_distance(spread) / spread
        travel = (SHORT_TRAVEL, float(np.interp(max_distance, _MAX_DISTANCES, _LONG_TRAVEL)))
        shares = 1 - max_distance / np.interp(sizes, _TEXT_LENGTHS, travel)
    else:
        # Unit vectors at cosine c share at least 1 - sqrt(1 - c^2) of their squares, so none is missed.
        mass = vectors_of(batch, "tfidf").data ** 2
        shares = np.full(len(sizes), 1 - np.sqrt(1 - (1 - rule.max_distance(spread)) ** 2))
    if groups.any():
        # A word is another term in each group, so no probe ever meets another group's texts.
        keys, numbers = np.unique(keys[terms] ^ (groups * np.uint64(3))[owners_of(bags.starts)], return_inverse=True)
        terms = numbers.astype(np.int32)
    return Weighted(bags.starts, terms, mass, keys, shares)
