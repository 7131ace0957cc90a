"""An input file or folder as records."""

import codecs
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal, get_args

from wordmover.files import delimited, tables, workbooks
from wordmover.files.text import encoding_of, open_bytes, open_text
from wordmover_engine.errors import InputError
from wordmover_tasks import limits

Format = Literal["txt", "csv", "tsv", "json", "jsonl", "xlsx", "parquet"]
FORMATS: tuple[Format, ...] = get_args(Format)

_SUFFIXES: dict[str, Format] = {**{f".{name}": name for name in FORMATS}, ".ndjson": "jsonl", ".tab": "tsv"}
_SIGNATURES: dict[bytes, Format] = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_ARRAY, _ARRAY_OF_OBJECTS = re.compile(r"\s*\["), re.compile(r"\s*\[\s*\{")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_DICTIONARY_DETAILS = re.compile(r"(?<=[^\x00-\x7f])(\s+\d+)?(\s+[a-z]{1,3})?$|\s+\d+\s+[a-z]{1,3}$")


def format_named_by(name: str) -> Format | None:
    return _SUFFIXES.get(Path(name.lower().removesuffix(".gz")).suffix)


@dataclass(frozen=True)
class DataFile:
    """A file, a folder of .txt files, or "-" for standard input. What is not given is recognised.

    `name` is what to call a file that is stored under another name.
    """

    path: str | Path
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or ("standard input" if self.path == "-" else Path(self.path).resolve().name)

    def records(self, wanted: Sequence[str] = (), pairs: bool = False) -> Iterator[Any]:
        """`wanted` are the column names that the user gave; they help to find the header."""
        try:
            with ExitStack() as stack:
                path = Path(self.path)
                if self.encoding:
                    codecs.lookup(self.encoding)
                if path.is_dir():
                    yield from _folder(path, self.encoding)
                    return
                if self.path == "-" or not path.is_file():  # A pipe can be read only once.
                    source = sys.stdin.buffer if self.path == "-" else stack.enter_context(path.open("rb"))
                    path = Path(stack.enter_context(TemporaryDirectory())) / "input"
                    with path.open("wb") as copy:
                        shutil.copyfileobj(source, copy)
                yield from self._read(path, wanted, pairs)
        except Exception as error:  # Each reader has its own errors for a damaged file.
            cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error).partition("\n")[0]
            raise InputError(f"cannot read {self.label}: {cause or type(error).__name__}") from None

    def _read(self, path: Path, wanted: Sequence[str], pairs: bool) -> Iterable[Any]:
        with open_bytes(path) as stream:
            signature = stream.read(4)
        if signature == _OLD_EXCEL:
            raise InputError("it is an old or password-protected Excel file; save it as plain xlsx or CSV")
        named = self.format or _SIGNATURES.get(signature) or format_named_by(self.label)
        if named == "xlsx":
            return tables.records(workbooks.sheet_rows(path, self.sheet, wanted), wanted)
        if named == "parquet":
            return filter(_has_content, workbooks.parquet_records(path))
        encoding = self.encoding or encoding_of(path)
        with open_text(path, encoding) as text:
            top = text.read(2**16).splitlines(keepends=True)[: tables.ROWS_FOR_HEADER]
        kind = self.format or _text_format(named, top, wanted, pairs)
        opened = partial(open_text, path, encoding)
        if kind in ("csv", "tsv"):
            return tables.records(delimited.rows(opened, wanted, kind == "tsv", encoding == "utf_8_sig"), wanted)
        if kind != "txt" and (_ARRAY if kind == "json" else _ARRAY_OF_OBJECTS).match("".join(top)):
            with opened(whole=True) as text:
                return filter(_has_content, json.load(text))
        return _lines(opened, _texts if kind == "txt" else _json_lines)


def _text_format(named: Format | None, top: list[str], wanted: Sequence[str], pairs: bool) -> Format:
    """A .txt is one text a line, unless it is the table that Excel saves under that ending."""
    if named not in (None, "txt"):
        return named
    start = "".join(top).lstrip()
    if named is None and "".join(start[:40].split()).startswith(('{"', '["', "[{", '[["')):
        return "json"
    separator, _, header = delimited.layout(top, wanted, "\t" if named else "\t,;")
    known = tables.known_names(header, wanted)
    if pairs or (known and (len(header) > 1 or named is None)):
        return "csv" if separator in ",;" else "tsv"
    return "txt"


def _lines(opened: delimited.Opener, read: Any) -> Iterator[Any]:
    with opened() as lines:
        yield from read(lines)


def _texts(lines: IO[str]) -> Iterator[dict[str, str]]:
    return ({"text": line.rstrip("\r\n")} for line in lines if not line.isspace())


def _json_lines(lines: IO[str]) -> Iterator[Any]:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            try:
                record = decode(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"line {number} is not JSON: {getattr(error, 'msg', 'too large or deep')}") from None
            if _has_content(record):
                yield record


def _has_content(record: Any) -> bool:
    cells = record.values() if type(record) is dict else record if type(record) is list else (record,)
    return not all(map(tables.is_blank, cells))


def _folder(folder: Path, encoding: str | None) -> Iterator[dict[str, str]]:
    files = sorted(file for file in folder.rglob("*.[tT][xX][tT]") if file.is_file() and not file.name.startswith("."))
    if not files:
        raise InputError("the folder has no .txt files")
    for file in files:
        name = file.relative_to(folder).as_posix()
        yield {"id": name, "text": read_text(file, encoding, name)}


def read_text(path: Path, encoding: str | None = None, name: str | None = None) -> str:
    """A whole file as one text."""
    try:
        with open_text(path, encoding or encoding_of(path)) as stream:
            text = stream.read(limits.TEXT_CHARACTERS + 1)
        if len(text) > limits.TEXT_CHARACTERS:
            raise InputError(f"it is longer than the limit of {limits.TEXT_CHARACTERS:,} characters")
        return text.replace("\r\n", "\n")
    except (InputError, OSError) as error:
        raise InputError(f"{name or path}: {getattr(error, 'strerror', None) or error}") from None


def read_words(path: Path) -> list[str]:
    """One term a line. As in jieba's dictionaries, a frequency and a word class may follow it."""
    lines = (record["text"].strip() for record in DataFile(path, "txt").records())
    return [_DICTIONARY_DETAILS.sub("", line) for line in lines]
