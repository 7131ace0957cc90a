"""An input file or folder as blocks of records."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wordmover.files import delimited, folders, lines, tables, workbooks
from wordmover.files.formats import DOCUMENTS, Format, format_named_by
from wordmover.files.scratch import scratch_folder
from wordmover.files.text import encoding_of, open_bytes, open_text
from wordmover_engine.errors import InputError, option
from wordmover_tasks import limits
from wordmover_tasks.reading.blocks import Block, Origin, blocks_of
from wordmover_tasks.reading.columns import Expected

_SIGNATURES: dict[bytes, Format] = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_ARRAY, _ARRAY_OF_OBJECTS = re.compile(r"\s*\["), re.compile(r"\s*\[\s*\{")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_DICTIONARY_DETAILS = re.compile(r"(?<=[^\x00-\x7f])(\s+\d+)?(\s+[a-z]{1,3})?$|\s+\d+\s+[a-z]{1,3}$")


@dataclass(frozen=True)
class DataFile:
    """A file, a folder, or "-" for standard input. What is not given is recognised.

    `name` is what to call a file that is stored under another name. `header_row` counts from 1, and is 0
    for a table without a header.
    """

    path: str | Path
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    name: str | None = None
    header_row: int | None = None

    def __post_init__(self) -> None:
        if self.header_row not in (None, *range(tables.ROWS_FOR_HEADER + 1)):
            raise InputError(f"{option('header_row')} must be from 1 to {tables.ROWS_FOR_HEADER}, or 0 for none")

    @property
    def label(self) -> str:
        return self.name or ("standard input" if self.path == "-" else Path(self.path).absolute().name or ".")

    def contents(self) -> folders.Contents | None:
        """None unless it is a folder."""
        with _reading(self.label):
            is_folder = self.path != "-" and Path(self.path).is_dir()
            return folders.contents(Path(self.path), self.format) if is_folder else None

    def blocks(self, expected: Expected, notes: Sequence[str] = ()) -> Iterator[Block]:
        """The blocks of a file. There is always one."""
        with _reading(self.label), ExitStack() as stack:
            path = Path(self.path)
            if self.path == "-" or not path.is_file():  # A pipe can be read only once.
                source = sys.stdin.buffer if self.path == "-" else stack.enter_context(path.open("rb"))
                path = stack.enter_context(scratch_folder()) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            yield from self._read(path, expected, Origin(self.label, bare=expected.bare, notes=notes))

    def documents(self, contents: folders.Contents, below: Path) -> Iterator[Block]:
        """The blocks of a folder in which each file is a text, and its path the id, after `below`."""
        notes = list(contents.notes)

        def record(file: Path) -> dict[str, str]:
            name = (below / file.relative_to(self.path)).as_posix()
            with _reading(name):
                encoding = encoding_of(file, self.encoding)
                notes.extend(note for note in _told(encoding) if note not in notes)
                return {"id": name, "text": _whole_text(file, encoding)}

        return blocks_of(
            map(record, contents.files), Origin(below.as_posix() if below.name else self.label, DOCUMENTS, notes=notes)
        )

    def _read(self, path: Path, expected: Expected, origin: Origin) -> Iterator[Block]:
        with open_bytes(path) as stream:
            signature = stream.read(4)
        if signature == _OLD_EXCEL:
            raise InputError("it is an old or password-protected Office file; save it as plain xlsx or CSV")
        named = self.format or _SIGNATURES.get(signature) or format_named_by(self.label)
        if named == "xlsx":
            origin = replace(origin, format=named, header_row=self.header_row)
            yield from workbooks.blocks(path, self.sheet, expected, origin)
        elif named == "parquet":
            from wordmover.files.arrow import parquet_blocks

            yield from parquet_blocks(path, replace(origin, format=named))
        else:
            yield from self._read_text(path, named, expected, origin)

    def _read_text(self, path: Path, named: Format | None, expected: Expected, origin: Origin) -> Iterator[Block]:
        encoding = encoding_of(path, self.encoding)
        opened = partial(open_text, path, encoding)
        with opened() as text:
            top = text.read(2**16).splitlines(keepends=True)[: tables.ROWS_FOR_HEADER]
        kind = self.format or _text_format(named, top, expected)
        is_array = kind in ("json", "jsonl") and (_ARRAY if kind == "json" else _ARRAY_OF_OBJECTS).match("".join(top))
        kind = "json" if is_array else "jsonl" if kind == "json" else kind
        origin = replace(origin, format=kind, encoding=encoding, notes=[*origin.notes, *_told(encoding)])
        if kind in ("csv", "tsv"):
            yield from delimited.blocks(opened, expected, replace(origin, header_row=self.header_row))
            return
        with opened(whole=kind == "json") as text:
            if kind == "json":
                yield from lines.json_array_blocks(text.read(), origin)
            else:
                yield from (lines.text_blocks if kind == "txt" else lines.json_line_blocks)(text, origin)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each reader has its own errors for a damaged file.
        cause = getattr(error, "template", None) or getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot read {name}: {cause or type(error).__name__}") from None


def _told(encoding: str) -> list[str]:
    return [] if encoding.startswith("utf-8") else [f"Read as {encoding}."]


def _text_format(named: Format | None, top: list[str], expected: Expected) -> Format:
    """A .txt is one text a line, unless it is the table that Excel saves under that ending."""
    if named not in (None, "txt"):
        return named
    start = "".join(top).lstrip()
    if named is None and "".join(start[:40].split()).startswith(('{"', '["', "[{", '[["')):
        return "json"
    separator, position, rows = delimited.layout(top, expected, "\t" if named else "\t,;")
    header, below = rows[position], [row for row in rows[position + 1 :] if row]
    is_table = 2 * sum(len(row) == len(header) for row in below) >= len(below) if len(header) > 1 else named is None
    if expected.pairs or (is_table and tables.known_names(header, expected)):
        return "csv" if separator in ",;" else "tsv"
    return "txt"


def _whole_text(path: Path, encoding: str) -> str:
    with open_text(path, encoding) as stream:
        text = stream.read(limits.TEXT_CHARACTERS + 1)
    if len(text) > limits.TEXT_CHARACTERS:
        raise InputError(f"it is longer than the limit of {limits.TEXT_CHARACTERS:,} characters")
    return text


def read_text(path: Path) -> str:
    """A whole file as one text."""
    with _reading(str(path)):
        return _whole_text(path, encoding_of(path)).replace("\r\n", "\n")


def read_words(path: Path) -> list[str]:
    """One term a line. As in jieba's dictionaries, a frequency and a word class may follow it."""
    terms = (text.strip() for block in DataFile(path, "txt").blocks(Expected()) for text in block.column("text"))
    return [_DICTIONARY_DETAILS.sub("", term) for term in terms]
