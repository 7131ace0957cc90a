"""Comparing long texts passage by passage: each passage is matched with its nearest on the other side."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.metrics.table import Metric
from wordmover_engine.reports import PassageMatch
from wordmover_engine.search import nearest
from wordmover_engine.text.splitting import Unit, split
from wordmover_engine.verdict.verdict import Side


class _Passage(NamedTuple):
    side: Side
    start: int
    stop: int
    text: str


def match_passages(text_a: str, text_b: str, unit: Unit, metric: Metric, context: Context) -> list[PassageMatch]:
    first, second = _passages("a", text_a, unit), _passages("b", text_b, unit)
    passages = first + second
    if not (first and second):
        return list(map(_matched, passages))
    batch = Batch([passage.text for passage in passages], context)
    of_a, of_b = range(len(first)), range(len(first), len(passages))
    found = [*nearest(batch, metric, np.array(of_a), of_b, 1), *nearest(batch, metric, np.array(of_b), of_a, 1)]
    matches = []
    for number, (passage, best) in enumerate(zip(passages, found, strict=True)):
        if len(best.texts):
            other = int(best.texts[0])
            matches.append(
                _matched(passage, passages[other], float(best.distances[0]), found[other].texts.tolist() == [number])
            )
        else:
            matches.append(_matched(passage))
    return matches


def _passages(side: Side, text: str, unit: Unit) -> list[_Passage]:
    return [_Passage(side, start, stop, text[start:stop]) for start, stop in split(text, unit)]


def _matched(
    own: _Passage, other: _Passage | None = None, distance: float | None = None, mutual: bool = False
) -> PassageMatch:
    return PassageMatch(
        side=own.side,
        start=own.start,
        stop=own.stop,
        text=own.text,
        match_start=other.start if other else None,
        match_stop=other.stop if other else None,
        match_text=other.text if other else None,
        distance=distance,
        mutual=mutual,
    )
