"""Two texts side by side: the passages in which they differ, and within those the words and symbols."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from wordmover_engine.reports import PassageMatch
from wordmover_engine.text.cleaning import is_code
from wordmover_engine.text.normalise import HAN, fold
from wordmover_engine.text.splitting import size_of, split

# With the space that follows it.
_UNIT = re.compile(rf"\s*(?:\d+(?:\.\d+)?|[^\W\d{HAN}]+|\S)\s*")
# In words.
_SHORT = 40
# Matching takes the product of two lengths.
_MOST_MATCHED = 20_000
# Passages that share less are unrelated, and what they do share is chance.
_LEAST_SHARED = 0.35
# Beyond this WMD, a passage's nearest on the other side is no counterpart.
_FARTHEST = 0.9
_folded = lru_cache(maxsize=50_000)(fold)


class Run(NamedTuple):
    text: str
    differs: bool = False


class Stretch(NamedTuple):
    """What stands on each side. `equal` counts its passages if they are the same on both."""

    left: list[Run]
    right: list[Run]
    equal: int = 0
    distance: float | None = None


def is_short(*texts: str) -> bool:
    return all(size_of(text[: 10 * _SHORT]) <= _SHORT for text in texts)


def keeps_its_lines(text: str) -> bool:
    """Long prose is wrapped anew."""
    return is_short(text) or is_code(text[:5000])


def _matching(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int, int]]:
    """Where each common run starts on both sides, and its length. The last is empty, and stands at the ends."""
    if len(left) * len(right) > _MOST_MATCHED**2:
        return [(len(left), len(right), 0)]
    numbers: dict[str, int] = {}
    sides = ([numbers.setdefault(key, len(numbers)) for key in side] for side in (left, right))
    return [(block.a, block.b, block.size) for block in Indel.opcodes(*sides).as_matching_blocks()]


def _runs(units: list[str], shared: set[int]) -> Iterator[Run]:
    for differs, run in groupby(enumerate(units), lambda unit: unit[0] not in shared):
        text = "".join(unit for _, unit in run)
        marked = text.rstrip() if differs else text
        yield from (each for each in (Run(marked, differs), Run(text[len(marked) :])) if each.text)


def marked(left: str, right: str, key: Callable[[str], str] = _folded, least_shared: float = 0) -> Stretch:
    sides = _UNIT.findall(left), _UNIT.findall(right)
    blocks = _matching(*([key(unit.strip()) for unit in units] for units in sides))
    if sum(size for *_, size in blocks) < least_shared * min(map(len, sides)):
        blocks = []
    shared = ({at for block in blocks for at in range(block[side], block[side] + block[2])} for side in (0, 1))
    left_runs, right_runs = (list(_runs(*side)) for side in zip(sides, shared, strict=True))
    return Stretch(left_runs, right_runs)


def _key_of(passage: str) -> str:
    return "".join(fold(passage).split())


def _passages(text: str) -> list[str]:
    """Together they are the whole text."""
    starts = [start for start, _ in split(text, "sentence")][1:]
    return (
        text.splitlines(keepends=True)
        if is_code(text[:5000])
        else [text[a:b] for a, b in pairwise([0, *starts, len(text)])]
    )


def _equal(passages: Sequence[str]) -> Stretch:
    return Stretch([Run("".join(passages))], [], len(passages))


def between(left: str, right: str) -> list[Stretch]:
    """Where nothing else differs, case and the form of characters are marked: they may be why a pair was spared."""
    found = _between(left, right, _folded, _key_of)
    has_marks = any(run.differs for stretch in found for run in (*stretch.left, *stretch.right))
    return found if has_marks or left == right else _between(left, right, str, lambda text: "".join(text.split()))


def _between(left: str, right: str, of_unit: Callable[[str], str], of_passage: Callable[[str], str]) -> list[Stretch]:
    if is_short(left, right):
        return [marked(left, right, of_unit)]
    first, second = _passages(left), _passages(right)
    stretches, at, other_at = [], 0, 0
    for start, other_start, size in _matching(list(map(of_passage, first)), list(map(of_passage, second))):
        if (at, other_at) != (start, other_start):
            stretches.append(
                marked("".join(first[at:start]), "".join(second[other_at:other_start]), of_unit, _LEAST_SHARED)
            )
        stretches += [_equal(first[start : start + size])] * bool(size)
        at, other_at = start + size, other_start + size
    return stretches


def matched(passages: Sequence[PassageMatch], by_wmd: bool = True) -> list[Stretch]:
    """In the order of the first text. A passage of the second without a counterpart follows the one before it."""
    rows: list[tuple[int, str, str, float | None]] = []
    partner_at = -1
    for each in passages:
        has_partner = each["mutual"] and not (by_wmd and (each["distance"] or 0) > _FARTHEST)
        if each["side"] == "a":
            counterpart = (str(each["match_text"]), each["distance"]) if has_partner else ("", None)
            rows.append((each["start"], each["text"], *counterpart))
        elif has_partner:
            partner_at = each["match_start"] or 0
        else:
            rows.append((partner_at, "", each["text"], None))
    rows.sort(key=lambda row: row[0])

    def kind_of(row: tuple[int, str, str, float | None]) -> str:
        return "alone" if row[3] is None else "equal" if _key_of(row[1]) == _key_of(row[2]) else "changed"

    stretches = []
    for kind, group in groupby(rows, kind_of):
        _, lefts, rights, distances = zip(*group, strict=True)
        if kind == "changed":
            stretches += [marked(*pair)._replace(distance=d) for *pair, d in zip(lefts, rights, distances, strict=True)]
        elif kind == "equal":
            stretches.append(_equal([f"{text} " for text in lefts]))
        else:
            left, right = ([Run(" ".join(filter(None, side)), True)] * any(side) for side in (lefts, rights))
            stretches.append(Stretch(left, right))
    return stretches


def parted(runs: Sequence[Run], size: int) -> tuple[list[Run], list[Run]]:
    """The first `size` characters and the rest, unless that would be little."""
    head, rest, room = [], [], size
    if sum(len(run.text) for run in runs) < 1.5 * size:
        return list(runs), []
    for text, differs in runs:
        cut = max(text.find(" ", room, room + 20), room) if room > 0 else 0
        head += [Run(text[:cut], differs)] * bool(text[:cut])
        rest += [Run(text[cut:], differs)] * bool(text[cut:])
        room -= len(text)
    return head, rest


def around(passage: str, source: str, reach: int = 160) -> tuple[str, str, str, str]:
    """Of the source: its far start, what stands just before and after the passage, and its far end."""
    start = source.index(passage)
    stop = start + len(passage)
    first, last = max(start - reach, 0), stop + reach
    first, last = (
        first and max(source.find(" ", first, first + 20), first),
        max(source.find(" ", last, last + 20), last),
    )
    return source[:first], source[first:start], source[stop:last], source[last:]
