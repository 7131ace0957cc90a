"""A quick estimate of how two short texts relate, from the words that are left over.

It chooses the pairs that are worth reading, and adds a little to the reader's answer. It never drops a row alone.
`python -m training.fit_scorer` fits it.
"""

import math
import re
from functools import cache
from operator import mul
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Indel, LCSseq

from wordmover_engine.arrays import Array, Doubles, from_bytes
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.lexicon import TYPICAL_WEIGHT, Lexicon
from wordmover_engine.verdict.rules import has_own_figure
from wordmover_engine.verdict.wording import Word, Wording

WEIGHTS = Path(__file__).with_name("scorer.npz")

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w+#]*")


def _of_one_side(
    text: Wording, other: Wording, new: list[Word], their_new: list[Word], lexicon: Lexicon
) -> list[float]:
    weights, whole = lexicon.weights(new), sum(lexicon.weights(text.content)) or 1.0
    theirs = "".join([word.plain for word in their_new])
    # A typing slip or a short form shares most of its letters with the other side's new words.
    unexplained = [
        w * (1 - LCSseq.similarity(x.plain, theirs) / len(x.plain)) for w, x in zip(weights, new, strict=True)
    ]
    names = " ".join(_NAME.findall(text.text)).lower().split() if new and text.language.name != "zh" else ()
    return [
        bool(new),
        math.log1p(len(new)),
        sum(weights) / whole,
        max(weights, default=0) / TYPICAL_WEIGHT,
        math.log1p(sum(unexplained) / TYPICAL_WEIGHT),
        max(unexplained, default=0) / TYPICAL_WEIGHT,
        math.log1p(whole / TYPICAL_WEIGHT),
        any(word.written in names or text.language.is_name(word.written) for word in new),
        not all(text.language.knows(word.written) for word in new),
        has_own_figure(text, other),
        len(text.negations) > len(other.negations),
        text.asks,
        bool(new) and new[0] is text.content[0],
        bool(new) and new[-1] is text.content[-1],
    ]


def _of_meaning(new_a: list[Word], new_b: list[Word], lexicon: Lexicon) -> list[float]:
    """For each side, the sum and the largest of its new words' weights, less what synonyms account for."""
    sides = new_a, new_b
    nearest = [[0.0] * len(side) for side in sides]
    if new_a and new_b:
        cosines = np.dot(lexicon.vectors(new_a), np.transpose(lexicon.vectors(new_b))).tolist()
        nearest = [list(map(max, cosines)), list(map(max, zip(*cosines, strict=True)))]
    found = []
    for side, cosines in zip(sides, nearest, strict=True):
        novelties = [min((1 - cosine) / lexicon.spread**2, 1.0) for cosine in cosines]
        unexplained = list(map(mul, lexicon.weights(side), novelties, strict=True))
        found += [math.log1p(sum(unexplained) / TYPICAL_WEIGHT), max(unexplained, default=0) / TYPICAL_WEIGHT]
    return found


def features(pair: Difference, lexicon: Lexicon) -> list[float]:
    a, b, (new_a, new_b) = pair.a, pair.b, pair.new
    first, second = [word.lemma for word in a.content], [word.lemma for word in b.content]
    stretches = Indel.opcodes(first, second).as_matching_blocks()
    in_order = sum([block.size for block in stretches])
    return [
        *_of_one_side(a, b, new_a, new_b, lexicon),
        *_of_one_side(b, a, new_b, new_a, lexicon),
        *_of_meaning(new_a, new_b, lexicon),
        Indel.normalized_similarity(a.gist, b.gist),
        math.log1p(Indel.distance(a.gist, b.gist)),
        in_order / max(len(a.lemmas & b.lemmas), in_order, 1),
        math.log(len(stretches)),
        max([block.size for block in stretches]) / max(len(first), len(second), 1),
        len(new_a) == len(new_b) == 1,
        bool(new_a and new_b) and len(stretches) <= 3,
        bool(a.values & b.values),
        a.language.name == "zh",
        a.text.islower() and b.text.islower(),
        a.text[-1:] in "?." and b.text[-1:] in "?.",
    ]


@cache
def weights() -> dict[str, Array]:
    return from_bytes(WEIGHTS.read_bytes())


def logits(features: Array | list[float], fitted: dict[str, Array]) -> Doubles:
    """One hidden layer. The classes are the reader's."""
    hidden = np.maximum(np.dot(features, fitted["hidden"]) + fitted["hidden_bias"], 0)
    result: Doubles = hidden.dot(fitted["output"]) + fitted["output_bias"]
    return result
