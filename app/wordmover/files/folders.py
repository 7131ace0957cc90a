"""Which files of a folder are its corpus: its tables, or else its .txt files, each of which is one text."""

import re
from pathlib import Path
from typing import NamedTuple

from wordmover.files.formats import Format, format_named_by
from wordmover_engine.errors import InputError, option

# What stands beside the shards of a published data set.
_ABOUT_THE_DATA = re.compile(r"(read.?me|licen[cs]e|notice|changelog|copying|citation|\w*sums?|说明)\b", re.I)
_NAMES_SHOWN = 5


class Contents(NamedTuple):
    files: list[Path]
    are_documents: bool
    notes: list[str]


def contents(folder: Path, wanted: Format | None) -> Contents:
    """Hidden files and folders are no part of it, nor are Office's lock files (~$) and Spark's own (_)."""
    found = {
        file: format_named_by(file.name)
        for file in sorted(folder.rglob("*"), key=_natural_order)
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    }
    texts = [file for file, kind in found.items() if kind == "txt"]
    tables = [
        file
        for file, kind in found.items()
        if kind not in (None, "txt")
        and wanted in (None, kind)
        and not any(part.startswith("_") and "=" not in part for part in file.relative_to(folder).parts)
    ]
    # Beside other tables, a .json describes them.
    tables = [file for file in tables if found[file] != "json"] or tables
    own_texts = [file for file in texts if not _ABOUT_THE_DATA.match(file.name)]
    if tables and own_texts and not wanted:
        raise InputError(
            f"it has both tables, such as {tables[0].name!r}, and texts, such as {own_texts[0].name!r}; "
            f"choose with {option('format')}: {found[tables[0]]} or txt"
        )
    files = tables or (texts if wanted in (None, "txt") else [])
    if not files:
        raise InputError(f"the folder has no {f'.{wanted} files' if wanted else 'tables and no .txt files'}")
    chosen = set(files)
    others = [file.relative_to(folder).as_posix() for file in found if file not in chosen]
    more = f" and {len(others) - _NAMES_SHOWN:,} more" * (len(others) > _NAMES_SHOWN)
    return Contents(files, not tables, [f"Not read: {', '.join(others[:_NAMES_SHOWN])}{more}."] * bool(others))


def _natural_order(file: Path) -> list[str]:
    """So that part-2 comes before part-10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(30), part) for part in file.parts]
