"""The names of columns: the usual ones, and finding one however it is spelled."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from wordmover_engine.errors import InputError

ONE_TEXT, TWO_TEXTS = ("text",), ("text_a", "text_b")
ID_NAMES = ("id", "编号")
# The parts that a record can have, and each one's usual names.
PARTS = {
    "system": ("system", "systemprompt"),
    "tools": ("tools",),
    "history": ("history",),
    "title": ("title", "headline", "标题"),
    "subject": ("subject",),
    "summary": ("summary", "abstract", "description", "摘要", "描述"),
    "instruction": ("instruction", "prompt", "指令"),
    "context": ("context",),
    "input": ("input", "输入"),
    "question": ("question", "问题", "query"),
    "choices": ("choices", "options"),
    "text": ("text", "文本", "content", "内容", "正文", "body", "sentence", "句子"),
    "article": ("article", "story", "文章"),
    "answer": ("answer", "answers", "reply", "response", "completion", "答案", "回答", "回复"),
    "output": ("output", "输出"),
    "chosen": ("chosen",),
    "rejected": ("rejected",),
    "messages": ("messages", "conversations", "conversation"),
    "images": ("images", "image"),
}
_TASK = (
    "system",
    "tools",
    "history",
    "context",
    "input",
    "choices",
    "answer",
    "output",
    "chosen",
    "rejected",
    "images",
)
# The parts that can be a record's main text, in order of preference, and the parts that go with each.
COMPANIONS = {
    "text": ("subject",),
    "question": _TASK,
    "title": ("summary", "article"),
    "instruction": _TASK,
    "messages": _TASK,
    "input": _TASK,
}
MAIN_NAMES = [name for part in COMPANIONS for name in PARTS[part]]
PAIR_NAMES = [
    (f"{stem}{first}", f"{stem}{second}")
    for stem in ("text", "sentence", "question", "query", "title", "文本", "句子", "问题", "标题", "s", "q", "")
    for first, second in ("ab", "12")
    if stem or first == "a"
]
_PART_OF = {name: part for part, names in PARTS.items() for name in names}
_USUAL = {*ID_NAMES, *MAIN_NAMES}
_USUAL_FOR_PAIRS = {*_USUAL, *(name for pair in PAIR_NAMES for name in pair)}
_LONGEST_NAME = 300


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name[:_LONGEST_NAME])).casefold()


@dataclass(frozen=True)
class Expected:
    """What is asked of an input: the columns that the user named, and those of a `bare` text or tuple.

    With `whole_records`, all parts of a record are compared.
    """

    texts: Sequence[str] = ()
    bare: Sequence[str] = ONE_TEXT
    id: str | None = None
    group: str | None = None
    time: str | None = None
    keep_by: str | None = None
    whole_records: bool = False
    vectors: Sequence[str] = ()
    # Those of the named columns that it may lack.
    optional: Collection[str] = ()
    # Whether each row's other columns are stored beside it, and also a main cell that is no plain text.
    other_columns: bool = False
    odd_main_cells: bool = False

    @property
    def pairs(self) -> bool:
        return len(self.bare) > 1

    @property
    def named(self) -> list[str]:
        return [*self.texts, *self.vectors, *filter(None, (self.id, self.group, self.time, self.keep_by))]

    def knows(self, cell: object) -> bool:
        """Whether a cell is a column name that is usual, or that the user gave."""
        if not isinstance(cell, str) or len(cell) > _LONGEST_NAME:
            return False
        return plain(cell) in (_USUAL_FOR_PAIRS if self.pairs else _USUAL) or find(cell, self.named) is not None


def part_of(name: str) -> str:
    """So that a `headline` of one file is compared with the `title` of another."""
    return _PART_OF.get(plain(name), plain(name))


def find(name: str, columns: Sequence[str]) -> str | None:
    return name if name in columns else next((column for column in columns if plain(column) == plain(name)), None)


def listing(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:30]) for column in columns[:12]) + (", …" if len(columns) > 12 else "")


def named(name: str, columns: Sequence[str]) -> str:
    if (found := find(name, columns)) is None:
        raise InputError(f"there is no column {name!r}; the columns are {listing(columns)}")
    return found


def distinct(header: Sequence[str]) -> list[str]:
    """A name for each column, also for those whose header is blank or repeated."""
    names: dict[str, None] = {}
    written = {name.strip() for name in header}
    for number, name in enumerate(map(str.strip, header), 1):
        if not name or name in names:
            name = f"{name or 'column'} {number}"
            while name in written or name in names:
                name += "_"
        names[name] = None
    return list(names)
