"""What dedup makes of given pairs, each on its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.in_memory import candidates_among
from wordmover_engine.dedup.matching import near_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import Prepared, prepare_for_dedup
from wordmover_engine.verdict.verdict import IDENTICAL, Verdict


class Judged(NamedTuple):
    """`distance` is inf if a text has no words. `within` says whether dedup would take the pair up."""

    distance: float
    within: bool
    verdict: Verdict


def judge_pairs(pairs: Sequence[tuple[str, str]], rule: Rule, context: Context) -> list[Judged | None]:
    """None for a pair with an empty text."""
    texts = [text for pair in pairs for text in pair]
    rows = prepare_for_dedup(texts, context, encoding="document" if rule.metric.encodes_texts else None)
    _, firsts, text_of = np.unique(rows.identities, return_index=True, return_inverse=True)
    # It knows no recurring passages, so no pair learns what is boilerplate from the others.
    corpus = Corpus(rows.take(firsts), rule, context)
    left, right, has_texts = text_of[::2], text_of[1::2], (rows.identities != b"").reshape(-1, 2).all(axis=1)
    differing = np.flatnonzero((left != right) & has_texts)
    found: list[Judged | None] = [
        Judged(0.0, True, IDENTICAL) if same else None for same in (left == right) & has_texts
    ]
    distances = np.nan_to_num(corpus.distances(left[differing], right[differing]), nan=np.inf, posinf=np.inf)
    for pair, distance in zip(differing.tolist(), distances.tolist(), strict=True):
        within = distance <= corpus.max_distance or (
            rule.looks_further and _taken_up(rows.take(2 * pair + np.arange(2)), rule, context)
        )
        found[pair] = Judged(distance, within, corpus.judge.verdict(int(left[pair]), int(right[pair]), read=within))
    return found


def _taken_up(pair: Prepared, rule: Rule, context: Context) -> bool:
    corpus = Corpus(pair, rule, context)
    return bool(near_pairs(corpus, candidates_among(corpus)))
