import random
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordmover import InputError, NotFound

RESET, PLEASE, PLEASE_LAST = "reset my password", "please reset my password", "reset my password please"
FIVE, FIFTY = "take 5 mg of it daily", "take 50 mg of it daily"
TEXTS = [RESET, PLEASE, PLEASE_LAST, "Please  reset my password", RESET, FIVE, FIFTY, FIFTY, f"please {FIFTY}", "早安"]
ACTIONS = ("is_a_duplicate", "not_a_duplicate", "keep_instead")


def finished(site, texts=TEXTS, **options):
    return site.client.dedup(texts, fast=True, **options).wait()


def parents(job):
    return [row.duplicate_of and int(row.duplicate_of) for row in job.results()]


def whole_state(site, job):
    tables = (f"SELECT * FROM {table} WHERE job_id = '{job.id}' ORDER BY 2" for table in ("members", "clusters"))
    return [[row[1:] for row in site.query(table)] for table in tables], job.status().summary


def check_that_it_adds_up(job):
    rows, summary = list(job.results()), job.status().summary
    fates = Counter("kept" if row.keep else "identical" if row.relation == "identical" else "near" for row in rows)
    assert [summary[name] for name in ("kept", "identical", "near")] == [
        fates[n] for n in ("kept", "identical", "near")
    ]
    kept = {row.id: row for row in rows if row.keep}
    assert len({row.cluster for row in kept.values()}) == len(kept)
    assert all(kept[row.duplicate_of].cluster == row.cluster for row in rows if not row.keep)
    counts = Counter(row.duplicate_of for row in rows if not row.keep)
    assert all(row.duplicates == counts[row.id] for row in kept.values())
    assert {each.kept_id: each.size - 1 for each in job.clusters()} == counts
    spared = job.spared()
    assert all({pair.id, pair.other_id} <= kept.keys() for pair in spared)
    assert Counter(pair.verdict for pair in spared) == summary["spared"]
    assert summary.get("decisions", 0) == len(job.decisions())


def test_a_restored_text_takes_its_copies_along_and_is_in_the_file_once(site):
    job = finished(site)
    assert parents(job) == [None, 1, 1, 1, 1, None, None, 7, 7, None]
    decision = job.not_a_duplicate(2)
    assert job.not_a_duplicate(2) == job.not_a_duplicate(4) == job.not_a_duplicate(4, of=1) == decision
    assert parents(job)[:5] == [None, None, 1, 2, 1]
    assert [row.relation for row in job.results(id=4)] == ["identical"]
    assert job.labels() == [{"text_a": PLEASE, "text_b": RESET, "label": 0}]
    check_that_it_adds_up(job)
    job.not_a_duplicate(4, of=2)
    assert parents(job)[3] is None


def test_a_cluster_whose_rows_are_all_restored_stays_for_its_reviewer(embedded):
    job = finished(embedded, [RESET, PLEASE])
    decision = job.not_a_duplicate(2)
    assert job.clusters() == []
    [card] = job.clusters(for_review=True)
    assert (card.duplicates, [(row.row, row.decision) for row in card.restored]) == ([], [(2, decision)])


def test_keeping_the_former_row_again_leaves_no_trace(site):
    job = finished(site)
    before = whole_state(site, job)
    job.keep_instead(2)
    assert parents(job)[:5] == [2, None, 2, 2, 2]
    assert [(row.reason, row.distance > 0) for row in job.results(id=1)] == [("omits: please", True)]
    check_that_it_adds_up(job)
    assert job.keep_instead(1) is None
    assert (whole_state(site, job), job.labels()) == (before, [])


def test_agreeing_is_counted_and_labelled_and_the_review_goes_on_after_it(site):
    job = finished(site, [RESET, PLEASE, FIFTY, f"please {FIFTY}"])
    first, second = job.clusters(unreviewed=True)
    rows = list(job.results())
    job.is_a_duplicate(first.duplicates[0].row)
    assert list(job.results()) == rows
    assert [each.cluster for each in job.clusters(unreviewed=True)] == [second.cluster]
    assert (job.status().summary["confirmed"], job.labels()[0]["label"]) == (1, 1)


def test_a_spared_pair_is_merged_with_all_that_stood_under_the_row(site):
    job = finished(site)
    [pair] = job.spared()
    assert (pair.row, pair.other_row) == (7, 6)
    decision = job.is_a_duplicate(7, of=6)
    assert parents(job)[5:9] == [None, 6, 6, 6]
    assert (job.spared(), job.spared(for_review=True)[0].decision) == ([], decision)
    assert list(job.results(only="spared")) == []
    check_that_it_adds_up(job)
    job.keep_instead(7, of=6)
    assert parents(job)[5:9] == [7, None, 7, 7]
    assert len(job.decisions()) == 1


