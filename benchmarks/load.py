"""The service when it is pressed: requests that wait, large comparisons, and cancelled work."""

import json
import resource
import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from benchmarks.data import parser, read_texts
from benchmarks.harness import installation, measure, row, run_parts
from tests.rig.samples import endless_pairs
from tests.rig.servers import until


def _milliseconds(call):
    times = []
    for _ in range(300):
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return f"{statistics.median(times):.1f} ms"


def waiting(_data):
    """the median time of a request for a job's status, on PostgreSQL"""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with installation([1]) as site, ExitStack() as stack:
        http, jobs = site.serve(), [site.client.score([("a", "b")], model="absent") for _ in range(100)]

        def ask():
            http.get(f"/v1/jobs/{jobs[0].id}").raise_for_status()

        row("none waiting", _milliseconds(ask))
        for job in jobs * 10:
            connection = stack.enter_context(socket.create_connection((http.base_url.host, http.base_url.port)))
            connection.sendall(f"GET /v1/jobs/{job.id}?wait=30 HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        time.sleep(1)
        row("1,000 waiting for 100 jobs", _milliseconds(ask))


def comparisons(data):
    """of two texts of 150,000 characters, sent at once"""
    articles = read_texts(data, "en-articles")
    body = json.dumps({"text_a": " ".join(articles[:999])[:150_000], "text_b": " ".join(articles[999:1999])[:150_000]})
    with installation() as site, ThreadPoolExecutor(4) as pool:
        http = site.serve()

        def ask(_number):
            http.post("/v1/compare", content=body, headers={"Content-Type": "application/json"}).raise_for_status()

        for count in (1, 4):
            row(count, measure(lambda count=count: list(pool.map(ask, range(count))), [site.processes[0].popen.pid]))


def cancelling(_data):
    """from the cancel of a job that holds every process until a one-pair job is done"""
    for workers in ([], [2]):
        with installation(workers) as site:
            job = site.client.score(endless_pairs())
            until(lambda job=job: job.status().shards_running == 2)
            time.sleep(1)
            job.cancel()
            row("Celery" if workers else "local", measure(site.client.score([("a", "b")]).wait))


if __name__ == "__main__":
    run_parts([waiting, comparisons, cancelling], parser(__doc__))
