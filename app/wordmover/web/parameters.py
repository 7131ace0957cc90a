"""What the routes of the API and of the pages take from a request."""

from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request, Response

from wordmover.client import Client
from wordmover.dedup_job import DedupJob
from wordmover.job import Job
from wordmover.job_status import JobStatus


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


TheClient = Annotated[Client, Depends(_client)]


def _job(client: TheClient, job_id: str) -> Job[Any]:
    return client.job(job_id)


def _dedup_job(client: TheClient, job_id: str) -> DedupJob:
    return client.dedup_job(job_id)


TheJob = Annotated[Job[Any], Depends(_job)]
TheDedupJob = Annotated[DedupJob, Depends(_dedup_job)]
Key = Annotated[str | None, Header(max_length=500, description="Sending the same key again returns the same job.")]
Words = Annotated[str | None, Query(max_length=500, pattern=r"^[^\x00]*$")]
Number = Annotated[float | None, Query(allow_inf_nan=False)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Signed = Annotated[int | None, Query(gt=-(2**31), lt=2**31)]
PairKey = Annotated[str | None, Query(pattern=r"^[0-9]{1,9},-?[0-9]{1,9}$", description="A pair's row and other_row.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


def accepted(job: Job[Any], response: Response) -> JobStatus:
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job.status()


def pair_in(key: str | None) -> tuple[int, int] | None:
    row, _, other = (key or "").partition(",")
    return (int(row), int(other)) if key else None
