"""Reading xlsx and Parquet."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from wordmover.files.tables import ROWS_FOR_HEADER, header_position, known_names
from wordmover_engine.errors import InputError
from wordmover_tasks import limits


def sheet_rows(path: Path, sheet: str | None, wanted: Sequence[str]) -> Iterator[list[Any]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > limits.WHOLE_FILE_BYTES:
            raise InputError(f"it holds more than the limit of {limits.WHOLE_FILE_BYTES:,} bytes, unzipped")
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
        for each in sheets:
            each.reset_dimensions()  # Some writers declare too few rows.
        for row in _chosen(sheets, sheet, wanted).values:
            yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]


def _chosen(sheets: list[Any], name: str | None, wanted: Sequence[str]) -> Any:
    if name is not None:
        fitting = [sheet for sheet in sheets if sheet.title == name]
    else:
        tops = [(sheet, list(islice(sheet.values, ROWS_FOR_HEADER))) for sheet in sheets]
        headers = [(sheet, top[row]) for sheet, top in tops if (row := header_position(top, wanted)) is not None]
        named = [sheet for sheet, header in headers if known_names(header, wanted)]
        fitting = named or [sheet for sheet, _ in headers] or sheets[:1]
    if len(fitting) != 1:
        raise InputError(
            f"choose one of its sheets with --sheet: {', '.join(repr(sheet.title) for sheet in fitting or sheets)}"
        )
    return fitting[0]


def parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        sizes = [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]
        if sum(sizes) > limits.FILE_BYTES:
            raise InputError(f"it holds more than the limit of {limits.FILE_BYTES:,} bytes, unzipped")
        for batch in file.iter_batches(1000):
            yield from batch.to_pylist()
