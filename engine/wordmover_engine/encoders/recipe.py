"""How a model in the layout of sentence-transformers makes one vector of a text. Only its JSON files are read."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from wordmover_engine.errors import ModelError

# A corpus's rows are documents. A text that is compared with its like is neither a query nor a document.
Role = Literal["text", "query", "document"]
# One of the model's files, or None if it has no such file.
Files = Callable[[str], Path | None]

_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
_PROMPT_NAMES = {"query": ("query",), "document": ("document", "passage", "corpus")}
# Attention takes memory by the square of the length, and some models claim a million pieces.
_LONGEST = 8192


@dataclass(frozen=True)
class Recipe:
    """`length` is the most pieces at once, with marks and prompt.

    The `steps` follow the pooling. Each is "Normalize", or a dense layer named by its activation.
    """

    length: int
    pooling: Sequence[str] = ("mean",)
    steps: Sequence[str] = ()
    prompts: Mapping[str, str] = field(default_factory=dict)
    pools_prompt: bool = True
    lower_case: bool = False


@dataclass(frozen=True)
class Layout:
    """`network` is the folder of the transformer's files, and `dense` has the folder of each such step."""

    recipe: Recipe
    network: PurePosixPath
    dense: Mapping[int, PurePosixPath]


def settings_in(files: Files, name: str | PurePosixPath) -> Any:
    """Empty if the file is missing."""
    file = files(str(name))
    return json.loads(file.read_bytes()) if file else {}


def layout_of(files: Files) -> Layout:
    """A model without modules.json is a bare transformer, whose states are averaged."""
    modules = [(each["type"], PurePosixPath(each["path"])) for each in settings_in(files, "modules.json")]
    kinds = [name.rpartition(".")[2] if name.startswith("sentence_transformers.") else name for name, _ in modules]
    for place, kind in enumerate(kinds):
        if kind not in (("Transformer",), ("Pooling",), ("Dense", "Normalize"))[min(place, 2)]:
            raise ModelError(f"its module {kind[:80]} is not supported")
    if any(folder.is_absolute() or ".." in folder.parts for _, folder in modules):
        raise ModelError("its modules.json points outside the model")
    network = modules[0][1] if modules else PurePosixPath()
    pooling = settings_in(files, modules[1][1] / "config.json") if modules[1:] else {}
    dense = {step: folder for step, (_, folder) in enumerate(modules[2:]) if kinds[step + 2] == "Dense"}
    steps = [_activation(files, dense[step]) if step in dense else kind for step, kind in enumerate(kinds[2:])]
    own = settings_in(files, network / "sentence_bert_config.json")
    recipe = Recipe(
        _length(
            own, settings_in(files, network / "tokenizer_config.json"), settings_in(files, network / "config.json")
        ),
        _pooling_modes(pooling),
        steps,
        _prompts(settings_in(files, "config_sentence_transformers.json")),
        pooling.get("include_prompt", True),
        own.get("do_lower_case", False),
    )
    return Layout(recipe, network, dense)


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin count positions from after the id of their padding."""
    counts_late = str(config.get("model_type")).endswith(("roberta", "camembert", "mpnet"))
    return int(config.get("pad_token_id", 1)) + 1 if counts_late else 0


def _length(own: Mapping[str, Any], tokenizer: Mapping[str, Any], config: Mapping[str, Any]) -> int:
    positions = config.get("max_position_embeddings", _LONGEST) - first_position(config)
    return int(min(own.get("max_seq_length") or tokenizer.get("model_max_length") or _LONGEST, positions, _LONGEST))


def _pooling_modes(config: Mapping[str, Any]) -> list[str]:
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(f"pooling_mode_{flag}")]
    named = config.get("pooling_mode") or flagged or "mean"
    modes = [named] if isinstance(named, str) else list(named)
    if unknown := set(modes) - set(_POOLING_FLAGS.values()):
        raise ModelError(f"its pooling {unknown.pop()!r} is not supported")
    return modes


def _activation(files: Files, folder: PurePosixPath) -> str:
    config = settings_in(files, folder / "config.json")
    name = str(config.get("activation_function", "Tanh")).rpartition(".")[2]
    if name not in ("Tanh", "Identity") or config.get("use_residual"):
        raise ModelError(f"its dense layer {folder} is not supported")
    return name


def _prompts(config: Mapping[str, Any]) -> dict[str, str]:
    given = config.get("prompts") or {}
    usual = given.get(config.get("default_prompt_name")) or ""
    by_role = {role: next(filter(None, map(given.get, names)), usual) for role, names in _PROMPT_NAMES.items()}
    return {"text": usual, **by_role}
