"""A handle on a stored collection."""

from collections.abc import Iterator
from pathlib import Path

from wordmover.files.writing import Table, write_file
from wordmover_db import collections
from wordmover_db.database import Database
from wordmover_tasks.kinds.dedup import DedupRow
from wordmover_tasks.reading.blocks import Block

_PAGE_ROWS = 2000


class Collection:
    def __init__(self, database: Database, name: str) -> None:
        self._database, self.name = database, name

    def pages(self) -> Iterator[list[DedupRow]]:
        position, fields = 0, DedupRow.fields()
        with self._database.snapshot() as connection:
            while rows := collections.rows_after(connection, self.name, position, _PAGE_ROWS):
                yield [DedupRow((field, row[field]) for field in fields) for row in rows]
                position = rows[-1]["position"]

    def rows(self) -> Iterator[DedupRow]:
        """Every stored row, oldest first, with the fields of a dedup result."""
        return (row for page in self.pages() for row in page)

    def table(self) -> Table:
        return Table(DedupRow.fields(), map(Block, self.pages()))

    def export(self, path: str | Path) -> None:
        write_file(Path(path), self.table())

    def delete(self) -> None:
        with self._database.write() as connection:
            collections.delete(connection, self.name)
