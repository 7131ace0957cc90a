"""How a file would be read, before any job is made of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from wordmover.files import workbooks
from wordmover.files.reading import DataFile
from wordmover_engine.errors import InputError
from wordmover_tasks.reading.cells import flat, storable
from wordmover_tasks.reading.choice import Choice
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.reading.sample import Sample

_ROWS, _CELL_CHARACTERS = 5, 200


@dataclass(frozen=True)
class Preview:
    """`rows` are the first few, as texts cut short. If there is a `problem`, the rest is as far as reading got."""

    file: str
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    header_row: int | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    id_column: str | None = None
    problem: str | None = None


def preview_of(file: DataFile, expected: Expected, word: Callable[[InputError], str] = str) -> Preview:
    """`word` puts a problem in the terms of the caller's interface."""
    found = Preview(storable(file.label), sheets=_sheets_of(file))
    try:
        sample = Sample(file.blocks(expected))
        block = next(sample.blocks)
        first, origin = block.take(range(min(len(block), _ROWS))), block.origin
        cells = zip(*map(first.column, sample.names), strict=True)
        found = replace(
            found,
            format=origin.format,
            encoding=None if origin.format in ("xlsx", "parquet") else origin.encoding,
            sheet=origin.sheet,
            header_row=origin.header_row,
            columns=list(map(storable, sample.names)),
            rows=[list(map(_shown, row)) for row in cells],
        )
        if not sample.rows:
            raise InputError(f"{file.label} has no rows")
        choice = Choice(sample, expected)
        return replace(
            found, text_columns=list(map(storable, choice.texts)), id_column=choice.id and storable(choice.id)
        )
    except InputError as error:
        return replace(found, problem=storable(word(error)))


def _shown(cell: object) -> str:
    text = "" if cell is None else storable(flat(cell))
    return text if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]}…"


def _sheets_of(file: DataFile) -> list[str]:
    with suppress(Exception):  # Reading it tells what is wrong with it.
        return workbooks.sheet_names(Path(file.path))
    return []
