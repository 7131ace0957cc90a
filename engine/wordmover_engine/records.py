"""A record of several fields, such as a title and a body or the turns of a chat, packed into one string.

So it is stored and prepared like any text. Noncharacters mark the fields, since no text has a use for them.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_START, _TEXT, _EXACT = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKS = re.compile(f"[{_START}{_TEXT}{_EXACT}]")
_FIELD = re.compile(f"{_START}([^{_START}-{_EXACT}]*)([{_TEXT}{_EXACT}])([^{_START}]*)")


class Field(NamedTuple):
    """An `exact` field is no text, such as a list or a tool call, and must be equal."""

    label: str
    value: str
    exact: bool = False


def packed(fields: Iterable[Field]) -> str:
    return "".join(
        [f"{_START}{_bare(label)}{_EXACT if exact else _TEXT}{_bare(value)}" for label, value, exact in fields]
    )


def _bare(text: str) -> str:
    return text if text.isascii() else _MARKS.sub("\ufffd", text)


def fields_of(text: str) -> list[Field]:
    """Empty for a plain text."""
    if not text.startswith(_START):
        return []
    return [Field(label, value, mark == _EXACT) for label, mark, value in _FIELD.findall(text)]


def shown(text: str) -> str:
    """For people: a line for each field."""
    return "\n".join(f"{field.label}: {field.value}" for field in fields_of(text)) or text
