"""A file's bytes, unzipped and within the limits, and its text."""

import gzip
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wordmover_engine.errors import InputError
from wordmover_tasks import limits

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5", "cp1252"]
_SAMPLE_BYTES = 2**22
_APART_FROM_LATIN = re.compile(r"(?<![A-Za-z])[^\x00-\x7f](?![A-Za-z])")


class _Limited(io.RawIOBase):
    def __init__(self, stream: IO[bytes] | gzip.GzipFile, whole: bool) -> None:
        self._stream, self._size, self._line = stream, 0, 0
        self._most = limits.WHOLE_FILE_BYTES if whole else limits.FILE_BYTES
        self._longest_line = self._most if whole else limits.LINE_BYTES

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._size += len(data)
        self._line = 0 if b"\n" in data or b"\r" in data else self._line + len(data)
        if self._size > self._most:
            raise InputError(f"it holds more than the limit of {self._most:,} bytes, unzipped")
        if self._line > self._longest_line:
            raise InputError(f"a line is longer than the limit of {self._longest_line:,} bytes")
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_bytes(path: Path, whole: bool = False) -> Iterator[IO[bytes]]:
    """`whole` is for formats that are read into memory at once, and need have no lines."""
    with path.open("rb") as file:
        yield io.BufferedReader(
            _Limited(gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file, whole), 2**16
        )


def encoding_of(path: Path) -> str:
    from charset_normalizer import from_bytes

    with open_bytes(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    end = len(sample)
    if end == _SAMPLE_BYTES:  # In all these encodings, a character ends after such a byte.
        end = next((cut for cut in range(end, 0, -2) if sample[cut - 1] < 0x30), end)
    readings = from_bytes(sample[:end], cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=math.inf)
    best = min(readings, key=_doubt, default=None)
    if best is None:
        raise InputError("it is not text in UTF-8, UTF-16, GB18030, Big5 or cp1252; name its encoding with --encoding")
    return "utf_8_sig" if best.encoding == "utf_8" and best.bom else best.encoding


def _doubt(reading: Any) -> tuple[bool, bool]:
    """Valid UTF-8 is no accident. Chinese that only ever stands alone beside Latin letters is: It’s, Müller."""
    if "utf_8" in reading.could_be_from_charset or reading.bom:
        return False, False
    return True, reading.encoding != "cp1252" and not _APART_FROM_LATIN.search(str(reading))


@contextmanager
def open_text(path: Path, encoding: str, whole: bool = False) -> Iterator[IO[str]]:
    with open_bytes(path, whole) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding, newline="")
        except UnicodeError:
            raise InputError(f"part of it is not valid {encoding}; name its encoding with --encoding") from None
