"""The reader as an ONNX graph, with its dense layers in int8. It reads embedded pairs of one length."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tqdm import tqdm

from wordmover_engine.arrays import Array
from wordmover_engine.reader import published
from wordmover_engine.reader.published import EPSILON, HEADS, LAYERS, WIDTH, Weights

_LARGEST = 127
# Seven bits. With eight, sums of two products would overflow on a processor without VNNI.
_LARGEST_WEIGHT = 63
_FUSED = "com.microsoft"
_INPUTS: dict[str, tuple[int, list[Any]]] = {
    "embedded": (TensorProto.FLOAT, ["pieces", WIDTH]),
    "shape": (TensorProto.INT64, [5]),
    "firsts": (TensorProto.INT64, ["pairs"]),
    "padding": (TensorProto.FLOAT, ["pairs", 1, 1, "length"]),
    "rows": (TensorProto.INT64, ["distances"]),
    "offsets": (TensorProto.INT64, ["pairs", HEADS, "length", "length"]),
}


def build(weights: Weights) -> onnx.ModelProto:
    graph = _Graph(weights)
    states = graph.norm("embeddings", "embedded")
    for layer in tqdm(range(LAYERS), "Preparing the reader (once)", unit=" layers", mininterval=1):
        states = graph.layer(layer, states)
    pooled = graph.op("Gelu", graph.dense(states, "pooler.dense"), domain=_FUSED)
    head = (graph.floats(weights[f"classifier.{part}"]) for part in ("weight", "bias"))
    logits = graph.op("Gemm", pooled, *head, transB=1)
    return graph.model(_INPUTS, logits, TensorProto.FLOAT)


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self, inputs: dict[str, tuple[int, list[Any]]], result: str, kind: int) -> onnx.ModelProto:
        taken = [helper.make_tensor_value_info(name, *described) for name, described in inputs.items()]
        given = [helper.make_tensor_value_info(result, kind, [None, None])]
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        graph = helper.make_graph(self.nodes, "reader", taken, given, self.constants)
        return helper.make_model(graph, opset_imports=versions, ir_version=9)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"

    def floats(self, value: Array | float) -> str:
        return self.constant(np.asarray(value, np.float32))

    def norm(self, name: str, states: str) -> str:
        parts = (self.floats(self._weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.op("LayerNormalization", states, *parts, epsilon=EPSILON)

    def dense(self, states: str, *names: str) -> str:
        """One scale for each piece and each weight column. One for all pieces would ruin this model's answers."""
        weight, bias = (
            np.concatenate([self._weights[f"{name}.{part}"] for name in names]).astype(np.float32)
            for part in ("weight", "bias")
        )
        columns = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
        quantised = self.constant(np.round(weight.T / columns).astype(np.int8))
        largest = self.op("ReduceMax", self.op("Abs", states), axes=[1])
        rounding, zero = self.floats(1 / _LARGEST), self.constant(np.uint8(128))
        rounded = self.op("QuantizeLinear", self.op("Div", states, largest), rounding, zero)
        scales = rounding, self.floats(columns), zero, self.constant(np.zeros(len(columns), np.int8))
        product = self.op("MatMulIntegerToFloat", rounded, quantised, *scales, domain=_FUSED)
        return self.op("Add", self.op("Mul", product, largest), self.floats(bias))

    def layer(self, layer: int, states: str) -> str:
        name, mixed = f"layer.{layer}", self._attention(layer, states)
        if layer == LAYERS - 1:  # Only the first piece is classified.
            mixed, states = (self.op("Gather", part, "firsts") for part in (mixed, states))
        attended = self.dense(mixed, f"{name}.attention.output.dense")
        states = self.norm(f"{name}.attention.output", self.op("Add", states, attended))
        inner = self.op("Gelu", self.dense(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.norm(f"{name}.output", self.op("Add", states, self.dense(inner, f"{name}.output.dense")))

    def _attention(self, layer: int, states: str) -> str:
        parts = (f"layer.{layer}.attention.self.{part}_proj" for part in ("query", "key", "value"))
        projected = self.op("Reshape", self.dense(states, *parts), "shape")
        by_head = self.op("Transpose", projected, perm=[2, 0, 3, 1, 4])
        query, key, value = (self.op("Gather", by_head, self.constant(part)) for part in range(3))
        keys, queries = (
            self.op("Gather", self.floats(table.transpose(1, 0, 2)), "rows", axis=1)
            for table in published.position_tables(self._weights, layer)
        )
        to_position = self.op("GatherElements", self._dot(query, keys), "offsets", axis=3)
        from_position = self.op("GatherElements", self._dot(queries, key), "offsets", axis=2)
        attention = self.op("Softmax", self.op("Sum", self._dot(query, key), to_position, from_position, "padding"))
        mixed = self.op("Transpose", self.op("MatMul", attention, value), perm=[0, 2, 1, 3])
        return self.op("Reshape", mixed, self.constant([-1, WIDTH]))

    def _dot(self, left: str, right: str) -> str:
        return self.op("FusedMatMul", left, right, transB=1, alpha=published.ATTENTION_SCALE, domain=_FUSED)
