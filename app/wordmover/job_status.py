"""Where a job stands, and what it is waiting for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypedDict

from sqlalchemy import Connection

from wordmover_db import collections, fleet, shards
from wordmover_db.jobs import JobRecord, Status
from wordmover_db.schema import ACTIVE
from wordmover_tasks.reading.cells import storable
from wordmover_tasks.settings import Settings


class Summary(TypedDict, total=False):
    """Counts of rows, unless said otherwise. All but `not_compared` are of finished jobs, most of them dedup."""

    rows: int
    kept: int
    identical: int
    near: int
    already_stored: int
    story_would_drop: int
    not_compared: int
    differ_elsewhere: int
    differing_columns: dict[str, int]
    # Near pairs, by the kind of their verdict.
    spared: dict[str, int]
    # The threshold, as a distance.
    max_distance: float
    # Of the job's first row, in its collection.
    first_position: int
    # Texts with more near ones than were judged.
    crowded: int
    # Pairs that the reader read.
    read: int
    # Once there are decisions: the rows that they cover, and of those the kept ones and the near duplicates.
    decisions: int
    reviewed: int
    restored: int
    confirmed: int
    # Of a re-cut, against the job that it was cut from.
    newly_kept: int
    newly_dropped: int
    # Of an edit to a collection: the duplicates of kept rows that went are placed again, and some are then kept.
    replaced: int
    removed: int
    placed_again: int
    kept_again: int
    # Of a leak check: test items, and rows of the corpus.
    leaked: int
    boilerplate: int
    corpus_rows: int
    leaking_rows: int


@dataclass(frozen=True)
class JobStatus:
    """`progress` runs from 0 to 1.

    `notes` tell how the input was read, where that is not plain: its encoding, its sheet, the files left out.
    """

    id: str
    kind: str
    status: Status
    stage: str | None
    progress: float
    waiting_for: str | None
    error: str | None
    label: str | None
    rows: int
    # The name and the size of its second input.
    reference: str | None
    reference_rows: int
    recut_of: str | None
    shards: int
    shards_running: int
    text_columns: list[str]
    id_column: str | None
    notes: list[str]
    options: dict[str, Any]
    model_fingerprint: str | None
    summary: Summary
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
        reference=job.layout.get("reference", {}).get("label"),
        reference_rows=job.reference_count,
        recut_of=job.layout.get("recut"),
        shards=progress.shards,
        shards_running=progress.running if job.status in ACTIVE else 0,
        text_columns=list(map(storable, job.layout.get("texts", []))),
        id_column=job.layout.get("id") and storable(job.layout["id"]),
        notes=list(map(storable, job.layout.get("notes", []))),
    )


def _waiting_for(connection: Connection, job: JobRecord, settings: Settings) -> str | None:
    if job.collection and (holder := collections.get(connection, job.collection).holder) not in (None, job.id):
        return f"job {holder}, which is changing collection {job.collection!r}"
    if not settings.broker_url:
        return None
    workers = fleet.living_workers(connection)
    if not workers:
        return "a worker: none is alive. Start one with `wordmover worker`"
    held = {worker["models"].get(job.model) for worker in workers} - {None}
    if not held or (job.model_fingerprint and job.model_fingerprint not in held):
        return f"a worker that has the model {job.model!r}" + (f" as {job.model_fingerprint}" if held else "")
    return None
