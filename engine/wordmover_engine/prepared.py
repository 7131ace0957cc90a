"""Rows after the costly work on each text alone, as arrays that can be stored and joined."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple, overload

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Doubles, Floats, Keys, Longs, starts_of
from wordmover_engine.metrics import contextual
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.text import tokens as token_batches
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.tokens import Tokens, tokenise


class Texts(Sequence[str]):
    """Strings kept as UTF-8 until they are read."""

    def __init__(self, starts: Longs, data: Array) -> None:
        self.starts, self.data = starts, data

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self.data[self.starts[index] : self.starts[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


class Prepared(NamedTuple):
    """`identities` are equal for copies of a text within a group, and empty for a blank text."""

    texts: Texts
    tokens: Tokens
    identities: Array
    groups: Keys
    times: Doubles
    encoded: Floats

    def batch(self, context: Context) -> Batch:
        return Batch(self.texts, context, self.tokens, self.encoded if self.encoded.shape[1] else None)

    def take(self, rows: Array) -> "Prepared":
        starts, stops, data = self.texts.starts[rows], self.texts.starts[rows + 1], self.texts.data.data
        # Neighbouring rows, as most are, are copied in one piece.
        firsts, lasts = starts != np.append(-1, stops[:-1]), stops != np.append(starts[1:], -1)
        joined = b"".join([data[a:b] for a, b in zip(starts[firsts].tolist(), stops[lasts].tolist(), strict=True)])
        texts = Texts(starts_of(np.diff(self.texts.starts)[rows]), np.frombuffer(joined, np.uint8))
        columns: list[Array] = [column[rows] for column in self[2:]]
        return Prepared(texts, token_batches.take(self.tokens, rows), *columns)

    def to_arrays(self) -> dict[str, Array]:
        """The stored form. Collections keep it, so its names are part of the database's format."""
        return {
            "text_starts": self.texts.starts,
            "text_data": self.texts.data,
            **self.tokens.to_arrays(),
            **dict(zip(self._fields[2:], self[2:], strict=True)),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Prepared":
        texts = Texts(arrays["text_starts"], arrays["text_data"])
        return cls(texts, Tokens.from_arrays(arrays), *(arrays[name] for name in cls._fields[2:]))


def prepare(
    texts: Sequence[str],
    context: Context,
    groups: Sequence[str] | None = None,
    times: Sequence[float] | None = None,
    encode: bool = False,
) -> Prepared:
    folded = list(map(fold, texts))
    labels = groups or [""] * len(texts)
    identities = [
        blake2b(f"{group}\0{plain}".encode(), digest_size=16).digest() if (plain := " ".join(text.split())) else b""
        for text, group in zip(folded, labels, strict=True)
    ]
    encoded = list(map(str.encode, texts))
    return Prepared(
        Texts(starts_of(map(len, encoded)), np.frombuffer(b"".join(encoded), np.uint8)),
        tokenise(texts, context.settings, context.model.knows, folded),
        np.array(identities, "S16"),
        strings.keys_of(strings.pack(groups)) if groups else np.zeros(len(texts), np.uint64),
        np.array(times, np.float64) if times else np.zeros(len(texts)),
        contextual.sentence_vectors(texts, context.model.store) if encode else np.zeros((len(texts), 0), np.float32),
    )


def join(parts: Sequence[Prepared]) -> Prepared:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([np.diff(part.texts.starts) for part in parts])
    return Prepared(
        Texts(starts_of(lengths), np.concatenate([part.texts.data for part in parts])),
        token_batches.concatenate([part.tokens for part in parts]),
        *(np.concatenate(column) for column in zip(*(part[2:] for part in parts), strict=True)),
    )
