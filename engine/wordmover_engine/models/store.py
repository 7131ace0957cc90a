"""The model cache on disk. Loads no numeric library, so producers can look names up.

tables/<fingerprint>/   manifest.json and the arrays; never changed once there
names/<name>            the fingerprint that the name stands for
names/.default-<scope>  that of the default model of one database
encoder-*, reader-*     networks, converted from their published weights
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from wordmover_engine.errors import ModelError

DEFAULT_MODEL = "default"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    kind: Literal["pieces", "words"]
    size: int
    dimensions: int
    source: str
    format: int = FORMAT


@dataclass(frozen=True)
class ModelStore:
    """Databases that share a cache each have a `scope`, since each has its own default model."""

    root: Path
    scope: str = field(default="", compare=False)

    def names(self) -> dict[str, str]:
        """The fingerprint of each usable model."""
        files = [file for file in self.root.glob("names/*") if re.fullmatch(NAME_PATTERN, file.name)]
        named = {file.name: file.read_text() for file in sorted(files)}
        with suppress(FileNotFoundError):
            named[DEFAULT_MODEL] = self._own_default.read_text()
        return {name: fingerprint for name, fingerprint in named.items() if self.has(fingerprint)}

    def fingerprint(self, name: str) -> str:
        names = self.names()
        if name not in names:
            raise ModelError(
                f"there is no model named {name!r} in {self.root}; "
                f"add it with `wordmover models import FILE --name {name}`",
                field="options.model",
            )
        return names[name]

    def folder(self, fingerprint: str) -> Path:
        return self.root / "tables" / fingerprint

    def has(self, fingerprint: str) -> bool:
        return (self.folder(fingerprint) / "manifest.json").exists()

    def manifest(self, fingerprint: str) -> Manifest:
        fields = json.loads((self.folder(fingerprint) / "manifest.json").read_text())
        if fields["format"] > FORMAT:
            raise ModelError(f"model {fingerprint} was written by a newer wordmover; upgrade this one")
        return Manifest(**fields)

    @contextmanager
    def drafting(self, purpose: str) -> Iterator[Path]:
        """An empty folder to build in, held by one process at a time and removed unless it was moved."""
        from filelock import FileLock

        draft = self.root / "drafts" / purpose
        draft.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(draft.parent / f".{purpose}.lock"):
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def built(self, name: str, build: Callable[[Path], None]) -> Path:
        """A folder that one process builds, once, and that appears whole."""
        folder = self.root / name
        if not folder.exists():
            with self.drafting(name) as draft:
                if not folder.exists():
                    build(draft)
                    draft.rename(folder)
        return folder

    def publish(self, draft: Path, name: str, manifest: Manifest | None = None) -> str:
        """Move a finished draft into place in one step, and return its fingerprint."""
        if manifest:
            (draft / "manifest.json").write_text(json.dumps(asdict(manifest)))
        digest = hashlib.sha256()
        for file in sorted(draft.iterdir()):
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
                if file.suffix != ".json":
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
        fingerprint = digest.hexdigest()[:16]
        if not self.has(fingerprint):
            self.folder(fingerprint).parent.mkdir(exist_ok=True)
            draft.rename(self.folder(fingerprint))
        self.assign(name, fingerprint)
        return fingerprint

    @property
    def _own_default(self) -> Path:
        return self.root / "names" / f".{DEFAULT_MODEL}-{self.scope}"

    def assign(self, name: str, fingerprint: str) -> None:
        """The first default model stands for every database that has none yet."""
        is_a_further_default = name == DEFAULT_MODEL and self.scope and name in self.names()
        pending = self.root / "names" / f".{name}.{os.getpid()}"
        pending.parent.mkdir(exist_ok=True)
        pending.write_text(fingerprint)
        pending.replace(self._own_default if is_a_further_default else pending.with_name(name))
