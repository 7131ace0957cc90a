"""Routes that watch and steer stored jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from wordmover.job_status import JobStatus
from wordmover.web.parameters import Limit, TheClient, TheJob, Words, accepted
from wordmover.web.waiting import Waiting
from wordmover_db.jobs import Status

router = APIRouter()


@router.get("/jobs")
def list_jobs(
    client: TheClient, status: Status | None = None, limit: Limit = 50, before: Words = None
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
    return accepted(job.retry(), response)
