"""Reading and writing xlsx. Numbers, dates and times keep their types."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from math import isfinite
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from wordmover.files.scratch import scratch_folder
from wordmover.files.tables import (
    ROWS_FOR_HEADER,
    chosen_header,
    header_at,
    header_position,
    known_names,
    too_late,
    width_of,
)
from wordmover_engine.errors import InputError, option
from wordmover_tasks import limits
from wordmover_tasks.reading import columns
from wordmover_tasks.reading.blocks import Block, Origin, blocks_of
from wordmover_tasks.reading.cells import encodable, flat
from wordmover_tasks.reading.columns import Expected

_WORKBOOK = "xl/workbook.xml"
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?(v|is)\b[^>]*>([^<]*))?"
)
_EXCEL_ROWS, _EXCEL_CELL, _EXCEL_DIGITS = 1_048_575, 32_767, 15
# Excel counts days from here without fault.
_EXCEL_YEAR = 1901
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def blocks(path: Path, sheet_name: str | None, expected: Expected, origin: Origin) -> Iterator[Block]:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.WHOLE_FILE_BYTES:
            raise InputError(f"it holds more than the limit of {limits.WHOLE_FILE_BYTES:,} bytes, unzipped")
        if _WORKBOOK not in archive.namelist():
            raise InputError("it is a zip archive, and no xlsx workbook; unpack it, or save it as xlsx or CSV")
        file.seek(0)
        sheet, among = _chosen(CalamineWorkbook.from_filelike(file), sheet_name, expected)
        _check_formulas(archive, sheet.name)
    notes = [f"Read the sheet {sheet.name!r}, of {among} that have rows."] * (among > 1)
    rows = _rows(sheet)
    top = list(islice(rows, ROWS_FOR_HEADER))
    if (header_row := origin.header_row) is not None:
        header = chosen_header(top, header_row)
    elif (position := header_position(top, expected)) is not None:
        header, header_row = header_at(top, position, expected), position + 1
    elif any(map(width_of, rows)):
        raise too_late()
    else:
        header, header_row = [], 1
    names = columns.distinct(header)
    records = (dict(zip(names, row, strict=True)) for row in chain(top[header_row:], rows) if width_of(row))
    origin = replace(origin, header=header, columns=names, sheet=sheet.name, header_row=header_row, notes=notes)
    yield from blocks_of(records, origin)


def sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    with path.open("rb") as file:
        sheets = CalamineWorkbook.from_filelike(file).sheets_metadata
    return [sheet.name for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet]


def _rows(sheet: Any) -> Iterator[list[Any]]:
    from python_calamine import CellError

    def plain(cell: Any) -> Any:
        if type(cell) is float:
            return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
        return cell.value if type(cell) is CellError else cell

    rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True) if sheet.height else ()
    return ([cell if type(cell) is str else plain(cell) for cell in row] for row in rows)


def _chosen(book: Any, name: str | None, expected: Expected) -> tuple[Any, int]:
    """The sheet, and how many there were to choose from. It must be the longest, and alone have a usual header."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    shown = [sheet.name for sheet in tables if sheet.visible == SheetVisibleEnum.Visible]
    names = shown if name is None else [sheet.name for sheet in tables if sheet.name == name]
    sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
    sheets = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if len(sheets) == 1:
        return sheets[0], 1
    tops = [(sheet, list(islice(_rows(sheet), ROWS_FOR_HEADER))) for sheet in sheets]
    usual = [sheet for sheet, top in tops if known_names(top[header_position(top, expected) or 0], expected)]
    if len(usual) == 1 and all(usual[0].height > other.height for other in sheets if other is not usual[0]):
        return usual[0], len(sheets)
    listed = ", ".join(repr(sheet.name) for sheet in sheets or tables)
    raise InputError(f"choose one of its sheets with {option('sheet')}: {listed}")


def _check_formulas(archive: zipfile.ZipFile, name: str) -> None:
    """A program that writes formulas cannot compute them. It stores nothing for them, or 0 and a request to compute."""
    book = ElementTree.fromstring(archive.read(_WORKBOOK))
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    data = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    formulas = _FORMULA.findall(data) if b"<f" in data or b":f" in data else []
    missing = [
        cell for cell, kind, value in formulas if not value and not (kind and re.search(rb't="\w*[sS]tr"', cell))
    ]
    asks = any(settings.get("fullCalcOnLoad") in ("1", "true") for settings in book.iterfind("{*}calcPr"))
    if not missing and asks and all(value == b"0" for *_, value in formulas):
        missing = [cell for cell, *_ in formulas]
    if missing:
        place = b"".join(re.findall(rb'\br="(\w+)"', missing[0])).decode()
        raise InputError(
            f"the formula in cell {place} of the sheet {name!r} has no stored value; "
            "open the workbook in a spreadsheet, have it recalculate, and save it"
        )


class _Exact(float):
    """XlsxWriter would round a number to 16 digits."""

    def __format__(self, _specification: str) -> str:
        return repr(float(self))


def write(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Any]], sheet_name: str | None) -> None:
    from xlsxwriter import Workbook

    with (
        scratch_folder() as folder,
        Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet(sheet_name and sheet_name[:31].strip("'"))
        sheet.freeze_panes(int(bool(header)), 0)
        formats = {kind: book.add_format({"num_format": shown}) for kind, shown in _TIME_FORMATS.items()}
        for number, row in enumerate(chain([[name or None for name in header]] * bool(header), rows)):
            if number > _EXCEL_ROWS:
                raise InputError(f"xlsx holds at most {_EXCEL_ROWS:,} rows; choose another format")
            for column, cell in enumerate(row):
                if type(cell) is str:
                    _write_text(sheet, number, column, cell)
                elif type(cell) is bool:
                    sheet.write_boolean(number, column, cell)
                elif _is_number(cell):
                    sheet.write_number(number, column, cell if type(cell) is int else _Exact(cell))
                elif (
                    type(cell) in formats
                    and not getattr(cell, "tzinfo", None)
                    and getattr(cell, "year", 9999) >= _EXCEL_YEAR
                ):
                    sheet.write_datetime(number, column, cell, formats[type(cell)])
                    if number == 1:
                        sheet.set_column(column, column, len(_TIME_FORMATS[type(cell)]))
                elif cell is not None and cell == cell:
                    _write_text(sheet, number, column, flat(cell))


def _is_number(cell: Any) -> bool:
    """One that a double holds exactly."""
    if isinstance(cell, Decimal):
        return cell.is_finite() and len(cell.as_tuple().digits) <= _EXCEL_DIGITS
    return abs(cell) < 10**_EXCEL_DIGITS if isinstance(cell, int) else isinstance(cell, float) and isfinite(cell)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _EXCEL_CELL:
        raise InputError(
            f"row {row} has a text longer than the {_EXCEL_CELL:,} characters of an xlsx cell; choose another format"
        )
    text = encodable(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)
