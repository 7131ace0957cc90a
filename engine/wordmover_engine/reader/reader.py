"""Running the reader."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from wordmover_engine.arrays import Floats
from wordmover_engine.models.store import ModelStore
from wordmover_engine.reader import published
from wordmover_engine.reader.inputs import MOST_PIECES, Cutter
from wordmover_engine.reader.location import fetch_reader
from wordmover_engine.reader.published import HEADS, WIDTH

# A pair is padded to a multiple of this, which lets more pairs share a batch.
_STEP = 4
# Enough to pay for bringing the weights into the processor's cache, and few enough to stay there.
_PIECES_AT_ONCE = 320
_IGNORED = -1e9


class Reader:
    """A pair's padding and scales are its own, so no answer depends on the other pairs."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / "reader.onnx", options, ["CPUExecutionProvider"])
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._cutter = Cutter(folder / "tokenizer.json")

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[Floats | None]:
        """For same, a covers b, b covers a, overlap and different. None for texts that are too long to read."""
        pieces, by_length = [self._cutter.pair(*pair) for pair in pairs], defaultdict(list)
        for number, ids in enumerate(pieces):
            if len(ids) <= MOST_PIECES:
                by_length[len(ids) + -len(ids) % _STEP].append(number)
        found: dict[int, Floats] = {}
        for length, numbers in by_length.items():
            for batch in np.array_split(numbers, -(-len(numbers) * length // _PIECES_AT_ONCE)):
                found.update(zip(batch.tolist(), self._read([pieces[n] for n in batch], length), strict=True))
        return list(map(found.get, range(len(pairs))))

    def _read(self, pairs: list[list[int]], length: int) -> Floats:
        rows, offsets = published.relative_positions(length)
        is_padding = np.arange(length) >= np.array(list(map(len, pairs)))[:, None]
        ids = np.zeros(is_padding.shape, np.int64)
        ids[~is_padding] = np.concatenate(pairs)
        inputs = {
            "embedded": self._embeddings[ids.ravel()].astype(np.float32),
            "shape": np.array([len(pairs), length, 3, HEADS, WIDTH // HEADS]),
            "firsts": np.arange(len(pairs)) * length,
            "padding": (_IGNORED * is_padding[:, None, None]).astype(np.float32),
            "rows": rows,
            "offsets": np.tile(offsets, (len(pairs), HEADS, 1, 1)),
        }
        logits: Floats = self._session.run(None, inputs)[0]
        return logits


@cache
def load_reader(store: ModelStore) -> Reader:
    return Reader(fetch_reader(store))
