"""The near pairs of a range of texts, each with its verdict."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools, Doubles, Ints, Longs
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.crowding import MOST_CANDIDATES, MOST_NEAR
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex
from wordmover_engine.metrics.measures import space_of
from wordmover_engine.metrics.table import BERT_COSINE, Candidates, Method
from wordmover_engine.transport.bounds import MARGIN, lower_bounds
from wordmover_engine.verdict.verdict import DUPLICATE, UNREAD, Verdict

# Enough to amortise a kernel call, and few enough that their candidates fit in memory.
_QUERIES_AT_ONCE = 256
_RELATED = ("covered", "overlap")
# For each text: the pairs that are weighed, those that are read, and the spared ones that are stored besides.
_MOST_WEIGHED, _MOST_READ, _MOST_SPARED = 6, 2, 3
# In a large corpus, reading the long shots would take half of the time, for a tenth of the duplicates.
_LARGE_CORPUS, _LONG_SHOT = 20_000, 0.35
# What a read that finds a story's duplicate counts towards _MOST_READ.
_HIT_COST = 0.25
# A long text is compared with this many of its near texts, since each comparison costs far more.
_CLOSEST_LONG, _EARLIEST_LONG = 12, 4
# From this many distinct words, an exact distance costs far more than its bound.
_COSTLY_WORDS, _MOST_SOLVED = 30, 4 * _CLOSEST_LONG


class JudgedPair(NamedTuple):
    """A text, and an earlier one that is near."""

    text: int
    earlier: int
    distance: float
    kind: str
    confidence: float
    reason: str
    relation: str | None
    # 1 if the text covers the earlier one, -1 if that covers the text, else 0.
    covers: int

    @classmethod
    def of(cls, text: int, earlier: int, distance: float, verdict: Verdict) -> "JudgedPair":
        covers = {"b": 1, "a": -1, None: 0}[verdict.fuller]
        return cls(text, earlier, distance, verdict.kind, verdict.confidence, verdict.reason, verdict.relation, covers)


class NearPairs(NamedTuple):
    """Each of `texts` is near the one of `earlier` at its place. `crowded` texts are left to the cluster stage."""

    texts: Array
    earlier: Array
    distances: Doubles
    crowded: Longs


def near_pairs(corpus: Corpus, texts: Longs, exhaustive: ExhaustiveIndex | None = None) -> NearPairs:
    max_distance = corpus.max_distance
    found = []
    for chunk in np.array_split(texts, len(texts) // _QUERIES_AT_ONCE + 1):
        if exhaustive:
            left, right = exhaustive.candidates(chunk, corpus.before(chunk), max_distance)
            crowded = np.zeros(len(chunk), np.bool_)
        elif corpus.rule.candidates is not Candidates.ENCODER:
            left, right, crowded = corpus.index.candidates(corpus.index.bags, chunk, corpus.before(chunk))
        else:
            left, right, crowded = _encoder_candidates(corpus, chunk, max_distance)
        candidates = left, right
        if corpus.rule.metric.method is Method.TRANSPORT:
            bounds = lower_bounds(corpus.batch.bags, left, right)
            possible = bounds <= max_distance + MARGIN
            if not exhaustive:
                possible[possible] = _worth_solving(corpus, left[possible], right[possible], bounds[possible])
            left, right = left[possible], right[possible]
        distances = corpus.distances(left, right)
        near = (distances <= max_distance) & (corpus.groups[left] == corpus.groups[right])
        if not exhaustive:
            crowded |= np.bincount(np.searchsorted(chunk, left[near]), minlength=len(chunk)) > MOST_NEAR
            near &= ~crowded[np.searchsorted(chunk, left)]
        found.append(NearPairs(left[near], right[near], distances[near], chunk[crowded]))
        if corpus.rule.looks_further:
            further = _further(corpus, chunk[~crowded], candidates, (left[near], right[near]))
            found.append(NearPairs(*further, chunk[:0]))
    return NearPairs(*map(np.concatenate, zip(*found, strict=True)))


def _worth_solving(corpus: Corpus, left: Array, right: Array, bounds: Array) -> Bools:
    """Of a long text's pairs, only a few are judged. So only its likeliest and earliest get an exact distance."""
    starts = corpus.batch.bags.starts
    wanted: Bools = starts[left + 1] - starts[left] < _COSTLY_WORDS
    for merit, most in ((bounds, _MOST_SOLVED), (right, 2 * _EARLIEST_LONG)):
        order = np.lexsort((right, merit, left))
        wanted[order[np.arange(len(order)) - np.searchsorted(left[order], left[order]) < most]] = True
    return wanted


