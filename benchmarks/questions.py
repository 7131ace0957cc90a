"""Warm questions to a collection, in milliseconds at the median."""

import http.client
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.data import parser, read_texts
from benchmarks.harness import answer_of, best_of, default_context, installation, row, run_parts
from benchmarks.peer_models import save_static_model
from wordmover_engine.metrics.contextual import sentence_vectors

QUESTIONS, CALLERS = 500, 4


def _median(ask, texts):
    ask(texts[0])
    return 1e3 * statistics.median(best_of(lambda text=text: ask(text), 1) for text in texts)


def _titles(data):
    """200,000 to store; and to ask, as many new titles as variants of stored ones."""
    titles = read_texts(data, "zh-titles")
    random.Random(0).shuffle(titles)
    asked = [
        text
        for new, old in zip(titles[200_000:], titles[: QUESTIONS // 2], strict=False)
        for text in (new, f"{old}（图）")
    ]
    return titles[:200_000], asked


def titles(data):
    """database | lookup: of new titles | of variants | search | semhash's query | ratio to lookup | removal"""
    stored, asked = _titles(data)
    for workers in ([], [2]):
        with installation(workers) as site:
            site.client.dedup(list(enumerate(stored)), collection="news", fast=True).wait()
            bank = site.client.collection("news")
            lookups, search = (
                [_median(bank.lookup, asked[start::2]) for start in (0, 1)],
                _median(bank.search, asked[::2]),
            )
            if not workers:
                model = save_static_model(default_context(), site.folder / "static")
                theirs = answer_of("semhash_questions", model, given=[stored, asked[:10]])
            removal = (
                best_of(lambda bank=bank: bank.remove([7]), 1),
                best_of(lambda bank=bank: bank.lookup(asked[0]), 1),
            )
            figures = (f"{each:.2f}" for each in (*lookups, search, theirs, theirs / statistics.mean(lookups)))
            row("PostgreSQL" if workers else "SQLite", *figures, "{:.2f} s; next lookup {:.2f} s".format(*removal))


def encoder(data):
    """10,000 questions by bert_cosine: search | encoding the query alone | ratio"""
    texts = read_texts(data, "en-questions")
    with installation() as site:
        site.client.dedup(texts[:10_000], collection="faq", metric="bert_cosine", fast=True).wait()
        asked, network = [f"Hello, {text}" for text in texts[::20]], default_context().encoder
        search = _median(site.client.collection("faq").search, asked)
        encoding = _median(lambda text: sentence_vectors([text], network), asked)
        row(f"{search:.1f}", f"{encoding:.1f}", f"{search / encoding:.2f}x")


def _lookups_a_second(port, texts, goes_on):
    def ask(own):
        count = 0
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            while count % 20 or goes_on():
                body, headers = json.dumps({"text": own[count % len(own)]}), {"Content-Type": "application/json"}
                connection.request("POST", "/v1/collections/news/lookup", body.encode(), headers)
                assert "match" in json.load(connection.getresponse())
                count += 1
        return count

    started = time.perf_counter()
    with ThreadPoolExecutor(CALLERS) as pool:
        return sum(pool.map(ask, (texts[start::CALLERS] for start in range(CALLERS)))) / (time.perf_counter() - started)


def served(data):
    """lookups a second over HTTP, on 200,000 titles: idle | while the server's own processes add a batch"""
    stored, asked = _titles(data)
    with installation() as site:
        site.client.dedup(stored, collection="news", fast=True).wait()
        api = site.serve()
        api.post("/v1/collections/news/lookup", json={"texts": asked}).raise_for_status()
        end = time.perf_counter() + 5
        idle = _lookups_a_second(api.base_url.port, asked, lambda: time.perf_counter() < end)
        batch = {"rows": read_texts(data, "en-headlines")[:40_000], "options": {"collection": "news"}}
        active = (
            f"SELECT 1 FROM jobs WHERE id = '{api.post('/v1/dedup', json=batch).json()['id']}' AND finished_at IS NULL"
        )
        row(f"{idle:.0f}", f"{_lookups_a_second(api.base_url.port, asked, lambda: site.query(active)):.0f}")


if __name__ == "__main__":
    run_parts([titles, encoder, served], parser(__doc__))
