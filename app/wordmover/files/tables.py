"""Finding a table's header. Only a row that is narrower than the table can be a title above it."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import Any

from wordmover_engine.errors import InputError, option
from wordmover_tasks.reading.cells import is_blank
from wordmover_tasks.reading.columns import Expected

ROWS_FOR_HEADER = 30

_SENTENCE = re.compile(r"[。，？！?!.]|\S+\s+\S+\s+\S+\s|[^\x00-\x7f]{7}|.{30}")


def width_of(row: Sequence[Any]) -> int:
    """Up to its last filled cell."""
    return next((width for width in range(len(row), 0, -1) if not is_blank(row[width - 1])), 0)


def known_names(row: Sequence[Any], expected: Expected) -> int:
    return sum(map(expected.knows, row))


def header_position(top: Sequence[Sequence[Any]], expected: Expected) -> int | None:
    widths = {position: width for position, row in enumerate(top) if (width := width_of(row))}
    if not widths:
        return None
    usual = median_low(list(widths.values())[len(widths) // 2 :])
    first = next(position for position, width in widths.items() if width >= usual)
    # A narrower row is the header if it names more columns: the others then have no name.
    above = (position for position in widths if position < first and known_names(top[position], expected))
    return max([*above, first], key=lambda position: known_names(top[position], expected))


def chosen_header(top: Sequence[Sequence[Any]], header_row: int) -> list[str]:
    """The row that the user named. Without one, the columns are numbered."""
    if not header_row:
        return [f"column {number + 1}" for number in range(max(map(len, top), default=0))]
    if header_row > len(top) or not width_of(top[header_row - 1]):
        raise InputError(
            f"its row {header_row} is blank, and cannot be the header; choose another {option('header_row')}"
        )
    return _as_names(top[header_row - 1])


def _as_names(row: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]


def header_at(top: Sequence[Sequence[Any]], position: int, expected: Expected) -> list[str]:
    """Refuses the header of a single column where it could as well be a text or a title."""
    header = _as_names(top[position])
    names = list(filter(str.strip, header))
    if len(names) == 1 and not expected.knows(names[0]):
        following = next((row for row in top[position + 1 :] if width_of(row)), ())
        if known_names(following, expected):
            raise InputError(
                f"its first row, {names[0][:40]!r}, could be the header or a title above it; "
                f"remove a title, or say which it is with {option('header_row')} or {option('text_columns')}"
            )
        if _SENTENCE.search(names[0].strip()):
            raise InputError(
                f"its first row, {names[0][:40]!r}, could be a header or a text; "
                f"add the header `text`, or say which it is with {option('header_row')} or {option('text_columns')}"
            )
    return header


def too_late() -> InputError:
    return InputError(f"its first {ROWS_FOR_HEADER} rows are blank; the header must come sooner")