def _further(
    corpus: Corpus, texts: Longs, candidates: tuple[Array, Array], near: tuple[Array, Array]
) -> tuple[Longs, Longs, Doubles]:
    """The pairs beyond `max_distance` that share passages, or are spelled almost alike."""
    total = len(corpus.first_rows)

    def numbered(left: Array, right: Array) -> Longs:
        pairs: Longs = left.astype(np.int64) * total + right
        return pairs

    alike = corpus.spellings.alike(*candidates)
    excerpts = corpus.passages.candidates(texts, corpus.before(texts))
    pairs = np.concatenate([numbered(*excerpts), numbered(candidates[0][alike], candidates[1][alike])])
    left, right = np.divmod(np.setdiff1d(pairs, numbered(*near)), total)
    wanted = (corpus.groups[left] == corpus.groups[right]) & np.isin(left, texts)
    distances = corpus.distances(left[wanted], right[wanted], far=True)
    measured = np.isfinite(distances)
    return left[wanted][measured], right[wanted][measured], distances[measured]


def _encoder_candidates(corpus: Corpus, texts: Longs, max_distance: float) -> tuple[Ints, Ints, Bools]:
    """By blocked matrix product. In `combined`, the encoder's part alone must stay within `max_distance`."""
    assert BERT_COSINE.vectors
    assert BERT_COSINE.measure
    points, before = space_of(corpus.batch, BERT_COSINE.vectors, BERT_COSINE.measure).points, corpus.before(texts)
    size = before.max(initial=0)
    if corpus.rule.metric.method is Method.BLEND:
        blend = corpus.batch.context.blend
        max_distance = (max_distance * sum(blend) / blend[2]) ** 2 if max_distance * sum(blend) < blend[2] else 2.0
    close = points[texts] @ points[:size].T >= 1 - max_distance - 1e-4
    close &= np.arange(size) < before[:, None]
    if corpus.groups.any():
        close &= corpus.groups[:size] == corpus.groups[texts, None]
    crowded = close.sum(axis=1) > MOST_CANDIDATES
    close[crowded] = False
    rows, right = np.nonzero(close)
    return texts[rows].astype(np.int32), right.astype(np.int32), crowded


def judged(corpus: Corpus, near: NearPairs) -> tuple[list[JudgedPair], int]:
    """Each text's duplicates and closest calls, and how many pairs were read."""
    if not len(near.texts):
        return [], 0
    read_before = corpus.judge.scales.pairs_read
    by_text: dict[int, list[_Neighbour]] = defaultdict(list)
    order = np.lexsort((near.earlier, near.distances, near.texts))
    neighbours = map(_Neighbour, near.distances[order].tolist(), near.earlier[order].tolist())
    for text, neighbour in zip(near.texts[order].tolist(), neighbours, strict=True):
        by_text[text].append(neighbour)
    pairs = [pair for text, its_own in by_text.items() for pair in _pairs_of(corpus, text, its_own)]
    return pairs, corpus.judge.scales.pairs_read - read_before


class _Neighbour(NamedTuple):
    distance: float
    text: int


def _pairs_of(corpus: Corpus, text: int, near: list[_Neighbour]) -> Iterator[JudgedPair]:
    """Its pairs are taken closest first, so a stricter threshold gives a part of the same verdicts."""
    judge, weighed, read, spared = corpus.judge, 0, 0.0, 0
    least = _LONG_SHOT if len(corpus.first_rows) > _LARGE_CORPUS and not corpus.rule.metric.uses_encoder else 0
    if corpus.rule.guards and not judge.document(text).short:  # The earliest are the likeliest to be kept.
        near = near[:_CLOSEST_LONG] + sorted(sorted(near[_CLOSEST_LONG:], key=attrgetter("text"))[:_EARLIEST_LONG])
    for distance, earlier in near:
        if weighed >= _MOST_WEIGHED and judge.needs_weighing(earlier, text):
            continue
        if spared >= _MOST_SPARED and judge.numbers_conflict(earlier, text):
            continue
        verdict = judge.verdict(earlier, text)
        weighed += verdict.kind not in (DUPLICATE, "number", "date")
        if verdict.kind == UNREAD and read < _MOST_READ and corpus.rule.reads and verdict.confidence >= least:
            verdict = judge.verdict(earlier, text, read=True)
            # One story has many rows, and only a pair with the kept one lets a row go. So a hit earns more reading.
            read += _HIT_COST if verdict.duplicate and corpus.rule.match == "story" else 1
        elif verdict.kind != DUPLICATE:
            if verdict.kind == "unrelated" or (spared >= _MOST_SPARED and verdict.relation not in _RELATED):
                continue
            spared += 1
        yield JudgedPair.of(text, earlier, distance, verdict)
