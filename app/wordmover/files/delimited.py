"""CSV and TSV: which separator a file uses, and whether its quotes are syntax or text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice, tee, zip_longest
from typing import IO, Any

from wordmover.files import guard
from wordmover.files.lines import Lines
from wordmover.files.tables import (
    ROWS_FOR_HEADER,
    chosen_header,
    header_at,
    header_position,
    known_names,
    too_late,
    width_of,
)
from wordmover_engine.errors import InputError
from wordmover_tasks import limits
from wordmover_tasks.reading import columns
from wordmover_tasks.reading.blocks import BLOCK_BYTES, BLOCK_ROWS, Block, Origin, Record
from wordmover_tasks.reading.columns import Expected

Opener = Callable[[], AbstractContextManager[IO[str]]]

SEPARATORS = {"csv": ",", "tsv": "\t"}
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# A one-column file has no separator, and its texts may hold any.
_NO_SEPARATOR = "\uffff"
_MARKDOWN_FENCE = "```"
_MAY_RUN = re.compile(r"[=(!#]")

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


class Delimited(Lines):
    """An item is one row, which may span lines."""

    form = "delimited"

    @cached_property
    def cells(self) -> list[list[str]]:
        return list(csv.reader(self.items, **self.origin.dialect))

    @cached_property
    def _columns(self) -> dict[str, Sequence[str | None]]:
        rows = self.cells
        # Our own exports start with a BOM; other files keep their apostrophes.
        if self.origin.has_bom and "'" in "".join(self.items):
            rows = [list(map(guard.unescaped, row)) for row in rows]
        return dict(zip(self.origin.columns, zip_longest(*rows), strict=False))

    def column(self, name: str) -> list[Any]:
        return list(self._columns.get(name) or [None] * len(self))

    @cached_property
    def records(self) -> list[Record]:
        return list(self.some_of(self.origin.columns))

    def written(self, ending: str = "\n") -> str:
        """As they were, but for rows with a cell that a spreadsheet could run."""
        dialect: dict[str, Any] = self.origin.dialect | {"strict": False}
        if dialect["delimiter"] == _NO_SEPARATOR:  # A spreadsheet would split the text all the same.
            dialect["delimiter"] = SEPARATORS[str(self.origin.format)]
        rows = [self._disarmed(row, dialect) if _MAY_RUN.search(row) else row for row in self.items]
        return Lines(rows).written(ending)

    def _disarmed(self, row: str, dialect: dict[str, Any]) -> str:
        if not any(map(guard.can_run, next(csv.reader([row], **dialect)))):
            return row
        cells, ending = (
            map(guard.disarmed, next(csv.reader([row], **self.origin.dialect))),
            row[len(row.rstrip("\r\n")) :],
        )
        if dialect["quoting"] == csv.QUOTE_NONE:
            return str(dialect["delimiter"]).join(cells) + ending
        return rows_as_text([cells], dialect["delimiter"]).removesuffix("\r\n") + ending


def rows_as_text(rows: Iterable[Iterable[Any]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def _parsed(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=separator))
    return rows


def layout(
    lines: list[str], expected: Expected, separators: str, header_row: int | None = None
) -> tuple[str, int, list[list[str]]]:
    """The separator that makes the best header, that header's position, and the rows."""
    found = []
    for separator in (*separators, _NO_SEPARATOR):
        rows = _parsed(lines, separator) or [[]]
        position = (
            (header_position(rows, expected) or 0) if header_row is None else min(max(header_row, 1), len(rows)) - 1
        )
        # With no header to go by, a comma in the first text would pass for a separator.
        fits = header_row != 0 or all(
            len(row) in (0, len(rows[0])) for row in (rows if len(lines) < ROWS_FOR_HEADER else rows[:-1])
        )
        if (len(rows[position]) > 1 and fits) or separator == _NO_SEPARATOR:
            found.append((known_names(rows[position], expected), len(rows[position]), separator, position, rows))
    return max(found, key=lambda option: option[:2])[2:]


