from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import distance
from sklearn.covariance import LedoitWolf
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from tests.rig import samples
from tests.rig.samples import METRICS
from wordmover_engine.metrics import scores, table
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.metrics.statistics import fit
from wordmover_engine.metrics.vectors import vectors_of
from wordmover_engine.search import nearest
from wordmover_engine.text.settings import TextSettings

TEXTS = samples.titles(60)
LEFT, RIGHT = np.arange(30), np.arange(30, 60)


@pytest.fixture(scope="module")
def fitted(context):
    return replace(context, statistics=fit(list(map(table.METRICS.get, METRICS)), [TEXTS[:25], TEXTS[25:]], context))


def score_pairs(batch, metric, left, right):
    return scores.score_pairs(batch, table.METRICS[metric], left, right)


def score(context, metric, a, b):
    return score_pairs(Batch([a, b], context), metric, np.array([0]), np.array([1]))[0]


def dense(batch, name):
    matrix = vectors_of(batch, name)
    return (matrix.toarray() if hasattr(matrix, "toarray") else matrix).astype(float)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("refund", "refund refund"),
        ("zqxv", "zqxv"),
        ("a b c", "a a a b b b c c c"),
        ("請問圖書館幾點開門", "请问图书馆几点开门"),
        ("房间３０８已打扫", "房间308已打扫"),
    ],
)
def test_the_same_words_are_at_distance_zero(context, a, b):
    assert score(context, "wmd", a, b) == 0


@pytest.mark.parametrize(
    ("a", "b"), [("order zqxv", "order wkkp"), ("订单 17", "订单 71"), ("蜂蜜", "蜜蜂"), ("ab12cd", "cd12ab")]
)
def test_unknown_and_reordered_words_are_not_dropped(context, a, b):
    assert score(context, "wmd", a, b) > 0.01


def test_the_default_model_puts_translations_and_synonyms_close(context):
    assert score(context, "wmd", "汽车", "car") < 0.8 < 1.2 < score(context, "wmd", "汽车", "banana")
    assert score(context, "wmd", "the doctor bought a car", "a physician purchased an automobile") < score(
        context, "wmd", "the doctor bought a car", "the river froze in winter"
    )


def test_count_weights_move_only_the_surplus(context):
    counting = replace(context, settings=TextSettings(weights="count"))
    half = score(counting, "wmd", "red", "blue") / 2
    assert score(counting, "wmd", "red red red blue", "red blue blue blue") == pytest.approx(half)


def test_term_frequencies(context):
    a, b = "one two three three four five six", "one two three five six seven eight nine"
    assert score(context, "tf_euclidean", a, b) == pytest.approx(2.2361, abs=1e-4)
    assert score(context, "tf_cosine", a, b) == pytest.approx(0.7071, abs=1e-4)


@pytest.mark.parametrize(("name", "vectoriser"), [("tf", CountVectorizer), ("tfidf", TfidfVectorizer)])
def test_sparse_vectors_are_scikit_learns(context, name, vectoriser):
    texts = [text.lower().replace("(", "").replace(")", "") for text in samples.titles(120) if text.isascii()]
    batch = Batch(texts, replace(context, statistics=fit([table.METRICS["tfidf_cosine"]], [texts], context)))
    theirs = vectoriser(analyzer=str.split).fit_transform(texts).toarray()
    assert distance.pdist(dense(batch, name)) == pytest.approx(distance.pdist(theirs))


@pytest.mark.parametrize("measure", ["cosine", "euclidean", "seuclidean"])
@pytest.mark.parametrize("name", ["tf", "tfidf", "mean", "lsi", "lda", "bert"])
def test_measures_are_scipys(fitted, name, measure):
    batch = Batch(TEXTS, fitted)
    matrix = dense(batch, name)
    expected = distance.squareform(distance.pdist(matrix, measure))[LEFT, RIGHT]
    found = score_pairs(batch, f"{name}_{measure}", LEFT, RIGHT)
    assert found == pytest.approx(1 - expected if measure == "cosine" else expected, rel=2e-3, abs=1e-5)


@pytest.mark.parametrize("name", ["mean", "lsi", "lda", "bert"])
def test_mahalanobis_is_scipys_under_the_shrunk_covariance(fitted, name):
    batch = Batch(TEXTS, fitted)
    matrix = dense(batch, name)
    inverse = LedoitWolf().fit(matrix).precision_
    expected = [distance.mahalanobis(matrix[a], matrix[b], inverse) for a, b in zip(LEFT, RIGHT, strict=True)]
    assert score_pairs(batch, f"{name}_mahalanobis", LEFT, RIGHT) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("name", ["tf", "tfidf"])
