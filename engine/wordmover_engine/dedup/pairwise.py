"""What dedup makes of given pairs, each on its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover_engine.dedup.corpus import Corpus, Settled
from wordmover_engine.dedup.matching import near_pairs
from wordmover_engine.dedup.passage_index import PassageIndex, PassageKeys
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import Prepared, prepare_for_dedup
from wordmover_engine.verdict.judge import Judge
from wordmover_engine.verdict.verdict import IDENTICAL, Verdict


class Judged(NamedTuple):
    """`distance` is inf if a text has no words. `within` says whether dedup would take the pair up."""

    distance: float
    within: bool
    verdict: Verdict


def judge_pairs(pairs: Sequence[tuple[str, str]], rule: Rule, context: Context) -> list[Judged | None]:
    """None for a pair with an empty text."""
    rows = prepare_for_dedup([text for pair in pairs for text in pair], context, encode=rule.metric.encodes_texts)
    corpus = Corpus(rows, Settled.all_kept(0), rule, context)
    left, right = corpus.text_of[::2], corpus.text_of[1::2]
    differing = np.flatnonzero((left != right) & (left >= 0) & (right >= 0))
    found: list[Judged | None] = [
        Judged(0.0, True, IDENTICAL) if same else None for same in (left == right) & (left >= 0)
    ]
    distances = np.nan_to_num(corpus.distances(left[differing], right[differing], far=True), nan=np.inf, posinf=np.inf)
    # With no passages on record, no pair learns what is boilerplate from the others.
    judge = Judge(corpus.batch, rule, PassageIndex(PassageKeys.none(0)))
    for pair, distance in zip(differing.tolist(), distances.tolist(), strict=True):
        within = distance <= corpus.max_distance or (
            rule.looks_further and _taken_up(rows.take(2 * pair + np.arange(2)), rule, context)
        )
        found[pair] = Judged(distance, within, judge.verdict(int(left[pair]), int(right[pair]), read=within))
    return found


def _taken_up(pair: Prepared, rule: Rule, context: Context) -> bool:
    return len(near_pairs(Corpus(pair, Settled.all_kept(0), rule, context), np.array([1])).texts) > 0
