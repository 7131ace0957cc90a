import json
import random

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rig import samples
from wordmover import InputError
from wordmover_engine.leaks.items import Items, Rows
from wordmover_engine.leaks.letters import letters_of, span_in

ENGLISH = "The harbour board voted on Tuesday to dredge the northern channel before the autumn herring season begins."
CHINESE = "港务局周二表决通过，将在秋季鲱鱼捕捞季开始之前完成北侧航道的疏浚工程并加固防波堤。"
FOOTER = "This message is confidential and meant for the named recipient alone, so delete it if you got it by mistake."


def filler(seed, words=60):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("abcdefghijklmnop", k=draw.randint(2, 8))) for _ in range(words)) + "."


def around(text, seed=0):
    return f"{filler(seed)} {text} {filler(-seed - 1)}"


def leaks(client, items, corpus, **options):
    return list(client.leaks(items, list(enumerate(corpus)), **options).results())


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (ENGLISH, "verbatim"),
        (ENGLISH.upper().replace(" ", " ,\n"), "verbatim"),
        (ENGLISH.replace("northern ", "north-ern"), "verbatim"),
        (ENGLISH.replace("northern ", ""), "edited"),
        (ENGLISH.replace("harbour", "port"), "edited"),
        (ENGLISH.replace("season", "festival"), "edited"),
        (CHINESE, "verbatim"),
        (" ".join(CHINESE.replace("务", "務").replace("，", "")), "verbatim"),
        (CHINESE.replace("完成", "结束"), "edited"),
    ],
)
def test_an_item_is_found_inside_a_longer_row(client, item, reason):
    [row] = leaks(client, [item], [filler(9), around(ENGLISH), around(CHINESE, 1)])
    source, sentence = ("1", ENGLISH) if item.isascii() else ("2", CHINESE)
    assert (row.leaked, row.source_id, row.passage, row.reason) == (True, source, sentence[:-1], reason)
    assert row.share == 1 if reason == "verbatim" else row.share > 0.85


def test_a_short_item_leaks_only_as_a_whole_row(client):
    corpus = ["Where is the station?", around("thank you very much for your help"), "What is 84 / 12?", "pi is 3.14"]
    items = ["where is the station", "thank you very much for your help", "What is 84 * 12?", "pi is 31.4", "", "?"]
    rows = leaks(client, items, corpus)
    assert [row.source_id for row in rows] == ["0", None, None, None, None, None]
    assert (rows[0].passage, rows[0].reason, rows[4].reason) == (corpus[0], "equals a row", "no words")


def test_boilerplate_is_no_leak_and_hides_none(client):
    corpus = [f"{filler(seed, 12)} {FOOTER}" for seed in range(15)] + [around(ENGLISH)]
    rows = leaks(client, [FOOTER, f"Lunch at noon? {FOOTER}", f"{ENGLISH} {FOOTER}", corpus[3]], corpus)
    assert [row.source_id for row in rows] == [None, None, "15", "3"]
    assert [row.reason for row in rows[:2]] == ["only boilerplate is shared"] * 2
    assert [row.sources for row in rows] == [0, 0, 1, 1]


def test_a_prompt_that_all_items_share_is_no_leak(client):
    questions = [filler(seed, 4) for seed in range(100, 150)]
    rows = leaks(client, [f"{FOOTER} {question}" for question in questions], [around(f"{FOOTER} {questions[7]}")])
    assert [number for number, row in enumerate(rows) if row.leaked] == [7]


def test_copies_of_a_document_do_not_make_boilerplate(client):
    [row] = leaks(client, [ENGLISH], [f"{around(ENGLISH)} {number}" for number in range(30)])
    assert (row.leaked, row.source_id, row.sources) == (True, "0", 30)


