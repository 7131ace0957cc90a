"""Storing a job. It is read to a temporary file first, and then committed whole or not at all.

So a bad row stores nothing, a slow source holds no lock, and a killed producer leaves nothing behind.
"""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any

from sqlalchemy import Connection

from wordmover_db import collections, jobs, shards
from wordmover_db.database import Database
from wordmover_db.schema import InputText, Pair, ReferenceText
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.names import needs_corpus, needs_reference
from wordmover_tasks import reuse
from wordmover_tasks.blocks import Block
from wordmover_tasks.cells import storable
from wordmover_tasks.options import DedupOptions, FittedOptions, JobOptions, TextOptions
from wordmover_tasks.plan import Extent, plan
from wordmover_tasks.rows import RowReader
from wordmover_tasks.spool import Spool


@dataclass(frozen=True)
class Submission:
    """`reference` is what to search, the rows to check against, or the corpus to fit statistics on."""

    options: JobOptions
    rows: Iterable[Block]
    reference: Iterable[Block] | None = None
    label: str | None = None
    # Digests of the input files' paths, so that no export replaces one.
    sources: tuple[str, ...] = ()


def new_job_id(idempotency_key: str | None = None) -> str:
    if idempotency_key is None:
        return secrets.token_hex(8)
    return hashlib.sha256(idempotency_key.encode(errors="surrogatepass")).hexdigest()[:20]


def _check_reference(options: JobOptions, rows: Extent, reference: Extent, given: bool) -> None:
    if (given or options.kind == "search") and not reference.rows:
        raise InputError("the corpus to compare with has no rows")
    if given and isinstance(options, DedupOptions) and options.collection:
        raise InputError("choose either a collection or a file to check against")
    lone_pair = (
        0 < rows.rows * options.texts_per_row <= 2 and not given and not getattr(options, "statistics_from", None)
    )
    if lone_pair and (metric := next(filter(needs_corpus, options.used_metrics), None)):
        raise InputError(needs_reference(metric), "reference")


def submit(database: Database, submission: Submission, job_id: str, **columns: Any) -> None:
    """Store the job, unless one with this id exists. `columns` are further values for its row."""
    options = submission.options
    collection = options.collection if isinstance(options, DedupOptions) else None
    reader = RowReader(submission.rows, options, options.texts_per_row)
    reference_reader = RowReader(submission.reference or (), options, 1, second=True)
    if isinstance(options, DedupOptions):
        reader.choice.agree_with(reference_reader.choice)
    if collection:
        _fit_to_collection(database, collection, reader)
    with SpooledTemporaryFile(2**22) as first, SpooledTemporaryFile(2**22) as second:
        rows = Spool(first, reader, Pair if options.texts_per_row == 2 else InputText, options)
        reference = Spool(second, reference_reader, ReferenceText, options)
        _check_reference(options, rows.extent, reference.extent, submission.reference is not None)
        spans = plan(options, rows.extent, reference.extent) if rows.extent.rows else []
        layout: dict[str, Any] = reader.layout | {
            "reference": reference_reader.layout,
            "files": rows.files,
            "notes": list(reader.notes | reference_reader.notes) + ["The input is empty."] * (not spans),
            "sources": submission.sources,
            "digest": f"{rows.digest:08x}{reference.digest:08x}",
        }
        with database.write() as connection:
            if not jobs.add(
                connection,
                job_id,
                kind=options.kind,
                stage=spans[0].stage if spans else None,
                label=submission.label and storable(submission.label[:200]),
                options=options.model_dump(mode="json"),
                layout=layout,
                summary={"not_compared": reader.not_compared} if reader.not_compared else {},
                model=options.model,
                collection=collection,
                row_count=rows.extent.rows,
                reference_count=reference.extent.rows,
                **columns,
            ):
                _check_same_job(connection, jobs.get(connection, job_id), options, layout["digest"], rows, reference)
                return
            for spool, own_layout in ((rows, layout), (reference, layout["reference"])):
                if spool.store(connection, job_id, bool(collection)):
                    own_layout["id"] = None  # The input's ids are now one of its other columns.
                    layout["notes"].append("Ids repeat from file to file, so each starts with its file's name.")
                    jobs.update(connection, job_id, layout=layout)
            if isinstance(options, DedupOptions) and collection:
                collections.join(connection, collection, _collection_settings(options), reader.choice.parts)
                collections.resent_rows(connection, job_id, collection)
            if isinstance(options, FittedOptions) and options.statistics_from:
                reuse.copy_statistics(connection, options, job_id)
            if spans:
                shards.add(connection, job_id, spans)
            else:
                jobs.end(connection, job_id, "succeeded")


def _fit_to_collection(database: Database, name: str, reader: RowReader) -> None:
    with database.read() as connection:
        stored = collections.find(connection, name)
    if stored and "parts" not in stored.settings:  # Made by the first release, it holds one text of each row.
        reader.choice.narrow_to(())
    elif stored and (first := stored.settings["parts"]) != (these := reader.choice.parts) and len(first + these) > 2:
        note = f"The collection began with rows of {' and '.join(first)}, and these have {' and '.join(these)}."
        reader.notes[f"{note} Rows are duplicates only if they fill the same columns."] = None


def _check_same_job(
    connection: Connection, stored: jobs.JobRecord, options: JobOptions, digest: str, rows: Spool, reference: Spool
) -> None:
    if stored.kind != options.kind or options.model_validate(stored.options) != options:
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


def _collection_settings(options: DedupOptions) -> dict[str, Any]:
    settings = options.model_dump(mode="json", include=set(TextOptions.model_fields))
    return settings | {"group_by": bool(options.group_by), "time_column": bool(options.time_column)}
