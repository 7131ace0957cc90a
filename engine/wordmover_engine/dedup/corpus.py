"""The rows of one dedup run, with identical texts collapsed and numbered in keep order."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Doubles, Keys, Longs, owners_of
from wordmover_engine.dedup.index import Index, Weighted
from wordmover_engine.dedup.passage_index import PassageIndex
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.spelling import Spellings
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.metrics.scores import score_pairs
from wordmover_engine.metrics.statistics import word_frequencies
from wordmover_engine.metrics.table import Candidates, Method
from wordmover_engine.metrics.vectors import vectors_of
from wordmover_engine.prepared import Prepared
from wordmover_engine.transport.wmd import wmd
from wordmover_engine.verdict.judge import Judge

# The least that unshared mass travels on average, in pairs that matter. In a short text one close synonym
# can carry it all; in a long one the distances even out.
_TEXT_LENGTHS = (10, 50)
_SHORT_TRAVEL = 0.74
# Long texts that share less have more words to choose from, and find closer ones.
_MAX_DISTANCES, _LONG_TRAVEL = (0.5, 0.6), (0.98, 0.88)
# Where an encoder finds the pairs, only crowded texts use the index, and those share many words.
_CROWDED_SHARE = 0.3


class Settled(NamedTuple):
    """The leading rows of a run, whose clusters are already decided: the row each was kept under, and why."""

    kept: Longs
    distances: Doubles

    @classmethod
    def all_kept(cls, count: int) -> "Settled":
        return cls(np.arange(count), np.zeros(count))


def weighted_bags(batch: Batch, groups: Keys, rule: Rule) -> Weighted:
    """The bags to index, each with the mass that a near text must share with it."""
    bags, spread = batch.bags, batch.context.model.spread
    sizes = np.diff(bags.starts)
    mass, terms, keys = bags.mass, bags.words, batch.tokens.keys
    if rule.candidates is Candidates.SHARED_MASS:
        max_distance = rule.max_distance(spread) / spread
        travel = (_SHORT_TRAVEL, float(np.interp(max_distance, _MAX_DISTANCES, _LONG_TRAVEL)))
        shares = 1 - max_distance / np.interp(sizes, _TEXT_LENGTHS, travel)
    elif rule.candidates is Candidates.SHARED_SQUARES:
        # Unit vectors at cosine c share at least 1 - sqrt(1 - c^2) of their squares, so none is missed.
        mass = vectors_of(batch, "tfidf").data ** 2
        shares = np.full(len(sizes), 1 - np.sqrt(1 - (1 - rule.max_distance(spread)) ** 2))
    else:
        shares = np.full(len(sizes), _CROWDED_SHARE)
    if groups.any():
        # A word is another term in each group, so no probe ever meets another group's texts.
        keys, numbers = np.unique(keys[terms] ^ (groups * np.uint64(3))[owners_of(bags.starts)], return_inverse=True)
        terms = numbers.astype(np.int32)
    return Weighted(bags.starts, terms, mass, keys, shares)


class Corpus:
    def __init__(
        self, rows: Prepared, settled: Settled, rule: Rule, context: Context, keep_values: Array | None = None
    ) -> None:
        """Of the rows that are not settled, those with higher `keep_values` are kept first."""
        self.settled, self.rule, self.times = settled, rule, rows.times
        self.spread = context.model.spread
        self.max_distance = rule.max_distance(self.spread)
        order = _keep_order(rows, len(settled.kept), rule, keep_values)
        self.order = order[rows.identities[order] != b""]
        _, first, copy_of = np.unique(rows.identities[self.order], return_index=True, return_inverse=True)
        self.first_rows = self.order[np.sort(first)]
        self.text_of = np.full(len(rows.times), -1)
        self.text_of[self.order] = np.argsort(np.argsort(first))[copy_of]
        self.settled_texts = int((self.first_rows < len(settled.kept)).sum())

        distinct = rows.take(self.first_rows)
        self.groups, self._passages = distinct.groups, distinct.passages
        self.batch = distinct.batch(context)
        if rule.metric.is_fitted:
            self.batch.context = Context(context.model, context.settings, word_frequencies(self.batch.tokens))

    @cached_property
    def index(self) -> Index:
        return Index(weighted_bags(self.batch, self.groups, self.rule))

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.batch, self.rule, self.passages)

    @cached_property
    def passages(self) -> PassageIndex:
        return PassageIndex(self._passages)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.batch.tokens)

    def before(self, texts: Longs) -> Longs:
        """Each text is compared with the texts below this number."""
        return np.minimum(texts, self.settled_texts) if self.rule.against else texts

    def distances(self, left: Array, right: Array, far: bool = False) -> Doubles:
        """Exact up to `max_distance`. Beyond it they may be inf, unless `far`."""
        metric = self.rule.metric
        if metric.method is Method.TRANSPORT:
            return wmd(self.batch.bags, left, right, np.inf if far else self.max_distance, self.batch.workspace)
        return metric.as_distance(score_pairs(self.batch, metric, left, right))


def _keep_order(rows: Prepared, settled: int, rule: Rule, keep_values: Array | None) -> Longs:
    order = np.arange(len(rows.times) - settled)
    if rule.keep != "first":
        merit = rows.times if rule.keep == "newest" else np.fromiter(map(len, rows.texts), np.int64)
        order = np.argsort(-merit[settled:], kind="stable")
    if keep_values is not None:
        order = order[np.argsort(-keep_values[order], kind="stable")]
    return np.concatenate([np.arange(settled), settled + order])
