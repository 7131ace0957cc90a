import pytest

from tests.rig import samples
from wordmover import InputError

JIANGXI, CHONGQING, VAGUE = "江西2010年成考录取分数线", "重庆2010年成考录取分数线", "2010年成考录取分数线"


def parents(job):
    return [row["duplicate_of"] for row in job.results()]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["出售Pixel 8手机", "出售pixel8手机", "出售Pixel 9手机"], [None, "1", None]),
        (["早安", "谢谢", "早安"], [None, None, "1"]),
        (["👍", "👎", "👍", "", " "], [None, None, "1", None, None]),
        (["？！", "……", "?!"], [None, None, "1"]),
        ([JIANGXI, CHONGQING], [None, None]),
        (["北京到上海的机票", "上海到北京的机票"], [None, None]),
        (["reset my password", "please reset my password", "Please  reset my password"], [None, "1", "1"]),
    ],
)
def test_which_rows_are_dropped(client, texts, expected):
    assert parents(client.dedup(texts)) == expected


def test_a_row_says_what_was_kept_for_it_and_why(site):
    rows = [
        {"id": "007", "text": "reset my password", "lang": "en"},
        {"id": "b", "text": "please reset my password", "keep": 5},
    ]
    job = site.client.dedup(rows)
    distance = site.client.compare(rows[0]["text"], rows[1]["text"]).scores["wmd"]
    kept = {"cluster": 1, "keep": True, "duplicate_of": None, "distance": None, "reason": None, "input_keep": None}
    kept |= {"relation": None, "duplicates": 1}
    dropped = {
        "cluster": 1,
        "keep": False,
        "duplicate_of": "007",
        "distance": pytest.approx(distance),
        "reason": "adds: please",
        "relation": "same",
        "duplicates": None,
    }
    assert list(job.results()) == [rows[0] | kept, rows[1] | dropped | {"lang": None, "input_keep": 5}]
    assert list(job.results(only="kept")) == rows[:1]
    assert job.status().summary.items() >= {"rows": 2, "kept": 1, "identical": 0, "near": 1, "spared": {}}.items()


@pytest.mark.parametrize("match", ["same", "story"])
@pytest.mark.parametrize("harmless", [0, 30])
def test_a_vague_title_does_not_join_its_specific_siblings_together(client, harmless, match):
    texts = [VAGUE, *(VAGUE + "!" * n for n in range(1, harmless + 1)), JIANGXI, CHONGQING]
    rows = list(client.dedup(texts, match=match).results())
    assert rows[-1]["cluster"] != rows[-2]["cluster"]


def test_clusters_are_stars_and_never_chains(client):
    words = [
        f"{first}{second}"
        for first in ("sun", "rain", "moon", "snow", "sea", "wind")
        for second in ("light", "fall", "bird", "stone", "flower", "house", "song")
    ]
    texts = [" ".join(words[start : start + 12]) for start in range(30)]
    rows = list(client.dedup(texts, guards=False, threshold=0.3).results())
    assert rows[0]["cluster"] != rows[-1]["cluster"]
    assert 1 < sum(row["keep"] for row in rows) < 30
    assert all(rows[row["cluster"] - 1]["keep"] and row["distance"] <= 0.3 for row in rows if not row["keep"])


def test_without_guards_the_threshold_alone_decides(client):
    assert parents(client.dedup([JIANGXI, CHONGQING], guards=False, threshold=0.4)) == [None, "1"]


@pytest.mark.parametrize(
    ("metric", "texts"),
    [
        (
            "tfidf_cosine",
            ["the city library extends weekend opening hours", "city library extends weekend opening hours"],
        ),
        ("bert_cosine", ["微软公布最新季度财报", "微软发布最新一季财务报告"]),
        ("combined", ["微软公布最新季度财报", "微软发布最新一季财务报告"]),
    ],
)
def test_other_metrics(site, metric, texts):
    others = ["take 5 mg of this medicine every day after dinner", "take 50 mg of this medicine every day after dinner"]
    assert parents(site.client.dedup(texts + others, metric=metric)) == [None, "1", None, None]


def test_exhaustive_finds_pairs_that_share_no_word(site):
    texts = ["doctors", "doctor", "banana"]
    options = {"guards": False, "threshold": site.client.compare(*texts[:2]).scores["wmd"] + 0.01}
    assert parents(site.client.dedup(texts, exhaustive=True, **options)) == [None, "1", None]


