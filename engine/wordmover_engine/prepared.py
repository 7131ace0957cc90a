"""Rows after the costly work on each text alone, as arrays that can be stored and joined."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple, overload

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Doubles, Floats, Keys, Longs, starts_of
from wordmover_engine.dedup.passage_keys import PassageKeys
from wordmover_engine.encoders.recipe import Role
from wordmover_engine.metrics import contextual
from wordmover_engine.metrics.batch import Batch, Context
from wordmover_engine.records import fields_of
from wordmover_engine.text import tokens as token_batches
from wordmover_engine.text.cleaning import content_of, identity_of
from wordmover_engine.text.fields import content_of_fields, identity_of_field, shape_of
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.tokens import Tokens, tokenise

# The texts' vectors, or the role in which to encode them, or None if the metric needs no vectors.
Encoding = Floats | Role | None

_PASSAGE_ARRAYS = ("passage_starts", "passage_keys", "passage_sizes")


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
    """`identities` are equal for copies of a text within a group, and empty for a blank text. Only dedup has them."""

    texts: Texts
    tokens: Tokens
    passages: PassageKeys
    identities: Array
    groups: Keys
    times: Doubles
    encoded: Floats

    def batch(self, context: Context) -> Batch:
        return Batch(self.texts, context, self.tokens, self.encoded if self.encoded.shape[1] else None)

    def take(self, rows: Array) -> Prepared:
        starts, stops, data = self.texts.starts[rows], self.texts.starts[rows + 1], self.texts.data.data
        # Neighbouring rows, as most are, are copied in one piece.
        firsts, lasts = starts != np.append(-1, stops[:-1]), stops != np.append(starts[1:], -1)
        joined = b"".join([data[a:b] for a, b in zip(starts[firsts].tolist(), stops[lasts].tolist(), strict=True)])
        texts = Texts(starts_of(np.diff(self.texts.starts)[rows]), np.frombuffer(joined, np.uint8))
        columns: list[Array] = [column[rows] for column in self[3:]]
        return Prepared(texts, token_batches.take(self.tokens, rows), self.passages.take(rows), *columns)

    def to_arrays(self) -> dict[str, Array]:
        """The stored form. Collections keep it, so its names are part of the database's format."""
        return {
            "text_starts": self.texts.starts,
            "text_data": self.texts.data,
            **self.tokens.to_arrays(),
            **dict(zip(_PASSAGE_ARRAYS, self.passages, strict=True)),
            **dict(zip(self._fields[3:], self[3:], strict=True)),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Prepared:
        texts = Texts(arrays["text_starts"], arrays["text_data"])
        passages = (
            PassageKeys(*map(arrays.__getitem__, _PASSAGE_ARRAYS))
            if is_current(arrays)
            else PassageKeys.none(len(texts))
        )
        return cls(texts, Tokens.from_arrays(arrays), passages, *(arrays[name] for name in cls._fields[3:]))


def is_current(arrays: Mapping[str, Array]) -> bool:
    """Rows that were stored under schema 0001 have no passages, and were cleaned and cut by other rules."""
    return _PASSAGE_ARRAYS[0] in arrays


def stored_for_dedup(arrays: Mapping[str, Array], context: Context) -> Prepared:
    rows = Prepared.from_arrays(arrays)
    if is_current(arrays):
        return rows
    return prepare_for_dedup(list(rows.texts), context, rows.groups, rows.times, rows.encoded)


def prepare(texts: Sequence[str], context: Context, encoding: Encoding = None) -> Prepared:
    return _prepared(texts, texts, None, context, encoding)


def prepare_for_dedup(
    texts: Sequence[str],
    context: Context,
    groups: Keys | None = None,
    times: Doubles | None = None,
    encoding: Encoding = None,
) -> Prepared:
    """Words and passages are those of the texts' content: without markup and labels."""
    records = {row: fields for row, fields in enumerate(map(fields_of, texts)) if fields}
    plain_texts = ["" if row in records else text for row, text in enumerate(texts)] if records else texts
    contents, folded = list(map(content_of, plain_texts)), list(map(fold, plain_texts))
    copies = list(map(identity_of, plain_texts, folded, strict=True))
    groups = np.zeros(len(texts), np.uint64) if groups is None else groups.copy()
    for row, fields in records.items():
        contents[row], copies[row] = content_of_fields(fields), "\1".join(["", *map(identity_of_field, fields)])
    if records:  # Records of another shape are as far out of reach as another group's.
        groups[list(records)] += strings.keys_of(strings.pack(list(map(shape_of, records.values()))))
    plain = [
        whole if content == text else fold(content)
        for text, content, whole in zip(plain_texts, contents, folded, strict=True)
    ]
    rows = _prepared(texts, contents, plain, context, encoding)
    identities = [
        blake2b(f"{group}\0{identity}".encode(), digest_size=16).digest() if identity else b""
        for identity, group in zip(copies, groups.tolist(), strict=True)
    ]
    return rows._replace(
        passages=PassageKeys.of(contents),
        identities=np.array(identities, "S16"),
        groups=groups,
        times=rows.times if times is None else times,
    )


def _prepared(
    texts: Sequence[str], contents: Sequence[str], folded: Sequence[str] | None, context: Context, encoding: Encoding
) -> Prepared:
    if isinstance(encoding, str):
        encoding = contextual.sentence_vectors(contents, context.encoder, encoding)
    encoded, size = list(map(str.encode, texts)), len(texts)
    return Prepared(
        Texts(starts_of(map(len, encoded)), np.frombuffer(b"".join(encoded), np.uint8)),
        tokenise(contents, context.settings, context.model.knows, folded),
        PassageKeys.none(size),
        np.zeros(size, "S16"),
        np.zeros(size, np.uint64),
        np.zeros(size),
        np.zeros((size, 0), np.float32) if encoding is None else encoding,
    )


def join(parts: Sequence[Prepared]) -> Prepared:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([np.diff(part.texts.starts) for part in parts])
    return Prepared(
        Texts(starts_of(lengths), np.concatenate([part.texts.data for part in parts])),
        token_batches.concatenate([part.tokens for part in parts]),
        PassageKeys.joined([part.passages for part in parts]),
        *(np.concatenate(column) for column in zip(*(part[3:] for part in parts), strict=True)),
    )
