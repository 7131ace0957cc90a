"""The default sentence encoder, converted from its published weights to CTranslate2."""

import json
import shutil
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wordmover_engine.arrays import Floats
from wordmover_engine.models import hub
from wordmover_engine.models.store import ModelStore

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
START, END = 0, 2


class MiniLM:
    """It is fetched and loaded when it is first used."""

    dimensions = 384
    # It was trained on 128 pieces, two of which are the marks.
    window = 126

    def __init__(self, store: ModelStore, threads: int = 1) -> None:
        self._store, self._threads = store, threads

    @cached_property
    def folder(self) -> Path:
        return self._store.built(f"encoder-{REVISION[:8]}", _convert)

    @cached_property
    def _network(self) -> Any:
        import ctranslate2

        return ctranslate2.Encoder(str(self.folder), compute_type="int8", intra_threads=self._threads)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # A user's "<s>" is text.
        return tokenizer

    def pieces(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def states(self, sequences: Sequence[Sequence[int]]) -> Floats:
        marked = [[START, *sequence, END] for sequence in sequences]
        return np.array(self._network.forward_batch(marked).last_hidden_state)


@cache
def default_encoder(store: ModelStore) -> MiniLM:
    return MiniLM(store)


def _download(file: str) -> Path:
    return hub.download(REPOSITORY, REVISION, file, "use your own vectors with `wordmover models import`")


def _convert(folder: Path) -> None:
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    config = json.loads(_download("config.json").read_text())
    shutil.copyfile(_download("tokenizer.json"), folder / "tokenizer.json")
    weights = load_file(_download("model.safetensors"))

    def set_linear(target: Any, *names: str) -> None:
        target.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        target.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def set_norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    network = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    network.scale_embeddings = False
    network.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every piece has token type 0, so that row is added to the positions once.
    network.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    )
    set_norm(network.layernorm_embedding, "embeddings")
    for number, layer in enumerate(network.layer):
        block = f"encoder.layer.{number}"
        projections = (f"{block}.attention.self.{part}" for part in ("query", "key", "value"))
        set_linear(layer.self_attention.linear[0], *projections)
        set_linear(layer.self_attention.linear[1], f"{block}.attention.output.dense")
        set_norm(layer.self_attention.layer_norm, f"{block}.attention.output")
        set_linear(layer.ffn.linear_0, f"{block}.intermediate.dense")
        set_linear(layer.ffn.linear_1, f"{block}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{block}.output")

    spec = specs.TransformerEncoderModelSpec(network)
    # The network is only ever fed ids, so its own vocabulary needs no real spellings.
    spec.register_vocabulary(["<unk>", *map(str, range(1, config["vocab_size"]))])
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
