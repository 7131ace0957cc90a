"""Reading word vectors from the files of other tools, one word at a time."""

import bz2
import gzip
import lzma
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from wordmover_engine.arrays import Floats
from wordmover_engine.errors import ModelError
from wordmover_engine.optional import gensim

FileFormat = Literal["auto", "word2vec", "word2vec-binary", "glove", "fasttext", "gensim"]
Entries = Iterator[tuple[bytes, Floats]]

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d+)[ \t]+(\d+)\s*")
_NUMBER = re.compile(rb"[-+]?(\.?\d[-+.\deE]*|nan|inf)")
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_UNZIP: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_LONGEST_LINE = 1 << 20


def read_vectors(path: Path, file_format: FileFormat) -> Entries:
    """Each word as it is stored, with its vector. Only the format `gensim` is ever unpickled."""
    if file_format == "gensim":
        yield from entries_of(gensim("utils").SaveLoad.load(str(path), mmap=None if path.suffix in _UNZIP else "r"))
        return
    with _UNZIP.get(path.suffix.lower(), open)(path, "rb") as stream:
        first = stream.readline(_LONGEST_LINE)
        header = _HEADER.fullmatch(first)
        if (file_format == "fasttext" and not header) or first.startswith(_FASTTEXT_MAGIC):
            yield from entries_of(gensim("models.fasttext").load_facebook_vectors(str(path)))
        elif re.match(rb"\x80[\x02-\x05]", first):
            raise ModelError(
                f"{path.name} is a Python pickle, and loading one runs its code. "
                "If you trust it and gensim saved it, add --format gensim"
            )
        elif header and file_format != "glove":
            yield from _promised(stream, int(header[1]), int(header[2]), file_format)
        elif file_format in ("auto", "glove", "word2vec"):
            first = first.removeprefix(b"\xef\xbb\xbf")
            yield from _text(chain([first], stream), _trailing_numbers(first), 1)
        else:
            raise ModelError(f"{path.name} does not start with the counts that a binary word2vec file has")


def _trailing_numbers(line: bytes) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, line.split()[:0:-1])))


def entries_of(model: Any) -> Entries:
    """The words of a gensim model or KeyedVectors."""
    vectors = getattr(model, "wv", model)
    return zip((str(word).encode() for word in vectors.index_to_key), vectors.vectors, strict=True)


def _promised(stream: IO[bytes], words: int, dimensions: int, file_format: FileFormat) -> Entries:
    start = stream.tell()
    fields = stream.readline(_LONGEST_LINE).split()
    stream.seek(start)
    is_text = len(fields) > 1 and _NUMBER.fullmatch(fields[-1]) and len(fields) > dimensions // 2
    binary = file_format == "word2vec-binary" or (file_format == "auto" and not is_text)
    read = 0
    for entry in _binary(stream, dimensions) if binary else _text(iter(stream), dimensions, 2):
        read += 1
        yield entry
    if read != words:
        raise ModelError(f"the header promises {words:,} words, but the file holds {read:,}; is it complete?")


def _text(lines: Iterator[bytes], dimensions: int, first_line: int) -> Entries:
    for number, line in enumerate(lines, first_line):
        if line.strip():
            # A word may hold spaces, so the vector is counted from the end.
            word, *fields = line.rsplit(None, dimensions)
            try:
                vector = np.array(fields, np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            if len(vector) == dimensions > 0:
                yield word, vector
            elif len(vector) == dimensions - 1 and line[:1].isspace():
                yield b"", np.zeros(dimensions, np.float32)
            else:
                raise ModelError(f"line {number:,} is not a word followed by {dimensions or 'its'} numbers")


def _binary(stream: IO[bytes], dimensions: int) -> Entries:
    buffer, start = b"", 0
    while True:
        space = buffer.find(b" ", start)
        end = space + 1 + 4 * dimensions
        if space >= 0 and end <= len(buffer):
            yield buffer[start:space].lstrip(b"\n"), np.frombuffer(buffer, "<f4", dimensions, space + 1)
            start = end
        elif len(buffer) - start < 4 * dimensions + _LONGEST_LINE and (more := stream.read(_LONGEST_LINE)):
            buffer, start = buffer[start:] + more, 0
        else:
            return
