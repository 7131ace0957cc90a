import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rig import samples
from wordmover_engine.dedup.corpus import Corpus, Settled, weighted_bags
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex, close_words
from wordmover_engine.dedup.matching import near_pairs
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.table import METRICS
from wordmover_engine.prepared import prepare_for_dedup

SYNONYMS = "car automobile 汽车 轿车 doctor physician 医生 buy purchase 购买 big large 大 house home 房子 the of 的 7 8"


def corpus_of(context, seed, rule):
    draw = random.Random(seed)
    texts = samples.titles(40, seed) + [
        " ".join(draw.choices(SYNONYMS.split(), k=draw.randint(1, 6))) for _ in range(60)
    ]
    return Corpus(prepare_for_dedup([*texts, "?!"], context), Settled.all_kept(0), rule, context)


def brute_force(corpus):
    left, right = np.tril_indices(len(corpus.first_rows), -1)
    near = corpus.distances(left, right) <= corpus.max_distance
    return set(zip(left[near].tolist(), right[near].tolist(), strict=True))


def found(corpus, exhaustive=None):
    left, right, _, crowded = near_pairs(corpus, np.arange(len(corpus.first_rows)), exhaustive)
    assert not len(crowded)
    return set(zip(left.tolist(), right.tolist(), strict=True))


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.floats(0, 1), st.floats(0.1, 1.4))
def test_exhaustive_is_brute_force_at_any_radius(context, seed, threshold, radius):
    corpus = corpus_of(context, seed, Rule(threshold=threshold, guards=False, exhaustive=True))
    bags = corpus.batch.bags
    index = ExhaustiveIndex(bags, [close_words(bags.vectors, radius, part, 2) for part in range(2)])
    assert found(corpus, index) == brute_force(corpus)


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.floats(0.4, 1))
def test_tfidf_candidates_miss_nothing(context, seed, threshold):
    corpus = corpus_of(context, seed, Rule(METRICS["tfidf_cosine"], threshold))
    assert found(corpus) == brute_force(corpus)


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.floats(0, 0.65))
def test_the_index_finds_exactly_the_pairs_that_share_enough(context, seed, threshold):
    corpus = corpus_of(context, seed, Rule(threshold=threshold, guards=False))
    bags, texts = weighted_bags(corpus.batch, corpus.groups, corpus.rule), np.arange(len(corpus.first_rows))
    mass = np.zeros((len(texts), len(bags.keys)))
    mass[np.repeat(texts, np.diff(bags.starts)), bags.terms] = bags.mass
    margin = np.minimum(mass[:, None], mass[None]).sum(axis=2) - np.maximum(bags.shares[:, None], bags.shares)
    listed = np.zeros_like(margin, bool)
    listed[corpus.index.candidates(corpus.index.bags, texts, texts)[:2]] = True
    clear = np.tril(abs(margin) > 1e-4, -1)
    assert (listed[clear] == (margin[clear] > 0)).all()
