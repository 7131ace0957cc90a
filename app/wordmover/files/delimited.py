"""CSV and TSV: which separator a file uses, and whether its quotes are syntax or text."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import IO, Literal

from wordmover.files.tables import ROWS_FOR_HEADER, header_position, known_names
from wordmover_engine.errors import InputError
from wordmover_tasks import limits

Opener = Callable[[], AbstractContextManager[IO[str]]]

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# A one-column file has no separator, and its texts may hold any.
_NO_SEPARATOR = "\uffff"
_FORMULA = r"[=+\-@\t\r]"
_LOOKS_LIKE_FORMULA = re.compile(rf"'*{_FORMULA}(?!\d+(\.\d+)?$)")


def escaped(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell. Texts that had one get another."""
    return f"'{text}" if _LOOKS_LIKE_FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _LOOKS_LIKE_FORMULA.match(text) else text


def _parsed(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=separator))
    return rows


def layout(lines: list[str], wanted: Sequence[str], separators: str) -> tuple[str, int, list[str]]:
    """The separator that makes the best header, with that header's position and names."""
    found = []
    for separator in separators:
        rows = _parsed(lines, separator)
        position = header_position(rows, wanted) or 0
        found.append((separator, position, rows[position] if rows else []))
    separator, position, header = max(found, key=lambda option: (known_names(option[2], wanted), len(option[2])))
    return separator if len(header) > 1 else _NO_SEPARATOR, position, header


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


def rows(opened: Opener, wanted: Sequence[str], tabs_first: bool, has_bom: bool) -> Iterator[list[str]]:
    csv.field_size_limit(limits.LINE_BYTES)
    with opened() as lines:
        separator, position, header = layout(
            list(islice(lines, ROWS_FOR_HEADER)), wanted, "\t,;|" if tabs_first else ",;\t|"
        )
    tabbed = separator == "\t" or (tabs_first and separator == _NO_SEPARATOR)
    quoted = not tabbed or _quotes_are_syntax(opened, separator, position, len(header))
    with opened() as lines:
        spaced = separator in ",;" and len(header) > 1 and all(name.startswith(" ") for name in header[1:])
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=spaced)
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                # Our own exports start with a BOM; other files keep their apostrophes.
                yield list(map(unescaped, row)) if has_bom else row
        except csv.Error as error:
            raise InputError(
                f"line {line + 1}: {error}. A text that starts with a quote must be in quotes, with its own doubled"
            ) from None
