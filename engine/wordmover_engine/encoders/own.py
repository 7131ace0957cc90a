"""Preparing a user's encoder. Only settings, safetensors and ONNX are read: never code, and never a pickle."""

import json
import shutil
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath

import numpy as np

from wordmover_engine.encoders import bert
from wordmover_engine.encoders.default import default_encoder
from wordmover_engine.encoders.encoder import DENSE, GRAPH, TOKENIZER, Encoder, Transformer
from wordmover_engine.encoders.pins import Pin, digest_of
from wordmover_engine.encoders.recipe import Files, Layout, Recipe, layout_of, settings_in
from wordmover_engine.errors import DownloadFailed, ModelError
from wordmover_engine.models import hub
from wordmover_engine.models.store import ModelStore

_RECIPE, _WEIGHTS = "recipe.json", "model.safetensors"


@lru_cache(maxsize=4)
def load_encoder(store: ModelStore, pinned: str | None) -> Encoder:
    """The default one, without a name. The first call on a machine fetches and converts the model."""
    if pinned is None:
        return default_encoder(store)
    pin = Pin.of(pinned)
    return _stored_in(store.built(f"encoder-{pin.revision}", partial(_prepare, pin)))


def _stored_in(folder: Path) -> Transformer:
    return Transformer(Recipe(**json.loads((folder / _RECIPE).read_text())), lambda: folder)


def _files_of(pin: Pin) -> Files:
    if not pin.is_folder:
        return partial(hub.download_if_there, pin.source, pin.revision)
    folder = Path(pin.source)
    if (
        not ((folder / "modules.json").exists() or (folder / "config.json").exists())
        or digest_of(folder) != pin.revision
    ):
        raise DownloadFailed(
            f"the encoder {pin.name} as {pin.revision[:12]}, which this machine does not have; "
            "run `wordmover models prepare --encoder FOLDER` here, on a copy of its folder"
        )
    return lambda name: folder / name if (folder / name).is_file() else None


def _prepare(pin: Pin, folder: Path) -> None:
    files = _files_of(pin)
    try:
        layout = layout_of(files)
        _write_network(files, layout.network, folder)
        _write_tokenizer(files, layout.network, folder)
        _write_dense_layers(files, layout, folder)
        (folder / _RECIPE).write_text(json.dumps(asdict(layout.recipe)))
        _stored_in(folder).dimensions  # noqa: B018  (So that only a model which runs is kept.)
    except DownloadFailed, OSError, MemoryError:
        raise
    except Exception as error:  # A damaged file raises whatever its parser does.
        cause = error if isinstance(error, ModelError) else f"{type(error).__name__}: {str(error)[:200]}"
        raise ModelError(f"the encoder {pin.name} cannot be used: {cause}", "options.encoder") from error


def _write_network(files: Files, network: PurePosixPath, folder: Path) -> None:
    """In float32, so that it gives the model's own vectors on any processor."""
    config = settings_in(files, network / "config.json")
    if bert.is_bert(config) and (weights := files(str(network / _WEIGHTS))):
        bert.convert(config, weights, folder, "float32")
        return
    for place in (network / "onnx", network):
        if graph := files(str(place / GRAPH)):
            shutil.copyfile(graph, folder / GRAPH)
            for name in (f"{GRAPH}_data", f"{GRAPH}.data"):
                if weights := files(str(place / name)):
                    shutil.copyfile(weights, folder / name)
            return
    if bert.is_bert(config):
        raise ModelError(f"it has no {_WEIGHTS} and no onnx/{GRAPH}, and weights in a pickle are never loaded")
    raise ModelError(
        f"it is of the type {str(config.get('model_type'))[:40]!r}, and has no onnx/{GRAPH}. "
        "Only the BERT and XLM-R families run without one"
    )


def _write_tokenizer(files: Files, network: PurePosixPath, folder: Path) -> None:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    lower_case = settings_in(files, network / "tokenizer_config.json").get("do_lower_case")
    if file := files(str(network / TOKENIZER)):
        tokenizer = Tokenizer.from_file(str(file))
    elif file := files(str(network / "vocab.txt")):
        tokenizer, vocabulary = Tokenizer(models.WordPiece(file)), file.read_text("utf-8").split("\n")
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        start, end = ({"ids": [vocabulary.index(mark)]} for mark in ("[CLS]", "[SEP]"))
        tokenizer.post_processor = processors.TemplateProcessing([start, {"seq": "A"}, end])
    else:
        raise ModelError(f"it has no {TOKENIZER}")
    if lower_case is not None and isinstance(tokenizer.normalizer, normalizers.BertNormalizer):
        tokenizer.normalizer.lowercase = lower_case
    tokenizer.save(str(folder / TOKENIZER))


def _write_dense_layers(files: Files, layout: Layout, folder: Path) -> None:
    arrays = {}
    for step, place in layout.dense.items():
        if not (file := files(str(place / _WEIGHTS))):
            raise ModelError(f"its {place} has no {_WEIGHTS}, and weights in a pickle are never loaded")
        weights = bert.weights_in(file)
        arrays[f"weight {step}"] = weights["linear.weight"]
        arrays[f"bias {step}"] = weights.get("linear.bias", np.zeros(1, np.float32))
    np.savez(folder / DENSE, allow_pickle=False, **arrays)
