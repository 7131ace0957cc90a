"""Turning the published weights and our adapters into the files that the reader runs on."""

import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from wordmover_engine.reader import graph, published


def convert(folder: Path, adapters: Path | None) -> None:
    """Without adapters, it is the published model, with its three classes."""
    shutil.copyfile(published.download("tokenizer.json"), folder / "tokenizer.json")
    weights = published.weights()
    learned = {name: value.astype(np.float32) for name, value in (load_file(adapters) if adapters else {}).items()}
    for name in [name.removesuffix(".up") for name in learned if name.endswith(".up")]:
        weights[f"{name}.weight"] = weights[f"{name}.weight"] + learned.pop(f"{name}.up") @ learned.pop(f"{name}.down")
    np.save(folder / "embeddings.npy", weights["embeddings.word_embeddings.weight"])
    (folder / "reader.onnx").write_bytes(graph.build(weights | learned).SerializeToString())
