"""A record is all of its text."""

import json

import pytest

from wordmover import InputError

BODY = (
    "The council voted on Monday to extend the opening hours of the central library. From next month it will stay "
    "open until ten in the evening. Students had asked for the change, since the reading rooms are full in winter. "
    "The extra staff will be paid from the culture budget."
)


def keeps(client, rows, **options):
    return [row["keep"] for row in client.dedup(rows, **options).results()]


@pytest.mark.parametrize("options", [{}, {"fast": True}, {"match": "story"}, {"guards": False}], ids=str)
@pytest.mark.parametrize("body", ["Subscribe to read", BODY], ids=len)
def test_a_shared_body_does_not_outweigh_the_titles(client, body, options):
    titles = ["Flood closes the ring road", "Bakery wins national prize", "Flood closes the ring road - Reuters"]
    assert keeps(client, [{"title": title, "body": body} for title in titles], **options) == [True, True, False]


def test_every_column_must_agree_and_the_reason_names_it(site):
    rows = [
        ("how do I reset my password", "Open the settings and choose Reset"),
        ("please, how do I reset my password", "Open the settings and choose Reset"),
        ("how do I reset my password", "Call the help desk on weekdays"),
        ("how do I reset my password", ""),
    ]
    job = site.client.dedup([{"question": question, "answer": answer} for question, answer in rows])
    results = list(job.results())
    assert [row["keep"] for row in results] == [True, False, True, True]
    assert (results[1]["text"], results[1]["answer"], results[1]["reason"]) == (*rows[1], "in question, adds: please")
    assert job.status().text_columns == ["question", "answer"]
    assert job.clusters(search="choose Reset")[0].kept_text == f"question: {rows[0][0]}\nanswer: {rows[0][1]}"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("AB-1001", BODY), ("AB-1007", BODY)),
        (("aB3x", BODY), ("Ab3X", BODY)),
        (("https://example.org/a/ring-road", BODY), ("https://example.org/a/ring_road", BODY)),
        (("Anna Meyer", BODY), ("Anna Mayer", BODY)),
        (([1, 2], BODY), ([2, 1], BODY)),
        (("we sold the red car", "bought a blue van"), ("bought a blue van", "we sold the red car")),
        (("the same words here", ""), ("", "the same words here")),
    ],
)
def test_short_fields_must_be_equal_and_words_stay_in_their_column(client, first, second):
    rows = [dict(zip("ab", row, strict=True)) for row in (first, second, first)]
    assert keeps(client, rows, text_columns=["a", "b"], match="story") == [True, True, False]


def test_a_row_that_says_more_in_one_column_stays_and_so_do_two_that_each_say_more(client):
    plain, more = "Quake hits the northern coast", "Quake hits the northern coast, 12 hurt"
    rows = [{"title": plain, "body": BODY}, {"title": more, "body": BODY}]
    assert (keeps(client, rows), keeps(client, rows, match="story")) == ([True, True], [False, True])
    corrected = BODY + " CORRECTION: the vote was later put off."
    rows = [{"title": BODY, "body": corrected}, {"title": corrected, "body": BODY}]
    assert keeps(client, rows) == [True, True]


def test_a_part_counts_though_it_first_appears_late(client):
    rows = [{"instruction": f"Write the number {n}", "output": "Here it is"} for n in range(6000)]
    rows += [rows[0] | {"input": "in French, please"}, rows[0] | {"input": ""}]
    assert keeps(client, rows, fast=True)[-2:] == [True, False]


def chat(*turns, keys=("role", "content"), roles=("user", "assistant")):
    return [dict(zip(keys, (roles[number % 2], turn), strict=True)) for number, turn in enumerate(turns)]


