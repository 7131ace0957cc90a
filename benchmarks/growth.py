"""How dedup grows with its rows and its workers. Times are with --fast."""

import os
import random
import statistics
import threading
import time
from collections import Counter
from contextlib import contextmanager

from benchmarks.data import parser, read_corpus, read_texts
from benchmarks.generated import write_corpus
from benchmarks.harness import best_of, command, installation, measure, row, run_parts, write_jsonl
from tests.rig import samples
from tests.rig.site import WORDMOVER

_SERIAL = ("submit", "link", "finish", "export")


@contextmanager
def seconds_by_stage(site):
    """Of the one job that runs meanwhile, from its stage as the database shows it."""
    seconds, done = Counter(), threading.Event()

    def watch():
        last = time.perf_counter()
        while not done.wait(min(0.05 + sum(seconds.values()) / 500, 0.5)):
            found, now = site.query("SELECT stage FROM jobs"), time.perf_counter()
            seconds[(found[0][0] or "export") if found else "submit"] += now - last
            last = now

    threading.Thread(target=watch, daemon=True).start()
    yield seconds
    done.set()


def _dedup(site, file):
    return command(*WORDMOVER, "dedup", file, "--fast", "--only", "kept", "-o", site.folder / "out.jsonl", site=site)


def _generated(data, name, size):
    with installation() as site:
        file = site.folder / "in.jsonl"
        planted = write_corpus(file, read_texts(data, name), size)
        with seconds_by_stage(site) as seconds:
            whole = _dedup(site, file)
        wanted = random.Random(0).sample(sorted(planted.items()), min(len(planted), 20_000))
        numbers = ",".join(str(number) for pair in wanted for number in pair)
        members = f"SELECT row_no, cluster FROM members WHERE job_id = (SELECT id FROM jobs) AND row_no IN ({numbers})"
        cluster = dict(map(tuple, site.query(members)))
        found = statistics.mean(cluster[copy] == cluster[source] for copy, source in wanted)
        serial = sum(seconds[stage] for stage in _SERIAL)
        parallel = os.cpu_count() * (seconds.total() - serial)
        gains = (f"{(serial + parallel) / (serial + parallel / workers):.1f}x" for workers in (16, 64))
        stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in seconds.items())
        row(f"{size:,} of {name}", whole, f"{whole.largest:,.0f} MB", f"{found:.2%}", stages, *gains)


def rows(data):
    """generated | whole command | largest process | planted duplicates found | seconds by stage | on 16 | 64 workers"""
    for name, size in (("zh-titles", 200_000), ("en-articles", 20_000)):
        _generated(data, name, size)
        _generated(data, name, 10 * size)


def most_rows(data):
    """the same for the largest job that is taken"""
    _generated(data, "zh-titles", 20_000_000)


def workers(data):
    """400,000 generated titles on PostgreSQL: workers of one process | whole command | seconds by stage"""
    for processes in ([1], [1, 1]):
        with installation(processes) as site:
            write_corpus(file := site.folder / "in.jsonl", read_texts(data, "zh-titles"), 400_000)
            with seconds_by_stage(site) as seconds:
                whole = _dedup(site, file)
            row(len(processes), whole, ", ".join(f"{stage} {spent:.1f}" for stage, spent in seconds.items()))


def _edited_copies(article, count):
    draw, words = random.Random(0), article.split(" ")
    for _ in range(count):
        changed = {place: draw.choice(words) for place in draw.sample(range(len(words)), 3)}
        yield " ".join(changed.get(place, word) for place, word in enumerate(words))


def floods(data):
    """input | rows | whole command | kept; and ten times as many"""
    article = min(read_texts(data, "en-wire"), key=lambda text: abs(len(text.split()) - 800))
    makers = {
        "copies": (10_000, lambda count: ["thanks, received"] * count),
        "serial numbers": (10_000, lambda count: [f"您的订单{10**9 + 7 * n}已发货，请注意查收" for n in range(count)]),
        "rewordings": (10_000, samples.rewordings),
        "edited copies of an article": (200, lambda count: _edited_copies(article, count)),
    }
    with installation() as site:
        for name, (size, make) in makers.items():
            for count in (size, 10 * size):
                whole = _dedup(site, write_jsonl(site.folder / "in.jsonl", ({"text": text} for text in make(count))))
                row(name, f"{count:,}", whole, site.client.jobs(limit=1)[0].summary["kept"])


def turns(data):
    """three jobs of 67,000 titles on one worker process: one after another | taking turns"""
    titles = read_texts(data, "zh-titles")
    with installation([1]) as site:
        worker = [site.processes[0].popen.pid]

        def submit(part):
            return site.client.dedup(titles[part::3], fast=True)

        alone = measure(lambda: [submit(part).wait() for part in range(3)], worker)
        row(alone, measure(lambda: [job.wait() for job in list(map(submit, range(3)))], worker))


def storage(data):
    """SQLite: 2 MB of titles in 200 batches of a collection | after pruning the jobs"""
    titles = read_corpus(data, "zh-titles")[::7][:27_000]
    with installation() as site:

        def megabytes():
            site.query("PRAGMA wal_checkpoint(TRUNCATE)")
            return f"{site.client.database.file.stat().st_size / 2**20 - empty:.1f} MB"

        site.query("PRAGMA wal_checkpoint(TRUNCATE)")
        empty = site.client.database.file.stat().st_size / 2**20
        batches = ([one["text"] for one in titles[start::200]] for start in range(200))
        seconds = best_of(lambda: [site.client.dedup(one, collection="news", fast=True).wait() for one in batches], 1)
        before = megabytes()
        site.client.prune("0s")
        row(f"{seconds / 200:.2f} s a batch", before, megabytes())


if __name__ == "__main__":
    run_parts([rows, workers, floods, turns, storage, most_rows], parser(__doc__))
