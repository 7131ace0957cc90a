"""Storing a job. It is read to a temporary file first, and then committed whole or not at all.

So a bad row stores nothing, a slow source holds no lock, and a killed producer leaves nothing behind.
"""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

from sqlalchemy import Connection

from wordmover_db import jobs, shards
from wordmover_db.database import Database
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds.kind import JobKind
from wordmover_tasks.options import FittedOptions, JobOptions
from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.cells import storable
from wordmover_tasks.reading.rows import RowReader
from wordmover_tasks.submitting import reuse
from wordmover_tasks.submitting.plan import Extent
from wordmover_tasks.submitting.spool import Spool

# An input up to this size needs no temporary file.
_HELD_BYTES = 2**22


@dataclass(frozen=True)
class Submission:
    """`reference` is what to search, the rows to check against, or the corpus to fit statistics on."""

    kind: JobKind[Any]
    options: JobOptions
    rows: Iterable[Block]
    reference: Iterable[Block] | None = None
    label: str | None = None
    # Digests of the input files' paths, so that no export replaces one.
    sources: tuple[str, ...] = ()
    reference_label: str | None = None


def new_job_id(idempotency_key: str | None = None) -> str:
    if idempotency_key is None:
        return secrets.token_hex(8)
    return hashlib.sha256(idempotency_key.encode(errors="surrogatepass")).hexdigest()[:20]


def submit(database: Database, submission: Submission, job_id: str, **columns: Any) -> None:
    """Store the job, unless one with this id exists. `columns` are further values for its row."""
    kind, options = submission.kind, submission.options
    collection, check = kind.collection_of(options), partial(kind.check_rows, options)
    reader = RowReader(submission.rows, options.expected)
    reference_reader = RowReader(submission.reference or (), options.expected_of_the_reference)
    kind.before_reading(database, options, reader, reference_reader)
    with SpooledTemporaryFile(_HELD_BYTES) as first, SpooledTemporaryFile(_HELD_BYTES) as second:
        rows = Spool(first, reader, Extent(options), check)
        reference_reader.dimensions = reader.dimensions
        reference = Spool(second, reference_reader, Extent(options, is_reference=True), check)
        if (submission.reference is not None or kind.needs_second_input(options)) and not reference.extent.rows:
            raise InputError(
                f"the corpus to compare with {'is missing' if submission.reference is None else 'has no rows'}"
            )
        spans = kind.spans(options, rows.extent, reference.extent) if rows.extent.rows else []
        layout: dict[str, Any] = reader.layout | {
            "reference": reference_reader.layout
            | {"files": reference.files, "label": _short(submission.reference_label)},
            "files": rows.files,
            "dimensions": reference_reader.dimensions,
            "others": list(reader.other_columns),
            "notes": list(reader.notes | reference_reader.notes) + ["The input is empty."] * (not spans),
            "sources": submission.sources,
            "digest": f"{rows.digest:08x}{reference.digest:08x}",
        }
        with database.write() as connection:
            if not jobs.add(
                connection,
                job_id,
                kind=kind.name,
                stage=spans[0].stage if spans else None,
                label=_short(submission.label),
                options=options.model_dump(mode="json"),
                layout=layout,
                summary={"not_compared": reader.not_compared} if reader.not_compared else {},
                model=options.word_model,
                collection=collection,
                row_count=rows.extent.rows,
                reference_count=reference.extent.rows,
                **columns,
            ):
                _check_same_job(connection, jobs.get(connection, job_id), submission, layout["digest"], rows, reference)
                return
            for spool, own_layout in ((rows, layout), (reference, layout["reference"])):
                if spool.store(connection, job_id, bool(collection)):
                    own_layout["id"] = None  # The input's ids are now one of its other columns.
                    layout["notes"].append("Ids repeat from file to file, so each starts with its file's name.")
                    jobs.update(connection, job_id, layout=layout)
            kind.on_store(connection, job_id, options, reader)
            if isinstance(options, FittedOptions) and options.statistics_from:
                reuse.copy_statistics(connection, options, job_id)
            if spans:
                shards.add(connection, job_id, spans)
            else:
                jobs.end(connection, job_id, "succeeded")


def _short(label: str | None) -> str | None:
    return label and storable(label[:200])


def _check_same_job(
    connection: Connection, stored: jobs.JobRecord, submission: Submission, digest: str, rows: Spool, reference: Spool
) -> None:
    options = submission.options
    if (
        stored.kind != submission.kind.name
        or options.model_validate(stored.options).model_dump() != options.model_dump()
    ):
        same = False
    elif "files" in stored.layout:
        same = stored.layout["digest"] == digest
    else:  # The first release's digest was of another form of the rows.
        same = (stored.row_count, stored.reference_count) == (rows.extent.rows, reference.extent.rows) and all(
            spool.has_the_texts_of(connection, stored.id) for spool in (rows, reference)
        )
    if not same:
        raise InputError(
            f"that idempotency key belongs to job {stored.id}, which has other rows or options", "Idempotency-Key"
        )
