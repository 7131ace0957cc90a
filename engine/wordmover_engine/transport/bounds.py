"""A lower bound on the distance from one query to many texts, at one lookup for each of their words."""

import numpy as np

from wordmover_engine.arrays import Array, Floats, Ints
from wordmover_engine.bags import Bags
from wordmover_engine.compiled import kernel, step
from wordmover_engine.transport.costs import fill_costs

# The error of float32 masses and costs.
MARGIN = 1e-5
# Fewer texts than this share too few words for a query's table to pay.
_FEWEST_TEXTS = 6
_WORDS_AT_ONCE = 64


@step
def surplus_cost(bags: Bags, text: int, query_mass: Floats, nearest: Floats) -> float:
    """What a text has more of than the query comes, at best, from the query's `nearest` other word."""
    cost = 0.0
    for entry in range(bags.starts[text], bags.starts[text + 1]):
        word = np.uint32(bags.words[entry])
        cost += max(bags.mass[entry] - query_mass[word], 0.0) * nearest[word]
    return cost


@kernel
def surplus_costs(bags: Bags, texts: Array, query_mass: Floats, nearest: Floats) -> Floats:
    costs = np.empty(len(texts), np.float32)
    for position, text in enumerate(texts):
        costs[position] = surplus_cost(bags, text, query_mass, nearest)
    return costs


@kernel
def _fill_nearest(vectors: Floats, words: Ints, query_words: Ints, nearest: Floats) -> None:
    size = len(query_words)
    cost = np.empty(_WORDS_AT_ONCE * size, np.float32)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        block = words[start : start + _WORDS_AT_ONCE]
        fill_costs(vectors, block, query_words, cost)
        for row, word in enumerate(block):
            least = np.float32(2)
            for column in range(size):
                if query_words[column] != word:
                    least = min(least, cost[row * size + column])
            nearest[word] = least


@kernel
def lower_bounds(bags: Bags, queries: Ints, texts: Ints) -> Floats:
    """For pairs that are grouped by query. Its candidates come from a template, and so share most words."""
    bounds, vocabulary = np.zeros(len(queries), np.float32), len(bags.vectors)
    query_mass, nearest = np.zeros(vocabulary, np.float32), np.empty(vocabulary, np.float32)
    seen_at, words = np.zeros(vocabulary, np.int32), np.empty(vocabulary + 1, np.int32)
    stop = 0
    while stop < len(queries):
        first, query, count = stop, queries[stop], 0
        while stop < len(queries) and queries[stop] == query:
            stop += 1
        if stop - first < _FEWEST_TEXTS:
            continue
        for text in texts[first:stop]:
            for entry in range(bags.starts[text], bags.starts[text + 1]):
                words[count] = word = bags.words[entry]
                count += seen_at[word] != stop
                seen_at[word] = stop
        own = slice(bags.starts[query], bags.starts[query + 1])
        _fill_nearest(bags.vectors, words[:count], bags.words[own], nearest)
        query_mass[bags.words[own]] = bags.mass[own]
        bounds[first:stop] = surplus_costs(bags, texts[first:stop], query_mass, nearest)
        query_mass[bags.words[own]] = 0
    return bounds
