"""gensim, which pip cannot install by itself."""

from importlib import import_module
from typing import Any

from wordmover_engine.errors import ModelError


def gensim(module: str) -> Any:
    try:
        return import_module(f"gensim.{module}")
    except ModuleNotFoundError:
        raise ModelError(
            "topic metrics, training, and gensim or fastText files need gensim; to build it, "
            "run `make gensim` in a clone of wordmover, or `scripts/install-gensim PYTHON` for another environment"
        ) from None
