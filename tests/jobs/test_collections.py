import secrets
from collections import Counter

import pytest

from tests.rig import samples
from tests.rig.servers import until
from wordmover import InputError, NotFound


@pytest.fixture
def name():
    return f"c{secrets.token_hex(4)}"


def test_a_new_process_adds_to_a_stored_cluster(site, name):
    site.client.dedup([("a", "something else"), ("b", "reset my password")], collection=name).wait()
    (site.folder / f"{name}.txt").write_text("please reset my password\n")
    job_id = site.run("dedup", f"{name}.txt", "--collection", name, "--detach").stdout.strip()
    [row] = site.client.job(job_id).results()
    assert (row["id"], row["cluster"], row["duplicate_of"]) == (f"{job_id}-1", 2, "b")


def test_batches_without_ids_are_all_stored_and_stored_rows_stay(site, name):
    texts, stored = samples.titles(300), []
    for start in range(0, 300, 60):
        results = list(site.client.dedup([*texts[start : start + 60], ""], collection=name).results())
        stored += results
        dropped_for = Counter(row["duplicate_of"] for row in stored)
        stored = [row | {"duplicates": dropped_for[row["id"]] if row["keep"] else None} for row in stored]
        assert list(site.client.collection(name).rows()) == stored
    clusters = {}
    for row in filter(lambda row: row["text"], stored):
        assert clusters.setdefault(row["text"], row["cluster"]) == row["cluster"]
        assert stored[row["cluster"] - 1]["id"] == (row["duplicate_of"] or row["id"])


def test_batches_give_the_clusters_of_one_run_under_the_threshold_rule(client, name):
    rows, options = list(enumerate(samples.titles(400), 1)), {"guards": False, "threshold": 0.35}
    for start in range(0, 400, 50):
        client.dedup(rows[start : start + 50], collection=name, **options).wait()
    assert list(client.collection(name).rows()) == list(client.dedup(rows, **options).results())


def test_batches_that_arrive_together_find_each_other(site, name):
    with samples.small_shards():
        jobs = [site.client.dedup(samples.titles(200), collection=name) for _ in range(3)]
    assert sorted(job.wait().status().summary["kept"] for job in jobs)[:2] == [0, 0]


def test_sending_a_row_again_changes_nothing_and_another_text_is_refused(site, name):
    rows = [("a", "reset my password"), ("b", "please reset my password")]
    first = list(site.client.dedup(rows, collection=name).results())
    assert list(site.client.dedup(rows, collection=name).results()) == first
    assert list(site.client.dedup([*rows, ("c", "早安")], collection=name).results())[:2] == first
    with pytest.raises(InputError, match="row 2: .* already has the id 'a', with another text"):
        site.client.dedup([("d", "new"), ("a", "changed")], collection=name)
    assert [row["id"] for row in site.client.collection(name).rows()] == ["a", "b", "c"]


def test_siblings_stay_apart_across_batches(client, name):
    texts = ["2010年成考录取分数线", "江西2010年成考录取分数线", "重庆2010年成考录取分数线"]
    rows = [next(client.dedup([text], collection=name).results()) for text in texts]
    assert rows[1]["cluster"] != rows[2]["cluster"]


def test_groups_and_windows_apply_to_stored_rows(client, name):
    options = {"collection": name, "group_by": "desk", "time_column": "day", "window": "2d"}
    days = [("a", "2024-01-01"), ("b", "2024-01-01"), ("a", "2024-01-09"), ("a", "2024-01-10")]
    rows = [
        next(client.dedup([{"text": "markets close higher", "desk": desk, "day": day}], **options).results())
        for desk, day in days
    ]
    assert [row["cluster"] for row in rows] == [1, 2, 3, 3]
    with pytest.raises(InputError, match="there is no column 'desk'"):
        client.dedup(["text"], collection=name)
    with pytest.raises(InputError, match="was created with group_by=True"):
        client.dedup(["text"], collection=name, group_by=None, time_column=None, window=None)


def test_a_collection_outlives_its_jobs_until_it_is_deleted(site, name):
    site.client.dedup([("a", "reset my password")], collection=name).wait().delete()
    assert next(site.client.dedup(["reset my password"], collection=name).results())["duplicate_of"] == "a"
    site.client.collection(name).delete()
    with pytest.raises(NotFound):
        site.client.collection(name)
    assert next(site.client.dedup(["reset my password"], collection=name).results())["keep"]


def test_a_retried_job_sees_what_the_collection_gained_meanwhile(site, name):
    with samples.small_shards():
        job = site.client.dedup(["reset my password", *samples.titles(2500)], collection=name, fast=True)
    until(lambda: job.status().stage == "match")
    assert job.cancel()
    site.client.dedup([("a", "reset my password")], collection=name).wait()
    assert next(job.retry().results())["duplicate_of"] == "a"


def test_a_fuller_newcomer_is_kept_beside_a_stored_row(site, name):
    texts = ["Quake hits coast", "Quake hits coast, 12 hurt"]
    assert all(next(site.client.dedup([text], collection=name, match="story").results())["keep"] for text in texts)


def test_a_copy_follows_a_stored_duplicate_only_as_far_as_its_own_batch_reaches(client, name):
    texts = [("full", "Quake hits coast, 12 hurt"), ("short", "Quake hits coast")]
    client.dedup(texts, collection=name, match="story").wait()
    rows = [next(client.dedup([texts[1][1]], collection=name, match=match).results()) for match in ("story", "same")]
    assert [(row["duplicate_of"], row["relation"]) for row in rows] == [("full", "covered"), (None, None)]


def test_an_excerpt_finds_its_stored_article(client, name):
    client.dedup([("whole", samples.ARTICLE)], collection=name).wait()
    [row] = client.dedup([samples.SENTENCES[4]], collection=name, match="story").results()
    assert (row["duplicate_of"], row["relation"]) == ("whole", "covered")
