"""Converting the weights of a BERT, or of its kin, to CTranslate2."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wordmover_engine.arrays import Floats
from wordmover_engine.encoders.recipe import first_position

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
_ACTIVATIONS = {"gelu": "GELU", "gelu_new": "GELUTanh", "gelu_pytorch_tanh": "GELUTanh", "relu": "RELU"}


def is_bert(config: Mapping[str, Any]) -> bool:
    """One that brings code of its own is another network under the family's name."""
    return (
        config.get("model_type") in _FAMILIES
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config.get("hidden_act", "gelu") in _ACTIVATIONS
        and "AutoModel" not in config.get("auto_map", ())
    )


def weights_in(file: Path) -> dict[str, Floats]:
    """Under the names that a bare model gives them today."""
    import ml_dtypes  # noqa: F401  (It gives NumPy the type bfloat16.)
    from safetensors.numpy import load_file

    return {_plain(name): values.astype(np.float32, copy=False) for name, values in load_file(file).items()}


def _plain(name: str) -> str:
    return re.sub(r"^(?:ro)?berta?\.", "", name).replace(".gamma", ".weight").replace(".beta", ".bias")


def convert(config: Mapping[str, Any], file: Path, folder: Path, precision: Literal["int8", "float32"]) -> None:
    from ctranslate2 import specs

    weights = weights_in(file)

    def set_linear(target: Any, *names: str) -> None:
        target.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        target.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def set_norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    network = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=getattr(specs.Activation, _ACTIVATIONS[config.get("hidden_act", "gelu")]),
        layernorm_embedding=True,
    )
    network.scale_embeddings = False
    network.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every piece has token type 0, so that row is added to the positions once.
    positions = weights["embeddings.position_embeddings.weight"][first_position(config) :]
    network.position_encodings.encodings = positions + weights["embeddings.token_type_embeddings.weight"][0]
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
    spec.config.layer_norm_epsilon = config.get("layer_norm_eps", 1e-12)
    spec.validate()
    spec.optimize(quantization=precision)
    spec.save(str(folder))
