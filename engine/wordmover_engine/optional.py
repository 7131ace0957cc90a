"""gensim, which cannot be installed on every Python that wordmover runs on."""

from importlib import import_module
from typing import Any

from wordmover_engine.errors import ModelError


def gensim(module: str) -> Any:
    try:
        return import_module(f"gensim.{module}")
    except ModuleNotFoundError:
        raise ModelError(
            "topic metrics, training, and gensim or fastText files need gensim, which has no build for Python 3.14; "
            "use Python 3.13 for them"
        ) from None
