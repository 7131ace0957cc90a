"""Routes for reviewing a dedup job."""

from fastapi import APIRouter, Response

from wordmover.job_status import JobStatus
from wordmover.web import bodies
from wordmover.web.parameters import Limit, Offset, TheDedupJob, Words, accepted
from wordmover_db.clusters import ClusterView
from wordmover_db.reviews import LabelledPair
from wordmover_db.spared import SparedPair

router = APIRouter()


@router.post("/jobs/{job_id}/recut", status_code=202)
def recut_job(job: TheDedupJob, body: bodies.RecutBody, response: Response) -> JobStatus:
    return accepted(job.recut(body.threshold, body.match), response)


@router.get("/jobs/{job_id}/clusters")
def clusters(job: TheDedupJob, search: Words = None, offset: Offset = 0, limit: Limit = 50) -> list[ClusterView]:
    """The clusters that have duplicates, least certain first."""
    return job.clusters(search, offset, limit)


@router.get("/jobs/{job_id}/spared")
def spared(
    job: TheDedupJob, search: Words = None, verdict: Words = None, offset: Offset = 0, limit: Limit = 50
) -> list[SparedPair]:
    """The near pairs that were kept apart, and why."""
    return job.spared(search, verdict, offset, limit)


@router.post("/jobs/{job_id}/not-a-duplicate", status_code=204)
def not_a_duplicate(job: TheDedupJob, body: bodies.DecisionBody) -> None:
    job.not_a_duplicate(body.row)


@router.post("/jobs/{job_id}/keep-instead", status_code=204)
def keep_instead(job: TheDedupJob, body: bodies.DecisionBody) -> None:
    job.keep_instead(body.row)


@router.get("/jobs/{job_id}/labels")
def labels(job: TheDedupJob) -> list[LabelledPair]:
    """A reviewer's decisions as labelled pairs, for `wordmover calibrate`."""
    return job.labels()
