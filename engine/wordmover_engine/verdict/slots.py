"""Texts from one template, with another ordinary word in a slot."""

from collections import Counter
from itertools import product

from wordmover_engine.verdict.alignment import Alignment, Conflict, Leftover, same_place, spellings

_SLOT_WORDS, _BOTH_SLOTS_WORDS, _SLOT_WEIGHT = 2, 5, 4.5
_UNRELATED_DISTANCE = 0.8
_OPENING_WORDS = 25


def refilled_slot(pair: Alignment) -> Conflict | None:
    """One text is the other with an unrelated word put in a slot. However much they share, that word is the news.

    If they differ elsewhere too, it may be a rewording, and only a thing in the slot counts.
    """
    first, second = ({(left.after, left.before) for left in side} for side in pair.new)
    if not (first <= second or second <= first):
        return None
    for slot in sorted(first & second):
        rows, columns = ([at for at, left in enumerate(side) if (left.after, left.before) == slot] for side in pair.new)
        sides = [pair.new[0][at] for at in rows], [pair.new[1][at] for at in columns]
        if (
            min(len(rows), len(columns)) <= _SLOT_WORDS
            and len(rows) + len(columns) <= _BOTH_SLOTS_WORDS
            and all(any(left.word.weight > _SLOT_WEIGHT for left in side) for side in sides)
            and (len(first | second) == 1 or all(x.word.noun or x.word.text.isascii() for side in sides for x in side))
            and all(pair.distances[row][column] > _UNRELATED_DISTANCE for row, column in product(rows, columns))
        ):
            return Conflict("wording", *map(spellings, sides))
    return None


def replaced_subject(pair: Alignment) -> Conflict | None:
    """Each of two long texts opens with a word that it repeats and the other never uses. A reprint's edits scatter."""
    for x, y in product(*map(_subjects, pair.new)):
        if same_place(x, y):
            return Conflict("wording", [x.word.text], [y.word.text])
    return None


def _subjects(side: list[Leftover]) -> list[Leftover]:
    counts = Counter(left.word.stem for left in side)
    opening = (left for left in side if left.position < _OPENING_WORDS)
    return [left for left in opening if counts[left.word.stem] > 1 and left.word.weight > _SLOT_WEIGHT]
