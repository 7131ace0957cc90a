"""Comparing long texts passage by passage: each passage is matched with its nearest on the other side."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.search import nearest
from wordmover_engine.text.splitting import Unit, split


class PassageMatch(NamedTuple):
    """A passage of side `a` or `b`, and the nearest passage of the other side. Spans count characters."""

    side: str
    start: int
    stop: int
    text: str
    match_start: int | None
    match_stop: int | None
    match_text: str | None
    distance: float | None
    mutual: bool


def match_passages(text_a: str, text_b: str, unit: Unit, metric: str, context: Context) -> list[PassageMatch]:
    passages = [
        (side, start, end, text[start:end])
        for side, text in (("a", text_a), ("b", text_b))
        for start, end in split(text, unit)
    ]
    middle = sum(side == "a" for side, *_ in passages)
    sides = range(middle), range(middle, len(passages))
    if not all(sides):
        return [PassageMatch(*passage, None, None, None, None, False) for passage in passages]
    batch = Batch([text for *_, text in passages], context)
    found = [
        *nearest(batch, metric, np.array(sides[0]), sides[1], 1),
        *nearest(batch, metric, np.array(sides[1]), sides[0], 1),
    ]
    matches = []
    for number, (passage, best) in enumerate(zip(passages, found, strict=True)):
        if len(best.texts):
            other = int(best.texts[0])
            mutual = found[other].texts.tolist() == [number]
            matches.append(PassageMatch(*passage, *passages[other][1:], float(best.distances[0]), mutual))
        else:
            matches.append(PassageMatch(*passage, None, None, None, None, False))
    return matches
