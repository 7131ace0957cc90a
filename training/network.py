"""The reader in PyTorch: the published weights, frozen, under trainable adapters and a head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordmover_engine.reader import published
from wordmover_engine.reader.published import EPSILON, HEADS, LAYERS, WIDTH

RANK, FIRST_ADAPTED = 16, 4
ADAPTED = (
    "attention.self.query_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
# For each of our five classes, the published class that it starts from: entailment, neutral or contradiction.
_STARTS_FROM = [0, 0, 1, 1, 2]
_DROPOUT = 0.05


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        weights = published.weights()
        self._frozen = {name: torch.tensor(value).bfloat16() for name, value in weights.items()}
        self._positions = [
            [torch.tensor(table).bfloat16() for table in published.position_tables(weights, layer)]
            for layer in range(LAYERS)
        ]
        learned = {
            "classifier.weight": self._frozen["classifier.weight"][_STARTS_FROM].float(),
            "classifier.bias": self._frozen["classifier.bias"][_STARTS_FROM].float(),
        }
        for name in (f"layer.{layer}.{part}" for layer in range(FIRST_ADAPTED, LAYERS) for part in ADAPTED):
            outputs, inputs = self._frozen[f"{name}.weight"].shape
            learned[f"{name}.down"] = torch.randn(RANK, inputs) / inputs**0.5
            learned[f"{name}.up"] = torch.zeros(outputs, RANK)
        self.learned = {name: nn.Parameter(value) for name, value in learned.items()}
        self._registered = nn.ParameterList(self.learned.values())

    def _linear(self, name: str, states: Tensor) -> Tensor:
        result = functional.linear(states, self._frozen[f"{name}.weight"], self._frozen[f"{name}.bias"])
        if f"{name}.down" not in self.learned:
            return result
        return result + states @ self.learned[f"{name}.down"].bfloat16().T @ self.learned[f"{name}.up"].bfloat16().T

    def _norm(self, name: str, states: Tensor) -> Tensor:
        scale, shift = (self._frozen[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, (WIDTH,), scale, shift, EPSILON)

    def _layer(self, layer: int, states: Tensor, padding: Tensor) -> Tensor:
        name, length = f"layer.{layer}", states.shape[1]
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}_proj", states).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        rows, offsets = (torch.tensor(part).long() for part in published.relative_positions(length))
        offsets = offsets.expand(*query.shape[:2], -1, -1)
        keys, queries = (table[rows].permute(1, 2, 0) for table in self._positions[layer])
        scores = (query @ key.mT).float() + (query @ keys).gather(-1, offsets) + (key @ queries).mT.gather(-2, offsets)
        attention = (scores * published.ATTENTION_SCALE + padding).softmax(-1).bfloat16()
        mixed = (attention @ value).transpose(1, 2).flatten(2)
        if layer == LAYERS - 1:
            mixed, states = mixed[:, :1], states[:, :1]
        states = self._norm(f"{name}.attention.output", states + self._linear(f"{name}.attention.output.dense", mixed))
        inner = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._norm(f"{name}.output", states + self._linear(f"{name}.output.dense", inner))

    def forward(self, ids: Tensor) -> Tensor:
        """The logits of a batch, which is padded with id 0."""
        padding = (ids == 0)[:, None, None] * -1e4
        states = self._norm("embeddings", self._frozen["embeddings.word_embeddings.weight"][ids])
        for layer in range(LAYERS):
            states = self._layer(layer, states, padding)
        pooled = functional.gelu(self._linear("pooler.dense", states[:, 0])).float()
        pooled = functional.dropout(pooled, _DROPOUT, self.training)
        return functional.linear(pooled, self.learned["classifier.weight"], self.learned["classifier.bias"])

    def exported(self) -> dict[str, Tensor]:
        return {name: value.detach().half() for name, value in self.learned.items()}
