"""Showing things to a person."""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import east_asian_width

import click

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_WIDEST_CELL = 70


def printable(text: str) -> str:
    """A user's text must not move the cursor or recolour the terminal."""
    return _CONTROLS.sub(" ", text)


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def echo_json(value: Any) -> None:
    from pydantic_core import to_json

    click.echo(to_json(value, indent=2))


def _width(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)


def shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else printable(str(value))
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 1]}…"


def echo_table(header: Sequence[str] | None, rows: Iterable[Iterable[Any]], indent: str = "") -> None:
    lines = [list(map(shown, row)) for row in ([header, *rows] if header else rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo(
            indent
            + "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
