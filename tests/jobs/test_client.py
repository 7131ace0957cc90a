import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numpy
import pytest

from tests.rig import samples
from tests.rig.samples import METRICS
from wordmover import InputError, JobError, NotFound
from wordmover_db.schema import Base
from wordmover_tasks import limits

PAIRS = samples.pairs(40)


def test_a_bad_row_gets_a_reason_and_the_rest_finish(site):
    rows = [("", "parcel delayed"), ("？！", "parcel delayed"), (["a"], "b"), (None, None), ("refund", "refund refund")]
    results = list(site.client.score(iter(rows), metrics=["wmd", "tf_cosine"]).results())
    reasons = ["no words in text_a", "no words in text_a", "text_a is not a text", "no words in text_a and text_b"]
    assert results[:4] == [
        {"id": str(n), "wmd": None, "tf_cosine": None, "reason": why} for n, why in enumerate(reasons, 1)
    ]
    assert results[4] == {"id": "5", "wmd": 0, "tf_cosine": 1, "reason": None}


def test_every_metric_gives_the_same_rows_on_any_sharding_and_runner(embedded, queued):
    whole = list(embedded.client.score(PAIRS, metrics=METRICS).results())
    with samples.small_shards(0.05):
        job = queued.client.score(PAIRS, metrics=METRICS)
    assert job.status().shards > 3
    for row, expected in zip(job.results(), whole, strict=True):
        assert [row[metric] for metric in METRICS] == pytest.approx([expected[metric] for metric in METRICS], rel=1e-3)
    assert all(row[metric] is not None for row in whole for metric in METRICS)


def test_statistics_come_from_a_reference_or_an_earlier_job(site):
    metrics, texts = (["mean_seuclidean", "tfidf_mahalanobis", "lsi_cosine"], [text for pair in PAIRS for text in pair])
    earlier = site.client.score(PAIRS, metrics=metrics)
    expected = pytest.approx(next(earlier.results()))
    assert next(site.client.score(PAIRS[:1], metrics=metrics, statistics_from=earlier.id).results()) == expected
    assert next(site.client.score(PAIRS[:1], metrics=metrics, reference=texts).results()) == expected
    for source in ({"statistics_from": earlier.id}, {"reference": texts}):
        assert {"id": "1", "reason": None} | site.client.compare(
            *PAIRS[0], metrics=metrics, **source
        ).scores == expected
    with pytest.raises(InputError, match="not for lda_cosine"):
        site.client.score(PAIRS, metrics="lda_cosine", statistics_from=earlier.id)


def test_a_lone_pair_gets_general_idf_or_the_remedy(client):
    [row] = client.score([("the red car", "the red bus")], metrics="tfidf_cosine").results()
    assert row["tfidf_cosine"] == pytest.approx(
        client.compare("the red car", "the red bus", metrics="tfidf_cosine").scores["tfidf_cosine"]
    )
    for ask in (
        lambda **options: client.score(PAIRS[:1], **options),
        lambda **options: client.compare(*PAIRS[0], **options),
    ):
        with pytest.raises(InputError, match="as reference"):
            ask(metrics="mean_seuclidean")


def test_search_ranks_the_corpus_and_keeps_a_row_for_a_blank_query(site):
    corpus = [("a", "cheap flights to Rome"), ("b", "reset my password"), ("c", "forgot my password")]
    rows = list(site.client.search([("q", "reset password"), ("blank", "")], corpus, k=2).results())
    assert [(row["query_id"], row["rank"], row["id"]) for row in rows] == [
        ("q", 1, "b"),
        ("q", 2, "c"),
        ("blank", None, None),
    ]
    assert rows[0]["distance"] == pytest.approx(
        site.client.compare("reset password", "reset my password").scores["wmd"]
    )


@pytest.mark.parametrize("metric", ["wmd", "tfidf_cosine", "bert_wmd"])
def test_a_matrix_holds_the_score_of_every_pair(site, metric):
    texts = samples.titles(6)
    with samples.small_shards(1e-5):
        rows = list(site.client.matrix(texts, metric=metric).results())
    scores = site.client.score([(a, b) for a in texts for b in texts], metrics=metric, reference=texts).results()
    assert [row[str(column)] for row in rows for column in range(1, 7)] == pytest.approx(
        [row[metric] for row in scores], abs=1e-3
    )


def test_align_says_which_passages_match(site):
    a, b = "今天下雨了。图书馆九点开门。", "The bridge is closed. 图书馆早上九点开门！今天下雨。"
    rows = list(site.client.align([(a, b), ("", "")]).results())
    assert [(row["text"], row["match_text"]) for row in rows if row["mutual"] and row["side"] == "a"] == [
        ("今天下雨了。", "今天下雨。"),
        ("图书馆九点开门。", "图书馆早上九点开门！"),
    ]
    assert [row["id"] for row in rows] == ["1"] * 5 + ["2"]
    assert b[rows[0]["match_start"] : rows[0]["match_stop"]] == "今天下雨。"


def test_results_are_filtered_and_paged(site):
    job = site.client.score(samples.pairs(300), metrics=["wmd", "tf_cosine"])
    rows, paged, after = list(job.results()), [], 0
    while after is not None:
        page, after = job.page(after, 7, metric="tf_cosine", min=0.2, max=0.6)
        paged += page
    assert paged == [row for row in rows if 0.2 <= row["tf_cosine"] <= 0.6] != []
    assert list(job.results(id=250)) == [rows[249]]


def test_a_named_tuple_is_a_record(client):
    assert next(client.dedup([namedtuple("Row", "text id")("早安", "x")]).results())["id"] == "x"


