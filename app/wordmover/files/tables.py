"""From rows of cells to records: finding the header under a title, and leaving out blank rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from wordmover_engine.errors import InputError
from wordmover_tasks import columns

ROWS_FOR_HEADER = 30

_SENTENCE = re.compile(r"[。，？！?!.]|\S+\s+\S+\s+\S+\s|[^\x00-\x7f]{7}|.{30}")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _filled(row: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in row)


def known_names(row: Sequence[Any], wanted: Sequence[str]) -> int:
    """How many cells of a row are column names that are usual, or that the user gave."""
    names = [cell for cell in row if isinstance(cell, str) and len(cell) < 300]
    return sum(columns.is_usual_name(name) or any(columns.same_name(name, given) for given in wanted) for name in names)


def header_position(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> int | None:
    """The first row that is wide enough to be the header; of those, one with a known name wins."""
    widths = sorted(filter(None, map(_filled, rows)))
    if not widths:
        return None
    wide = [position for position, row in enumerate(rows) if _filled(row) >= min(widths[len(widths) // 2], 2)]
    named = [position for position, row in enumerate(rows) if known_names(row, wanted)]
    # Only a title or a note may stand above the header, so no table of data is ever skipped.
    return next(
        (position for position in named if position in wide[:4]), named[0] if named and named[0] < wide[0] else wide[0]
    )


def records(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> Iterator[dict[str, Any]]:
    remaining = iter(rows)
    top = list(islice(remaining, ROWS_FOR_HEADER))
    position = header_position(top, wanted)
    if position is None:
        if top and any(map(_filled, remaining)):
            raise InputError(f"its first {ROWS_FOR_HEADER} rows are blank; the header must come sooner")
        return
    header = ["" if cell is None else str(cell).strip() for cell in top[position]]
    _check_header(header, top[position], wanted)
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    unnamed = [name for name, given in zip(names, header, strict=True) if not given]
    for number, row in enumerate(chain(top[position + 1 :], remaining), position + 2):
        if len(row) != len(names):
            if _filled(row[len(names) :]):
                raise InputError(
                    f"row {number} of the file has {len(row)} cells and the header {len(names)}; "
                    "put quotes around a text that holds the separator"
                )
            row = [*row, *[None] * len(names)]
        if not all(map(is_blank, row)) and row[0] != "```":  # The end of a table pasted from Markdown.
            record = dict(zip(names, row, strict=False))
            for name in unnamed:
                if is_blank(record[name]):
                    del record[name]
            yield record


def _check_header(header: list[str], cells: Sequence[Any], wanted: Sequence[str]) -> None:
    names = list(filter(None, header))
    if repeated := next((name for position, name in enumerate(names) if name in names[:position]), None):
        raise InputError(f"two columns are named {repeated[:40]!r}; rename one")
    if len(names) == 1 and _SENTENCE.search(names[0]) and not known_names(cells, wanted):
        raise InputError(
            f"its first row, {names[0][:40]!r}, could be a header or a text; "
            "add the header `text`, or name the column with --text-column"
        )
