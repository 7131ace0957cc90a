"""The review page. Templates escape everything, and the content security policy allows no inline script."""

from itertools import accumulate
from typing import Annotated, Any, Literal, NamedTuple

import jinja2
from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse

from wordmover import flow_picture
from wordmover.dedup_job import DedupJob
from wordmover.job_status import JobStatus
from wordmover.web.highlight import differences
from wordmover.web.parameters import Offset, TheClient, TheJob, Words
from wordmover_engine.errors import WordmoverError
from wordmover_engine.metrics.table import METRICS, Metric

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

PAGE_SIZE = 25
_BIN_WIDTH = 0.05

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("wordmover.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {"count": "{:,}".format, "differences": differences}


class Bar(NamedTuple):
    """`dropped` rows lie in this bin; a threshold at its upper edge would keep `restored` more rows."""

    threshold: float
    dropped: int
    restored: int


def _render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)


@router.get("/")
def home(client: TheClient, before: Words = None) -> str:
    return _render("home.html", jobs=client.jobs(limit=PAGE_SIZE, before=before), page_size=PAGE_SIZE)


def _histogram(job: DedupJob, status: JobStatus, metric: Metric) -> list[Bar]:
    counts = job.distance_counts(_BIN_WIDTH)
    bins = range(int(-(-round(status.summary["max_distance"] / _BIN_WIDTH, 9) // 1)) + 1)
    dropped = [counts.get(number, 0) for number in bins]
    dropped[-1] += sum(counts.values()) - sum(dropped)  # Excerpts lie beyond the threshold.
    edges = [round(min(number * _BIN_WIDTH, status.summary["max_distance"]), 4) for number in bins]
    thresholds = map(metric.as_distance, edges)
    return list(map(Bar, thresholds, dropped, (sum(dropped) - total for total in accumulate(dropped))))


@router.get("/jobs/{job_id}")
def job_page(
    job: TheJob,
    view: Literal["clusters", "spared"] = "clusters",
    search: Words = None,
    verdict: Words = None,
    offset: Offset = 0,
) -> str:
    status = job.status()
    if status.status != "succeeded":
        return _render("progress.html", job=status)
    if not (isinstance(job, DedupJob) and status.rows):
        return _render(
            "results.html", job=status, columns=job.columns()[:12], rows=job.page(limit=PAGE_SIZE * 4).rows[:100]
        )
    metric = METRICS[status.options["metric"]]
    found = (
        job.clusters(search, offset, PAGE_SIZE + 1)
        if view == "clusters"
        else job.spared(search, verdict, offset, PAGE_SIZE + 1)
    )
    return _render(
        "review.html",
        job=status,
        metric=metric,
        bars=_histogram(job, status, metric),
        query={"view": view, "search": search or "", "verdict": verdict or ""},
        found=found[:PAGE_SIZE],
        previous=max(offset - PAGE_SIZE, 0) if offset else None,
        following=offset + PAGE_SIZE if len(found) > PAGE_SIZE else None,
    )


@router.get("/compare")
def compare_form() -> str:
    return _render("compare.html", text_a="", text_b="")


@router.post("/compare")
def compare_page(client: TheClient, text_a: Annotated[str, Form()] = "", text_b: Annotated[str, Form()] = "") -> str:
    """A POST, so that texts stay out of addresses and logs."""
    try:
        comparison = client.compare(text_a, text_b)
    except WordmoverError as error:
        return _render("compare.html", text_a=text_a, text_b=text_b, error=str(error))
    picture = flow_picture.lay_out(comparison)
    return _render(
        "compare.html", text_a=text_a, text_b=text_b, comparison=comparison, picture=picture, frame=flow_picture
    )