def test_chats_are_compared_turn_by_turn(client):
    ask, answer = "how do I reset my password", "Open the settings and choose Reset"
    call = {"role": "assistant", "content": None, "tool_calls": [{"name": "reset", "arguments": {"user": 1}}]}
    picture = {"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}
    chats = [
        (chat(ask, answer), True),
        (chat(ask, answer), False),
        (chat(f"please, {ask}", answer), False),
        (chat(ask, answer, keys=("from", "value"), roles=("human", "gpt")), False),
        (json.dumps(chat(ask, answer)), False),
        (chat([{"type": "text", "text": ask}], answer), False),
        (chat([{"type": "text", "text": ask}, picture], answer), True),
        (chat(ask, "Call the help desk on weekdays"), True),
        (chat(answer, ask), True),
        (chat(ask, answer, roles=("system", "assistant")), True),
        (chat(ask, answer, "thanks"), True),
        ([*chat(ask), call], True),
        ([*chat(ask), call | {"tool_calls": [{"name": "reset", "arguments": {"user": 2}}]}], True),
        ([*chat(ask), call], False),
    ]
    job = client.dedup([{"messages": turns} for turns, _ in chats])
    results = list(job.results())
    assert [row["keep"] for row in results] == [keep for _, keep in chats]
    assert (results[0]["text"], results[0]["messages"]) == (f"user: {ask}\nassistant: {answer}", chats[0][0])
    rows = [{"conversations": chats[3][0], "system": system} for system in ("Be brief", "Be formal", "Be brief")]
    assert keeps(client, rows) == [True, True, False]


def test_two_inputs_are_compared_by_the_parts_that_both_have(client):
    bank = [{"title": "Flood closes the ring road", "body": "Subscribe to read"}]
    titles = ["Flood closes the ring road", "Bakery wins national prize"]
    assert keeps(client, [{"content": "Subscribe to read", "headline": t} for t in titles], against=bank) == [
        False,
        True,
    ]
    assert keeps(client, [{"title": title} for title in titles], against=bank) == [False, True]
    assert keeps(client, [{"question": title, "answer": "yes"} for title in titles], against=titles[:1]) == [
        False,
        True,
    ]
    with pytest.raises(InputError, match="need all that text_columns names"):
        client.dedup(bank, against=titles, text_columns=["title", "body"])


def test_a_collection_holds_whole_records(site):
    def add(*titles):
        rows = [{"id": f"{title[0]}{len(titles)}", "title": title, "body": "Subscribe to read"} for title in titles]
        return keeps(site.client, rows, collection="records")

    assert add("Flood closes the ring road") == [True]
    assert add("Bakery wins national prize", "Flood closes the ring road - Reuters") == [True, False]
    with pytest.raises(InputError, match="with another text"):
        add("Fire closes the ring road")


@pytest.mark.parametrize(
    "values",
    [(1, 10, 9), ("-1", "10", "9.5"), (None, -5, ""), (2**60, 2**60 + 1, 0), ("2024-1-9", "Mar 1, 2024", "2024-02-10")],
)
def test_keep_by_keeps_the_highest(client, values):
    texts = ["reset my password", "please reset my password", "reset my password"]
    rows = [{"text": text, "votes": value} for text, value in zip(texts, values, strict=True)]
    assert keeps(client, rows, keep_by="votes") == [False, True, False]


def test_groups_may_be_lists_or_objects(client):
    groups = [["a"], ["b"], {"x": 1, "y": 2}, {"y": 2, "x": 1}, ["a"], None]
    rows = [{"text": "same", "tags": group} for group in groups]
    assert keeps(client, rows, group_by="tags") == [True, True, True, False, False, True]


def test_the_summary_tells_what_was_not_compared(embedded, tmp_path):
    (tmp_path / "a.csv").write_text(
        "title,body,label,day\nA,hello there,x,1\nA,hello there,y,1\nA,hello there,x,1\n,,z,2\n"
    )
    told = embedded.run("dedup", tmp_path / "a.csv").stderr
    assert "Texts from 'body' and 'title'" in told
    assert (
        "1 row had no text to compare. Of the dropped, 1 row differed in a column that was not compared ('label' 1)"
        in told
    )
    assert embedded.client.score([("a", ""), ("a", "b")]).wait().status().summary == {"not_compared": 1}
