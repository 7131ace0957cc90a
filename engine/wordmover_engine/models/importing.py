"""Turning imported or trained vectors into a stored model. Only the keys are held in memory."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from wordmover_engine import strings
from wordmover_engine.arrays import Floats
from wordmover_engine.errors import ModelError
from wordmover_engine.models.frequencies import write_weights
from wordmover_engine.models.pieces import random_vectors
from wordmover_engine.models.store import DEFAULT_MODEL, NAME_PATTERN, Manifest, ModelStore
from wordmover_engine.models.vector_files import Entries, FileFormat, entries_of, read_vectors
from wordmover_engine.optional import gensim
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.tokens import tokenise

_CHUNK = 10_000
_FEW_SIGHTINGS = 20
_LEAST_OWN_SHARE = 0.15


class Imported(NamedTuple):
    """`skipped` counts words that are broken UTF-8, repeated, or have a zero or non-finite vector."""

    fingerprint: str
    words: int
    dimensions: int
    skipped: int


def import_file(store: ModelStore, path: Path, name: str, file_format: FileFormat, limit: int | None) -> Imported:
    _check_name(name)
    try:
        return _store(store, name, islice(read_vectors(path, file_format), limit), path.name)
    except Exception as error:  # gzip, pickle and gensim each have their own errors for a damaged file.
        raise ModelError(f"cannot import {path.name}: {error or type(error).__name__}") from error


def train(
    store: ModelStore,
    texts: Iterable[str],
    name: str,
    settings: TextSettings,
    dimensions: int,
    epochs: int,
    min_count: int,
) -> Imported:
    """Skip-gram word2vec on the user's texts, cut as jobs will cut them."""
    word2vec = gensim("models").Word2Vec
    _check_name(name)
    with TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus.txt"
        with corpus.open("w", encoding="utf-8") as lines:
            remaining = iter(texts)
            while chunk := list(islice(remaining, _CHUNK)):
                tokens = tokenise(chunk, settings)
                words = np.array(strings.unpack(tokens.spellings), object)[tokens.words]
                lines.writelines(" ".join(text) + "\n" for text in np.split(words, tokens.starts[1:-1]))
        model = word2vec(vector_size=dimensions, min_count=min_count, sg=1, workers=os.cpu_count() or 1, seed=0)
        model.build_vocab(corpus_file=str(corpus))
        if len(model.wv) < 2:
            raise ModelError(f"fewer than two words occur {min_count} times; add text or lower --min-count")
        model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=epochs)
    model.wv.vectors = _spread_out(model.wv)
    return _store(store, name, entries_of(model), "word2vec training")


def _spread_out(table: Any) -> Floats:
    """Trained vectors crowd along a few directions, and rare words into one spot, so all would seem alike.

    They are whitened, and a word keeps more of its pseudo-random vector the less often it was seen.
    """
    vectors = table.get_normed_vectors() - table.get_normed_vectors().mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    vectors = vectors @ (axes / np.sqrt(variances.clip(0) + 0.01 * variances.mean()))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    untrained = (_LEAST_OWN_SHARE + _FEW_SIGHTINGS / (_FEW_SIGHTINGS + table.expandos["count"]) / 2)[:, None]
    own = random_vectors(strings.keys_of(strings.pack(table.index_to_key)), table.vector_size)
    mixed: Floats = np.sqrt(1 - untrained) * vectors + np.sqrt(untrained) * own
    return mixed


def _check_name(name: str) -> None:
    if name.lower() in (DEFAULT_MODEL, "encoder") or not re.fullmatch(NAME_PATTERN, name):
        raise ModelError(
            f"a model cannot be named {name!r}; use letters, digits, dots and hyphens, and no built-in name"
        )


def _store(store: ModelStore, name: str, entries: Entries, source: str) -> Imported:
    written, folded, read, dimensions = [], [], 0, 0
    with store.drafting(name) as draft:
        with (draft / "vectors.npy").open("wb") as table, tqdm(unit=" words", disable=None, leave=False) as progress:
            _write_header(table, 0, 0)
            while chunk := list(islice(entries, _CHUNK)):
                words = [word.decode(errors="replace") for word, _ in chunk]
                vectors = np.stack([vector for _, vector in chunk]).astype(np.float64)
                lengths = np.linalg.norm(vectors, axis=1)
                intact = [bool(word) and word.encode() == raw for word, (raw, _) in zip(words, chunk, strict=True)]
                usable = np.flatnonzero(np.isfinite(lengths) & (lengths > 0) & intact)
                table.write((vectors[usable] / lengths[usable, None]).astype("<f4").tobytes())
                written.append(strings.keys_of(strings.pack([words[row] for row in usable])))
                folded.append(strings.keys_of(strings.pack([fold(words[row]) for row in usable])))
                read, dimensions = read + len(chunk), vectors.shape[1]
                progress.update(len(chunk))
            rows = sum(map(len, written))
            _write_header(table, rows, dimensions)
        if not rows:
            raise ModelError(f"{source} holds no usable word vectors")
        # A folded form that the file lacks leads to the first word that folds to it: paris to Paris.
        keys, first = np.unique(np.concatenate(written + folded), return_index=True)
        np.save(draft / "keys.npy", keys)
        np.save(draft / "rows.npy", (first % rows).astype(np.int32))
        write_weights(draft)
        # Nothing reads it, but it is part of the fingerprint, which stored collections ask for.
        np.save(draft / "name_keys.npy", np.empty(0, np.uint64))
        size = int((first < rows).sum())
        fingerprint = store.publish(draft, name, Manifest("words", size, dimensions, source))
    return Imported(fingerprint, size, dimensions, read - size)


def _write_header(table: IO[bytes], rows: int, dimensions: int) -> None:
    """NumPy pads a header to 128 bytes, so it can be rewritten once the shape is known."""
    table.seek(0)
    np.lib.format.write_array_header_1_0(table, {"descr": "<f4", "fortran_order": False, "shape": (rows, dimensions)})
