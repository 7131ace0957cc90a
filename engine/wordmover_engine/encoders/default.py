"""The default sentence encoder. It runs in int8."""

import json
import shutil
from pathlib import Path

from wordmover_engine.encoders import bert
from wordmover_engine.encoders.encoder import TOKENIZER, Transformer
from wordmover_engine.encoders.recipe import Recipe
from wordmover_engine.models import hub
from wordmover_engine.models.store import ModelStore

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


def default_encoder(store: ModelStore, threads: int = 1) -> Transformer:
    return Transformer(Recipe(length=128), lambda: store.built(f"encoder-{REVISION[:8]}", _convert), threads)


def _download(file: str) -> Path:
    return hub.download(REPOSITORY, REVISION, file, "use your own vectors with `wordmover models import`")


def _convert(folder: Path) -> None:
    shutil.copyfile(_download(TOKENIZER), folder / TOKENIZER)
    bert.convert(json.loads(_download("config.json").read_text()), _download("model.safetensors"), folder, "int8")
