import json
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rig import samples
from tests.rig.servers import until
from wordmover import InputError, NotFound
from wordmover_engine import strings
from wordmover_engine.arrays import from_bytes

FAQ = [
    {"id": "reset", "question": "How do I reset my password?", "answer": "Open Settings, then Security.", "views": 3},
    {"id": "order", "question": "Where is my order?", "answer": "The tracking link is in your mail.", "views": 9},
    {"id": "ship", "question": "Do you ship to Canada?", "answer": "Yes, within five working days.", "views": None},
]


def new_name():
    return f"c{secrets.token_hex(4)}"


def bank_of(site, rows, **options):
    name = new_name()
    site.client.dedup(rows, collection=name, **options).wait()
    return site.client.collection(name)


def standing(bank):
    return {row.id: row.duplicate_of for row in bank.rows()}


def test_a_lookup_gives_the_kept_row_with_its_reason_and_stores_nothing(site):
    bank = bank_of(site, [{"id": "a", "text": "reset my password", "reason": "own"}, {"id": "b", "text": "早安"}])
    before = site.query("SELECT count(*) FROM jobs"), list(bank.rows())
    found = bank.lookup("please reset my password")
    assert (found.id, found.text, found.relation, found.reason) == ("a", "reset my password", "same", "adds: please")
    assert found["input_reason"] == "own"
    many = bank.lookup(["早安", "reset my router", "", "Reset my password", "Reset my password"])
    assert [row and row.id for row in many] == ["b", None, None, "a", "a"]
    assert bank.lookup([]) == []
    assert (site.query("SELECT count(*) FROM jobs"), list(bank.rows())) == before


@pytest.mark.parametrize("metric", ["wmd", "tfidf_cosine", "bert_cosine", "combined"])
def test_a_lookup_tells_what_adding_the_text_would_do(embedded, metric):
    texts = list(dict.fromkeys(samples.titles(400)))
    bank = bank_of(embedded, list(enumerate(texts[:150])), metric=metric, fast=True)
    asked, outcomes = [*texts[150:165], *(f"{text}!" for text in texts[:5])], set()
    for text, found in zip(asked, bank.lookup(asked), strict=True):
        [row] = embedded.client.dedup([("new", text)], collection=bank.name).results()
        assert (found and (found.id, found.reason)) == (None if row.keep else (row.duplicate_of, row.reason))
        outcomes.add(row.keep)
        bank.remove("new")
    assert outcomes == {True, False}


@pytest.mark.parametrize("metric", ["wmd", "bert_cosine", "combined"])
def test_a_search_finds_what_a_search_of_the_same_corpus_does(site, metric):
    """A collection holds its texts without their tags, so these have none."""
    titles = [text for text in dict.fromkeys(samples.titles(500)) if not text.endswith(("）", ")"))]
    rows = list(enumerate(titles[8:]))
    bank = bank_of(site, rows[:200], metric=metric, fast=True)
    site.client.dedup(rows[200:], collection=bank.name).wait()
    queries = [*titles[:9], "zebra quagga okapi", "?!"]
    expected = list(site.client.search(queries, rows, k=4, metric=metric).results())
    as_a_job = list(site.client.search(queries, collection=bank.name, k=4).results())
    direct = [row for found in bank.search(queries, k=4) for row in found]
    assert [row.distance for row in as_a_job] == pytest.approx([row.distance for row in expected], abs=1e-4)
    assert [(row.id, row.distance) for row in direct] == [(row.id, row.distance) for row in as_a_job if row.rank]


def test_a_search_by_tfidf_ranks_by_shared_words(embedded):
    bank = bank_of(embedded, ["red apple pie", "green apple", "blue whale"], metric="tfidf_cosine")
    found = bank.search("apple pie recipe", k=3)
    assert [row.text for row in found] == ["red apple pie", "green apple", "blue whale"]
    assert found[2].distance == 1


