"""Rows as the bytes of a file. Rows that go back into the format they came from are written as they were."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from wordmover.files import guard, targets, workbooks
from wordmover.files.delimited import SEPARATORS, Delimited, rows_as_text
from wordmover.files.formats import Format
from wordmover.files.lines import JsonLines, Lines
from wordmover_engine.errors import InputError
from wordmover_tasks.reading.blocks import Block, Origin
from wordmover_tasks.reading.cells import encodable, flat, json_of

_AS_THEY_ARE = {int, type(None)}


@dataclass(frozen=True)
class Table:
    """What to write. `like` is a block of the input, if the rows are its own and all its files are of one kind."""

    columns: Sequence[str]
    blocks: Iterable[Block]
    like: Block | None = None

    @property
    def origin(self) -> Origin:
        return Origin() if self.like is None else self.like.origin

    @property
    def header(self) -> list[str]:
        """As the input had it, where a name is blank or repeats."""
        written = dict(zip(self.origin.columns, self.origin.header, strict=True))
        return [written.get(name, name) for name in self.columns]

    def arrow_tables(self) -> Iterator[Any]:
        from wordmover.files import arrow, columnar

        if not isinstance(self.like, arrow.ArrowBlock):
            return columnar.tables(self.columns, self.blocks)
        return columnar.tables(self.like.stored_names, self.blocks, self.like.items.schema.metadata)


def write_file(path: Path, table: Table) -> None:
    targets.save(path, encode(targets.format_for(path), table))


def encode(file_format: Format, table: Table, for_excel: bool = True) -> Iterator[bytes]:
    """The file's bytes, a block at a time."""
    if file_format == "jsonl":
        return map(_json_lines, table.blocks)
    if file_format == "json":
        return _array(table.blocks)
    if file_format == "txt":
        if len(table.columns) != 1:
            raise InputError("a .txt holds one column, as the kept rows of a .txt have; choose another format")
        return (_text_lines(block, table.columns[0]) for block in table.blocks)
    if file_format in SEPARATORS:
        return (_as_they_were if table.origin.format == file_format else _delimited)(table, file_format, for_excel)
    if file_format == "xlsx":
        rows = (row for block in table.blocks for row in zip(*map(block.column, table.columns), strict=True))
        header = [] if table.origin.header_row == 0 else table.header
        return _through_file(lambda file: workbooks.write(file, header, rows, table.origin.sheet))
    from wordmover.files.columnar import write_parquet

    return _through_file(lambda file: write_parquet(file, table.arrow_tables()))


def _json_lines(block: Block) -> bytes:
    if isinstance(block, JsonLines):
        return block.written().encode()
    lines = bytearray()
    for record in block.records:  # Each line comes in a buffer of some KB, so they are not held side by side.
        lines += json_of(record) + b"\n"
    return bytes(lines)


def _array(blocks: Iterable[Block]) -> Iterator[bytes]:
    opening = b"[\n"
    for block in filter(len, blocks):
        yield opening + b",\n".join(_json_lines(block).splitlines())
        opening = b",\n"
    yield b"[]\n" if opening == b"[\n" else b"\n]\n"


def _text_lines(block: Block, name: str) -> bytes:
    if type(block) is Lines:
        return block.written().encode()
    texts = ("" if cell is None else flat(cell) for cell in block.column(name))
    return encodable("".join(" ".join(text.splitlines()) + "\n" for text in texts)).encode()


def _as_they_were(table: Table, _format: str, for_excel: bool) -> Iterator[bytes]:
    origin = table.origin
    ending = origin.head[len(origin.head.rstrip("\r\n")) :] or "\n"
    # Excel could read it before, and without a BOM it would not read UTF-8.
    yield codecs.BOM_UTF8 * (for_excel and origin.encoding != "utf-8")
    yield Delimited([origin.head] * bool(origin.head), origin).written(ending).encode()
    yield from (Delimited(block.items, origin).written(ending).encode() for block in table.blocks)


def _delimited(table: Table, file_format: str, for_excel: bool) -> Iterator[bytes]:
    def lines(rows: Iterable[Iterable[Any]]) -> bytes:
        return encodable(rows_as_text(rows, SEPARATORS[file_format])).encode()

    # Without a BOM, Excel reads Chinese in the local code page.
    yield codecs.BOM_UTF8 * for_excel + lines([map(guard.escaped, table.header)])
    for block in table.blocks:
        if isinstance(block, Delimited):
            records = [dict(zip(block.origin.columns, map(guard.disarmed, row), strict=False)) for row in block.cells]
            yield lines(map(record.get, table.columns) for record in records)
        else:
            yield lines(zip(*(_guarded(block.column(name)) for name in table.columns), strict=True))


def _guarded(cells: list[Any]) -> list[Any]:
    if set(map(type, cells)) <= _AS_THEY_ARE:
        return cells
    return [
        _guarded_cell(cell) if cell is not None and (type(cell) is not str or cell[:1] in guard.OPENINGS) else cell
        for cell in cells
    ]


def _guarded_cell(cell: Any) -> Any:
    if type(cell) in (int, float):
        return cell if cell == cell else None
    return guard.escaped(flat(cell))


def _through_file(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    with TemporaryFile() as file:
        write(file)
        file.seek(0)
        yield from iter(lambda: file.read(2**20), b"")
