"""Pages and decisions of a small job and a large one, over HTTP."""

import statistics
import time

from benchmarks.data import parser, read_texts
from benchmarks.generated import write_corpus
from benchmarks.harness import installation, row, run_parts

SIZES = (5_000, 1_000_000)


def _milliseconds(request, times=9):
    """The median."""
    spent = []
    for _ in range(times):
        started = time.perf_counter()
        request().raise_for_status()
        spent.append(1e3 * (time.perf_counter() - started))
    return statistics.median(spent)


def _of_a_dedup(site, http, job):
    pages, decisions = f"/jobs/{job.id}", f"/v1/jobs/{job.id}/decisions"
    [(count,)] = site.query(f"SELECT count(*) FROM clusters WHERE job_id = '{job.id}'")
    deep = job.clusters(offset=count // 2, limit=1)[0].cluster
    addresses = {
        "Duplicates": "clusters",
        "Duplicates, far into the list": f"clusters?start={deep}",
        "Duplicates, filtered": "clusters?relation=identical",
        "Spared pairs": "spared",
        "All rows, at the end": f"rows?after={job.status().rows - 25}",
        "Cut again": "recut",
        "A search in Chinese that finds nothing": "rows?search=图书馆里的大象",
        "A search in English that finds nothing": "rows?search=an+elephant",
    }
    times = {
        name: _milliseconds(lambda at=at: http.get(f"{pages}/{at}"), 3 if "search" in at else 9)
        for name, at in addresses.items()
    }
    rows = iter([cluster.duplicates[0].row for cluster in job.clusters(limit=18)])
    for name, action in (("Not a duplicate", "not_a_duplicate"), ("Keep this one", "keep_instead")):
        times[name] = _milliseconds(
            lambda action=action: http.post(decisions, json={"action": action, "row": next(rows)})
        )
    numbers = iter([decision.number for decision in job.decisions()])
    return times | {"Undo": _milliseconds(lambda: http.delete(f"{decisions}/{next(numbers)}"))}


def _of_scores(http, job):
    return {
        "Scores, when first sorted": _milliseconds(lambda: http.get(f"/jobs/{job.id}"), 1),
        "Scores, the next page": _milliseconds(lambda: http.get(f"/jobs/{job.id}?offset=25")),
    }


def pages(data):
    """milliseconds for generated titles on SQLite: 5,000 rows | 1,000,000; and on PostgreSQL"""
    columns, titles = [], read_texts(data, "zh-titles")
    for workers in ([], [2]):
        with installation(workers) as site:
            http = site.serve()
            for size in SIZES:
                write_corpus(file := site.folder / "in.jsonl", titles, size)
                dedup = site.client.dedup(file, fast=True).wait()
                scores = site.client.score((titles[n % 200_000], titles[n % 199_999 + 1]) for n in range(size)).wait()
                columns.append(_of_a_dedup(site, http, dedup) | _of_scores(http, scores))
    for name in columns[0]:
        row(name, *(f"{column[name]:.0f}" for column in columns))


if __name__ == "__main__":
    run_parts([pages], parser(__doc__))
