"""Where a job stands, and what it is waiting for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from wordmover_db import collections, fleet, shards
from wordmover_db.jobs import JobRecord
from wordmover_db.schema import ACTIVE
from wordmover_tasks.cells import storable
from wordmover_tasks.settings import Settings


@dataclass(frozen=True)
class JobStatus:
    """`status` is queued, running, succeeded, failed or cancelled. `progress` runs from 0 to 1.

    `notes` tell how the input was read, where that is not plain: its encoding, its sheet, the files left out.
    """

    id: str
    kind: str
    status: str
    stage: str | None
    progress: float
    waiting_for: str | None
    error: str | None
    label: str | None
    rows: int
    shards: int
    shards_running: int
    text_columns: list[str]
    id_column: str | None
    notes: list[str]
    options: dict[str, Any]
    model_fingerprint: str | None
    summary: dict[str, Any]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


def status_of(connection: Connection, job: JobRecord, settings: Settings) -> JobStatus:
    progress = shards.progress(connection, job.id)
    stalled = job.status in ACTIVE and not progress.running
    same = {name: value for name, value in vars(job).items() if name in JobStatus.__dataclass_fields__}
    return JobStatus(
        **same,
        progress=1.0 if job.status == "succeeded" else progress.share,
        waiting_for=(_waiting_for(connection, job, settings) or progress.error) if stalled else None,
        rows=job.row_count,
        shards=progress.shards,
        shards_running=progress.running if job.status in ACTIVE else 0,
        text_columns=list(map(storable, job.layout.get("texts", []))),
        id_column=job.layout.get("id") and storable(job.layout["id"]),
        notes=list(map(storable, job.layout.get("notes", []))),
    )


def _waiting_for(connection: Connection, job: JobRecord, settings: Settings) -> str | None:
    if job.collection and (holder := collections.get(connection, job.collection).holder) not in (None, job.id):
        return f"job {holder}, which is adding to collection {job.collection!r}"
    if not settings.broker_url:
        return None
    workers = fleet.living_workers(connection)
    if not workers:
        return "a worker: none is alive. Start one with `wordmover worker`"
    held = {worker["models"].get(job.model) for worker in workers} - {None}
    if not held or (job.model_fingerprint and job.model_fingerprint not in held):
        return f"a worker that has the model {job.model!r}" + (f" as {job.model_fingerprint}" if held else "")
    return None
