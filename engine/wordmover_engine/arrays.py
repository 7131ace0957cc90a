"""Array types, and helpers for ragged arrays: item i is `values[starts[i]:starts[i + 1]]`."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Keys = NDArray[np.uint64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


def starts_of(lengths: Array | Iterable[int]) -> Longs:
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def owners_of(starts: Longs) -> Ints:
    """The item that each value belongs to."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def take_ragged(starts: Longs, items: Array) -> tuple[Longs, Longs]:
    """The starts of the chosen items, and the positions of their values."""
    lengths = starts[items + 1] - starts[items]
    taken = starts_of(lengths)
    return taken, np.arange(taken[-1]) + np.repeat(starts[items] - taken[:-1], lengths)


def to_bytes(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def from_bytes(data: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(archive)
