"""Storing a job. It is read to a temporary file first, and then committed whole or not at all.

So a bad row stores nothing, a slow source holds no lock, and a killed producer leaves nothing behind.
"""

import hashlib
import marshal
import secrets
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from sqlalchemy import Connection

from wordmover_db import collections, inputs, jobs, shards
from wordmover_db.database import Database, insert_rows
from wordmover_db.schema import InputText, Pair, ReferenceText
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.names import needs_corpus, needs_reference
from wordmover_tasks import limits, reuse
from wordmover_tasks.options import DedupOptions, FittedOptions, JobOptions, TextOptions
from wordmover_tasks.plan import Extent, plan
from wordmover_tasks.rows import Record, RowReader, storable

_CHUNK_ROWS = 20_000
_CHUNK_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Submission:
    """`reference` is what to search, the rows to check against, or the corpus to fit statistics on."""

    options: JobOptions
    records: Iterable[Record]
    reference: Iterable[Record] | None = None
    label: str | None = None
    # Digests of the input files' paths, so that no export replaces one.
    sources: tuple[str, ...] = ()


def new_job_id(idempotency_key: str | None = None) -> str:
    if idempotency_key is None:
        return secrets.token_hex(8)
    return hashlib.sha256(idempotency_key.encode(errors="surrogatepass")).hexdigest()[:20]


class _Spool:
    def __init__(
        self, file: IO[bytes], reader: RowReader, table: inputs.InputTable, options: JobOptions, job_id: str
    ) -> None:
        self._file, self._table, self._job_id, self._chunks = file, table, job_id, 0
        self.reader, self.extent, self.digest = reader, Extent(options.used_metrics), "0"
        texts = slice(3, 5 if table is Pair else 4)
        chunk: list[tuple[Any, ...]] = []
        full_at = _CHUNK_CHARACTERS
        for row in reader:
            self.extent.add(*row[texts])
            chunk.append((job_id, *row))
            full_at -= len(row[4] or "") if table is not Pair else 0
            if len(chunk) == _CHUNK_ROWS or self.extent.characters > full_at:
                self._write(chunk, options)
                chunk, full_at = [], self.extent.characters + _CHUNK_CHARACTERS
        self._write(chunk, options)
        self.extent.close_run()

    def _write(self, chunk: list[tuple[Any, ...]], options: JobOptions) -> None:
        _check_size(options, self.extent)
        data = marshal.dumps(chunk, 2)  # Later versions would make the bytes depend on object identity.
        self.digest = f"{zlib.crc32(data, int(self.digest, 16)):08x}"
        try:
            self._file.write(len(data).to_bytes(8) + data)
        except OSError as error:
            raise InputError(f"cannot buffer the input in the temporary folder: {error.strerror}") from None
        self._chunks += 1

    def _read(self) -> Iterator[list[tuple[Any, ...]]]:
        self._file.seek(0)
        for _ in range(self._chunks):
            yield marshal.loads(self._file.read(int.from_bytes(self._file.read(8))))

    def store(self, connection: Connection) -> None:
        for chunk in self._read():
            insert_rows(connection, self._table, chunk)
        if self.reader.gave_ids and (repeated := inputs.first_repeated_id(connection, self._table, self._job_id)):
            row_id, first, last = repeated
            where = " of the reference" if self._table is ReferenceText else ""
            raise InputError(
                f"rows {first} and {last}{where} have the same id {row_id[:80]!r}; "
                "make the ids unique, or choose another column with --id-column"
            )


def _check_size(options: JobOptions, extent: Extent) -> None:
    if options.kind == "matrix" and extent.rows > limits.MATRIX_ROWS:
        raise InputError(f"a matrix takes at most {limits.MATRIX_ROWS:,} texts; for more, use search or dedup")
    most = limits.ROWS if options.texts_per_row == 2 else limits.CORPUS_ROWS
    if extent.rows > most:
        raise InputError(f"a {options.kind} job takes at most {most:,} rows; split the input")
    most = limits.PIECE_SEARCH_CHARACTERS if "bert_wmd" in options.used_metrics else limits.CORPUS_CHARACTERS
    if options.texts_per_row == 1 and extent.characters > most:
        raise InputError(f"a {options.kind} job by {options.used_metrics[0]} takes at most {most:,} characters")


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
    with SpooledTemporaryFile(2**22) as first, SpooledTemporaryFile(2**22) as second:
        reader = RowReader(submission.records, options, options.texts_per_row, f"{job_id}-" if collection else "")
        rows = _Spool(first, reader, Pair if options.texts_per_row == 2 else InputText, options, job_id)
        reference_reader = RowReader(
            () if submission.reference is None else submission.reference, options, 1, lenient=True
        )
        reference = _Spool(second, reference_reader, ReferenceText, options, job_id)
        _check_reference(options, rows.extent, reference.extent, submission.reference is not None)
        spans = plan(options, rows.extent, reference.extent) if rows.extent.rows else []
        with database.write() as connection:
            if not jobs.add(
                connection,
                job_id,
                kind=options.kind,
                stage=spans[0].stage if spans else None,
                label=submission.label and storable(submission.label[:200]),
                options=options.model_dump(mode="json"),
                layout=reader.layout | {"sources": submission.sources, "digest": rows.digest + reference.digest},
                model=options.model,
                collection=collection,
                row_count=rows.extent.rows,
                reference_count=reference.extent.rows,
                **columns,
            ):
                _check_same_job(jobs.get(connection, job_id), options, rows.digest + reference.digest)
                return
            rows.store(connection)
            reference.store(connection)
            if isinstance(options, DedupOptions) and collection:
                collections.join(connection, collection, _collection_settings(options))
                collections.resent_rows(connection, job_id, collection)
            if isinstance(options, FittedOptions) and options.statistics_from:
                reuse.copy_statistics(connection, options, job_id)
            if spans:
                shards.add(connection, job_id, spans)
            else:
                jobs.end(connection, job_id, "succeeded")


def _check_same_job(stored: jobs.JobRecord, options: JobOptions, digest: str) -> None:
    # Parsed, since a job of an earlier release lacks the newer options.
    if (stored.kind, stored.layout.get("digest")) != (options.kind, digest) or options.model_validate(
        stored.options
    ) != options:
        raise InputError(
            f"that idempotency key belongs to job {stored.id}, which has other rows or options", "Idempotency-Key"
        )


def _collection_settings(options: DedupOptions) -> dict[str, Any]:
    settings = options.model_dump(mode="json", include=set(TextOptions.model_fields))
    return settings | {"group_by": bool(options.group_by), "time_column": bool(options.time_column)}
