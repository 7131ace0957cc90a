"""How the service grows with workers and jobs."""

import random
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from itertools import pairwise

import numpy as np
import psutil
from celery import Celery

from benchmarks.data import parser, read_corpus, read_texts
from benchmarks.harness import best_of, command, installation, measure, pair_rows, row, run_parts, write_jsonl
from tests.rig import samples
from tests.rig.servers import ROOT, Postgres, Redis, until
from tests.rig.site import WORDMOVER, Site


def _article_pairs(data):
    return list(pairwise(read_texts(data, "en-articles")))


def _wait_idly(site, job):
    """Job.wait polls often enough to take CPU from the workers that are being timed."""
    while not site.query(f"SELECT 1 FROM jobs WHERE id = '{job.id}' AND finished_at IS NOT NULL"):
        time.sleep(0.25)


def _stage_seconds(site, job):
    """From the start of each stage's first shard to the end of its last, as the logs tell."""
    _wait_idly(site, job)
    logs, moments = "".join(worker.log.read_text() for worker in site.processes), defaultdict(list)
    for end, stage, seconds in re.findall(
        rf"(\d+-\S+ [\d:,]+\d).* job={job.id} .*stage=(\w+) .* done in ([\d.]+) s", logs
    ):
        moments[stage] += [(at := datetime.fromisoformat(end).timestamp()) - float(seconds), at]
    return {stage: max(times) - min(times) for stage, times in moments.items()}


def workers(data):
    """stage | one one-process worker | two | speed-up; medians of three runs that take turns"""
    titles, times = read_texts(data, "zh-titles"), defaultdict(lambda: ([], []))
    with installation(workers=[1]) as one, installation(workers=[1, 1]) as two:
        for _ in range(3):
            for number, site in enumerate((one, two)):
                stages = {}
                for name, pairs in (
                    ("200,000 title", pairwise(titles[:200_001])),
                    ("19,042 article", _article_pairs(data)),
                ):
                    stages[f"score {name} pairs"] = _stage_seconds(site, site.client.score(pairs))["score"]
                for stage, seconds in stages.items():
                    times[stage][number].append(seconds)
    for stage, runs in times.items():
        alone, together = map(statistics.median, runs)
        row(stage, f"{alone:.1f} s", f"{together:.1f} s", f"{alone / together:.2f}x")


def _cpu_seconds(process):
    family = [process, *process.children(recursive=True)]
    return sum(sum(member.cpu_times()[:4]) for member in family)


def overhead(data):
    """job | shards | CPU per shard: worker | PostgreSQL | Redis | submit's share of the time"""
    titles = read_texts(data, "zh-titles")
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        Site(folder, postgres.new_database(), redis.url) as site,
    ):
        for name, rows in (("title pairs", list(pairwise(titles))), ("article pairs", _article_pairs(data))):
            started = time.perf_counter()
            job = site.client.score(rows)
            submitting = time.perf_counter() - started
            worker = site.worker()
            processes = [psutil.Process(process.pid) for process in (worker.popen, postgres.process, redis.process)]
            before, started = list(map(_cpu_seconds, processes)), time.perf_counter()
            _wait_idly(site, job)
            shards, running = job.status().shards, time.perf_counter() - started
            spent = [
                f"{(_cpu_seconds(p) - earlier) / shards * 1e3:.1f} ms"
                for p, earlier in zip(processes, before, strict=True)
            ]
            row(name, shards, *spent, f"{submitting / (submitting + running):.0%}")
            worker.kill()


def _private_megabytes(worker):
    return " and ".join(f"{child.memory_full_info().uss / 2**20:.0f}" for child in worker.children()) + " MB"


def memory(data):
    """private memory of each worker process"""
    titles = read_texts(data, "zh-titles")
    with installation(workers=[2]) as site:
        site.client.score(pairwise(titles)).wait()
        row("after 200,000 pairs", _private_megabytes(site.processes[0]))
        for batch in range(4):
            for job in [
                site.client.score(pairwise(titles[start : start + 50]))
                for start in range(batch * 50_000, (batch + 1) * 50_000, 200)
            ]:
                job.wait()
            row(f"after {250 * (batch + 1)} more jobs", _private_megabytes(site.processes[0]))


def shared_table(_data):
    """a 1 GB imported table in four worker processes"""
    with installation(workers=[4]) as site:
        words, draw = 250_000, np.random.default_rng(0)
        with (site.folder / "big.bin").open("wb") as file:
            file.write(f"{words} 1000\n".encode())
            file.writelines(f"w{word} ".encode() + draw.random(1000, np.float32).tobytes() for word in range(words))
        row(
            "import",
            command(*WORDMOVER, "models", "import", site.folder / "big.bin", "--name", "big", site=site, alone=True),
        )
        texts = (" ".join(f"w{word}" for word in draw.integers(words, size=10)) for _ in range(60_000))
        with samples.small_shards(0.03):
            site.client.score(pairwise(texts), model="big", segmenter="whitespace").wait()
        maps = [
            m
            for child in site.processes[0].children()
            for m in child.memory_maps()
            if m.path.endswith("vectors.npy") and m.size > 10**9 / 2
        ]
        row(
            "table",
            f"resident {sum(m.rss for m in maps) / 2**20:,.0f} MB in {len(maps)} processes",
            f"counted once {sum(m.pss for m in maps) / 2**20:,.0f} MB",
        )


