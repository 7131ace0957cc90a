"""A file's bytes, unzipped and within the limits, and its text."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from wordmover_engine.errors import InputError, option
from wordmover_tasks import limits

_SAMPLE_BYTES = 2**22
# On samples of 1 to 300 lines in eleven encodings, no wrong answer was this sure.
_SURE = 0.08
# The detector is never sure of Western text. Any other would have a UTF-8 sequence, or a run of high bytes.
_NOT_WESTERN = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\x80-\xff]{3}")
# Files with these names come from Windows, which has more characters in them.
_AS_WINDOWS_WRITES = {"big5": "cp950", "gbk": "gb18030", "gb2312": "gb18030"}
_BINARY = "application/octet-stream"
_REMEDY = f"name its encoding with {option('encoding')}, or save it as UTF-8"


def _euro(error: UnicodeError) -> tuple[str, int]:
    """Windows' GBK has one character that Python's lacks."""
    if isinstance(error, UnicodeDecodeError) and error.encoding == "gb18030" and error.object[error.start] == 0x80:
        return "€", error.start + 1
    raise error


codecs.register_error("wordmover.euro", _euro)


class _Limited(io.RawIOBase):
    def __init__(self, stream: Any, whole: bool) -> None:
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
        start = file.peek(4)
        unzip: Any = gzip.open if start.startswith(b"\x1f\x8b") else start.startswith(b"\x28\xb5\x2f\xfd") and zstd.open
        yield io.BufferedReader(_Limited(unzip(file) if unzip else file, whole), 2**16)


def encoding_of(path: Path, given: str | None = None) -> str:
    """The name of a codec. A doubtful one is refused."""
    with open_bytes(path) as stream:
        sample = stream.read(4 if given else _SAMPLE_BYTES)
    name = codecs.lookup(given or _detected(sample)).name
    return "utf-8-sig" if name == "utf-8" and sample.startswith(codecs.BOM_UTF8) else _AS_WINDOWS_WRITES.get(name, name)


def _detected(sample: bytes) -> str:
    is_utf8 = False
    with suppress(UnicodeError):
        codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(sample) < _SAMPLE_BYTES)
        is_utf8 = True
    if is_utf8 and b"\0" not in sample:
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=_SAMPLE_BYTES,
        prefer_superset=True,
        no_match_encoding=None,
        compat_names=False,
    )
    name, kind = found["encoding"], found["mime_type"] or ""
    if name is None and kind not in ("", "text/plain", _BINARY):
        raise InputError(f"it holds no text, but {kind}")
    if is_utf8 and not (name or "").startswith(("utf-16", "utf-32")):
        return "utf-8"
    if name and (found["confidence"] >= _SURE or (name == "cp1252" and not _NOT_WESTERN.search(sample))):
        return "cp950" if name == "big5hkscs" else name
    problem = "it seems to hold no text" if kind == _BINARY else "it is not valid UTF-8, and its encoding is unclear"
    raise InputError(f"{problem}; {_REMEDY}. Usual ones are gb18030, cp950 and cp1252")


@contextmanager
def open_text(path: Path, encoding: str, whole: bool = False) -> Iterator[IO[str]]:
    with open_bytes(path, whole) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding, "wordmover.euro", newline="")
        except UnicodeError:
            raise InputError(f"part of it is not valid {encoding.removesuffix('-sig')}; {_REMEDY}") from None
