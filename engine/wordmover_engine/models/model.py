"""A stored model, memory-mapped so that all processes on a machine share one copy."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Bools, Doubles, Floats, Keys
from wordmover_engine.models.frequencies import RAREST, weight_of
from wordmover_engine.models.pieces import Pieces, piece_vectors, random_vectors, slots_for
from wordmover_engine.models.store import ModelStore
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.tokens import Knows, Tokens


class Model:
    knows: Knows | None = None

    def __init__(self, store: ModelStore, fingerprint: str) -> None:
        self.store = store
        self.fingerprint = fingerprint
        self.manifest = store.manifest(fingerprint)
        self._weight_keys = self._array("weight_keys")
        self._weights = self._array("weights")

    def vectors(self, tokens: Tokens) -> Floats:
        """A unit vector for each word of the batch."""
        raise NotImplementedError

    def weights(self, tokens: Tokens) -> Doubles:
        """How much each word of the batch says, from its frequency in general text."""
        found = strings.find(self._weight_keys, self._folded_keys(tokens))
        return np.where(found >= 0, self._weights[found], weight_of(np.array([RAREST])))

    @cached_property
    def spread(self) -> float:
        """How far apart unrelated words lie, as a share of the sqrt(2) between random directions."""
        table = self._array("vectors")
        sample = table[:: max(len(table) // 2000, 1)].astype(np.float64)
        if len(sample) < 200:
            return 1.0
        centre = (sample / np.linalg.norm(sample, axis=1, keepdims=True)).mean(axis=0)
        return max(round(float(np.sqrt(max(1 - float(centre @ centre), 0.0))), 2), 0.01)

    def _folded_keys(self, tokens: Tokens) -> Keys:
        return tokens.keys

    def _array(self, name: str) -> Array:
        return np.asarray(np.load(self.store.folder(self.fingerprint) / f"{name}.npy", mmap_mode="r"))


class PieceModel(Model):
    """Gives any word a vector, from its pieces."""

    def __init__(self, store: ModelStore, fingerprint: str) -> None:
        super().__init__(store, fingerprint)
        keys = self._array("keys")
        self._pieces = Pieces(slots_for(keys), keys, self._array("scores"), self._array("vectors"))

    def vectors(self, tokens: Tokens) -> Floats:
        return piece_vectors(self._pieces, tokens.spellings, tokens.keys)


class WordModel(Model):
    """A table of whole words, which may be cased or in traditional characters."""

    def __init__(self, store: ModelStore, fingerprint: str) -> None:
        super().__init__(store, fingerprint)
        self._keys = self._array("keys")
        self._rows = self._array("rows")
        self._table = self._array("vectors")
        self.knows = self._knows

    def vectors(self, tokens: Tokens) -> Floats:
        found = strings.find(self._keys, tokens.keys)
        vectors: Floats = self._table[self._rows[found]]
        vectors[found < 0] = random_vectors(tokens.keys[found < 0], self.manifest.dimensions)
        return vectors

    def _folded_keys(self, tokens: Tokens) -> Keys:
        return strings.keys_of(strings.pack(list(map(fold, strings.unpack(tokens.spellings)))))

    def _knows(self, words: Sequence[str]) -> Bools:
        return strings.find(self._keys, strings.keys_of(strings.pack(words))) >= 0


@lru_cache(maxsize=8)
def load_model(store: ModelStore, fingerprint: str) -> Model:
    kind = PieceModel if store.manifest(fingerprint).kind == "pieces" else WordModel
    return kind(store, fingerprint)