def _recombined(titles, count):
    """The real titles, and then the first half of one joined to the second half of another."""
    draw = random.Random(0)
    yield from titles[:count]
    for _ in range(count - len(titles)):
        first, second = draw.choice(titles), draw.choice(titles)
        yield first[: len(first) // 2] + second[len(second) // 2 :]


def collection(data):
    """on a warm worker with two processes"""
    titles = read_corpus(data, "zh-titles")
    random.Random(0).shuffle(titles)
    with installation(workers=[2]) as site:
        full = best_of(lambda: site.client.dedup(titles[:197_000]).wait(), 1)
        site.client.dedup(titles[:197_000], collection="news").wait()
        batches = [titles[start : start + 1000] for start in range(197_000, 202_000, 1000)]
        times = [
            best_of(lambda batch=batch: site.client.dedup(batch, collection="news").wait(), 1) for batch in batches
        ]
        row(
            f"full run {full:.1f} s",
            "batches of 1,000: " + ", ".join(f"{seconds:.2f} s" for seconds in times),
            f"median share {statistics.median(times) / full:.3f}",
        )


def _median_milliseconds(call, repeat):
    return 1e3 * statistics.median(best_of(call, 1) for _ in range(repeat))


def latency(data):
    """a one-pair job from submit to result row, and pages of a million-row job over HTTP"""
    titles = read_texts(data, "zh-titles")
    with installation(workers=[2]) as site:
        url = site.client.settings.broker_url
        celery = [
            sys.executable,
            "-m",
            "celery",
            "--workdir",
            ROOT,
            "-A",
            "benchmarks.peers.celery_no_op",
            "-b",
            url,
            "--result-backend",
            url,
        ]
        bare = site.start("worker", "-c", "1", "-l", "INFO", program=list(map(str, celery)))
        site.await_ready(bare)
        with Celery(broker=url, backend=url) as app:
            no_op = _median_milliseconds(lambda: app.send_task("no_op").get(), 200)
        bare.kill()

        def one_pair():
            list(site.client.score([titles[:2]]).results())

        idle = _median_milliseconds(one_pair, 100)
        row("idle", f"{idle:.1f} ms", f"bare Celery no-op {no_op:.1f} ms", f"{idle / no_op:.1f}x")
        large = site.client.score(pair for _ in range(5) for pair in pairwise(titles[:200_001]))
        until(lambda: large.status().progress > 0.05)
        behind = _median_milliseconds(one_pair, 15)
        large.wait()
        shard = statistics.median(
            map(float, re.findall(rf"job={large.id} .* done in ([\d.]+) s", site.processes[0].log.read_text()))
        )
        row("behind a million pairs", f"{behind:.0f} ms", f"one shard {shard * 1e3:.0f} ms")
        http = site.serve()
        for after in (0, 999_900):
            page = _median_milliseconds(
                lambda after=after: http.get(f"/v1/jobs/{large.id}/results", params={"after": after}).json()["rows"][
                    99
                ],
                30,
            )
            row(f"page after row {after:,}", f"{page:.1f} ms")


def recovery(data):
    """with default settings, from kill -9 of a worker until another has finished its shard"""
    with installation(workers=[1, 1]) as site:
        job, victim = site.client.score(_article_pairs(data)), site.processes[0]
        held = (
            f"SELECT id FROM shards WHERE NOT done AND lease_until > 1 AND worker LIKE '%%/{victim.children()[0].pid}'"
        )
        until(lambda: site.query(held))
        victim.kill()
        [(shard,)] = site.query(held)
        row("recovery", measure(lambda: until(lambda: site.query(f"SELECT 1 FROM shards WHERE id = {shard} AND done"))))
        job.wait()


def producer(data):
    """a detached submit's own memory"""
    titles = read_texts(data, "zh-titles")
    for count in (100_000, 1_000_000):
        with Redis() as redis, tempfile.TemporaryDirectory() as folder, Site(folder, broker_url=redis.url) as site:
            file = write_jsonl(site.folder / "in.jsonl", pair_rows(pairwise(_recombined(titles, count + 1))))
            row(f"{count:,} pairs", command(*WORDMOVER, "score", file, "--detach", site=site))


if __name__ == "__main__":
    run_parts([workers, overhead, memory, shared_table, collection, latency, recovery, producer], parser(__doc__))
