"""Routes that hand out a job's results."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from wordmover.files.formats import Format
from wordmover.files.writing import encode
from wordmover.job import Job
from wordmover.web import bodies
from wordmover.web.parameters import Limit, Number, Offset, TheJob, Words
from wordmover_db.results import Only
from wordmover_tasks.reading.cells import json_of

router = APIRouter()

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "txt": "text/plain",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}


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


@router.get(
    "/jobs/{job_id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def export(job: TheJob, filters: Filters, format: Format = "jsonl") -> StreamingResponse:
    """All results as one file, streamed."""
    chunks = _exported(job, filters, format)
    name = f"{job.id.replace(':', '-')}-{filters.only or 'results'}.{format}"
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    # The first chunk is made now, so that a refusal still gets its status.
    body = chain([next(chunks, b"")], chunks)
    return _Export(body, headers=disposition, media_type=_MEDIA_TYPES[format], background=BackgroundTask(chunks.close))


class _Export(StreamingResponse):
    async def __call__(self, *exchange: Any) -> None:
        """Its snapshot ends with it, even if the client leaves midway."""
        ending, self.background = self.background, None
        try:
            await super().__call__(*exchange)
        finally:
            if ending:
                await ending()


def _exported(job: Job[Any], filters: ResultFilters, file_format: Format) -> Generator[bytes]:
    with job.output(typed=file_format == "parquet", **vars(filters)) as output:
        yield from encode(file_format, output.table())
