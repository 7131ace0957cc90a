"""Choosing the columns that hold the texts and the ids."""

import re
import unicodedata
from collections.abc import Sequence

from wordmover_engine.errors import InputError

# In order of preference. The title comes last: where both exist, the body tells more.
_TEXT_NAMES = [
    (name,)
    for name in re.split(
        r"\s+", "text 文本 content 内容 正文 body sentence 句子 question 问题 query title headline 标题"
    )
]
_PAIR_NAMES = [
    (f"{stem}{first}", f"{stem}{second}")
    for stem in ("text", "sentence", "question", "query", "title", "文本", "句子", "问题", "标题", "s", "q", "")
    for first, second in ("ab", "12")
    if stem or first == "a"
]
_ID_NAMES = ("id", "编号")


def _plain(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name)).casefold()


def is_usual_name(name: str) -> bool:
    return _plain(name) in {*_ID_NAMES, *(usual for names in _TEXT_NAMES + _PAIR_NAMES for usual in names)}


def same_name(first: str, second: str) -> bool:
    return _plain(first) == _plain(second)


def find(name: str, columns: Sequence[str]) -> str | None:
    return name if name in columns else next((column for column in columns if same_name(column, name)), None)


def _listing(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:30]) for column in columns[:12]) + (", …" if len(columns) > 12 else "")


def named(name: str, columns: Sequence[str]) -> str:
    if (found := find(name, columns)) is None:
        raise InputError(f"there is no column {name!r}; the columns are {_listing(columns)}")
    return found


def id_column(wanted: str | None, columns: Sequence[str]) -> str | None:
    return named(wanted, columns) if wanted else next(filter(None, (find(name, columns) for name in _ID_NAMES)), None)


def text_columns(
    wanted: Sequence[str], count: int, columns: Sequence[str], reserved: Sequence[str | None]
) -> list[str]:
    if wanted:
        return [named(name, columns) for name in wanted]
    free = [column for column in columns if column not in reserved]
    for usual in _TEXT_NAMES if count == 1 else _PAIR_NAMES:
        if len(found := [column for name in usual if (column := find(name, free))]) == count:
            return found
    if count == 1 and len(free) == 1:
        return free
    expected = "column 'text'" if count == 1 else "columns 'text_a' and 'text_b'"
    remedy = "--text-column" if count == 1 else "--text-column, given twice"
    raise InputError(f"found no {expected}; the columns are {_listing(columns)}. Choose with {remedy}")