NEWS = [
    {"text": "city library extends opening hours", "day": "2024-03-01", "desk": "a"},
    {"text": "the city library extends its opening hours", "day": "2024/3/3 8:00", "desk": "b"},
    {"text": "city library extends opening hours", "day": "2024年3月9日", "desk": "b"},
    {"text": "city library extends opening hours", "day": "2024-03-10T00:00:00+08:00", "desk": "a"},
]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [None, "1", "1", "1"]),
        ({"keep": "longest"}, ["2", None, "2", "2"]),
        ({"keep": "newest", "time_column": "day"}, ["4", "4", "4", None]),
        ({"group_by": "desk"}, [None, None, "2", "1"]),
        ({"group_by": "desk", "exhaustive": True}, [None, None, "2", "1"]),
        ({"time_column": "day", "window": "3d"}, [None, "1", None, "3"]),
        ({"time_column": "day", "window": "1h"}, [None, None, None, None]),
    ],
)
def test_keep_order_groups_and_windows(client, options, expected):
    assert parents(client.dedup(NEWS, **options)) == expected


def test_an_ambiguous_date_is_refused(client):
    with pytest.raises(InputError, match=r"row 1: '01/02/2024'.*year first"):
        client.dedup([{"text": "a", "day": "01/02/2024"}], time_column="day")


def test_against_names_the_reference_row_and_compares_with_nothing_else(site):
    train = [("t6", "what time is it"), ("t7", "where is the station")]
    test = [
        ("q1", "a new question"),
        ("q2", "where is the station"),
        ("q3", "a new question"),
        ("q4", "so where is the station"),
    ]
    job = site.client.dedup(test, against=train)
    assert parents(job) == [None, "t7", None, "t7"]
    assert [row["distance"] for row in job.results(id="q2")] == [0]
    assert [(cluster.kept_text, cluster.size) for cluster in job.clusters()] == [("where is the station", 3)]


@pytest.mark.parametrize("threshold", [0.0, 0.15, 0.3])
def test_a_recut_equals_a_fresh_run_and_matches_nothing_again(site, threshold):
    texts = samples.titles(400)
    recut = site.client.dedup(texts).wait().recut(threshold)
    assert list(recut.results()) == list(site.client.dedup(texts, threshold=threshold).results())
    assert not site.query(f"SELECT 1 FROM shards WHERE job_id = '{recut.id}' AND stage = 'match'")
    with pytest.raises(InputError, match="stricter"):
        recut.recut(0.5)


def test_calibration_follows_match(client):
    pairs = [("Quake hits coast", "Quake hits coast, 12 hurt", 1), ("take 5 mg daily", "take 50 mg daily", 0)]
    guarded = [
        [p.recall for p in client.calibrate(pairs, match=match).points if p.guards] for match in ("same", "story")
    ]
    assert (guarded[0], max(guarded[1])) == ([], 1)


def stored_matches(site, job):
    return site.query(f"SELECT count(*) FROM matches WHERE job_id = '{job.id}'")[0][0]


def test_a_flood_of_copies_is_one_cluster_and_stores_no_pair(embedded):
    job = embedded.client.dedup(["thanks, received"] * 20_000)
    assert parents(job) == [None] + ["1"] * 19_999
    assert stored_matches(embedded, job) == 0


def test_a_flood_of_serial_numbers_is_all_kept_but_for_its_true_duplicate(embedded):
    texts = [f"您的订单{10**9 + 7 * serial}已发货，请注意查收" for serial in range(4000)]
    job = embedded.client.dedup([*texts, texts[2000] + "哦"])
    assert parents(job) == [None] * 4000 + ["2001"]
    assert stored_matches(embedded, job) < 100_000
    assert job.status().summary["read"] == 0


def test_a_flood_of_rewordings_makes_few_clusters(embedded):
    job = embedded.client.dedup(samples.rewordings(4000))
    assert parents(job).count(None) <= 12
    assert stored_matches(embedded, job) < 100_000
    assert job.status().summary["read"] == 0


def test_the_siblings_from_a_template_do_not_crowd_out_a_rows_own_variant(client):
    texts = [f"{opening}cancel my order {number}" for number in range(90) for opening in ("", "please ")]
    assert parents(client.dedup(texts))[1::2] == [str(row) for row in range(1, 180, 2)]
