"""From candidates to near pairs, each with its verdict."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.sieve import are_hopeless
from wordmover_engine.dedup.spelling import Spellings
from wordmover_engine.verdict.verdict import DUPLICATE, UNREAD, Verdict

_RELATED = ("covered", "overlap")
# For each text: the pairs that are weighed, those that are read, and the spared ones that are stored besides.
_MOST_WEIGHED, _MOST_READ, _MOST_SPARED = 6, 2, 3
# A few are enough, since a text is also judged against the rows that were kept for its duplicates.
_MOST_DUPLICATES = 3
# In a large corpus, reading the long shots would take half of the time, for a tenth of the duplicates.
_LARGE_CORPUS, _LONG_SHOT = 20_000, 0.35
# Enough for several pairs of each length.
_READ_AT_ONCE = 200
# What a read that finds a story's duplicate counts towards _MOST_READ.
_HIT_COST = 0.25
# Nobody reads the close calls of more rows than this. There, a pair that the sieve rejects is put in words only if
# it is a text's closest, and within this distance.
_SMALL_CORPUS, _VERY_CLOSE = 2_000, 0.2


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
    def of(cls, text: int, earlier: int, distance: float, verdict: Verdict) -> JudgedPair:
        covers = {"b": 1, "a": -1, None: 0}[verdict.fuller]
        return cls(text, earlier, distance, verdict.kind, verdict.confidence, verdict.reason, verdict.relation, covers)


class Near(NamedTuple):
    text: int
    distance: float
    earlier: int
    crowded: bool
    hopeless: bool


def near_pairs(corpus: Corpus, candidates: Array) -> list[Near]:
    """Of candidates that number the corpus's texts. They come by text, and then closest first."""
    groups, max_distance = corpus.texts.groups, corpus.max_distance
    candidates = candidates[groups[candidates["row"]] == groups[candidates["other"]]]
    left, right, crowded = candidates["row"], candidates["other"], candidates["crowded"]
    limits = np.full(len(left), max_distance)
    if corpus.rule.looks_further:
        spellings = corpus.batch.derived("spellings", lambda batch: Spellings(batch.tokens))
        limits[corpus.recurrences.are_excerpts(corpus.texts.passages, candidates) | spellings.alike(left, right)] = (
            np.inf
        )
    hopeless = are_hopeless(corpus, left, right) & (crowded | (corpus.run_size > _SMALL_CORPUS))
    limits[hopeless] = min(_VERY_CLOSE * corpus.batch.context.model.spread, max_distance)
    limits[hopeless & crowded] = -1
    distances = np.full(len(left), np.inf)
    for limit in np.unique(limits[limits >= 0]).tolist():
        distances[limits == limit] = corpus.distances(left[limits == limit], right[limits == limit], limit)
    near = np.flatnonzero((distances <= limits) & np.isfinite(distances))
    near = near[np.lexsort((right[near], distances[near], left[near]))]
    return list(
        map(Near, *(column[near].tolist() for column in (left, distances, right, crowded, hopeless)), strict=True)
    )


def judged(corpus: Corpus, near: list[Near]) -> list[JudgedPair]:
    """Each text's duplicates and closest calls."""
    pairs: list[JudgedPair] = []
    waiting: dict[Iterator[JudgedPair | Near], Near] = {}

    def advance(turn: Iterator[JudgedPair | Near]) -> None:
        for found in turn:
            if isinstance(found, Near):
                waiting[turn] = found
                return
            pairs.append(found)

    def read_for_the_waiting() -> None:
        corpus.judge.read_ahead((asked.earlier, asked.text) for asked in waiting.values())
        for turn in list(waiting):
            del waiting[turn]
            advance(turn)

    for _, its_own in groupby(near, attrgetter("text")):
        advance(_pairs_of(corpus, list(its_own)))
        if len(waiting) >= _READ_AT_ONCE:
            read_for_the_waiting()
    while waiting:
        read_for_the_waiting()
    return sorted(pairs)


def is_worth_reading(corpus: Corpus, verdict: Verdict) -> bool:
    picky = corpus.run_size > _LARGE_CORPUS and not corpus.rule.metric.uses_encoder
    return verdict.kind == UNREAD and corpus.rule.reads and verdict.confidence >= _LONG_SHOT * picky


def _pairs_of(corpus: Corpus, near: list[Near]) -> Iterator[JudgedPair | Near]:
    """A text's pairs are taken closest first, so a stricter threshold gives a part of the same verdicts.

    Before a pair is read, it is yielded as it came, so that the pairs of many texts can be read together.
    """
    judge, rule = corpus.judge, corpus.rule
    weighed, read, spared, duplicates = 0, 0.0, 0, 0
    for place, (text, distance, earlier, crowded, hopeless) in enumerate(near):
        # A text that is the same as one other goes, or follows that one. Only a window can come between them.
        is_settled = duplicates and rule.match == "same" and not rule.window_seconds
        has_enough = weighed >= _MOST_WEIGHED or (is_settled and judge.document(text).short)
        if (hopeless and place) or (has_enough and judge.needs_weighing(earlier, text)):
            continue
        if spared >= _MOST_SPARED and judge.numbers_conflict(earlier, text):
            continue
        verdict = judge.verdict(earlier, text)
        weighed += verdict.kind not in (DUPLICATE, "number", "date") or not (
            verdict.duplicate or judge.document(text).short
        )
        if read < _MOST_READ and not (crowded or is_settled) and is_worth_reading(corpus, verdict):
            yield near[place]
            verdict = judge.verdict(earlier, text, read=True)
            # One story has many rows, and the fuller of each two stays. So a hit earns more reading.
            read += _HIT_COST if verdict.duplicate and rule.match == "story" else 1
        elif verdict.kind != DUPLICATE:
            if crowded or verdict.kind == "unrelated" or (spared >= _MOST_SPARED and verdict.relation not in _RELATED):
                continue
            spared += 1
        yield JudgedPair.of(text, earlier, distance, verdict)
        duplicates += verdict.duplicate and not verdict.fuller
        if duplicates >= _MOST_DUPLICATES and rule.guards and not rule.window_seconds:
            return
