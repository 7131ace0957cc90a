"""The routes of the HTTP API. None takes a path or an address on the server."""

import json
import shutil
from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Header, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from wordmover import direct
from wordmover.client import Client
from wordmover.files.formats import Format
from wordmover.files.reading import DataFile
from wordmover.files.scratch import scratch_folder
from wordmover.files.writing import encode
from wordmover.job import Job
from wordmover.job_status import JobStatus
from wordmover.web import bodies, errors
from wordmover.web.waiting import Waiting
from wordmover_db.clusters import ClusterView
from wordmover_db.results import Only
from wordmover_db.spared import SparedPair
from wordmover_engine.errors import InputError
from wordmover_engine.reports import Comparison
from wordmover_tasks.cells import json_of
from wordmover_tasks.options import JOB_KINDS, parse

router = APIRouter(prefix="/v1", responses=errors.DOCUMENTED)

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "txt": "text/plain",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


TheClient = Annotated[Client, Depends(_client)]


def _job(client: TheClient, job_id: str) -> Job:
    return client.job(job_id)


TheJob = Annotated[Job, Depends(_job)]
Key = Annotated[str | None, Header(max_length=500, description="Sending the same key again returns the same job.")]
Words = Annotated[str | None, Query(max_length=500, pattern=r"^[^\x00]*$")]
Number = Annotated[float | None, Query(allow_inf_nan=False)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1000)]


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


def _accepted(job: Job, response: Response) -> JobStatus:
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job.status()


def _submitter(declared: type[bodies.JobBody]) -> Callable[..., JobStatus]:
    def submit(body: Any, client: TheClient, response: Response, idempotency_key: Key = None) -> JobStatus:
        with errors.concerning("rows"):
            return _accepted(client.submit(body.options, body.rows, body.reference, idempotency_key), response)

    submit.__annotations__["body"] = declared
    return submit


for _kind, _body in bodies.JOB_BODIES.items():
    router.add_api_route(f"/{_kind}", _submitter(_body), methods=["POST"], status_code=202, name=f"submit_{_kind}_job")


@router.post("/uploads", status_code=202)
def submit_file(
    client: TheClient,
    response: Response,
    file: list[UploadFile],
    reference: UploadFile | None = None,
    kind: Annotated[Literal["dedup", "score", "search", "matrix", "align"], Form()] = "dedup",
    options: Annotated[str, Form(description="The job's options, as a JSON object.")] = "{}",
    format: Annotated[Format | None, Form()] = None,
    encoding: Annotated[str | None, Form()] = None,
    sheet: Annotated[str | None, Form()] = None,
    idempotency_key: Key = None,
) -> JobStatus:
    try:
        given = json.loads(options)
    except (ValueError, RecursionError):
        raise InputError("options is not JSON", field="options") from None
    with scratch_folder() as folder, errors.concerning("file"):
        parsed = parse(JOB_KINDS[kind], given)
        rows = [
            DataFile(_saved(each, folder / str(number)), format, encoding, sheet, _name_of(each))
            for number, each in enumerate(file)
        ]
        others = DataFile(_saved(reference, folder / "other"), name=_name_of(reference)) if reference else None
        return _accepted(client.submit(parsed, rows, others, idempotency_key), response)


def _saved(upload: UploadFile, path: Path) -> Path:
    with path.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return path


def _name_of(upload: UploadFile) -> str:
    return (upload.filename or "upload")[-200:]


@router.post("/compare")
def compare(body: bodies.CompareBody, client: TheClient) -> Comparison:
    """Score one pair, and wait for the answer."""
    return direct.compare(client.settings, body.text_a, body.text_b, body.options, body.reference)


@router.get("/jobs")
def list_jobs(
    client: TheClient,
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None,
    limit: Limit = 50,
    before: Words = None,
) -> list[JobStatus]:
    return client.jobs(status, limit, before)


@router.get("/jobs/{job_id}")
async def job_status(
    job_id: str,
    client: TheClient,
    request: Request,
    wait: Annotated[float, Query(ge=0, le=30, description="Seconds to wait for the job to end.")] = 0,
) -> JobStatus:
    if not wait:
        return await run_in_threadpool(lambda: client.job(job_id).status())
    waiting: Waiting = request.app.state.waiting
    return await waiting.status_after(job_id, wait)


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job: TheJob) -> None:
    job.delete()


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job: TheJob) -> JobStatus:
    job.cancel()
    return job.status()


@router.post("/jobs/{job_id}/retry", status_code=202)
def retry_job(job: TheJob, response: Response) -> JobStatus:
    return _accepted(job.retry(), response)


@router.post("/jobs/{job_id}/recut", status_code=202)
def recut_job(job: TheJob, body: bodies.RecutBody, response: Response) -> JobStatus:
    return _accepted(job.recut(body.threshold, body.match), response)


@router.get("/jobs/{job_id}/results", response_model=bodies.ResultPage)
def results(job: TheJob, filters: Filters, after: Offset = 0, limit: Limit = 100) -> Response:
    page = job.page(after, limit, **vars(filters))
    return Response(json_of(page._asdict()), media_type="application/json")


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


def _exported(job: Job, filters: ResultFilters, file_format: Format) -> Generator[bytes]:
    with job.output(typed=file_format == "parquet", **vars(filters)) as output:
        yield from encode(file_format, output.table())


@router.get("/jobs/{job_id}/clusters")
def clusters(job: TheJob, search: Words = None, offset: Offset = 0, limit: Limit = 50) -> list[ClusterView]:
    """The clusters that have duplicates, least certain first."""
    return job.clusters(search, offset, limit)


@router.get("/jobs/{job_id}/spared")
def spared(
    job: TheJob, search: Words = None, verdict: Words = None, offset: Offset = 0, limit: Limit = 50
) -> list[SparedPair]:
    """The near pairs that were kept apart, and why."""
    return job.spared(search, verdict, offset, limit)


@router.post("/jobs/{job_id}/not-a-duplicate", status_code=204)
def not_a_duplicate(job: TheJob, body: bodies.DecisionBody) -> None:
    job.not_a_duplicate(body.row)


@router.post("/jobs/{job_id}/keep-instead", status_code=204)
def keep_instead(job: TheJob, body: bodies.DecisionBody) -> None:
    job.keep_instead(body.row)


@router.get("/jobs/{job_id}/labels")
def labels(job: TheJob) -> list[dict[str, Any]]:
    """A reviewer's decisions as labelled pairs, for `wordmover calibrate`."""
    return job.labels()
