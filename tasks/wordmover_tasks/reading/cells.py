"""The values of a user's table as texts, as JSON, and in a stored form that keeps their types."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import orjson
from pydantic_core import to_jsonable_python

from wordmover_engine.errors import InputError

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_TAG = "\ufdd0"
# A datetime is a date too, so it comes first.
_TAGGED: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    datetime: (datetime.isoformat, datetime.fromisoformat),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (lambda value: value // timedelta.resolution, timedelta.resolution.__mul__),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
    bytes: (bytes.hex, bytes.fromhex),
}
_RESTORERS = {kind.__name__: restore for kind, (_, restore) in _TAGGED.items()}


def storable(text: str) -> str:
    """PostgreSQL rejects NUL and both databases reject lone surrogates, so these become U+FFFD."""
    # Encoding shows that none is left out several times sooner than a search does.
    is_clean = "\0" not in text and (text.isascii() or len(text.encode("utf-32", "ignore")) > 4 * len(text))
    return text if is_clean else _UNSTORABLE.sub("\ufffd", text)


def encodable(text: str) -> str:
    """UTF-8 has no lone surrogates."""
    return _SURROGATE.sub("\ufffd", text)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _is_missing(value: Any) -> bool:
    """Also NaN, and the NaT and NA of pandas."""
    return (
        value is None or (isinstance(value, float) and value != value) or type(value).__name__ in ("NaTType", "NAType")
    )


def as_text(value: Any) -> str | None:
    """None for a cell that cannot be a text. A missing cell is blank."""
    if type(value) is int or isinstance(value, str):
        return str.__str__(value) if isinstance(value, str) else str(value)
    if _is_missing(value):
        return ""
    return None if hasattr(value, "__len__") else str(value)


def as_key(value: Any) -> str:
    """Equal for equal cells of any type."""
    text = as_text(value)
    return json_of(value, sort_keys=True).decode() if text is None else text.strip()


def _plain(value: Any) -> Any:
    if _is_missing(value):
        return None
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time | timedelta):
        return to_jsonable_python(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, tuple | set | frozenset) else str(value)


def json_of(value: Any, sort_keys: bool = False) -> bytes:
    """Times become ISO 8601, bytes Base64, decimals strings, and NaN null."""
    try:
        return orjson.dumps(value, _plain, orjson.OPT_SORT_KEYS if sort_keys else None)
    except TypeError:  # Integers beyond 64 bits, lone surrogates, and keys that are no strings.
        finite = json.loads(_dumps(value, _plain), parse_constant=lambda _: None)
        return _dumps(finite, _plain, sort_keys).encode(errors="backslashreplace")


def flat(value: Any) -> str:
    """For a format whose cells are all text."""
    if type(value) is bool:
        return "true" if value else "false"
    if isinstance(value, str | float | Decimal):
        return str(value)
    written = json_of(value)
    return str(json.loads(written)) if written.startswith(b'"') else written.decode()


def _dumps(value: Any, default: Callable[[Any], Any], sort_keys: bool = False) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=default, separators=(",", ":"), sort_keys=sort_keys)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"a value cannot be stored: {error}") from None


def _tagged(value: Any) -> Any:
    kind = None if _is_missing(value) else next((kind for kind in _TAGGED if isinstance(value, kind)), None)
    return {_TAG: [kind.__name__, _TAGGED[kind][0](value)]} if kind else _plain(value)


def dump_typed(value: Any) -> bytes:
    return _dumps(value, _tagged).encode(errors="surrogatepass")


def _restored(pairs: dict[str, Any]) -> Any:
    match pairs.get(_TAG):
        case [str(kind), value] if kind in _RESTORERS:
            return _RESTORERS[kind](value)
    return pairs


def load_typed(data: bytes) -> Any:
    text = data.decode(errors="surrogatepass")
    return json.loads(text, object_hook=_restored if _TAG in text else None)
