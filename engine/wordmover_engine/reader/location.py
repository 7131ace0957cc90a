"""Where the reader comes from, and where it is kept. Loads no numeric library, so producers can ask for it."""

import hashlib
from functools import cache
from pathlib import Path

from wordmover_engine.models.store import ModelStore

REPOSITORY = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
REVISION = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
ADAPTERS = Path(__file__).with_name("adapters.safetensors")


@cache
def _name() -> str:
    """New adapters or another graph make a new reader."""
    sources = ADAPTERS.read_bytes() + ADAPTERS.with_name("graph.py").read_bytes()
    return f"reader-{hashlib.sha256(REVISION.encode() + sources).hexdigest()[:12]}"


def _convert(folder: Path) -> None:
    from wordmover_engine.reader.conversion import convert

    convert(folder, ADAPTERS)


def fetch_reader(store: ModelStore) -> Path:
    """The reader's folder. The first call on a machine downloads and converts the model."""
    return store.built(_name(), _convert)
