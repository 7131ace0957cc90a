"""What a job hands out: its results with the input's columns beside them, or the input's own rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from wordmover.files.formats import ZIPPED
from wordmover.files.writing import Table
from wordmover.filters import check_filters
from wordmover.originals import Originals
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters, Found, Paging, renamed
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds import kind_named
from wordmover_tasks.kinds.kind import Link
from wordmover_tasks.reading.blocks import BLOCK_ROWS, Block, Record

_FILE = "file"
_PAGE_CHARACTERS, _MOST_PAGE_ROWS = 4_000_000, BLOCK_ROWS


class Joined(Block):
    """Results for the rows of one input block. `others` are the rows that they point to."""

    def __init__(self, output: Output, rows: Sequence[Record], own: Block | None, others: Sequence[int | None]) -> None:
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
        if link.of == "own row":
            assert self._own is not None
            return self._own.column(link.column)
        cells = self._output.source_of(link).column(link.column)
        return [cells[abs(number) - 1] if number else None for number in self._others]

    def typed(self, name: str) -> Any:
        link = self._output.links.get(name)
        if link is None or self._own is None:
            return self.column(name)
        if link.of == "own row":
            return self._own.typed(link.column)
        return self._output.first_block(self._output.source_of(link)).typed_like(link.column, self._linked(link))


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
        self.kind, self.is_input = kind_named(job.kind), filters.only in ("kept", "dropped")
        self.is_second_input = self.is_input and self.kind.cleans_second_input
        self.input = input or Originals(connection, job, self.is_second_input)
        self._reference = Originals(connection, job, reference=True)
        check_filters(filters, job)
        self._fields = self.kind.fields(connection, job, filters)
        self._names_files = job.layout.get("files", 0) > 1 and self.kind.names_files and filters.only is None
        self._firsts: dict[Originals, Block] = {}

    def source_of(self, link: Link) -> Originals:
        return self._reference if link.of == "reference row" else self.input

    def first_block(self, originals: Originals) -> Block:
        if originals not in self._firsts:
            self._firsts[originals] = originals.take(originals.places[0], [])
        return self._firsts[originals]

    @cached_property
    def carried(self) -> dict[str, Link]:
        """The input's columns that follow the result's fields. One that has a field's name becomes input_NAME."""
        links = self.kind.carried(self.job, self.filters)
        names = renamed([link.shown for link in links], [*self._fields, *[_FILE] * self._names_files])
        return dict(zip(names, links, strict=True))

    @cached_property
    def links(self) -> dict[str, Link]:
        """The carried columns, and in a typed table the ids."""
        has_ids = self._typed and self.job.row_count and not self.filters.only
        return {link.shown: link for link in (self.kind.ids(self.job) if has_ids else ())} | self.carried

    @cached_property
    def columns(self) -> list[str]:
        if not self.is_input:
            return [*self._fields, *[_FILE] * self._names_files, *self.carried]
        names: list[str] = self.input.layout["columns"]
        if self.filters.file:
            own = [self.input.block(place).names for place in self.input.places if place.file == self.filters.file]
            names = list(dict.fromkeys(name for each in own for name in each))
        in_order = [name for name in self.first_block(self.input).origin.columns if name in names]
        return in_order if len(in_order) == len(names) else names

    @property
    def file_name(self) -> str:
        """For a download, without an ending: after the input, and after what it holds."""
        first = Path(self.filters.file or self.input.places[0].file or self.job.label or self.job.id)
        stem = Path(first.stem).stem if first.suffix.lower() in ZIPPED else first.stem
        return f"{stem[:100]}-{'cleaned' if self.filters.only == 'kept' else self.filters.only or 'results'}"

    def table(self) -> Table:
        blocks = (block for _, block in self.numbered())
        if not self.is_input:
            return Table(self.columns, blocks)
        self._rows_of_the_file()
        return Table(self.columns, blocks, self.input.like(self.filters.file))

    def _rows_of_the_file(self) -> range:
        if self.filters.file is None:
            return range(1, self.input.row_count + 1)
        places = [place for place in self.input.places if place.file == self.filters.file]
        if not places:
            raise InputError(f"job {self.job.id} has no input file {self.filters.file[:200]!r}")
        return range(places[0].first_row, places[-1].rows.stop)

    def found(self, after: int, limit: int) -> Found:
        rows = self._rows_of_the_file()
        paging = Paging(self._connection, self.job.id, max(after, rows.start - 1), rows.stop - 1, limit)
        return self.kind.page(paging, self.job, self.filters, with_others=self._typed)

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
