"""Naming one exact state of a user's encoder, as SOURCE@REVISION. Loads no numeric library, so producers can pin.

The source is a hub repository with its commit, or a folder with a digest of its files.
"""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from wordmover_engine.errors import ModelError, option
from wordmover_engine.models import hub

_PINNED = re.compile(r"(.+)@([0-9a-f]{40})", re.DOTALL)
_REPOSITORY = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@([\w./-]+))?", re.ASCII)
# All that is ever read of a model.
_FILES = ("*.json", "vocab.txt", "model.safetensors", "model.onnx*")


class Pin(NamedTuple):
    source: str
    revision: str

    @classmethod
    def of(cls, encoder: str) -> Pin:
        """From a folder, a repository, or a repository with a branch, tag or commit."""
        if pinned := _PINNED.fullmatch(encoder):
            return cls(pinned[1], pinned[2])
        if (folder := Path(encoder).expanduser()).is_dir():
            return cls(str(folder.resolve()), digest_of(folder))
        if not (named := _REPOSITORY.fullmatch(encoder)):
            raise ModelError(f"{option('encoder')}: {encoder[:200]!r} is no folder, and no name of a repository")
        return cls(named[1], hub.commit_of(named[1], named[2]))

    @property
    def is_folder(self) -> bool:
        return Path(self.source).is_absolute()

    @property
    def name(self) -> str:
        return Path(self.source).name if self.is_folder else self.source

    def __str__(self) -> str:
        return f"{self.source}@{self.revision}"


def digest_of(folder: Path) -> str:
    files = sorted(file for names in _FILES for depth in ("", "*/") for file in folder.glob(depth + names))
    if not any(file.name == "config.json" for file in files):
        raise ModelError(f"{option('encoder')}: {folder} holds no model; it has no config.json")
    listing = (f"{file.relative_to(folder)} {_digest(file.resolve(), file.stat().st_ctime_ns)}" for file in files)
    return hashlib.sha256("\n".join(listing).encode(errors="replace")).hexdigest()[:40]


@lru_cache(maxsize=256)
def _digest(file: Path, _changed_at: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
