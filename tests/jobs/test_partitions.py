"""A dedup job is cut into many shards, and none sees the whole corpus."""

import random

import pytest

from tests.rig import samples
from tests.rig.site import Site


def mixed_rows():
    """Titles with copies and blanks, and articles with versions, excerpts and a footer."""
    draw, footer = random.Random(0), "Get the morning briefing in your inbox, and follow us wherever you read news."
    articles = [" ".join(draw.sample(samples.SENTENCES, draw.randint(1, 6))) for _ in range(25)]
    texts = (
        samples.titles(250) + samples.rewordings(30) + articles + [f"{a}\n{footer}" for a in articles[:8]] + [""] * 3
    )
    draw.shuffle(texts)
    return [{"text": text, "day": f"2026-03-{draw.randint(1, 20):02}", "views": draw.randint(0, 3)} for text in texts]


@pytest.mark.parametrize(
    "options",
    [
        {"fast": False},
        {"match": "story", "keep": "longest", "keep_by": "views"},
        {"time_column": "day", "window": "3d", "keep": "newest"},
        {"against": mixed_rows()[::4]},
        {"guards": False, "group_by": "views"},
        {"metric": "tfidf_cosine"},
    ],
    ids=lambda options: "-".join(options),
)
def test_results_are_the_same_however_the_job_is_cut(client, options):
    whole = client.dedup(mixed_rows(), **{"fast": True} | options)
    with samples.small_shards(0.0004):
        cut = client.dedup(mixed_rows(), **{"fast": True} | options)
    for only in (None, "spared"):
        assert list(cut.results(only=only)) == list(whole.results(only=only))
    assert cut.status().summary == whole.status().summary
    assert cut.status().summary["near"] > 5
    assert cut.status().shards > whole.status().shards + 25


@pytest.mark.parametrize(
    ("options", "most_kept"), [({"keep": "newest"}, 1), ({"keep": "longest"}, 1), ({"window": "5d"}, 6)]
)
def test_a_flood_gathers_around_the_rows_that_are_kept(client, options, most_kept):
    texts = samples.rewordings(1000)
    rows = [{"text": text, "day": f"2026-03-{1 + number // 40:02}"} for number, text in enumerate(texts)]
    assert client.dedup(rows, time_column="day", fast=True, **options).wait().status().summary["kept"] <= most_kept


def test_a_finished_job_keeps_only_its_statistics(site):
    texts = samples.titles(50)
    jobs = site.client.dedup(texts, fast=True), site.client.search(texts, texts, metric="tfidf_cosine")
    names = [site.query(f"SELECT name FROM artifacts WHERE job_id = '{job.wait().id}'") for job in jobs]
    assert names == [[], [("statistics",)]]


def test_a_pruned_sqlite_file_shrinks(tmp_path):
    with Site(tmp_path) as site:

        def size():
            site.query("PRAGMA wal_checkpoint(TRUNCATE)")
            return site.client.database.file.stat().st_size

        site.client.dedup(["warm"], fast=True).wait()
        before = size()
        site.client.dedup(samples.titles(30_000), fast=True).wait()
        assert size() > before + 2**21
        site.client.prune("0s")
        assert size() < before + 2**17
