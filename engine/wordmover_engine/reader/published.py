"""The published model that the reader starts from, a DeBERTa-v3: its files, its shape and its position terms."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from wordmover_engine.arrays import Array, Floats, Longs
from wordmover_engine.errors import option
from wordmover_engine.models import hub
from wordmover_engine.reader.location import REPOSITORY, REVISION

LAYERS, HEADS, WIDTH, EPSILON = 12, 12, 768, 1e-7
# A score is the sum of three dot products: word to word, word to position, and position to word.
ATTENTION_SCALE = (3 * WIDTH // HEADS) ** -0.5

_EXACT_DISTANCES, _LONGEST_DISTANCE = 128, 511

Weights = dict[str, Array]


def download(file: str) -> Path:
    return hub.download(REPOSITORY, REVISION, file, f"judge by rules alone with {option('fast')}")


def weights() -> Weights:
    from safetensors.numpy import load_file

    stored = load_file(download("model.safetensors"))
    return {name.removeprefix("deberta.").removeprefix("encoder."): value for name, value in stored.items()}


def position_tables(weights: Weights, layer: int) -> tuple[Floats, Floats]:
    """A layer's key and query for each relative position, shaped (positions, heads, width of a head)."""
    table = weights["rel_embeddings.weight"].astype(np.float32)
    table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + EPSILON)
    table = table * weights["LayerNorm.weight"] + weights["LayerNorm.bias"]
    keys, queries = (
        (table @ weights[f"{name}.weight"].T.astype(np.float32) + weights[f"{name}.bias"])
        for name in (f"layer.{layer}.attention.self.{part}_proj" for part in ("key", "query"))
    )
    return keys.reshape(len(table), HEADS, -1), queries.reshape(len(table), HEADS, -1)


@lru_cache(maxsize=256)
def relative_positions(length: int) -> tuple[Longs, Longs]:
    """The rows of a position table for the distances 1 - length to length - 1, and which of them i - j is."""
    distances = np.arange(1 - length, length)
    size = np.abs(distances)
    growth = np.log(size.clip(1) / _EXACT_DISTANCES) / np.log(_LONGEST_DISTANCE / _EXACT_DISTANCES)
    buckets = np.where(size <= _EXACT_DISTANCES, size, np.ceil(growth * (_EXACT_DISTANCES - 1)) + _EXACT_DISTANCES)
    rows = 2 * _EXACT_DISTANCES + np.sign(distances) * buckets.astype(np.int64)
    return rows, np.subtract.outer(np.arange(length), np.arange(length)) + length - 1
