"""Some distinct texts of a dedup run, with the means to measure and judge their pairs."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from wordmover_engine.arrays import Array, Doubles
from wordmover_engine.dedup.recurrence import Recurrences
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.metrics.scores import score_pairs
from wordmover_engine.metrics.statistics import word_frequencies
from wordmover_engine.metrics.table import Method
from wordmover_engine.prepared import Prepared
from wordmover_engine.transport.bounds import MARGIN, lower_bounds
from wordmover_engine.transport.wmd import wmd
from wordmover_engine.verdict.judge import Judge


class Corpus:
    """`run_size` is the number of rows in the whole run. A metric that is fitted needs all of its texts here."""

    def __init__(
        self, texts: Prepared, rule: Rule, context: Context, recurrences: Recurrences | None = None, run_size: int = 0
    ) -> None:
        self.texts, self.rule, self.run_size = texts, rule, run_size
        self.recurrences = recurrences or Recurrences.none()
        self.max_distance = rule.max_distance(context.model.spread)
        self.batch = texts.batch(context)
        if rule.metric.is_fitted and not rule.in_collection:
            self.batch.context = replace(context, statistics=word_frequencies(self.batch.tokens))

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.batch, self.rule, self.recurrences)

    @property
    def pairs_read(self) -> int:
        return self.judge.scales.pairs_read if "judge" in vars(self) else 0

    def distances(self, left: Array, right: Array, limit: float = np.inf) -> Doubles:
        """Exact up to the limit, and beyond it perhaps inf. It is quickest if the pairs of a left text are together."""
        metric = self.rule.metric
        if not len(left):
            return np.empty(0)
        if metric.method is not Method.TRANSPORT:
            return metric.as_distance(score_pairs(self.batch, metric, left, right))
        bags, distances, possible = self.batch.bags, np.full(len(left), np.inf), np.ones(len(left), np.bool_)
        if limit < np.inf:
            possible = lower_bounds(bags, left.astype(np.int32), right.astype(np.int32)) <= limit + MARGIN
        distances[possible] = wmd(bags, left[possible], right[possible], limit, self.batch.workspace)
        return distances
