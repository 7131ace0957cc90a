"""Building the default model: one space for Chinese and English, distilled from the sentence encoder."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
from tqdm import tqdm

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Floats
from wordmover_engine.encoders.default import REPOSITORY, default_encoder
from wordmover_engine.encoders.encoder import TOKENIZER, Transformer
from wordmover_engine.models.frequencies import write_weights
from wordmover_engine.models.pieces import PIECE_LENGTH, WORD_START
from wordmover_engine.models.store import DEFAULT_MODEL, Manifest, ModelStore
from wordmover_engine.text.normalise import HAN

DIMENSIONS = 128
_BATCH = 256
_USEFUL_PIECE = re.compile(rf"{WORD_START}?[a-z\xdf-\xf6\xf8-\xff]+|[{HAN}]+|'")


def build_default(store: ModelStore) -> str:
    """Return the default model's fingerprint, building it unless another process already has."""
    with store.drafting(DEFAULT_MODEL) as draft:
        if fingerprint := store.names().get(DEFAULT_MODEL):
            return fingerprint
        size = _write_pieces(default_encoder(store, threads=os.cpu_count() or 1), draft)
        write_weights(draft)
        return store.publish(draft, DEFAULT_MODEL, Manifest("pieces", size, DIMENSIONS, REPOSITORY))


def _write_pieces(encoder: Transformer, folder: Path) -> int:
    vocabulary = json.loads((encoder.folder / TOKENIZER).read_bytes())["model"]["vocab"]
    ids = [number for number, (piece, _) in enumerate(vocabulary) if _USEFUL_PIECE.fullmatch(piece)]
    pooled = []
    with tqdm(
        total=len(ids),
        desc="Preparing the default model (once)",
        unit=" pieces",
        mininterval=0.1 if sys.stderr.isatty() else 10,
    ) as progress:
        for start in range(0, len(ids), _BATCH):
            pooled.append(encoder.encode([[number] for number in ids[start : start + _BATCH]], "text").vectors)
            progress.update(len(pooled[-1]))
    np.save(folder / "keys.npy", strings.keys_of(strings.pack([vocabulary[number][0] for number in ids])))
    np.save(folder / "scores.npy", np.array([vocabulary[number][1] for number in ids], np.float32))
    np.save(folder / "vectors.npy", _reduce(np.concatenate(pooled)))
    return len(ids)


def _reduce(vectors: Floats) -> Array:
    """The leading principal components, half whitened, as 16-bit integers."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    reduced: Array = centred @ (axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25)
    reduced *= PIECE_LENGTH / np.median(np.linalg.norm(reduced, axis=1))
    return reduced.round().clip(-32767, 32767).astype(np.int16)
