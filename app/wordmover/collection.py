"""A handle on a stored collection."""

import time
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, Self, Unpack, overload

from sqlalchemy import Connection

from wordmover.backend import Backend
from wordmover.files.writing import Table, write_file
from wordmover.job import Job
from wordmover.questions import LookupRow, NearRow, QuestionKeywords, Questions, is_one
from wordmover.sources import Source
from wordmover_db import collection_rows, collections, jobs
from wordmover_db.collections import CollectionRecord
from wordmover_db.results import ResultRow
from wordmover_engine.errors import InputError
from wordmover_tasks import limits
from wordmover_tasks.collection import remembered
from wordmover_tasks.kinds import removal
from wordmover_tasks.kinds.dedup import DedupRow
from wordmover_tasks.kinds.search import MOST_FOUND
from wordmover_tasks.options import age_of
from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.cells import as_key, as_text, storable
from wordmover_tasks.submitting.submit import new_job_id

# A text, or a record with the collection's columns.
Question = str | Mapping[str, Any]

_PAGE_ROWS = 2000


class Collection:
    def __init__(self, backend: Backend, name: str) -> None:
        self._backend, self._database, self.name = backend, backend.database, name

    @overload
    def lookup(self, texts: Question, **given: Unpack[QuestionKeywords]) -> LookupRow | None: ...
    @overload
    def lookup(self, texts: Source, **given: Unpack[QuestionKeywords]) -> list[LookupRow | None]: ...
    def lookup(self, texts: Any, **given: Unpack[QuestionKeywords]) -> Any:
        """The stored row that a text duplicates, or None; for many texts, a list of those. Nothing is stored."""
        found = Questions(self._backend, self.name, texts, given).lookup()
        return found[0] if is_one(texts) else found

    @overload
    def search(self, texts: Question, k: int = 10, **given: Unpack[QuestionKeywords]) -> list[NearRow]: ...
    @overload
    def search(self, texts: Source, k: int = 10, **given: Unpack[QuestionKeywords]) -> list[list[NearRow]]: ...
    def search(self, texts: Any, k: int = 10, **given: Unpack[QuestionKeywords]) -> Any:
        """The `k` stored rows that are nearest to a text; for many texts, a list of those. Nothing is stored."""
        if not isinstance(k, int) or not 1 <= k <= MOST_FOUND:
            raise InputError(f"k must be a whole number from 1 to {MOST_FOUND:,}")
        found = Questions(self._backend, self.name, texts, given).search(k)
        return found[0] if is_one(texts) else found

    def remove(self, ids: Iterable[object] | str | int) -> int:
        """Take out the rows with these ids, and tell how many there were. It waits for its turn among the batches."""
        return self.removal_of(ids).wait().status().summary["removed"]

    def expire(self, older_than: str | timedelta) -> int:
        """Take out the rows that are older than this, such as "30d", and tell how many there were."""
        return self.expiry_of(older_than).wait().status().summary["removed"]

    def removal_of(self, ids: Iterable[object] | str | int) -> Job[ResultRow]:
        """The job that `remove` waits for."""
        listed = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)
        if len(listed) > limits.REMOVED_IDS:
            raise InputError(f"one call removes at most {limits.REMOVED_IDS:,} ids")
        return self._submit({"ids": [storable(as_text(each) or as_key(each)) for each in listed]})

    def expiry_of(self, older_than: str | timedelta) -> Job[ResultRow]:
        """The job that `expire` waits for."""
        return self._submit({"before": time.time() - age_of(older_than).total_seconds()})

    def _submit(self, wanted: dict[str, Any]) -> Job[ResultRow]:
        job_id, dispatch = new_job_id(), self._backend.dispatch
        with self._database.read() as connection:
            model = collections.get(connection, self.name).settings["model"]
        columns = dispatch.prepare(model)
        with self._database.write() as connection:
            removal.KIND.submit(connection, self.name, wanted, job_id, **columns)
        return Job(self._backend, job_id, dispatch.announce())

    def wait(self, timeout: float | None = None) -> Self:
        """Return once the batches, edits and decisions that it has been given so far are in it."""
        with self._database.read() as connection:
            active = jobs.active_ids(connection, self.name)
        for job_id in active:
            Job(self._backend, job_id).wait(timeout)
        return self

    @contextmanager
    def table(self) -> Iterator[Table]:
        """Its rows as they stand at one moment."""
        with self._database.snapshot() as connection:
            stored = collections.get(connection, self.name)
            names, pages = _exported(connection, stored)
            yield Table(names, map(Block, pages))

    def rows(self) -> Iterator[DedupRow]:
        """Every stored row, oldest first, with the fields of a dedup result and its other columns."""
        with self.table() as table:
            for block in table.blocks:
                yield from block.items

    def export(self, path: str | Path) -> None:
        with self.table() as table:
            write_file(Path(path), table)

    def delete(self) -> None:
        with self._database.write() as connection:
            collections.delete(connection, self.name)


def _exported(connection: Connection, stored: CollectionRecord) -> tuple[list[str], Iterator[list[DedupRow]]]:
    """The id and the main text also stand under the names that they came with, so that the same options read it."""
    fields, options = DedupRow.fields(), remembered.options_of(stored)
    others = collection_rows.stored_columns(stored, fields)
    main, vector = stored.settings.get("main"), "".join(options.get("vector_column", ()))
    is_named = options.get("text_columns") or len(stored.settings.get("parts", ())) > 1
    named = {options.get("id_column"): "id", main if is_named else None: "text"}
    echoes = {name: field for name, field in named.items() if name and name not in fields}

    def pages() -> Iterator[list[DedupRow]]:
        position = 0
        while rows := collection_rows.rows_after(connection, stored.name, position, _PAGE_ROWS):
            page, position = [], rows[-1].position
            for row in rows:
                cells = DedupRow(
                    {field: getattr(row, field) for field in fields} | collection_rows.cells_of(row, others)
                )
                cells |= {name: cells[field] for name, field in echoes.items() if cells.get(name) is None}
                cells |= {vector: row.vector and array("f", row.vector).tolist()} if vector else {}
                page.append(cells)
            yield page

    return list(dict.fromkeys([*fields, *echoes, *others, *[vector] * bool(vector)])), pages()
