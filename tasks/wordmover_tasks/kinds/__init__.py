"""The kinds of jobs. Each is the value KIND of the module of its name, from which its command and its route follow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordmover_tasks.kinds.kind import JobKind

# Listed here, so that `wordmover --help` loads none of them.
PURPOSES = {
    "score": "Score pairs: columns text_a, text_b and optionally id.",
    "dedup": "Find the duplicates in a file. Several files, or a folder of them, are one corpus.",
    "search": "Find the nearest texts of a corpus for each query.",
    "leaks": "Find the test items that occur in a training corpus.",
    "matrix": "Score all pairs of a small corpus.",
    "align": "Match the sentences or paragraphs of pairs of long texts.",
}
# They take no file: the handle of a collection or of one of its batches submits them.
EDITS = ("removal", "review")


def kind_named(name: str) -> JobKind[Any]:
    if name not in (*PURPOSES, *EDITS):
        raise LookupError(name)
    kind: JobKind[Any] = import_module(f"{__name__}.{name}").KIND
    return kind


def all_kinds() -> list[JobKind[Any]]:
    return list(map(kind_named, PURPOSES))
