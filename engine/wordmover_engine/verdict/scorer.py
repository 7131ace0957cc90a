"""A quick estimate of how two short texts relate, from the words that are left over.

It chooses the pairs that are worth reading, and adds a little to the reader's answer. It never drops a row alone.
`python -m training.fit_scorer` fits it.
"""

import math
import re
from functools import cache
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Indel, LCSseq

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Doubles, from_bytes
from wordmover_engine.models.model import Model
from wordmover_engine.text.tokens import Tokens
from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.rules import has_own_figure
from wordmover_engine.verdict.wording import Word, Wording

WEIGHTS = Path(__file__).with_name("scorer.npz")

_TYPICAL_WEIGHT = 10.0
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w+#]*")


class Rarity(dict[str, float]):
    """How much each word says. Those of `tokens` are looked up at once, which is far quicker than one by one."""

    def __init__(self, model: Model, tokens: Tokens) -> None:
        super().__init__(zip(strings.unpack(tokens.spellings), model.weights(tokens).tolist(), strict=True))
        self._model = model

    def __missing__(self, word: str) -> float:
        self[word] = weight = float(self._model.weights_by_key(strings.keys_of(strings.pack([word])))[0])
        return weight

    def of(self, words: list[Word]) -> list[float]:
        return [_TYPICAL_WEIGHT if word.number else self[word.written] for word in words]


def _of_one_side(text: Wording, other: Wording, new: list[Word], their_new: list[Word], rarity: Rarity) -> list[float]:
    weights, whole = rarity.of(new), sum(rarity.of(text.content)) or 1.0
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
        max(weights, default=0) / _TYPICAL_WEIGHT,
        math.log1p(sum(unexplained) / _TYPICAL_WEIGHT),
        max(unexplained, default=0) / _TYPICAL_WEIGHT,
        math.log1p(whole / _TYPICAL_WEIGHT),
        any(word.written in names for word in new),
        not all(text.language.knows(word.written) for word in new),
        has_own_figure(text, other),
        len(text.negations) > len(other.negations),
        text.asks,
        bool(new) and new[0] is text.content[0],
        bool(new) and new[-1] is text.content[-1],
    ]


def features(pair: Difference, rarity: Rarity) -> list[float]:
    a, b, (new_a, new_b) = pair.a, pair.b, pair.new
    first, second = [word.lemma for word in a.content], [word.lemma for word in b.content]
    stretches = Indel.opcodes(first, second).as_matching_blocks()
    in_order = sum([block.size for block in stretches])
    return [
        *_of_one_side(a, b, new_a, new_b, rarity),
        *_of_one_side(b, a, new_b, new_a, rarity),
        Indel.normalized_similarity(a.gist, b.gist),
        math.log1p(Indel.distance(a.gist, b.gist)),
        in_order / max(len(a.lemmas & b.lemmas), in_order, 1),
        math.log(len(stretches)),
        max([block.size for block in stretches]) / max(len(first), len(second), 1),
        len(new_a) == len(new_b) == 1,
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
