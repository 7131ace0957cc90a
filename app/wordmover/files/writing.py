"""Writing result rows. A file appears whole or not at all."""

import csv
import gzip
import hashlib
import io
import marshal
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from pydantic_core import to_json

from wordmover.files.delimited import escaped
from wordmover.files.reading import FORMATS, Format, format_named_by
from wordmover_engine.errors import InputError

Pages = Iterable[Sequence[dict[str, Any]]]

_EXCEL_ROWS = 1_048_575
_EXCEL_CELL = 32_767
_EXCEL_WHOLE_NUMBER = 10**15


def path_digest(path: str | Path) -> str:
    return hashlib.sha256(os.fsencode(Path(path).resolve())).hexdigest()[:16]


def check_target(path: Path, sources: Sequence[str]) -> None:
    if path_digest(path) in sources:
        raise InputError(f"{path} is an input of this job; write to another file")
    if path.is_dir() or not os.access(path.resolve().parent, os.W_OK):
        raise InputError(
            f"cannot write {path}: " + ("it is a folder" if path.is_dir() else "its folder is missing or read-only")
        )


def format_for(path: Path) -> Format:
    named = format_named_by(path.name)
    if named is None or (path.suffix == ".gz" and named in ("xlsx", "parquet")):
        raise InputError(f"cannot tell a format from the name {path.name}; end it in .{', .'.join(FORMATS)}")
    return named


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    pending = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with pending.open("wb") as stream:
            if target.exists():
                pending.chmod(target.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        pending.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        pending.unlink(missing_ok=True)


def write_file(path: Path, columns: Sequence[str], pages: Pages) -> None:
    chunks = encode(format_for(path), columns, pages)
    with replacing(path) as stream:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 4, stream, mtime=0) as zipped:
                zipped.writelines(chunks)
        else:
            stream.writelines(chunks)


def encode(file_format: Format, columns: Sequence[str], pages: Pages, for_excel: bool = True) -> Iterator[bytes]:
    """The file's bytes, a page at a time."""
    if file_format == "jsonl":
        return (b"\n".join([*map(_json, rows), b""]) for rows in pages)
    if file_format == "json":
        return _array(pages)
    if file_format == "txt":
        if len(columns) != 1:
            raise InputError("a .txt holds one column, as dedup --only kept gives for a .txt; choose another format")
        return ("".join(" ".join(str(row[columns[0]]).splitlines()) + "\n" for row in rows).encode() for rows in pages)
    if file_format in ("csv", "tsv"):
        return _delimited(columns, pages, "," if file_format == "csv" else "\t", for_excel)
    return _through_file(_xlsx if file_format == "xlsx" else _parquet, columns, pages)


def _json(value: Any) -> bytes:
    return to_json(value, inf_nan_mode="null")


def _array(pages: Pages) -> Iterator[bytes]:
    opening = b"[\n"
    for rows in filter(None, pages):
        yield opening + b",\n".join(map(_json, rows))
        opening = b",\n"
    yield b"[]\n" if opening == b"[\n" else b"\n]\n"


def _flat(value: Any) -> str:
    return value if isinstance(value, str) else _json(value).decode()


def _delimited(columns: Sequence[str], pages: Pages, separator: str, for_excel: bool) -> Iterator[bytes]:
    def lines(rows: Iterable[Iterable[Any]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(
            [escaped(_flat(cell)) if type(cell) in (str, bool, list, dict) else cell for cell in row] for row in rows
        )
        return text.getvalue().encode()

    # Without a BOM, Excel reads Chinese in the local code page.
    yield b"\xef\xbb\xbf" * for_excel + lines([columns])
    yield from (lines(row.values() for row in rows) for rows in pages)


def _through_file(write: Any, columns: Sequence[str], pages: Pages) -> Iterator[bytes]:
    with TemporaryFile() as file:
        write(file, columns, pages)
        file.seek(0)
        yield from iter(lambda: file.read(2**20), b"")


def _xlsx(file: IO[bytes], columns: Sequence[str], pages: Pages) -> None:
    from xlsxwriter import Workbook

    with (
        TemporaryDirectory() as folder,
        Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(columns):
            sheet.write_string(0, column, name)
        for number, row in enumerate((row for rows in pages for row in rows), 1):
            if number > _EXCEL_ROWS:
                raise InputError(f"xlsx holds at most {_EXCEL_ROWS:,} rows; choose another format")
            for column, cell in enumerate(row.values()):
                if isinstance(cell, int | float) and abs(cell) < _EXCEL_WHOLE_NUMBER:
                    sheet.write(number, column, cell)
                elif cell is not None:
                    _write_text(sheet, number, column, _flat(cell))


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _EXCEL_CELL:
        raise InputError(
            f"row {row} has a text longer than the {_EXCEL_CELL:,} characters of an xlsx cell; choose another format"
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _parquet(file: IO[bytes], columns: Sequence[str], pages: Pages) -> None:
    """A column's type is known only once all of it has been seen, so the pages are set aside first."""
    import pyarrow as arrow
    from pyarrow import parquet

    seen: dict[str, set[type]] = {name: set() for name in columns}
    with TemporaryFile() as aside:
        count = 0
        for rows in pages:
            values = {name: [row[name] for row in rows] for name in columns}
            for name, cells in values.items():
                seen[name].update(
                    str if type(cell) is int and abs(cell) >= 2**63 else type(cell)
                    for cell in cells
                    if cell is not None
                )
            marshal.dump(values, aside)
            count += 1
        plain: dict[tuple[type, ...], Any] = {(bool,): arrow.bool_(), (int,): arrow.int64(), (float,): arrow.float64()}
        types = {
            name: plain.get(tuple({float} if kinds == {int, float} else kinds), arrow.string())
            for name, kinds in seen.items()
        }
        aside.seek(0)
        with parquet.ParquetWriter(file, arrow.schema(types)) as writer:
            for values in (marshal.load(aside) for _ in range(count)):
                for name in (name for name in columns if types[name] == arrow.string()):
                    values[name] = [None if cell is None else _flat(cell) for cell in values[name]]
                writer.write_table(arrow.table(values, writer.schema))