def test_a_spared_pair_names_the_copy_that_was_kept(embedded):
    rows = [{"text": text, "views": views} for text, views in ((FIVE, 1), (FIFTY, 1), (FIFTY, 9))]
    job = finished(embedded, rows, keep_by="views")
    [pair] = job.spared()
    assert (pair.id, pair.other_id) == ("3", "1")
    job.keep_instead(pair.row, of=pair.other_row)
    assert parents(job) == [3, 3, None]


def test_the_count_of_rows_that_differ_elsewhere_follows(embedded):
    job = finished(embedded, [{"text": RESET, "label": "a"}, {"text": PLEASE, "label": "b"}])
    assert job.status().summary["differing_columns"] == {"label": 1}
    job.not_a_duplicate(2)
    assert (job.status().summary["differ_elsewhere"], job.status().summary["differing_columns"]) == (0, {})


def test_decisions_that_cannot_be_taken_are_refused(embedded):
    job = finished(embedded, [PLEASE, PLEASE, FIFTY], against=[RESET, FIVE])
    for attempt, cause in (
        (lambda: job.not_a_duplicate(3), "did not drop row 3"),
        (lambda: job.not_a_duplicate(4), "no row 4"),
        (lambda: job.is_a_duplicate(3, of=-3), "no row -3"),
        (lambda: job.is_a_duplicate(3, of=3), "two different rows"),
        (lambda: job.keep_instead(1), "stay as they are"),
        (lambda: job.decide("delete", 1), "one of"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()
    with pytest.raises(NotFound):
        job.undo(1)
    job.not_a_duplicate(1)
    job.is_a_duplicate(3, of=-2)
    assert parents(job) == [None, None, 2]


@pytest.fixture(scope="module")
def twins(embedded):
    return finished(embedded), finished(embedded)


ROWS = st.integers(1, len(TEXTS))
STEPS = st.lists(st.tuples(st.sampled_from(ACTIONS), ROWS, st.none() | ROWS) | st.integers(0, 5), max_size=8)


@settings(max_examples=60)
@given(steps=STEPS, seed=st.integers(0, 9))
def test_any_decision_can_be_undone_exactly_and_in_any_order(embedded, twins, steps, seed):
    job, twin = twins
    before = whole_state(embedded, job)
    try:
        for step in steps:
            if isinstance(step, tuple):
                with suppress(InputError):
                    job.decide(*step)
            elif decisions := job.decisions():
                job.undo(decisions[step % len(decisions)])
            check_that_it_adds_up(job)
        # As if those that were undone had never been taken.
        remaining = job.decisions()[::-1]
        if len({frozenset((each.row, each.other_row)) for each in remaining}) == len(remaining):
            for each in remaining:
                twin.decide(each.action, each.row, each.other_row)
            assert parents(twin) == parents(job)
    finally:
        for each in twins:
            for decision in random.Random(seed).sample(each.decisions(), len(each.decisions())):
                each.undo(decision)
    assert whole_state(embedded, job) == before


def test_reviewers_who_decide_at_once_lose_nothing(site):
    job = finished(
        site, [text for number in range(8) for text in (f"order {number} is late", f"order {number} is late!")]
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(job.not_a_duplicate, [*range(2, 17, 2)] * 2))
    assert (job.status().summary["kept"], len(job.decisions())) == (16, 8)


def test_a_recut_takes_the_decisions_over_and_says_what_changed(site):
    job = site.client.dedup([*TEXTS, "where is my parcel", "so where is my parcel"]).wait()
    job.not_a_duplicate(2)
    job.is_a_duplicate(3)
    job.is_a_duplicate(7, of=6)
    again = job.recut(0.0).wait()
    assert parents(again) == [None, None, 1, 2, 1, None, 6, 6, None, None, None, None]
    assert again.decisions() == job.decisions()
    status = again.status()
    assert (status.recut_of, status.label) == (job.id, "dedup (threshold 0.0)")
    assert status.notes == ["Cut again, with threshold 0.0 in place of the default."]
    assert (status.summary["newly_kept"], status.summary["newly_dropped"]) == (2, 0)
    check_that_it_adds_up(again)
    again.undo(2)
    assert (parents(again)[2], parents(job)[2]) == (2, 1)
    assert again.recut(match="story").wait().status().label == "dedup (threshold 0.0, match story)"


def test_any_row_is_found_whatever_its_case_spacing_or_script(site):
    texts = [
        "Markets close\nhigher on FRIDAY",
        "請問圖書館幾點開門",
        "ｉＰｈｏｎｅ　15 发布",
        "100% (a.b) [c]",
        RESET,
        PLEASE,
        "Über uns",
    ]
    job = finished(site, texts)
    searches = ["close higher on friday", "图书馆", "iphone15发布", "0% (A.B) [", "6", "über"]
    assert [[row.row for row in job.find(search)] for search in searches] == [[1], [2], [3], [4], [6], [7]]
    assert job.find("a.c") == job.find("higher close") == []
    assert [(row.keep, row.duplicate_of, row.duplicates) for row in job.find("MY PASSWORD")] == [
        (True, None, 1),
        (False, "5", None),
    ]
    assert [row.row for row in job.find(after=5, limit=1)] == [6]


def test_clusters_are_filtered_and_paged_to_their_last_row(site):
    job = finished(site, [RESET, PLEASE, *["早安"] * 45, FIFTY, f"hi, {FIFTY}"])
    assert [each.cluster for each in job.clusters(relation="identical")] == [3]
    assert [each.cluster for each in job.clusters(reason="PLEASE")] == [1]
    order = [each.cluster for each in job.clusters()]
    assert [each.cluster for each in job.clusters(start=order[1])] == order[1:]
    assert [each.cluster for each in job.clusters(before=order[2], limit=1)] == [order[1]]
    assert [row.copies for row in job.clusters(relation="identical", for_review=True)[0].duplicates] == [43]
    assert [row.row for row in job.cluster(3, after=44).duplicates] == [45, 46, 47]
    assert job.distance_counts(2.0) == {0: 44, 1: 2}


def batch(site, name, **rows):
    return finished(site, list(rows.items()), collection=name)


def standing(site, name):
    return {row.id: row.duplicate_of for row in site.client.collection(name).wait().rows()}


def test_a_decision_on_a_batch_changes_its_collection_and_binds_later_batches(site):
    name = f"c{secrets.token_hex(4)}"
    batch(site, name, a=RESET, five=FIVE)
    job = batch(site, name, b=PLEASE, fifty=FIFTY)
    batch(site, name, b2=PLEASE)
    before = list(site.client.collection(name).rows())
    decisions = [job.not_a_duplicate(1), job.is_a_duplicate(2, of=job.spared()[0].other_row)]
    later = batch(site, name, b3=PLEASE, fifty2=FIFTY)
    assert [row.duplicate_of for row in later.results()] == ["b", "five"]
    assert standing(site, name) == {
        "a": None,
        "five": None,
        "b": None,
        "fifty": "five",
        "b2": "b",
        "b3": "b",
        "fifty2": "five",
    }
    bank = site.client.collection(name)
    assert [bank.lookup(text).id for text in (PLEASE, FIFTY)] == ["b", "five"]

    for decision in decisions:
        job.undo(decision)
    assert standing(site, name) == {row.id: row.duplicate_of for row in before} | {"b3": "a", "fifty2": "fifty"}
    bank.remove(["b3", "fifty2"])
    assert list(bank.rows()) == before
    assert "review" not in {status.kind for status in site.client.jobs()}


def test_a_swap_in_a_batch_moves_the_collections_cluster_and_outlasts_the_job(site):
    name = f"c{secrets.token_hex(4)}"
    job = batch(site, name, a=RESET, b=PLEASE)
    resent = batch(site, name, b=PLEASE, a2=RESET, c=PLEASE_LAST)
    with pytest.raises(InputError, match="in the collection before"):
        resent.not_a_duplicate(1)
    job.keep_instead(2)
    job.delete()
    assert standing(site, name) == {"a": "b", "b": None, "a2": "b", "c": "b"}
    assert [row.duplicates for row in site.client.collection(name).rows()] == [None, 3, None, None]


def test_a_decision_on_rows_that_have_left_their_collection_loses_no_text(embedded):
    name = f"c{secrets.token_hex(4)}"
    batch(embedded, name, a=RESET)
    job = batch(embedded, name, b=PLEASE)
    embedded.client.collection(name).remove("a")
    job.is_a_duplicate(1)
    assert standing(embedded, name) == {"b": None}
    embedded.client.collection(name).delete()
    batch(embedded, name, x=FIVE, y=FIVE)
    job.not_a_duplicate(1)
    assert standing(embedded, name) == {"x": None, "y": "x"}
