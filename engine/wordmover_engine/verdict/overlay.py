"""Two long texts laid over each other: the passages that they share, those that were edited, and those added."""

from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from wordmover_engine.verdict.document import Document, Passage

# A shorter passage, such as an answer or a table's cell, takes its meaning from its place.
_MOVABLE_WORDS = 8
_EDITED_SIMILARITY = 0.62
# Beyond this much work, passages that are not equal count as added.
_MOST_COMPARED, _MOST_ALIGNED, _MOST_SOUGHT = 250_000, 10**9, 1000


class Edit(NamedTuple):
    a: Passage
    b: Passage
    similarity: float


class Overlay:
    """Credit lines are left out. `own` is each side's passages that are not shared, in order: edited or added."""

    def __init__(self, a: Document, b: Document) -> None:
        keys = ([passage.exact for passage in text.passages] for text in (a, b))
        blocks = Indel.opcodes(*keys).as_matching_blocks() if len(a.passages) * len(b.passages) <= _MOST_ALIGNED else []
        aligned = [(a.passages[x + step], b.passages[y + step]) for x, y, size in blocks for step in range(size)]
        placed = {passage for pair in aligned for passage in pair}
        movable = [{p.exact: p for p in text.passages if p.size >= _MOVABLE_WORDS} for text in (a, b)]
        moved = [(x, movable[1][key]) for key, x in movable[0].items() if key in movable[1] and x not in placed]
        self.shared = [pair for pair in aligned + moved if not pair[0].credit]
        first, second = (
            [p for p in text.passages if p not in placed and p.exact not in theirs and not p.credit]
            for text, theirs in ((a, movable[1]), (b, movable[0]))
        )
        self.edits = [edit for edit in _edits(first, second) if not _cut_differently(edit, a, b)]
        edited = {passage for edit in self.edits for passage in edit[:2]}
        self.own = _own(first, b, edited), _own(second, a, edited)
        self.added = [p for p in self.own[0] if p not in edited], [p for p in self.own[1] if p not in edited]


def _edits(first: list[Passage], second: list[Passage]) -> list[Edit]:
    """The most similar pairs, each passage in one at most."""
    if not 0 < len(first) * len(second) <= _MOST_COMPARED:
        return []
    keys = ([passage.key for passage in side] for side in (first, second))
    table = process.cdist(*keys, scorer=Indel.normalized_similarity, score_cutoff=_EDITED_SIMILARITY)
    edits, used = [], set[Passage]()
    for x, y in sorted(zip(*table.nonzero(), strict=True), key=lambda cell: -table[cell]):
        if used.isdisjoint((first[x], second[y])) and first[x].exact != second[y].exact:
            edits.append(Edit(first[x], second[y], float(table[x, y])))
            used.update(edits[-1][:2])
    return edits


def _cut_differently(edit: Edit, a: Document, b: Document) -> bool:
    return edit.a.key != edit.b.key and edit.a.key in b.joined and edit.b.key in a.joined


def _own(unshared: list[Passage], other: Document, edited: set[Passage]) -> list[Passage]:
    """Not those that the other text has as part of a longer passage, or as several."""
    if len(unshared) > _MOST_SOUGHT:
        return unshared
    whole = {passage.key for passage in other.passages}
    return [p for p in unshared if p in edited or p.key in whole or p.size < 3 or p.key not in other.joined]
