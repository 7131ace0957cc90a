"""Numba's cache of machine code, kept apart for each state of the kernels' sources.

Numba checks only a kernel's own file, though the code also holds the kernels and constants of other files.
"""

import hashlib
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba import config
from numba.core import caching

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rf"^from {_PACKAGE.name}([\w.]*) import (.*)", re.M)


def _sources_digest() -> str:
    """Of the files that hold kernels, and of all that they import."""
    sources = {file: file.read_text("utf-8") for file in _PACKAGE.rglob("*.py")}
    used = [file for file, text in sources.items() if f"{_PACKAGE.name}.compiled import" in text]
    for file in used:
        for module, names in _IMPORT.findall(sources[file]):
            place = _PACKAGE.joinpath(*module.split("."))
            named = (place / f"{name}.py" for name in re.findall(r"\w+", names))
            used += [
                each
                for each in (place.with_suffix(".py"), place / "__init__.py", *named)
                if each in sources and each not in used
            ]
    return hashlib.sha256("\0".join(sources[file] for file in sorted(used)).encode()).hexdigest()[:16]


@cache
def _folder() -> Path | None:
    """The first place that can be written, or that was filled before it became read-only."""
    models = os.environ.get("WORDMOVER_CACHE") or platformdirs.user_cache_dir("wordmover")
    name = f"kernels-{_sources_digest()}"
    folders = [Path(base) / name for base in (config.CACHE_DIR, _PACKAGE / "__pycache__", models) if base]
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK) or any(folder.iterdir()):
                return folder
    return None


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(_folder())

    def ensure_cache_path(self) -> None:
        """It exists, and may be read-only."""


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

    def save_overload(self, *details: Any) -> None:
        with suppress(OSError):  # It is compiled again next time.
            super().save_overload(*details)


def cached(dispatcher: Any) -> Any:
    """With nowhere to write, a kernel is compiled in each process."""
    if _folder() and not config.DISABLE_JIT:
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
