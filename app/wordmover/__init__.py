"""Text similarity and de-duplication for Chinese and English. Start with `wordmover.Client`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wordmover.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Imported on first use, so that `wordmover --help` and `compare` do not wait for SQLAlchemy."""
        if (name[:1].isupper() or name == "__all__") and hasattr(public := import_module("wordmover.public"), name):
            return getattr(public, name)
        raise AttributeError(f"module 'wordmover' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(import_module("wordmover.public").__all__)
