"""The near pairs of a range of texts, each with its verdict."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Bools, Doubles, Ints, Longs
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex
from wordmover_engine.metrics.measures import space_of
from wordmover_engine.transport.bounds import MARGIN, lower_bounds

_QUERIES_AT_ONCE = 256
# With more earlier texts than this within reach, or to be measured, a text is crowded.
_MOST_NEAR = 400
_MOST_CANDIDATES = 2000


class Match(NamedTuple):
    """A text, and an earlier one within reach."""

    text: int
    earlier: int
    distance: float
    kind: str
    confidence: float
    reason: str


def near_pairs(
    corpus: Corpus, texts: Longs, exhaustive: ExhaustiveIndex | None = None
) -> tuple[Ints, Ints, Doubles, Longs]:
    """Pairs within reach and their distances, and the crowded texts, which are left to the cluster stage."""
    reach = corpus.rule.reach(corpus.spread)
    found = []
    for chunk in np.array_split(texts, len(texts) // _QUERIES_AT_ONCE + 1):
        if exhaustive:
            left, right = exhaustive.candidates(chunk, corpus.before(chunk), reach)
            crowded = np.zeros(len(chunk), np.bool_)
        elif corpus.rule.metric in ("wmd", "tfidf_cosine"):
            left, right, crowded = corpus.index.candidates(corpus.index.bags, chunk, corpus.before(chunk))
        else:
            left, right, crowded = _encoder_candidates(corpus, chunk, reach)
        if corpus.rule.metric == "wmd":
            possible = lower_bounds(corpus.batch.bags, left, right) <= reach + MARGIN
            left, right = left[possible], right[possible]
        distances = corpus.distances(left, right)
        near = (distances <= reach) & (corpus.groups[left] == corpus.groups[right])
        if not exhaustive:
            crowded |= np.bincount(np.searchsorted(chunk, left[near]), minlength=len(chunk)) > _MOST_NEAR
            near &= ~crowded[np.searchsorted(chunk, left)]
        found.append((left[near], right[near], distances[near], chunk[crowded]))
    left, right, distances, crowded_texts = map(np.concatenate, zip(*found, strict=True))
    return left, right, distances, crowded_texts


def _encoder_candidates(corpus: Corpus, texts: Longs, reach: float) -> tuple[Ints, Ints, Bools]:
    """By blocked matrix product. In `combined`, the encoder's part alone must stay within reach."""
    points, before = space_of(corpus.batch, "bert", "cosine").points, corpus.before(texts)
    size = before.max(initial=0)
    if corpus.rule.metric == "combined":
        blend = corpus.batch.context.blend
        reach = (reach * sum(blend) / blend[2]) ** 2 if reach * sum(blend) < blend[2] else 2.0
    close = points[texts] @ points[:size].T >= 1 - reach - 1e-4
    close &= np.arange(size) < before[:, None]
    if corpus.groups.any():
        close &= corpus.groups[:size] == corpus.groups[texts, None]
    crowded = close.sum(axis=1) > _MOST_CANDIDATES
    close[crowded] = False
    rows, right = np.nonzero(close)
    return texts[rows].astype(np.int32), right.astype(np.int32), crowded


def judged(corpus: Corpus, left: Ints, right: Ints, distances: Doubles) -> list[Match]:
    matches = []
    for text, earlier, distance in zip(left.tolist(), right.tolist(), distances.tolist(), strict=True):
        verdict = corpus.judge.verdict(earlier, text)
        matches.append(Match(text, earlier, distance, verdict.kind, verdict.confidence, verdict.reason))
    return matches
