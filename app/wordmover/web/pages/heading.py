"""What the top of every page of a finished job shows."""

from typing import Any

from wordmover.files.formats import FORMATS
from wordmover.job import Job
from wordmover_tasks.kinds import kind_named


def heading_of(job: Job[Any]) -> dict[str, Any]:
    """With the format in which the cleaned file comes back, if the job makes one."""
    status = job.status()
    cleans = "only" in kind_named(status.kind).filters and status.rows
    with job.output(only="kept" if cleans else None) as output:
        own = output.input.origin.format
    formats = [each for each in FORMATS if each != "txt" or (cleans and own == "txt")]
    return {"job": status, "formats": formats, "own_format": cleans and (own if own in FORMATS else "csv")}
