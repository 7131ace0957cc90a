"""Routes that ask and edit collections. A batch is added as a dedup job."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from wordmover.collection import Collection
from wordmover.files.formats import Format
from wordmover.job import Job
from wordmover.job_status import JobStatus
from wordmover.web import bodies
from wordmover.web.downloads import ANY_FORMAT, rows_of
from wordmover.web.parameters import TheClient
from wordmover_tasks.reading.cells import json_of

router = APIRouter(prefix="/collections")

_EDIT_SECONDS = 30
_STILL_RUNNING: dict[int | str, dict[str, Any]] = {202: {"model": JobStatus, "description": "The edit has not ended"}}


def _json(answer: Any) -> Response:
    return Response(json_of(answer), media_type="application/json")


@router.get("", response_model=list[dict[str, Any]])
def list_collections(client: TheClient) -> Response:
    return _json(client.collections())


@router.post("/{name}/lookup", response_model=bodies.LookupAnswer)
def lookup(name: str, body: bodies.QuestionBody, client: TheClient) -> Response:
    """The stored row that each text duplicates. Nothing is stored."""
    found = Collection(client, name).lookup(body.asked, **body.keywords)
    return _json({"match": found[0]} if body.texts is None else {"matches": found})


@router.post("/{name}/search", response_model=bodies.SearchAnswer)
def search(name: str, body: bodies.NearestBody, client: TheClient) -> Response:
    """The stored rows that are nearest to each text."""
    found = Collection(client, name).search(body.asked, body.k, **body.keywords)
    return _json({"rows": found[0]} if body.texts is None else {"results": found})


async def _once_done(job: Job[Any], request: Request, response: Response) -> JobStatus:
    status: JobStatus = await request.app.state.waiting.status_after(job.id, _EDIT_SECONDS)
    if status.status in ("failed", "cancelled"):
        await run_in_threadpool(job.wait)  # It raises the cause.
    response.status_code, response.headers["Location"] = 200 if status.finished_at else 202, f"/v1/jobs/{job.id}"
    return status


@router.post("/{name}/remove", responses=_STILL_RUNNING)
async def remove(
    name: str, body: bodies.RemoveBody, client: TheClient, request: Request, response: Response
) -> JobStatus:
    return await _once_done(await run_in_threadpool(Collection(client, name).removal_of, body.ids), request, response)


@router.post("/{name}/expire", responses=_STILL_RUNNING)
async def expire(
    name: str, body: bodies.ExpireBody, client: TheClient, request: Request, response: Response
) -> JobStatus:
    job = await run_in_threadpool(Collection(client, name).expiry_of, body.older_than)
    return await _once_done(job, request, response)


@router.get("/{name}/export", response_class=StreamingResponse, responses=ANY_FORMAT)
def export_collection(name: str, client: TheClient, format: Format = "jsonl") -> StreamingResponse:
    return rows_of(client.collection(name), format)


@router.delete("/{name}", status_code=204)
def delete_collection(name: str, client: TheClient) -> None:
    client.collection(name).delete()
