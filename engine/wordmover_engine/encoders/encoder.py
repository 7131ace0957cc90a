"""What the metrics ask of a sentence encoder, and the one that runs a prepared model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from wordmover_engine.arrays import Floats
from wordmover_engine.encoders.recipe import Recipe, Role
from wordmover_engine.text.pieces import Pieces

TOKENIZER, GRAPH, DENSE = "tokenizer.json", "model.onnx", "dense.npz"

# Each takes the states that count, and their positions from 1.
_POOLINGS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "cls": lambda states, _: states[:, 0],
    "max": lambda states, _: states.max(axis=1),
    "mean": lambda states, _: states.mean(axis=1),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(axis=1) / states.shape[1] ** 0.5,
    "weightedmean": lambda states, positions: positions @ states / positions.sum(),
    "lasttoken": lambda states, _: states[:, -1],
}


class Encoded(NamedTuple):
    """For sequences of one length: the last layer at each of their own pieces, and one vector for each."""

    states: Floats
    vectors: Floats


class Encoder(Protocol):
    @property
    def dimensions(self) -> int:
        """Of a text's vector."""

    @property
    def normalises(self) -> bool:
        """Whether its vectors have length 1."""

    def parts(self, text: str, role: Role) -> list[list[int]]:
        """The ids of the prompt and the text, in even parts that each fit the window. None for a blank text."""

    def encode(self, parts: Sequence[Sequence[int]], role: Role) -> Encoded: ...


class Transformer:
    """The model is found, and loaded, when it is first used."""

    def __init__(self, recipe: Recipe, find: Callable[[], Path], threads: int = 1) -> None:
        self._recipe, self._find, self._threads = recipe, find, threads
        self.normalises = recipe.steps[-1:] == ["Normalize"]

    @cached_property
    def folder(self) -> Path:
        return self._find()

    @cached_property
    def dimensions(self) -> int:
        return int(self.encode([self._pieces("a")], "text").vectors.shape[1])

    @cached_property
    def _tokenizer(self) -> Pieces:
        return Pieces(self.folder / TOKENIZER)

    @cached_property
    def _marks(self) -> tuple[list[int], list[int]]:
        """What the tokenizer puts before a text, and after it."""
        own, marked = self._tokenizer.of("a"), self._tokenizer.of("a", marked=True)
        start = marked.index(own[0])
        return marked[:start], marked[start + len(own) :]

    @cached_property
    def _prompts(self) -> dict[str, list[int]]:
        return {role: self._pieces(prompt.rstrip()) for role, prompt in self._recipe.prompts.items() if prompt}

    @cached_property
    def _network(self) -> Callable[[list[list[int]]], Floats]:
        return (_on_onnx if (self.folder / GRAPH).exists() else _on_ctranslate2)(self.folder, self._threads)

    @cached_property
    def _dense(self) -> dict[str, Floats]:
        return dict(np.load(self.folder / DENSE))

    def _pieces(self, text: str) -> list[int]:
        return self._tokenizer.of(text.lower() if self._recipe.lower_case else text)

    def parts(self, text: str, role: Role) -> list[list[int]]:
        prompt = self._prompts.get(role, [])
        pieces = self._pieces(self._recipe.prompts[role] + text if prompt and text.strip() else text)
        window = self._recipe.length - sum(map(len, self._marks))
        if len(pieces) <= window:
            return [pieces] if pieces else []
        pieces = pieces[len(prompt) :]
        count = -(-len(pieces) // max(window - len(prompt), 1))
        return [prompt + pieces[len(pieces) * i // count : len(pieces) * (i + 1) // count] for i in range(count)]

    def encode(self, parts: Sequence[Sequence[int]], role: Role) -> Encoded:
        (before, after), recipe, prompt = self._marks, self._recipe, self._prompts.get(role, [])
        states = self._network([[*before, *part, *after] for part in parts])
        start, length = len(before) + len(prompt), states.shape[1]
        skipped = 0 if recipe.pools_prompt or not prompt else min(start, length - 1)
        positions = np.arange(skipped + 1, length + 1, dtype=np.float32)
        vectors = np.hstack([_POOLINGS[mode](states[:, skipped:], positions) for mode in recipe.pooling])
        for number, step in enumerate(recipe.steps):
            if step == "Normalize":
                vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
            else:
                vectors = vectors @ self._dense[f"weight {number}"].T + self._dense[f"bias {number}"]
                vectors = np.tanh(vectors) if step == "Tanh" else vectors
        return Encoded(states[:, start : length - len(after)], vectors)


def _on_ctranslate2(folder: Path, threads: int) -> Callable[[list[list[int]]], Floats]:
    """In the precision that the model was converted to."""
    import ctranslate2

    network = ctranslate2.Encoder(str(folder), intra_threads=threads)
    return lambda ids: np.array(network.forward_batch(ids).last_hidden_state)


def _on_onnx(folder: Path, threads: int) -> Callable[[list[list[int]]], Floats]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
    wanted, states = [each.name for each in session.get_inputs()], session.get_outputs()[0].name

    def run(sequences: list[list[int]]) -> Floats:
        ids = np.array(sequences, np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.ones_like(ids).cumsum(axis=1) - 1,
        }
        found: Floats = session.run([states], {name: known[name] for name in wanted})[0].astype(np.float32, copy=False)
        return found

    return run
