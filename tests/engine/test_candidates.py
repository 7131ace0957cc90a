import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.data import read_tsv
from tests.rig import samples
from training.pairs import HERE
from wordmover_engine.dedup.blocking import candidates_in, entries_of
from wordmover_engine.dedup.candidates import Reach, likeliest
from wordmover_engine.dedup.components import components_of
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.exhaustive import ExhaustiveIndex, close_words
from wordmover_engine.dedup.in_memory import candidates_among
from wordmover_engine.dedup.index import Index
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.shares import weighted_bags
from wordmover_engine.dedup.sieve import are_hopeless
from wordmover_engine.dedup.whole import WholeSearch
from wordmover_engine.metrics.table import METRICS
from wordmover_engine.prepared import prepare_for_dedup

SYNONYMS = "car automobile 汽车 轿车 doctor physician 医生 buy purchase 购买 big large 大 house home 房子 the of 的 7 8"


def corpus_of(context, seed, rule):
    draw = random.Random(seed)
    texts = samples.titles(40, seed) + [
        " ".join(draw.choices(SYNONYMS.split(), k=draw.randint(1, 6))) for _ in range(60)
    ]
    return Corpus(prepare_for_dedup([*dict.fromkeys(texts), "?!"], context), rule, context)


def brute_force(corpus):
    left, right = np.tril_indices(len(corpus.batch.texts), -1)
    near = corpus.distances(left, right) <= corpus.max_distance
    return set(zip(left[near].tolist(), right[near].tolist(), strict=True))


def pairs_in(candidates):
    return set(candidates[["row", "other"]].tolist())


def found(corpus, exhaustive=None):
    return pairs_in(WholeSearch(corpus, exhaustive=exhaustive).candidates(np.arange(len(corpus.batch.texts))))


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
    bags, texts = weighted_bags(corpus.batch, corpus.texts.groups, corpus.rule), np.arange(len(corpus.batch.texts))
    mass = np.zeros((len(texts), len(bags.keys)))
    mass[np.repeat(texts, np.diff(bags.starts)), bags.terms] = bags.mass
    margin = np.minimum(mass[:, None], mass[None]).sum(axis=2) - np.maximum(bags.shares[:, None], bags.shares)
    listed = np.zeros_like(margin, bool)
    index = Index(bags)
    listed[index.candidates(index.bags, texts, texts)[:2]] = True
    clear = np.tril(abs(margin) > 1e-4, -1)
    assert (listed[clear] == (margin[clear] > 0)).all()


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_the_keys_find_every_close_pair_of_a_small_corpus(context, seed):
    texts = prepare_for_dedup(list(dict.fromkeys(samples.titles(150, seed))), context)
    corpus = Corpus(texts, Rule(threshold=0.5, guards=False), context)
    assert brute_force(corpus) <= pairs_in(candidates_among(corpus))


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(2, 9), st.booleans())
def test_candidates_do_not_depend_on_how_the_entries_are_dealt(context, seed, shards, against):
    texts, reach = prepare_for_dedup(samples.titles(2500, seed), context), Reach.of(Rule(against=against), 1.0)
    entries = entries_of(texts, np.arange(-500, 2000, dtype=np.int32), context.model, reach)
    shuffled = np.random.default_rng(seed).permutation(entries)
    dealt = [candidates_in(shuffled[shuffled["key"] % shards == shard], reach) for shard in range(shards)]
    whole = candidates_in(entries, reach)
    assert likeliest(np.concatenate(dealt), reach.most).tolist() == whole.tolist()
    assert (whole["other"] < (0 if against else whole["row"])).all()
    assert len(whole) > 2000


def test_a_duplicate_is_found_in_blocks_that_are_too_large_to_compare_whole(context):
    draw, words = random.Random(0), "harbour museum airport theatre lecture volunteer renovation weekend bridge ferry"
    texts = list({" ".join(sorted(draw.sample([*words.split(), *SYNONYMS.split()[:14]], 6))): 0 for _ in range(30_000)})
    corpus = Corpus(
        prepare_for_dedup([*texts, *(f"the {text}" for text in texts[:200])], context), Rule(fast=True), context
    )
    assert {(len(texts) + number, number) for number in range(200)} <= pairs_in(candidates_among(corpus))


SPELLED_OTHERWISE = [
    ("Frankly the bridge is closed", "Honestly the bridge is closed"),
    ("The café opens soon", "The cafe opens soon"),
    ("It costs twelve dollars", "It costs 12 usd"),
    ("Is pre-eclampsia hereditary?", "Is preeclampsia hereditary?"),
    ("I cannot log in", "I cant log in"),
    ("Take 5 milligrams", "Take 5 mg"),
    ("请问怎样申请退款", "你好如何申请退款"),
    ("该校招收两千名学生", "该校招收二千名学生"),
    ("全程十二千米", "全程12公里"),
]


@pytest.mark.parametrize("match", ["same", "story"])
def test_the_sieve_rejects_much_and_nothing_that_the_rules_accept(context, match):
    pairs = SPELLED_OTHERWISE + [(row["text_a"], row["text_b"]) for row in read_tsv(HERE / "generated.tsv")]
    texts = prepare_for_dedup([text for pair in pairs for text in pair], context)
    corpus, left = Corpus(texts, Rule(match=match, fast=True), context), np.arange(0, 2 * len(pairs), 2)
    rejected = left[are_hopeless(corpus, left, left + 1)].tolist()
    assert [pairs[at // 2] for at in rejected if corpus.judge.verdict(at, at + 1).duplicate] == []
    assert len(rejected) > len(pairs) / 5


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), min_size=1, max_size=40))
def test_components_are_scipys(edges):
    left, right = np.array(edges, np.int32).T.copy()
    _, labels = connected_components(coo_array((np.ones(len(edges)), (left, right)), (30, 30)), directed=False)
    assert components_of(30, left, right).tolist() == [labels.tolist().index(label) for label in labels]
