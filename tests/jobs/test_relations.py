"""Which row stays, under each `match`, through whole jobs."""

import json
from itertools import permutations

import pytest

from tests.rig import samples
from tests.rig.site import Site

QUAKE, HURT = "Quake hits coast", "Quake hits coast, 12 hurt"
PROMPT = (
    "You are a patient tutor for pupils of about twelve. Read the question below with care, think it through step by "
    "step, and give a short answer in plain words. If you are not sure, say so, and never make up facts or sources. "
    "Keep a friendly tone throughout. {}"
)
QUESTIONS = [
    "Why is the sky blue?",
    "Who wrote Hamlet?",
    "How do bees make honey?",
    "What is a prime number?",
    "Where is Peru?",
    "Why do cats purr?",
    "Explain how magnets work.",
    "Name the longest river.",
    "When did the Romans leave Britain?",
    "What causes thunder?",
    "Describe the water cycle.",
    "How far away is the moon?",
]
FOOTERS = (
    "Get the morning briefing in your inbox, and follow the Valley Courier wherever you read your news.",
    "Enjoyed this piece? Members keep local reporting alive for the price of one coffee a month.",
)


def outcome(job):
    return [(row["duplicate_of"], row["relation"], row["duplicates"]) for row in job.results()]


def test_by_default_added_detail_keeps_both_and_the_summary_tells_of_story(site):
    job = site.client.dedup([QUAKE, HURT, "quake hits coast"])
    assert outcome(job) == [(None, None, 1), (None, None, 0), ("1", "identical", None)]
    assert job.status().summary["story_would_drop"] == 1
    [pair] = job.results(only="spared")
    assert (pair["id"], pair["text"], pair["other_id"], pair["relation"]) == ("2", HURT, "1", "covered")
    assert outcome(job.recut(match="story")) == [("2", "covered", None), (None, None, 2), ("2", "covered", None)]


@pytest.mark.parametrize("keep", ["first", "longest"])
def test_the_fuller_row_stays_wherever_it_stands(client, keep):
    for texts in permutations([QUAKE, HURT, f"{QUAKE} {'!' * 30}"]):
        assert [row["text"] for row in client.dedup(texts, match="story", keep=keep).results(only="kept")] == [HURT]


def test_against_never_drops_a_row_for_one_that_it_covers(site):
    assert outcome(site.client.dedup([HURT], against=[QUAKE], match="story")) == [(None, None, 0)]
    assert outcome(site.client.dedup([QUAKE], against=[HURT], match="story")) == [("1", "covered", None)]


@pytest.mark.parametrize("options", [{}, {"fast": True}, {"match": "story"}])
@pytest.mark.parametrize("count", [2, 12])
def test_questions_behind_one_prompt_all_stay(client, count, options):
    assert all(row["keep"] for row in client.dedup(map(PROMPT.format, QUESTIONS[:count]), **options).results())


def test_a_rewording_behind_a_prompt_goes(client):
    texts = map(PROMPT.format, [*QUESTIONS, "How do bees produce honey?"])
    assert [row["duplicate_of"] for row in client.dedup(texts).results()] == [None] * 12 + ["3"]


def test_recurring_footers_keep_no_reprints_apart(client):
    others = [f"{sentence}\n{footer}" for footer in FOOTERS for sentence in QUESTIONS[:3]]
    reprints = [f"{samples.ARTICLE}\n{footer}" for footer in FOOTERS]
    assert [row["keep"] for row in client.dedup(reprints).results()] == [True, True]
    assert [row["keep"] for row in client.dedup(reprints + others).results()] == [True, False] + [True] * 6


def test_a_later_line_is_never_dropped_even_if_it_recurs(client):
    line = "\nCORRECTION: the minister later withdrew these remarks."
    texts = [samples.ARTICLE, samples.ARTICLE + line, *(question + line for question in QUESTIONS[:4])]
    assert [row["keep"] for row in client.dedup(texts).results()] == [False] + [True] * 5


def test_an_excerpt_is_found_beyond_the_threshold_unless_one_is_set(site):
    texts = [samples.SENTENCES[4], samples.ARTICLE]
    first, _ = site.client.dedup(texts, match="story").results()
    assert (first["duplicate_of"], first["distance"] > 0.55) == ("2", True)
    assert all(row["keep"] for row in site.client.dedup(texts, match="story", threshold=0.55).results())


def test_the_command_line_takes_match_and_lists_the_close_calls(embedded):
    given = f"{QUAKE}\n{HURT}\n".encode()
    done = embedded.run("dedup", "-", "--only", "spared", stdin=given)
    assert json.loads(done.stdout)["verdict"] == "covered"
    assert "--match story would drop about 1 more" in done.stderr
    assert json.loads(embedded.run("dedup", "-", "--match", "story", "--only", "kept", stdin=given).stdout) == {
        "text": HURT
    }


def test_offline_without_the_reader_only_a_close_call_fails(tmp_path):
    close_call = b"how do I change my password\nhow do I change my pasword\n"
    with Site(tmp_path, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "hub"), HF_HUB_CACHE=str(tmp_path / "hub")) as site:
        next(site.cache.glob("reader-*")).unlink()
        assert "1 kept" in site.run("dedup", "-", stdin=b"reset my password\nplease reset my password\n").stderr
        assert "2 kept" in site.run("dedup", "-", "--fast", stdin=close_call).stderr
        error = site.run("dedup", "-", stdin=close_call, status=1).stderr
    assert "wordmover models prepare" in error
    assert "--fast" in error


def test_results_are_of_one_moment_whatever_is_decided_meanwhile(site):
    job = site.client.dedup(["hello", *(f"order {number}" for number in range(300)), "hello"], fast=True)
    rows = job.results()
    assert next(rows)["keep"]
    job.keep_instead(302)
    job.delete()
    assert [row["keep"] for row in rows] == [True] * 300 + [False]