def test_odd_characters_behave_alike_on_both_databases(embedded, queued):
    texts = [
        "a\0b",
        "a\0b",
        "lone \ud800",
        "👩‍👩‍👧 family",
        "x" * 200_000,
        "tab\tand\\N\nline\r",
        "9" * 5000,
        "9" * 5000 + " 万",
    ]
    rows = [{"id": f"{n}\0", "text": text, "note\0": text[:9]} for n, text in enumerate(texts)]
    first, second = (list(site.client.dedup(rows).results()) for site in (embedded, queued))
    assert first == second
    assert [row["text"] for row in first] == ["a\ufffdb", "a\ufffdb", "lone \ufffd", *texts[3:]]


@pytest.mark.parametrize(
    ("submit", "cause"),
    [
        (lambda c: c.score(PAIRS, metrics=["wdm"], weigths="idf"), "unknown metric 'wdm'.*weigths: unknown option"),
        (lambda c: c.dedup(["a"], window="3d"), "needs time_column"),
        (lambda c: c.dedup([{"a": "x", "b": "y"}]), "found no column 'text'; the columns are 'a', 'b'"),
        (lambda c: c.dedup([("x", "a"), ("y", "b"), ("x", "c")]), "rows 1 and 3 have the same id 'x'"),
        (lambda c: c.score([*PAIRS * 5, ("only one",)]), "row 201 has 1 values"),
        (lambda c: c.dedup(["a", "b" * (limits.TEXT_CHARACTERS + 1)]), "row 2: .* limit is 1,000,000"),
        (lambda c: c.dedup(["a"], text_column="a"), r"text_column: unknown option \(did you mean text_columns\?"),
        (lambda c: c.dedup([b"a", b"b"]), "no texts to compare"),
        (lambda c: c.dedup(numpy.zeros((3, 4))), "no texts to compare"),
        (lambda c: c.dedup([str(Path(__file__).parents[2] / "examples" / "news.csv")]), "give each as a pathlib.Path"),
        (lambda c: c.dedup([{"text": "a", "n": "high"}], keep_by="n"), "keep_by needs numbers or times"),
        (lambda c: c.align([("word " * 200_000,) * 2]), "1,000,000 by 1,000,000 bytes, and the limit"),
        (lambda c: c.compare("好。" * 6000, "是。" * 6000, passages="sentence"), "6,000 by 6,000 sentences"),
        (lambda c: c.matrix(["a"] * 1001), "use search or dedup"),
        (lambda c: c.search(["a"], []), "has no rows"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_stored(site, submit, cause):
    def counts():
        return [site.query(f"SELECT count(*) FROM {table}") for table in ("jobs", "texts", "pairs", "shards")]

    before = counts()
    with pytest.raises(InputError, match=cause):
        submit(site.client)
    assert counts() == before


def test_an_idempotency_key_names_one_job(site):
    job = site.client.score(PAIRS, idempotency_key="k1")
    assert site.client.score(PAIRS, idempotency_key="k1").id == job.id
    assert len(list(job.results())) == len(PAIRS)
    with pytest.raises(InputError, match="other rows or options"):
        site.client.score(PAIRS[1:], idempotency_key="k1")


def test_cancel_retry_and_time_out(site):
    with samples.small_shards():
        job = site.client.score(samples.pairs(8000))
    with pytest.raises(TimeoutError):
        job.wait(0)
    with pytest.raises(JobError, match="still"):
        job.page()
    assert job.cancel()
    with pytest.raises(JobError, match="was cancelled"):
        job.wait()
    assert [row["id"] for row in job.retry().results()] == list(map(str, range(1, 8001)))
    assert not job.cancel()


def test_a_failed_job_states_its_cause(site):
    with pytest.raises(JobError, match="at least 3 texts with different words"):
        site.client.score([("a", "a"), ("a", "b")], metrics="lsi_cosine").wait()


def test_an_empty_input_succeeds_at_once(client):
    assert list(client.dedup([]).results()) == list(client.score([]).results()) == []
    assert client.dedup([]).status().notes == ["The input is empty."]


def test_deleting_and_pruning_leave_nothing_of_a_job(site):
    deleted = site.client.dedup(samples.titles(50), against=samples.titles(50, 1)).wait()
    pruned, recent = site.client.score(PAIRS, metrics="tfidf_cosine").wait(), site.client.score(PAIRS).wait()
    site.query(f"UPDATE jobs SET finished_at = '2001-01-01 00:00:00' WHERE id = '{pruned.id}' RETURNING id")
    deleted.delete()
    assert site.client.prune("30d") == 1
    for name in (name for name, table in Base.metadata.tables.items() if "job_id" in table.columns):
        assert site.query(f"SELECT * FROM {name} WHERE job_id IN ('{deleted.id}', '{pruned.id}')") == []
    with pytest.raises(NotFound):
        site.client.job(pruned.id)
    assert site.client.jobs(limit=1)[0].id == recent.id


def test_calibrate_recommends_the_setting_with_most_recall_that_is_precise_enough(client):
    same = [(text, f"{text} please", 1) for text in ("reset my password", "cancel the order", "send the invoice")]
    different = [(f"take {n} mg daily", f"take {n + 1} mg daily", 0) for n in range(3)]
    calibration = client.calibrate(same + different)
    assert (calibration.recommended.precision, calibration.recommended.recall, calibration.recommended.guards) == (
        1,
        1,
        True,
    )
    assert [point.precision for point in calibration.points if not point.guards][-1] == 0.5


def test_a_producer_loads_no_numeric_library(queued):
    script = (
        "import sys, wordmover; list(wordmover.Client().score([('a', 'b')]).results());"
        "print(sorted({'numba', 'numpy', 'gensim', 'rjieba', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=queued.environment, text=True) == "[]\n"