def _quotes_are_syntax(opened: Opener, separator: str, skipped: int, width: int) -> bool:
    """For TSV, where many writers never quote. Lines that are whole rows as they stand are never joined."""
    bare = doubled = short = crlf = False
    with opened() as lines:
        for number, line in enumerate(islice(lines, skipped, None)):
            short = short or (line.count(separator) != width - 1 and not line.isspace())
            # Writers that quote end a row with CRLF, and leave a text's own line breaks as they are.
            crlf = line.endswith("\r\n") if number == 0 else crlf
            short = short or (crlf and line.endswith(("\n", "\r")) and not line.endswith("\r\n"))
            if '"' in line:
                cells = [cell for cell in line.rstrip("\r\n").split(separator) if '"' in cell]
                bare = bare or not all(map(_QUOTED_CELL.fullmatch, cells))
                doubled = doubled or number == 0 or any('""' in cell[1:-1] or "\t" in cell for cell in cells)
    if not (bare and (short or width == 1)):
        return doubled and not bare
    with opened() as lines, suppress(csv.Error):
        return all(
            len(row) <= width for row in islice(csv.reader(lines, delimiter=separator, strict=True), skipped, None)
        )
    return False


def _described(opened: Opener, expected: Expected, origin: Origin) -> Origin:
    """With the file's dialect and header."""
    tabs_first = origin.format == "tsv"
    with opened() as lines:
        top = list(islice(lines, ROWS_FOR_HEADER))
    separator, position, rows = layout(top, expected, "\t,;|" if tabs_first else ",;\t|", origin.header_row)
    header = (
        header_at(rows, position, expected) if origin.header_row is None else chosen_header(rows, origin.header_row)
    )
    tabbed = separator == "\t" or (tabs_first and separator == _NO_SEPARATOR)
    quoted = not tabbed or _quotes_are_syntax(opened, separator, position, len(header))
    dialect = {
        "delimiter": separator,
        "quoting": csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        "skipinitialspace": separator in ",;" and len(header) > 1 and all(name[:1] == " " for name in header[1:]),
        "strict": True,
    }
    return replace(origin, dialect=dialect, header=header, header_row=0 if origin.header_row == 0 else position + 1)


def _rows(lines: IO[str], dialect: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each row as it is written, and its cells."""
    parsed, written = tee(lines)
    reader, line = csv.reader(parsed, **dialect), 0
    try:
        for cells in reader:
            spanned, line = reader.line_num - line, reader.line_num
            yield next(written) if spanned == 1 else "".join(islice(written, spanned)), cells
    except csv.Error as error:
        raise InputError(
            f"line {line + 1}: {error}. A text that starts with a quote must be in quotes, with its own doubled"
        ) from None


def blocks(opened: Opener, expected: Expected, origin: Origin) -> Iterator[Block]:
    origin = _described(opened, expected, origin)
    position = (origin.header_row or 0) - 1
    with opened() as lines:
        rows = _rows(lines, origin.dialect)
        head, header = next(islice(rows, position, None), ("", [])) if origin.header_row else ("", list(origin.header))
        if not width_of(header) and any(width_of(cells) for _, cells in rows):
            raise too_late()
        names = list(map(guard.unescaped, header)) if origin.has_bom else header
        origin = replace(origin, head=head, header=names, columns=columns.distinct(names))
        block, size = _begun(origin), 0
        for number, (written, cells) in enumerate(rows, position + 2):
            if len(cells) > len(header) and width_of(cells) > len(header):
                raise InputError(
                    f"row {number} of the file has {len(cells)} cells and the header {len(header)}; "
                    "put quotes around a text that holds the separator"
                )
            if cells and (cells[0].strip() or width_of(cells)) and written.rstrip() != _MARKDOWN_FENCE:
                if len(block.items) == BLOCK_ROWS or size > BLOCK_BYTES:
                    yield block
                    block, size = _begun(origin), 0
                block.items.append(written)
                block.cells.append(cells)
                size += len(written)
        yield block


def _begun(origin: Origin) -> Delimited:
    block = Delimited([], origin)
    block.cells = []
    return block