def test_records_are_found_by_all_their_columns(client):
    items = [{"question": ENGLISH, "answer": answer} for answer in (CHINESE, filler(5, 20))]
    items.append({"question": "where is the station", "answer": ""})
    corpus = [{"title": "Notes", "body": f"A: {CHINESE}\n{filler(1)}\nQ: {ENGLISH}"}]
    corpus.append({"title": "Where is the station?", "body": filler(2)})
    rows = list(client.leaks(items, corpus).results())
    assert [row.source_id for row in rows] == ["1", None, "2"]
    assert rows[0].passage == f"{CHINESE[:-1]} … {ENGLISH[:-1]}"
    by_question = client.leaks(items, corpus, text_columns="question", corpus_columns="body")
    assert [row.leaked for row in by_question.results()] == [True, True, False]
    with pytest.raises(InputError, match="no column 'bdoy'"):
        client.leaks(items, corpus, corpus_columns="bdoy")


def test_the_results_do_not_depend_on_shards(site):
    corpus = [f"{filler(seed)} {FOOTER if seed % 3 else ENGLISH * (seed < 9)}" for seed in range(120)]
    items = [FOOTER, ENGLISH, *(text[30:150] for text in corpus[::7]), filler(999)]
    whole = leaks(site.client, items, corpus)
    with samples.small_shards(1e-4):
        assert leaks(site.client, items, corpus) == whole
    assert [row.sources for row in whole] == [0, 3, *[1] * 18, 0]


def test_the_command_writes_each_file_of_the_corpus_without_its_leaking_rows(site, tmp_path):
    lines = [
        json.dumps({"n": n, "text": text}) + "\n" for n, text in enumerate([filler(1), around(ENGLISH), filler(2)])
    ]
    shards = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    shards[0].write_text(lines[0])
    shards[1].write_text("".join(lines[1:]))
    (test := tmp_path / "test.txt").write_text(f"{ENGLISH}\n{CHINESE}\n")
    done = site.run("leaks", test, "--corpus", *shards, "-o", f"{tmp_path}/clean/")
    assert "2 rows, 1 leaked. 1 of the corpus's 3 rows hold an item." in done.stderr
    assert [(tmp_path / "clean" / shard.name).read_text() for shard in shards] == [lines[0], lines[2]]
    job = site.client.job(done.stderr.partition("Job ")[2][:16])
    assert [row["source_file"] for row in job.results()] == ["b.jsonl", None]
    assert list(job.results(only="dropped")) == [json.loads(lines[1])]


def test_frames_keep_their_ids(client):
    test = pandas.DataFrame({"id": [7, 8], "text": [ENGLISH, CHINESE]})
    train = pandas.DataFrame({"id": [30, 40, 50], "text": [filler(1), filler(2), around(ENGLISH)]})
    job = client.leaks(test, train)
    assert job.to_pandas()[["id", "leaked"]].to_numpy().tolist() == [[7, True], [8, False]]
    assert job.to_pandas().source_id[0] == 50
    assert job.to_pandas(only="kept").equals(train[:2])


def test_dedup_against_a_file_points_here(client):
    assert any("wordmover leaks" in note for note in client.dedup(["a"], against=["b"], fast=True).status().notes)


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]), max_size=40), min_size=1, max_size=4))
def test_a_texts_letters_do_not_depend_on_its_neighbours_and_lead_back_to_it(texts):
    together = letters_of(texts)
    for number, text in enumerate(texts):
        assert together.of(number) == letters_of([text]).of(0)
        if size := len(together.of(number)):
            assert letters_of([text[slice(*span_in(text, 0, size))]]).of(0) == together.of(number)


@given(st.integers(0, 10**6), st.integers(0, 80), st.integers(15, 40))
def test_any_stretch_of_a_row_is_found_whole(seed, start, length):
    text = filler(seed, 120)
    items = Items([" ".join(text.split()[start : start + length])])
    runs = items.runs_in(Rows([filler(seed + 1), text]))
    assert (runs.row.tolist(), runs.length.tolist()) == ([1], items.lengths.tolist())
