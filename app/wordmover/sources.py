"""Whatever a caller holds its rows in, as records."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wordmover.files.reading import DataFile, read_words
from wordmover_engine.errors import InputError
from wordmover_tasks.options import Options, parse

# An iterable of texts, tuples or mappings; a pandas or Polars frame; a path; or a DataFile.
Source = Iterable[Any] | os.PathLike[str] | DataFile

_COLUMN_OPTIONS = ("id_column", "group_by", "time_column")
_FRAME_ROWS = 10_000


def as_file(source: Source | None) -> DataFile | None:
    if isinstance(source, str | os.PathLike):
        return DataFile(source if source == "-" else Path(source))
    return source if isinstance(source, DataFile) else None


def named_columns(options: object) -> list[str]:
    return [
        *getattr(options, "text_columns", ()),
        *filter(None, (getattr(options, name, None) for name in _COLUMN_OPTIONS)),
    ]


def records_of(source: Any, wanted: Sequence[str] = (), pairs: bool = False) -> Iterable[Any]:
    if file := as_file(source):
        return file.records(wanted, pairs)
    if hasattr(source, "iter_rows"):  # Polars
        return source.iter_rows(named=True)  # type: ignore[no-any-return]
    if hasattr(source, "iloc"):  # pandas
        return _pandas_records(source.to_frame("text") if source.ndim == 1 else source)
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"rows cannot be read from a {type(source).__name__}; give a list, another iterable, a frame or a path"
        )
    return source


def _pandas_records(frame: Any) -> Iterator[dict[str, Any]]:
    if any(frame.index.names):
        frame = frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))
    for start in range(0, len(frame), _FRAME_ROWS):
        part = frame.iloc[start : start + _FRAME_ROWS].rename(columns=str)
        yield from part.astype(object).where(part.notna(), None).to_dict("records")


def options_from(declared: type[Options], given: Mapping[str, Any]) -> Options:
    """Here, unlike over HTTP, a list of words may be a file."""
    files = {
        name: read_words(Path(value))
        for name, value in given.items()
        if name in ("stopwords", "user_dict")
        and isinstance(value, str | os.PathLike)
        and value not in ("none", "default")
    }
    return parse(declared, {**given, **files})
