"""Texts as bags of words with mass."""

from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Doubles, Floats, Ints, Longs
from wordmover_engine.compiled import kernel
from wordmover_engine.models.model import Model
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.tokens import Tokens


class Bags(NamedTuple):
    """Bag i is `starts[i]:starts[i + 1]` of `words`, `counts` and `mass`.

    Its words ascend and its mass sums to 1. `vectors` has a unit row for each word.
    """

    starts: Longs
    words: Ints
    counts: Ints
    mass: Doubles
    vectors: Floats


def bag_tokens(tokens: Tokens, model: Model, settings: TextSettings) -> Bags:
    weights = model.weights(tokens) if settings.weights == "idf" else np.ones(len(tokens.keys))
    return Bags(*count_words(tokens.starts, tokens.words, weights), model.vectors(tokens))


@kernel
def count_words(starts: Longs, words: Ints, weights: Doubles) -> tuple[Longs, Ints, Ints, Doubles]:
    """Sorts all texts' words at once: by word into buckets, then back by text."""
    texts = len(starts) - 1
    bucket = np.zeros(len(weights) + 1, np.int64)
    for word in words:
        bucket[word + 1] += 1
    bucket = np.cumsum(bucket)
    owners = np.empty(len(words), np.int32)
    for text in range(texts):
        for position in range(starts[text], starts[text + 1]):
            owners[bucket[words[position]]] = text
            bucket[words[position]] += 1

    ordered = np.empty(len(words), np.int32)
    cursor = starts.copy()
    word = 0
    for position in range(len(words)):
        while position >= bucket[word]:
            word += 1
        ordered[cursor[owners[position]]] = word
        cursor[owners[position]] += 1

    bag_starts = np.zeros(texts + 1, np.int64)
    counts = np.zeros(len(words), np.int32)
    mass = np.empty(len(words))
    size = 0
    for text in range(texts):
        first, total = size, 0.0
        for position in range(starts[text], starts[text + 1]):
            if size == first or ordered[size - 1] != ordered[position]:
                ordered[size] = ordered[position]
                size += 1
            counts[size - 1] += 1
            total += weights[ordered[size - 1]]
        for entry in range(first, size):
            mass[entry] = counts[entry] * weights[ordered[entry]] / total
        bag_starts[text + 1] = size
    return bag_starts, ordered[:size].copy(), counts[:size].copy(), mass[:size].copy()