def test_a_question_alone_finds_a_record_and_a_record_must_agree_whole(site):
    bank = bank_of(site, FAQ)
    found = bank.lookup("how do I reset my password")
    assert (found.id, found["answer"], found["views"]) == ("reset", FAQ[0]["answer"], 3)
    assert bank.search("where is my parcel", k=1)[0].id == "order"
    assert bank.lookup({"question": FAQ[0]["question"], "answer": FAQ[0]["answer"]}).id == "reset"
    assert bank.lookup({"question": FAQ[0]["question"], "answer": "Call us, and we send you a letter."}) is None
    bank.remove("order")
    assert bank.lookup("Do you ship to Canada?").distance == 0


def test_questions_honour_groups_and_the_window(site):
    today = datetime.now(UTC)
    rows = [("old", "a", "2024-01-01"), ("other", "b", today), ("new", "a", today)]
    rows = [{"id": name, "text": "markets close higher", "desk": desk, "day": day} for name, desk, day in rows]
    bank = bank_of(site, rows, group_by="desk", time_column="day", window="2d")
    text = "Markets close higher"
    assert bank.lookup(text, group="a").id == "new"
    assert bank.lookup(text, group="a", time="2024-01-02").id == "old"
    assert bank.lookup({"text": text, "desk": "b"}).id == "other"
    assert bank.lookup(text, group="c") is bank.lookup(text, group="a", time="2024-02-01") is None
    assert [row.id for row in bank.search("stocks rise", group="a")] == ["new"]
    job = site.client.search([{"text": "stocks rise", "desk": "b"}], collection=bank.name)
    assert [(row.id, row["desk"], row["text"]) for row in job.results(with_input=True)] == [
        ("other", "b", rows[0]["text"])
    ]
    with pytest.raises(InputError, match="needs each text's group"):
        bank.search(text)
    with pytest.raises(InputError, match="takes no vector"):
        bank.search(text, group="a", vector=[1.0])
    assert bank.expire("30d") == 1
    assert standing(bank) == {"other": None, "new": None}


def test_a_question_waits_for_no_batch_and_sees_it_once_it_is_done(site):
    bank = bank_of(site, [("a", "reset my password")], fast=True)
    with samples.small_shards():
        job = site.client.dedup([("b", "早安"), *enumerate(samples.titles(3000))], collection=bank.name)
    until(lambda: job.status().stage not in (None, "prepare"))
    assert (bank.lookup("reset my password").id, bank.lookup("早安")) == ("a", None)
    assert job.status().status == "running"
    job.wait()
    assert bank.lookup("早安").id == "b"


def test_the_duplicates_of_a_removed_row_are_placed_again(site):
    texts = {"a": "reset my zeppelin password", "b": "please reset my zeppelin password", "d": "早安"}
    bank = bank_of(site, [*texts.items(), ("c", texts["b"]), ("e", texts["a"].upper())])
    assert bank.lookup(texts["b"]).id == "a"
    assert bank.remove(["a", "unknown"]) == 1
    assert standing(bank) == {"b": None, "d": None, "c": "b", "e": "b"}
    assert [(row.cluster, row.duplicates) for row in bank.rows()] == [(2, 2), (3, 0), (2, None), (2, None)]
    assert bank.lookup(texts["a"]).id == "b"
    assert bank.remove(["b", "c", "e"]) == 3
    assert bank.lookup(texts["a"]) is None
    assert [row.id for row in bank.search(texts["a"])] == ["d"]
    assert next(site.client.dedup([texts["a"].replace("zeppelin", "")], collection=bank.name).results()).keep
    own = f"WHERE collection = '{bank.name}'"
    assert "zeppelin" not in str(site.query(f"SELECT * FROM collection_rows {own}"))
    for (data,) in site.query(f"SELECT data FROM collection_segments {own}"):
        arrays = from_bytes(bytes(data))
        assert b"zeppelin" not in arrays["text_data"].tobytes()
        assert "zeppelin" not in strings.unpack(strings.Strings(arrays["word_starts"], arrays["word_chars"]))


def test_a_copy_takes_the_place_of_a_removed_duplicate(embedded):
    bank = bank_of(embedded, [("a", "reset my password"), *((name, "please reset my password") for name in "bc")])
    bank.remove("b")
    [found] = bank.search("please reset my password", k=1)
    assert (found.id, found.distance, found.duplicate_of) == ("c", 0, "a")


