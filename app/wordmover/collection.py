"""A handle on a stored collection."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordmover.files.writing import Table, write_file
from wordmover_db import collections
from wordmover_db.database import Database
from wordmover_db.results import DEDUP_FIELDS
from wordmover_tasks.blocks import Block

_PAGE_ROWS = 2000


@dataclass(frozen=True)
class Collection:
    database: Database
    name: str

    def pages(self) -> Iterator[list[dict[str, Any]]]:
        position = 0
        with self.database.snapshot() as connection:
            while rows := collections.rows_after(connection, self.name, position, _PAGE_ROWS):
                yield [{field: row[field] for field in DEDUP_FIELDS} for row in rows]
                position = rows[-1]["position"]

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every stored row, oldest first, with the fields of a dedup result."""
        return (row for page in self.pages() for row in page)

    def table(self) -> Table:
        return Table(DEDUP_FIELDS, map(Block, self.pages()))

    def export(self, path: str | Path) -> None:
        write_file(Path(path), self.table())

    def delete(self) -> None:
        with self.database.write() as connection:
            collections.delete(connection, self.name)
