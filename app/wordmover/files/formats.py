"""The formats of files, and the endings that name them."""

from pathlib import Path
from typing import Literal, get_args

Format = Literal["txt", "csv", "tsv", "json", "jsonl", "xlsx", "parquet"]
FORMATS: tuple[Format, ...] = get_args(Format)
# The format of a folder in which each .txt file is one text.
DOCUMENTS = "documents"
ZIPPED = (".gz", ".zst", ".zstd")

_SUFFIXES: dict[str, Format] = {**{f".{name}": name for name in FORMATS}, ".ndjson": "jsonl", ".tab": "tsv"}


def format_named_by(name: str) -> Format | None:
    path = Path(name.lower())
    return _SUFFIXES.get(Path(path.stem).suffix if path.suffix in ZIPPED else path.suffix)