def test_replace_updates_a_text_or_its_other_columns(site):
    rows = [{"id": "a", "text": "reset my password", "n": 1}, {"id": "b", "text": "please reset my password", "n": 2}]
    bank = bank_of(site, rows)
    job = site.client.dedup([rows[0] | {"text": "Reset my password!"}], collection=bank.name, replace=True)
    assert [row.keep for row in job.results()] == [True]
    assert standing(bank) == {"b": "a", "a": None}
    job = site.client.dedup([rows[0] | {"text": "早安"}, rows[1] | {"n": 5}], collection=bank.name, replace=True)
    assert [(row.id, row.keep) for row in job.results()] == [("a", True), ("b", True)]
    assert [(row.id, row.text, row["n"]) for row in bank.rows()] == [("b", rows[1]["text"], 5), ("a", "早安", 1)]
    assert job.status().summary["replaced"] == 1
    with pytest.raises(InputError, match="to update it, give replace"):
        site.client.dedup(rows, collection=bank.name)


def test_rows_without_times_expire_by_when_they_were_added(site):
    bank = bank_of(site, [("a", "reset my password")])
    assert bank.expire("1h") == 0
    between = datetime.now(UTC)
    site.client.dedup([("b", "please reset my password")], collection=bank.name).wait()
    assert bank.expire(datetime.now(UTC) - between + timedelta(milliseconds=1)) == 1
    assert standing(bank) == {"b": None}


def test_edits_and_questions_are_safe_beside_batches(site):
    titles = list(dict.fromkeys(samples.titles(900)))
    bank = bank_of(site, list(enumerate(titles[:300])), fast=True)
    with ThreadPoolExecutor(3) as pool, samples.small_shards():
        batch = site.client.dedup(list(enumerate(titles[:300], 1000)), collection=bank.name)
        removals = [pool.submit(bank.remove, range(start, 300, 2)) for start in (0, 1)]
        while not all(removal.done() for removal in removals):
            assert len(bank.search(titles[0], k=3)) in (0, 3)
    batch.wait()
    assert sum(removal.result() for removal in removals) == 300
    rows = {row.id: row for row in bank.rows()}
    assert set(rows) == set(map(str, range(1000, 1300)))
    assert all(rows[row.duplicate_of].keep for row in rows.values() if not row.keep)
    assert None not in bank.lookup(titles[:300])


MEANINGS = {
    wording.format(text): text
    for text in ("reset my password", "the library opens at nine", "cancel my order")
    for wording in ("{}", "please {}", "{}!")
}
IDS = st.sampled_from("abcdefg")
STEPS = st.one_of(st.dictionaries(IDS, st.sampled_from(list(MEANINGS)), min_size=1), st.lists(IDS, max_size=3))


@settings(max_examples=25)
@given(steps=st.lists(STEPS, max_size=6))
def test_any_edits_leave_one_kept_row_for_each_meaning(embedded, steps):
    model = {"a": "cancel my order"}
    bank = bank_of(embedded, model.items(), fast=True)
    for step in steps:
        if isinstance(step, dict):
            embedded.client.dedup(step.items(), collection=bank.name, replace=True).wait()
            model |= step
        else:
            assert bank.remove(step) == len(model.keys() & set(step))
            model = {name: text for name, text in model.items() if name not in step}
        rows = list(bank.rows())
        kept, sizes = {MEANINGS[row.text]: row for row in rows if row.keep}, Counter(map(MEANINGS.get, model.values()))
        assert {row.id: row.text for row in rows} == model
        assert sum(row.keep for row in rows) == len(sizes)
        assert {meaning: row.duplicates + 1 for meaning, row in kept.items()} == sizes
        for row in rows:
            assert (row.duplicate_of or row.id, row.cluster) == (
                kept[MEANINGS[row.text]].id,
                kept[MEANINGS[row.text]].cluster,
            )
        expected = [kept[meaning].id if meaning in kept else None for meaning in MEANINGS.values()]
        assert [found and found.id for found in bank.lookup(list(MEANINGS))] == expected
        assert {row.text for row in bank.search("order", k=20)} == set(model.values())
        assert [each.size for each in embedded.client.collections() if each.name == bank.name] == [len(model)]