def test_sparse_mahalanobis_is_scipys_under_the_reduced_covariance(fitted, name):
    batch = Batch(TEXTS, fitted)
    matrix, axes = dense(batch, name), batch.by_word(f"{name}_axes", "sample_keys", 0)
    covariance = LedoitWolf().fit(matrix @ axes).covariance_
    rest = np.linalg.eigvalsh(covariance).min() * (np.eye(len(axes)) - axes @ axes.T)
    inverse = np.linalg.inv(axes @ covariance @ axes.T + rest)
    expected = [distance.mahalanobis(matrix[a], matrix[b], inverse) for a, b in zip(LEFT, RIGHT, strict=True)]
    assert score_pairs(batch, f"{name}_mahalanobis", LEFT, RIGHT) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("metric", METRICS)
def test_a_score_does_not_depend_on_its_batch(fitted, metric):
    among_others = score_pairs(Batch(TEXTS, fitted), metric, LEFT, RIGHT)[7]
    tolerance = 1e-3 if "bert" in metric or metric == "combined" else 1e-9
    assert score(fitted, metric, TEXTS[7], TEXTS[37]) == pytest.approx(among_others, rel=tolerance)


@pytest.mark.parametrize("metric", METRICS)
def test_a_text_without_words_has_no_score_and_a_text_equals_itself(fitted, metric):
    batch = Batch(["", "？！", TEXTS[0], TEXTS[0]], fitted)
    values = score_pairs(batch, metric, np.array([0, 1, 2]), np.array([2, 2, 3]))
    assert np.isnan(values[:2]).all()
    assert values[2] == table.METRICS[metric].is_similarity
    assert scores.why_undefined(batch, table.METRICS[metric], 1, 2) == "no words in text_a"


def test_statistics_from_unrelated_texts_hide_no_overlap_and_no_difference(fitted):
    a, b = "quokka eats saltbush", "quokka eats spinifex"
    assert 0.5 < score(fitted, "tfidf_cosine", a, b) < 1
    assert score(fitted, "tf_mahalanobis", a, b) > 0
    assert score(fitted, "tfidf_seuclidean", a, b) > 0
    for metric in ["lsi_cosine", "lda_cosine"]:
        assert np.isnan(score(fitted, metric, a, b))


def test_the_encoder_reads_past_its_window_and_knows_paraphrases(context):
    start = "The committee met again to discuss the budget. " * 30
    assert (
        score(context, "bert_cosine", start + "It snowed in the mountains. " * 30, start + "Cats drink milk. " * 30)
        < 0.9
    )
    assert score(context, "bert_cosine", "How do I reset my password?", "我该如何重置密码？") > 0.8


def test_the_blend_sets_the_weights_of_combined(context):
    a, b = TEXTS[:2]
    assert score(replace(context, blend=(0, 0, 2)), "combined", a, b) == pytest.approx(
        1 - (1 - max(score(context, "bert_cosine", a, b), 0)) ** 0.5
    )
    assert score(replace(context, blend=(1, 0, 0)), "combined", a, b) == pytest.approx(
        1 - score(context, "wmd", a, b) / 2**0.5
    )


def assert_search_is_brute_force(batch, metric, k):
    size = len(batch.texts) - 4
    for query, found in enumerate(
        nearest(batch, table.METRICS[metric], np.arange(size, size + 4), range(size), k), size
    ):
        values = score_pairs(batch, metric, np.full(size, query), np.arange(size))
        distances = (1 - values).round(12) if table.METRICS[metric].is_similarity else values
        order = [text for text in np.argsort(distances, kind="stable")[:k] if np.isfinite(distances[text])]
        assert (found.texts.tolist(), found.distances.tolist()) == (order, distances[order].tolist())


@settings(max_examples=40)
@given(st.integers(0, 1000), st.integers(1, 300), st.integers(1, 12))
def test_wmd_search_is_brute_force(context, seed, size, k):
    assert_search_is_brute_force(Batch(["", *samples.titles(size + 3, seed), "?"], context), "wmd", k)


@pytest.mark.parametrize("metric", METRICS)
def test_search_by_any_metric_is_brute_force(fitted, metric):
    assert_search_is_brute_force(Batch(["", *TEXTS, "?"], fitted), metric, 3)
