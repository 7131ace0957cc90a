"""Vectors from the sentence encoder. A text longer than its window is encoded in even parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wordmover_engine.arrays import Floats, starts_of
from wordmover_engine.bags import Bags
from wordmover_engine.models.encoder import Encoder

_PIECES_PER_CALL = 1024


def _encode(parts: list[list[int]], encoder: Encoder) -> Iterator[tuple[int, Floats]]:
    """Each part's number and states. Parts go through in groups of equal length, so none is padded."""
    by_length = defaultdict(list)
    for number, part in enumerate(parts):
        by_length[len(part)].append(number)
    for length, numbers in by_length.items():
        size = _PIECES_PER_CALL // (length + 2)
        for group in (numbers[start : start + size] for start in range(0, len(numbers), size)):
            yield from zip(group, encoder.states([parts[n] for n in group]), strict=True)


def _parts(texts: Sequence[str], encoder: Encoder) -> tuple[list[list[int]], list[list[int]]]:
    """The distinct parts, and the numbers of each text's parts."""
    numbers: dict[tuple[int, ...], int] = {}
    parts_of = []
    for text in texts:
        pieces = encoder.pieces(text)
        count = -(-len(pieces) // encoder.window)
        parts = [pieces[len(pieces) * i // count : len(pieces) * (i + 1) // count] for i in range(count)]
        parts_of.append([numbers.setdefault(tuple(part), len(numbers)) for part in parts])
    return list(map(list, numbers)), parts_of


def sentence_vectors(texts: Sequence[str], encoder: Encoder) -> Floats:
    """The mean of each text's states; zero for a blank text."""
    parts, parts_of = _parts(texts, encoder)
    sums = np.empty((len(parts), encoder.dimensions), np.float32)
    for number, states in _encode(parts, encoder):
        sums[number] = states.sum(axis=0)
    vectors = np.zeros((len(texts), encoder.dimensions), np.float32)
    for text, numbers in enumerate(parts_of):
        if numbers:
            vectors[text] = sums[numbers].sum(axis=0) / sum(len(parts[number]) + 2 for number in numbers)
    return vectors


def piece_bags(texts: Sequence[str], encoder: Encoder) -> Bags:
    """Bags whose words are the pieces in their context, all of equal mass."""
    parts, parts_of = _parts(texts, encoder)
    offsets = starts_of(map(len, parts))
    vectors = np.empty((offsets[-1], encoder.dimensions), np.float32)
    for number, states in _encode(parts, encoder):
        inner = states[1:-1]
        vectors[offsets[number] : offsets[number + 1]] = inner / np.linalg.norm(inner, axis=1, keepdims=True)
    counted = [
        np.unique([row for n in numbers for row in range(offsets[n], offsets[n + 1])], return_counts=True)
        for numbers in parts_of
    ]
    return Bags(
        starts_of(len(words) for words, _ in counted),
        np.concatenate([words for words, _ in counted]).astype(np.int32),
        np.concatenate([counts for _, counts in counted]).astype(np.int32),
        np.concatenate([counts / max(counts.sum(), 1) for _, counts in counted]),
        vectors,
    )