def test_later_batches_take_the_first_ones_options(client):
    name, options = new_name(), {"weights": "count", "match": "story", "text_columns": "line", "id_column": "key"}
    client.dedup([{"key": 7, "line": "Quake hits coast, 12 hurt", "text": "x"}], collection=name, **options).wait()
    job = client.dedup([{"key": 8, "line": "Quake hits coast", "text": "y"}], collection=name)
    assert [(row.id, row.duplicate_of) for row in job.results()] == [("8", "7")]
    assert next(client.dedup(["Quake hits coast"], collection=name, match="same").results()).keep
    with pytest.raises(InputError, match="was created with weights=count"):
        client.dedup(["a"], collection=name, weights="idf")
    with pytest.raises(InputError, match="was created with metric=wmd"):
        client.search(["a"], collection=name, metric="bert_cosine")
    with pytest.raises(InputError, match="no column 'lien'"):
        client.dedup(["a"], collection=name, text_columns="lien")


CHATS = [[{"role": "user", "content": "hello there"}, {"role": "assistant", "content": reply}] for reply in "aab"]
EXPORTED = {
    "scoped": (
        [
            {"line": "markets close higher", "desk": desk, "day": f"2024-01-0{day}"}
            for desk, day in ("a1", "b1", "a2", "a9")
        ],
        {"text_columns": "line", "group_by": "desk", "time_column": "day", "window": "2d"},
    ),
    "records": ([*FAQ, FAQ[0] | {"id": "again"}, FAQ[0] | {"id": "other", "answer": "Call us, and we help you."}], {}),
    "chats": ([{"messages": chat} for chat in CHATS], {}),
    "vectors": (
        [{"text": text, "v": [1.5, n]} for n, text in enumerate(["早安", "早安!", "b"])],
        {"vector_column": "v"},
    ),
}


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", EXPORTED)
def test_an_export_loads_again(embedded, tmp_path, kind, ending):
    rows, options = EXPORTED[kind]
    bank = bank_of(embedded, rows, **options)
    bank.export(file := tmp_path / f"bank.{ending}")
    assert any(standing(bank).values())
    assert standing(bank_of(embedded, file, **options)) == standing(bank)
    assert embedded.client.dedup(file, collection=bank.name).wait().status().summary["already_stored"] == len(rows)


def test_a_collection_of_own_vectors_is_asked_by_vector(site):
    vectors = np.eye(3, dtype=np.float32)
    bank = bank_of(site, [{"id": n, "text": f"text {n}", "v": v} for n, v in enumerate(vectors)], vector_column="v")
    assert [row.id for row in bank.search("anything", k=2, vector=[0.1, 0, 1])] == ["2", "0"]
    assert bank.lookup({"text": "Text 1!", "v": vectors[1]}).id == "1"
    with pytest.raises(InputError, match="has 2 numbers; the others have 3"):
        site.client.dedup([{"text": "a", "v": [1, 2]}], collection=bank.name)


def test_the_commands(site):
    name = bank_of(site, FAQ).name
    [row] = map(json.loads, site.run("collections", "lookup", name, "where is my order", "早安").stdout.splitlines())
    assert (row["query"], row["id"], row["views"]) == ("where is my order", "order", 9)
    assert len(site.run("collections", "search", name, "shipping", "-k", 2).stdout.splitlines()) == 2
    assert '"id":"ship"' in site.run("search", "-", "--collection", name, "-k", 1, stdin=b"ship to Canada\n").stdout
    assert "did not have 1 of the ids" in site.run("collections", "remove", name, "order", "odrer").stderr
    assert "Removed 2 rows" in site.run("collections", "expire", name, "--older-than", "0s").stderr
    assert site.run("collections", "lookup", name, "where is my order").stderr == "Nothing found.\n"


def test_a_deleted_collection_is_not_found_and_its_name_starts_afresh(site):
    bank = bank_of(site, ["reset my password"])
    assert bank.lookup("reset my password")
    bank.delete()
    for call in (bank.lookup, bank.search, bank.remove):
        with pytest.raises(NotFound):
            call("reset my password")
    site.client.dedup(["早安"], collection=bank.name).wait()
    assert bank.lookup("reset my password") is None
