"""A user's own vector, as the bytes of its float32 numbers."""

import math
from array import array
from typing import Any

import orjson

from wordmover_tasks.reading.cells import as_text

NUMBER_BYTES = 4
# What a cell that is no vector becomes.
INVALID = b"?"


def packed(cell: Any) -> bytes:
    """Empty for a blank cell. A CSV holds a vector as JSON."""
    if (text := as_text(cell)) is not None and not text.strip():
        return b""
    try:
        listed = cell if text is None else orjson.loads(text)
        numbers = array("f", listed.tolist() if hasattr(listed, "tolist") else [*listed])
    except TypeError, ValueError, OverflowError:
        return INVALID
    return numbers.tobytes() if math.isfinite(sum(numbers)) else INVALID
