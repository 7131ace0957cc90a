"""Routes for reviewing a dedup job."""

from fastapi import APIRouter, Response

from wordmover.job_status import JobStatus
from wordmover.web import bodies
from wordmover.web.parameters import Limit, Offset, PairKey, Signed, TheDedupJob, Words, accepted, pair_in
from wordmover_db.clusters import ClusterView
from wordmover_db.finding import FoundRow
from wordmover_db.reviewing.records import Decision, LabelledPair
from wordmover_db.spared import SparedPair

router = APIRouter()


@router.post("/jobs/{job_id}/recut", status_code=202)
def recut_job(job: TheDedupJob, body: bodies.RecutBody, response: Response) -> JobStatus:
    return accepted(job.recut(body.threshold, body.match), response)


@router.get("/jobs/{job_id}/clusters")
def clusters(
    job: TheDedupJob,
    search: Words = None,
    offset: Offset = 0,
    limit: Limit = 50,
    relation: Words = None,
    reason: Words = None,
    unreviewed: bool = False,
    for_review: bool = False,
    start: Signed = None,
    before: Signed = None,
) -> list[ClusterView]:
    """The clusters that have duplicates, least certain first."""
    return job.clusters(
        search,
        offset,
        limit,
        relation=relation,
        reason=reason,
        unreviewed=unreviewed,
        for_review=for_review,
        start=start,
        before=before,
    )


@router.get("/jobs/{job_id}/clusters/{number}")
def cluster(job: TheDedupJob, number: int, after: Offset = 0, limit: Limit = 50) -> ClusterView:
    return job.cluster(number, after, limit)


@router.get("/jobs/{job_id}/spared")
def spared(
    job: TheDedupJob,
    search: Words = None,
    verdict: Words = None,
    offset: Offset = 0,
    limit: Limit = 50,
    relation: Words = None,
    unreviewed: bool = False,
    for_review: bool = False,
    start: PairKey = None,
    before: PairKey = None,
) -> list[SparedPair]:
    """The near pairs that were kept apart, and why."""
    return job.spared(
        search,
        verdict,
        offset,
        limit,
        relation=relation,
        unreviewed=unreviewed,
        for_review=for_review,
        start=pair_in(start),
        before=pair_in(before),
    )


@router.get("/jobs/{job_id}/rows")
def find_rows(job: TheDedupJob, search: Words = None, after: Offset = 0, limit: Limit = 50) -> list[FoundRow]:
    """Any rows with these words or this id, and what became of them."""
    return job.find(search, after, limit)


@router.post("/jobs/{job_id}/decisions")
def decide(job: TheDedupJob, body: bodies.DecisionBody) -> Decision | None:
    """Saying the same again changes nothing. Null if it only took back an earlier `keep_instead`."""
    return job.decide(body.action, body.row, body.of)


@router.get("/jobs/{job_id}/decisions")
def decisions(job: TheDedupJob, before: Offset = 0, limit: Limit = 50) -> list[Decision]:
    return job.decisions(before, limit)


@router.delete("/jobs/{job_id}/decisions/{number}", status_code=204)
def undo(job: TheDedupJob, number: int) -> None:
    job.undo(number)


@router.post("/jobs/{job_id}/not-a-duplicate", status_code=204)
def not_a_duplicate(job: TheDedupJob, body: bodies.RowBody) -> None:
    job.not_a_duplicate(body.row)


@router.post("/jobs/{job_id}/keep-instead", status_code=204)
def keep_instead(job: TheDedupJob, body: bodies.RowBody) -> None:
    job.keep_instead(body.row)


@router.get("/jobs/{job_id}/labels")
def labels(job: TheDedupJob) -> list[LabelledPair]:
    """A reviewer's decisions as labelled pairs, for `wordmover calibrate`."""
    return job.labels()
