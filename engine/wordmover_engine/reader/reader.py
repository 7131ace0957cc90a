"""Running the reader."""

from functools import cache
from pathlib import Path

import numpy as np

from wordmover_engine.arrays import Floats
from wordmover_engine.models.store import ModelStore
from wordmover_engine.reader import published
from wordmover_engine.reader.inputs import MOST_PIECES, Cutter
from wordmover_engine.reader.location import fetch_reader
from wordmover_engine.reader.published import PROBE


class Reader:
    """Reads one pair at a time, so that no answer depends on other pairs."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Without VNNI, sums of signed 8-bit products overflow. Unsigned ones are exact, but half as fast.
        probe = onnxruntime.InferenceSession(folder / "probe.onnx", options, ["CPUExecutionProvider"])
        if probe.run(None, {"largest": np.full((PROBE, PROBE), 255, np.uint8)})[0].min() != 255 * 127 * PROBE:
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(folder / "reader.onnx", options, ["CPUExecutionProvider"])
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._cutter = Cutter(folder / "tokenizer.json")

    def logits(self, text_a: str, text_b: str) -> Floats | None:
        """For same, a covers b, b covers a, overlap and different. None if the texts are too long to read."""
        ids = self._cutter.pair(text_a, text_b)
        if len(ids) > MOST_PIECES:
            return None
        rows, offsets = published.relative_positions(len(ids))
        inputs = {
            "embedded": self._embeddings[ids].astype(np.float32),
            "rows": rows,
            "offsets": np.repeat(offsets[None], published.HEADS, axis=0),
        }
        logits: Floats = self._session.run(None, inputs)[0][0]
        return logits


@cache
def load_reader(store: ModelStore) -> Reader:
    return Reader(fetch_reader(store))
