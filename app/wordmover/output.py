"""What a job hands out: its results with the input's columns beside them, or the input's own rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection

from wordmover.files.writing import Table
from wordmover.originals import Originals
from wordmover_db import results
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found
from wordmover_engine.errors import InputError, option
from wordmover_tasks.blocks import BLOCK_ROWS, Block, Record

_FILE = "file"
_PAGE_CHARACTERS, _MOST_PAGE_ROWS = 4_000_000, BLOCK_ROWS


class Link(NamedTuple):
    """A column that is one of an input's: of the result's own row, or of the `other` row that it points to."""

    name: str
    other: Originals | None = None


class Joined(Block):
    """Results for the rows of one input block. `others` are the rows that they point to."""

    def __init__(self, output: "Output", rows: list[Record], own: Block | None, others: Sequence[int | None]) -> None:
        super().__init__(rows)
        self._output, self._own, self._others = output, own, others

    @cached_property
    def records(self) -> list[Record]:
        rows: list[Record] = self.items
        for name in self._output.carried:
            for row, cell in zip(rows, self.column(name), strict=True):
                row[name] = cell
        return rows

    def column(self, name: str) -> list[Any]:
        link = self._output.carried.get(name)
        return [row[name] for row in self.items] if link is None else self._linked(link)

    def _linked(self, link: Link) -> list[Any]:
        if link.other is None:
            assert self._own is not None
            return self._own.column(link.name)
        cells = link.other.column(link.name)
        return [cells[abs(number) - 1] if number else None for number in self._others]

    def typed(self, name: str) -> Any:
        link = self._output.links.get(name)
        if link is None or self._own is None:
            return self.column(name)
        if link.other is None:
            return self._own.typed(link.name)
        return self._output.first_block(link.other).typed_like(link.name, self._linked(link))


class Output:
    """`typed` is for Parquet and frames, whose ids have the input's type. Elsewhere a result's id is text."""

    def __init__(
        self,
        connection: Connection,
        job: JobRecord,
        filters: Filters,
        typed: bool = False,
        input: Originals | None = None,
    ) -> None:
        self._connection, self.job, self.filters, self._typed = connection, job, filters, typed
        self.input, self._reference = input or Originals(connection, job), Originals(connection, job, reference=True)
        self.is_input = filters.only in ("kept", "dropped")
        if filters.with_input and job.kind not in ("score", "search", "dedup"):
            raise InputError(
                f"{option('with_input')} applies to score and search jobs, and {job.id} is a {job.kind} job"
            )
        self._fields = results.fields(connection, job, filters)
        self._names_files = job.layout.get("files", 0) > 1 and job.kind != "matrix" and filters.only is None
        self._firsts: dict[Originals, Block] = {}

    def first_block(self, originals: Originals) -> Block:
        if originals not in self._firsts:
            self._firsts[originals] = originals.take(originals.places[0], [])
        return self._firsts[originals]

    @cached_property
    def carried(self) -> dict[str, Link]:
        """The input's columns that follow the result's fields. One that has a field's name becomes input_NAME."""
        job, links = self.job, list[tuple[str, Link]]()
        if job.kind == "dedup" and not self.filters.only:
            layout = job.layout
            # The field `text` stands for a lone text column.
            as_text = layout["texts"][:1] if layout["texts"][0] == "text" or not layout.get("records") else []
            links = [(name, Link(name)) for name in _besides_the_id(layout) if name not in as_text]
        elif job.kind == "score" and self.filters.with_input:
            links = [(name, Link(name)) for name in _besides_the_id(job.layout)]
        elif job.kind == "search" and self.filters.with_input:
            links = [(f"query_{name}", Link(name)) for name in _besides_the_id(job.layout)]
            links += [(name, Link(name, self._reference)) for name in _besides_the_id(self._reference.layout)]
        names = results.renamed([name for name, _ in links], [*self._fields, *[_FILE] * self._names_files])
        return dict(zip(names, (link for _, link in links), strict=True))

    @cached_property
    def links(self) -> dict[str, Link]:
        """The carried columns, and in a typed table the ids."""
        job, own_id = self.job, self.job.layout.get("id")
        if not self._typed or self.filters.only or not job.row_count:
            return self.carried
        links = {"query_id" if job.kind == "search" else "id": Link(own_id)} if own_id else {}
        other = self._reference if job.reference_count else self.input
        if job.kind in ("dedup", "search") and other.layout["id"] and not job.collection:
            links["id" if job.kind == "search" else "duplicate_of"] = Link(other.layout["id"], other)
        return links | self.carried

    @cached_property
    def columns(self) -> list[str]:
        if not self.is_input:
            return [*self._fields, *[_FILE] * self._names_files, *self.carried]
        names: list[str] = self.job.layout["columns"]
        if self.filters.file:
            own = [self.input.block(place).names for place in self.input.places if place.file == self.filters.file]
            names = list(dict.fromkeys(name for each in own for name in each))
        in_order = [name for name in self.first_block(self.input).origin.columns if name in names]
        return in_order if len(in_order) == len(names) else names

    def table(self) -> Table:
        blocks = (block for _, block in self.numbered())
        if not self.is_input:
            return Table(self.columns, blocks)
        self._rows_of_the_file()
        return Table(self.columns, blocks, self.input.like(self.filters.file))

    def _rows_of_the_file(self) -> range:
        if self.filters.file is None:
            return range(1, self.job.row_count + 1)
        places = [place for place in self.input.places if place.file == self.filters.file]
        if not places:
            raise InputError(f"job {self.job.id} has no input file {self.filters.file[:200]!r}")
        return range(places[0].first_row, places[-1].first_row + places[-1].row_count)

    def found(self, after: int, limit: int) -> Found:
        rows = self._rows_of_the_file()
        within = replace(self.job, row_count=rows.stop - 1)
        return results.page(self._connection, within, self.filters, max(after, rows.start - 1), limit, self._typed)

    def blocks_of(self, found: Found) -> Iterator[tuple[Sequence[int], Block]]:
        """With the numbers of their input rows."""
        if not (self.is_input or self.links or self._names_files):
            yield found.numbers, Joined(self, found.rows, None, ())
            return
        for place, run in self.input.runs(found.numbers):
            numbers, rows = found.numbers[run], found.rows[run]
            own = self.input.take(place, numbers) if self.is_input or self.links else None
            for row in rows if self._names_files else ():
                row[_FILE] = place.file
            yield numbers, own if own is not None and self.is_input else Joined(self, rows, own, found.others[run])

    def numbered(self) -> Iterator[tuple[Sequence[int], Block]]:
        """All rows, read in pages that are sized to keep memory flat."""
        after: int | None = 0
        limit, empty = 50, True
        while after is not None:
            found = self.found(after, limit)
            yield from self.blocks_of(found) if found.numbers else ()
            after, sample, empty = found.next, found.rows[:: len(found.rows) // 20 + 1], empty and not found.numbers
            fitting = _PAGE_CHARACTERS * len(sample) // len(str(sample)) if sample else _MOST_PAGE_ROWS
            limit = max(min(8 * limit, fitting, _MOST_PAGE_ROWS), 1)
        if empty and self.is_input:  # It has the columns' types.
            yield [], self.input.take(self.input.first_blocks(self.filters.file)[0], [])


def _besides_the_id(layout: dict[str, Any]) -> list[str]:
    return [name for name in layout["columns"] if name != layout["id"]]
