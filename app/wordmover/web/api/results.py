"""Routes that hand out a job's results."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from wordmover.files.formats import Format
from wordmover.listing import ListedRow, Order
from wordmover.web import bodies
from wordmover.web.downloads import ANY_FORMAT, results_of
from wordmover.web.parameters import Limit, Number, Offset, TheJob, Words
from wordmover_db.results import Only
from wordmover_tasks.reading.cells import json_of

router = APIRouter()


@dataclass
class ResultFilters:
    id: Words = None
    metric: Words = None
    min: Number = None
    max: Number = None
    cluster: Annotated[int | None, Query(gt=-(2**31), lt=2**31)] = None
    only: Only | None = None
    file: Words = None
    with_input: bool = False


Filters = Annotated[ResultFilters, Depends()]


@router.get("/jobs/{job_id}/results", response_model=bodies.ResultPage)
def results(job: TheJob, filters: Filters, after: Offset = 0, limit: Limit = 100) -> Response:
    page = job.page(after, limit, **vars(filters))
    return Response(json_of({"rows": page.rows, "next": page.next}), media_type="application/json")


@router.get("/jobs/{job_id}/export", response_class=StreamingResponse, responses=ANY_FORMAT)
def export(job: TheJob, filters: Filters, format: Format = "jsonl") -> StreamingResponse:
    """All results as one file, streamed."""
    return results_of(job, format, **vars(filters))


@router.get("/jobs/{job_id}/listing")
def listing(
    job: TheJob, order: Order = "input", metric: Words = None, offset: Offset = 0, limit: Limit = 50
) -> list[ListedRow]:
    """Input rows with their texts and results, for score, search, align and leaks."""
    return job.listing(order, metric, offset, limit)
