"""A job's results with their texts, row by row and in any order, for people to read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection

from wordmover.filters import check_filters
from wordmover_db import inputs, matches
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Paging
from wordmover_db.schema import InputPair
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds import kind_named
from wordmover_tasks.running.recent import RecentCache

Order = Literal["input", "alike", "unlike"]
# Sorting reads all values, so it is done for many pages at once.
_SORTED_AT_ONCE = 5000
_SORTED = RecentCache(owners=32)
_EVERY_ROW = 2**31 - 1


@dataclass(frozen=True)
class ListedRow:
    """An input row with its one or two `texts`. A result that points to another text has it as `found_text`."""

    row: int
    id: str
    texts: list[str]
    results: list[dict[str, Any]]


def listing(
    connection: Connection, job: JobRecord, order: Order, metric: str | None, offset: int, limit: int
) -> list[ListedRow]:
    kind, stop = kind_named(job.kind), min(offset + limit, job.row_count)
    check_filters(Filters(metric=metric), job)
    if not kind.is_listed:
        raise InputError(f"a {job.kind} job has no listing; read its results")
    numbers = (
        range(offset + 1, stop + 1)
        if order == "input"
        else _ranked(connection, job, order, metric, range(offset, stop))
    )
    if not numbers:
        return []
    found = kind.page(
        Paging(connection, job.id, 0, job.row_count, _EVERY_ROW, numbers), job, Filters(), with_others=True
    )
    results = defaultdict(list)
    for number, row in zip(found.numbers, found.rows, strict=True):
        results[number].append(row)
    others = kind.found_texts(connection, job, found)
    for row, text in zip(found.rows, others, strict=False):
        row["found_text"] = text
    given = _inputs(connection, job, numbers)
    return [ListedRow(number, given[number][0], list(given[number][1:]), results[number]) for number in numbers]


def _ranked(connection: Connection, job: JobRecord, order: Order, metric: str | None, places: range) -> list[int]:
    query = kind_named(job.kind).ranking(job, metric, alike_first=order == "alike")
    if query is None:
        raise InputError(f"the results of a {job.kind} job come in the input's order")

    def run(number: int) -> Sequence[int]:
        within = query.offset(number * _SORTED_AT_ONCE).limit(_SORTED_AT_ONCE)
        return _SORTED.get(
            (job.id, job.finished_at, order, metric, number), "", lambda: connection.scalars(within).all()
        )

    runs = {number: run(number) for number in {place // _SORTED_AT_ONCE for place in places}}
    return [runs[place // _SORTED_AT_ONCE][place % _SORTED_AT_ONCE] for place in places]


def _inputs(connection: Connection, job: JobRecord, numbers: Sequence[int]) -> dict[int, Sequence[str]]:
    """Each row's id and texts."""
    if len(kind_named(job.kind).options.bare) == 1:
        ids, texts = (matches.rows_by_number(connection, job, numbers, column) for column in ("id", "text"))
        return {number: (ids[number], texts[number]) for number in numbers}
    columns = inputs.read_rows(connection, InputPair, job.id, numbers, ["row_no", "id", "text_a", "text_b"])
    return {number: cells for number, *cells in zip(*columns, strict=True)}
