"""Where output may go. A file appears whole or not at all, and never in place of an input."""

import gzip
import hashlib
import os
import secrets
from collections.abc import Collection, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wordmover.files.formats import FORMATS, ZIPPED, Format, format_named_by
from wordmover.files.scratch import removed_afterwards
from wordmover_engine.errors import InputError

NO_FOLDER = "a folder takes the kept or dropped rows of files that were de-duplicated; name a file such as out.jsonl"


def path_digest(path: str | Path) -> str:
    return hashlib.sha256(os.fsencode(Path(path).resolve())).hexdigest()[:16]


def names_a_folder(path: str | Path) -> bool:
    return Path(path).is_dir() or str(path).endswith(("/", os.sep)) or not (Path(path).suffix or Path(path).exists())


def check_target(path: Path, sources: Collection[str], folder: bool = False) -> None:
    if path_digest(path) in sources:
        raise InputError(f"{path} is an input of this job; write to another {'folder' if folder else 'file'}")
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"cannot write {path}: it is {'no' if folder else 'a'} folder")
    if not folder and not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")


def format_for(path: Path) -> Format:
    named = format_named_by(path.name)
    if named is None or (path.suffix.lower() in ZIPPED and named in ("xlsx", "parquet")):
        raise InputError(f"cannot tell a format from the name {path.name}; end it in .{', .'.join(FORMATS)}")
    return named


@contextmanager
def replacing(path: Path, make_folder: bool = False) -> Iterator[IO[bytes]]:
    target = path.resolve()
    try:
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        with (
            removed_afterwards(target.with_name(f".{secrets.token_hex(6)}.part")) as pending,
            pending.open("xb") as stream,
        ):
            if target.exists():
                pending.chmod(target.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            pending.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def save(path: Path, chunks: Iterable[bytes], make_folder: bool = False) -> None:
    """Zipped, if its name says so."""
    with replacing(path, make_folder) as stream:
        if (ending := path.suffix.lower()) not in ZIPPED:
            stream.writelines(chunks)
            return
        with gzip.GzipFile("", "wb", 4, stream, mtime=0) if ending == ".gz" else zstd.open(stream, "wb") as zipped:
            zipped.writelines(chunks)
