"""Vectors from the sentence encoder. A text longer than its window is encoded in even parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wordmover_engine.arrays import Floats, starts_of
from wordmover_engine.bags import Bags
from wordmover_engine.encoders.encoder import Encoded, Encoder
from wordmover_engine.encoders.recipe import Role

_PIECES_PER_CALL = 1024
# Those of start and end.
_MARKS = 2


def _encode(parts: list[list[int]], encoder: Encoder, role: Role) -> Iterator[tuple[list[int], Encoded]]:
    """With the numbers of their parts. Parts go through in groups of equal length, so none is padded."""
    by_length = defaultdict(list)
    for number, part in enumerate(parts):
        by_length[len(part)].append(number)
    for length, numbers in by_length.items():
        size = max(_PIECES_PER_CALL // (length + _MARKS), 1)
        for group in (numbers[start : start + size] for start in range(0, len(numbers), size)):
            yield group, encoder.encode([parts[number] for number in group], role)


def _parts(texts: Sequence[str], encoder: Encoder, role: Role) -> tuple[list[list[int]], list[list[int]]]:
    """The distinct parts, and the numbers of each text's parts."""
    numbers: dict[tuple[int, ...], int] = {}
    parts_of = [[numbers.setdefault(tuple(part), len(numbers)) for part in encoder.parts(text, role)] for text in texts]
    return list(map(list, numbers)), parts_of


def sentence_vectors(texts: Sequence[str], encoder: Encoder, role: Role = "text") -> Floats:
    """Of a long text, the mean of its parts by their lengths. Zero for a blank text."""
    parts, parts_of = _parts(texts, encoder, role)
    of_parts = np.empty((len(parts), encoder.dimensions), np.float32)
    for numbers, encoded in _encode(parts, encoder, role):
        of_parts[numbers] = encoded.vectors
    vectors = np.zeros((len(texts), encoder.dimensions), np.float32)
    for text, numbers in enumerate(parts_of):
        if len(numbers) == 1:
            vectors[text] = of_parts[numbers[0]]
        elif numbers:
            mean = np.average(of_parts[numbers], 0, [len(parts[number]) + _MARKS for number in numbers])
            vectors[text] = mean / np.linalg.norm(mean) if encoder.normalises else mean
    return vectors


def piece_bags(texts: Sequence[str], encoder: Encoder) -> Bags:
    """Bags whose words are the pieces in their context, all of equal mass."""
    parts, parts_of = _parts(texts, encoder, "text")
    states: dict[int, Floats] = {}
    for numbers, encoded in _encode(parts, encoder, "text"):
        states.update(zip(numbers, encoded.states / np.linalg.norm(encoded.states, axis=2, keepdims=True), strict=True))
    in_order = [states[number] for number in range(len(parts))] or [np.empty((0, 1), np.float32)]
    offsets = starts_of(map(len, in_order))
    counted = [
        np.unique([row for n in numbers for row in range(offsets[n], offsets[n + 1])], return_counts=True)
        for numbers in parts_of
    ]
    return Bags(
        starts_of(len(words) for words, _ in counted),
        np.concatenate([words for words, _ in counted]).astype(np.int32),
        np.concatenate([counts for _, counts in counted]).astype(np.int32),
        np.concatenate([counts / max(int(counts.sum()), 1) for _, counts in counted]),
        np.concatenate(in_order),
    )
