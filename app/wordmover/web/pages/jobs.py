"""The list of jobs, and a job's own page: its progress, or else its results."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse

from wordmover.dedup_job import DedupJob
from wordmover.files.formats import Format
from wordmover.job import Job
from wordmover.job_status import JobStatus
from wordmover.listing import Order
from wordmover.web import downloads
from wordmover.web.pages.heading import heading_of
from wordmover.web.parameters import Offset, TheClient, TheJob, Words
from wordmover.web.rendering import PAGE_SIZE, render
from wordmover_db.results import Only
from wordmover_engine.metrics.table import METRICS

router = APIRouter()
# Rows and columns of a heat map on one page, and its shades.
_TILE, _SHADES = 40, 8
# Each has many lines of results.
_FEWER = {"search": 10, "align": 5}


@router.get("/")
def home(client: TheClient, before: Words = None) -> str:
    jobs = client.jobs(limit=PAGE_SIZE + 1, before=before)
    return render("home.html", jobs=jobs[:PAGE_SIZE], has_more=len(jobs) > PAGE_SIZE, before=before)


@router.get("/jobs/{job_id}")
def job_page(
    job: TheJob, order: Order | None = None, metric: Words = None, offset: Offset = 0, column: Offset = 0
) -> Response:
    status = job.status()
    if status.status != "succeeded" or not status.rows:
        return HTMLResponse(render("progress.html", job=status))
    if isinstance(job, DedupJob):
        return RedirectResponse(f"/jobs/{job.id}/clusters", 303)
    if status.kind == "matrix":
        return HTMLResponse(_heat_map(job, status, offset, column))
    order, size = order or ("input" if status.kind == "align" else "alike"), _FEWER.get(status.kind, PAGE_SIZE)
    rows = job.listing(order, metric, offset, size)
    paging = {"order": order, "metric": metric, "offset": offset, "size": size}
    return HTMLResponse(render(f"results/{status.kind}.html", rows=rows, **paging, **heading_of(job)))


def _heat_map(job: Job[Any], status: JobStatus, offset: int, column: int) -> str:
    metric, texts = METRICS[status.options["metric"]], job.texts()
    rows = [list(row.values()) for row in job.page(offset, _TILE).rows]
    # The scale is that of these rows' whole width, so that it holds as one pages across.
    values = [
        value for at, row in enumerate(rows, offset + 1) for place, value in enumerate(row) if place not in (0, at)
    ]
    distances = [metric.as_distance(value) for value in values if value is not None] or [0.0]
    nearest, farthest = min(distances), max(distances)

    def shade(value: float | None) -> int:
        share = 0 if value is None else (farthest - metric.as_distance(value)) / (farthest - nearest or 1)
        return min(int(share * _SHADES), _SHADES - 1)

    return render(
        "results/matrix.html",
        texts=texts,
        lines=[(row[0], [(value, shade(value)) for value in row[1 + column :][:_TILE]]) for row in rows],
        ends=(metric.as_distance(farthest), metric.as_distance(nearest)),
        shades=_SHADES,
        offset=offset,
        column=column,
        size=_TILE,
        **heading_of(job),
    )


@router.get("/jobs/{job_id}/download")
def download(job: TheJob, format: Format = "csv", only: Only | Literal[""] = "") -> StreamingResponse:
    with_texts = job.status().kind in ("score", "search", "leaks") and not only
    return downloads.results_of(job, format, only=only or None, with_input=with_texts)
