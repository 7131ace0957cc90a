"""Blocks that hold a text file's rows as they were written: plain lines, and JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, Any

import orjson
from pydantic_core import from_json

from wordmover_engine.errors import InputError
from wordmover_tasks.reading.blocks import BLOCK_BYTES, BLOCK_ROWS, Block, Origin, Record, as_record

_LENIENT = json.JSONDecoder(strict=False)
_BETWEEN_ITEMS = re.compile(r"[ \t\r\n]*([,\]]?)[ \t\r\n]*")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


class Lines(Block):
    """Each item is a row's text, with its line ending."""

    form = "lines"

    @cached_property
    def records(self) -> list[Record]:
        return [{"text": line.rstrip("\r\n")} for line in self.items]

    @cached_property
    def data(self) -> bytes:
        return orjson.dumps(self.items)

    @classmethod
    def load(cls, data: bytes, origin: Origin) -> Block:
        return cls(orjson.loads(data), origin)

    def written(self, ending: str = "\n") -> str:
        """A file's last line may lack its ending."""
        lines: list[str] = self.items
        return "".join(lines) + ending * bool(lines and not lines[-1].endswith(("\n", "\r")))


class JsonLines(Lines):
    form = "json"

    @cached_property
    def records(self) -> list[Record]:
        with suppress(ValueError):
            if set(map(type, records := list(map(from_json, self.items)))) == {dict}:
                return records
        return [_record(line, self.origin, "a line") for line in self.items]


def _record(line: str, origin: Origin, where: str) -> Record:
    try:
        value = from_json(line)
    except ValueError:
        try:  # For control characters and lone surrogates.
            value = _LENIENT.decode(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where} is not JSON: {getattr(error, 'msg', 'too large or deep')}") from None
    return value if type(value) is dict else as_record(value, origin.bare, where)


def _runs(text: IO[str]) -> Iterator[list[str]]:
    """There is always one."""
    lines = text.readlines(BLOCK_BYTES)
    while True:
        yield from (lines[start : start + BLOCK_ROWS] for start in range(0, len(lines) or 1, BLOCK_ROWS))
        if not (lines := text.readlines(BLOCK_BYTES)):
            return


def text_blocks(text: IO[str], origin: Origin) -> Iterator[Block]:
    return (Lines([line for line in lines if not line.isspace()], origin) for lines in _runs(text))


def json_line_blocks(text: IO[str], origin: Origin) -> Iterator[Block]:
    first = 1
    for lines in _runs(text):
        block = JsonLines([line for line in lines if not line.isspace()], origin)
        try:
            _ = block.records
        except InputError:
            for number, line in enumerate(lines, first):
                _record("{}" if line.isspace() else line, origin, f"line {number}")
        first += len(lines)
        yield block


def json_array_blocks(text: str, origin: Origin) -> Iterator[Block]:
    """Each item keeps its own digits and escapes, on one line."""
    decode, lines, records = json.JSONDecoder().raw_decode, list[str](), list[Record]()
    position = begun = _skip(text, text.index("[") + 1).end()
    separator, number = "]" if text[:position].rstrip().endswith("]") else ",", 0
    while separator == ",":
        value, end = decode(text, position)
        number += 1
        lines.append(_LINE_BREAK.sub("", text[position:end]) + "\n")
        records.append(value if type(value) is dict else as_record(value, origin.bare, f"row {number}"))
        between = _skip(text, end)
        separator, position = between[1], between.end()
        if separator == "," and (len(lines) == BLOCK_ROWS or position - begun > BLOCK_BYTES):
            yield _parsed(lines, records, origin)
            lines, records, begun = [], [], position
    if separator != "]" or position < len(text):
        raise InputError(f"line {text.count(chr(10), 0, position) + 1}: the array is not closed, or more follows it")
    yield _parsed(lines, records, origin)


def _skip(text: str, position: int) -> Any:
    return _BETWEEN_ITEMS.match(text, position)


def _parsed(lines: list[str], records: list[Record], origin: Origin) -> Block:
    block = JsonLines(lines, origin)
    block.records = records
    return block
