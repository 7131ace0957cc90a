"""The test items of a leak check, and what some rows of the corpus hold of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools
from wordmover_engine.leaks.letters import Letters, letters_of, span_in
from wordmover_engine.leaks.runs import Runs, runs_in
from wordmover_engine.leaks.seeds import SEED, seeds_of
from wordmover_engine.records import fields_of
from wordmover_engine.text.splitting import key_of

# An item with fewer letters and words than these could be a stock phrase. It leaks only if it equals a row.
LEAST_LETTERS, _LEAST_WORDS = 44, 13
# In letters: runs that lie further apart in a row are separate passages.
_ONE_PASSAGE = 60


class Equal(NamedTuple):
    """An item that equals a row, or one `part` of a record."""

    row: int
    item: int
    part: str


class Rows:
    """Some rows of the corpus. The fields of a record count as lines of one text."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.records = {
            row: [each.value for each in fields] for row, fields in enumerate(map(fields_of, texts)) if fields
        }
        self.texts = list(texts)
        for row, parts in self.records.items():
            self.texts[row] = "\n".join(parts)
        self.letters = letters_of(self.texts)

    def passage(self, runs: Runs) -> str:
        """What holds one item's runs in one row, without those that only repeat others."""
        row, ends = int(runs.row[0]), np.maximum.accumulate(runs.start + runs.length)
        runs = runs.take(ends > np.append(-1, ends[:-1]))
        starts, spans = runs.at - self.letters.starts[row], list[list[int]]()
        for start, stop in sorted(zip(starts.tolist(), (starts + runs.length).tolist(), strict=True)):
            if spans and start - spans[-1][1] <= _ONE_PASSAGE:
                spans[-1][1] = max(stop, spans[-1][1])
            else:
                spans.append([start, stop])
        return " … ".join(self.texts[row][slice(*span_in(self.texts[row], *span))] for span in spans)


class Items:
    """Copies are one item. `item_of` has the number of each given text's."""

    def __init__(self, texts: Sequence[str]) -> None:
        given, numbers, firsts = Rows(texts), dict[bytes | str, int](), list[int]()
        self.item_of: list[int] = []
        for row, text in enumerate(given.texts):
            letters = given.letters.of(row)
            key = letters if _is_long(text, letters) else key_of(text)
            self.item_of.append(numbers.setdefault(key, len(numbers)))
            firsts += [row] * (len(numbers) > len(firsts))
        self._keys, self.letters = list(numbers), letters_of([given.texts[row] for row in firsts])
        self.lengths = np.diff(self.letters.starts)
        self.is_long: Bools = np.array([isinstance(key, bytes) for key in self._keys], np.bool_)
        self.seeds = seeds_of(self.letters, self.is_long)

    @cached_property
    def _by_letters(self) -> dict[bytes, list[int]]:
        found = defaultdict(list)
        for item in np.flatnonzero(self.lengths).tolist():
            found[self.letters.of(item)].append(item)
        return dict(found)

    def runs_in(self, rows: Rows) -> Runs:
        return runs_in(rows.letters, self.letters, self.seeds)

    def with_enough(self, runs: Runs, least_share: float) -> Array:
        """The rows that may hold an item."""
        _, firsts, pair_of = np.unique((runs.row << 32) + runs.item, return_index=True, return_inverse=True)
        needed = np.minimum(LEAST_LETTERS, least_share * self.lengths[runs.item[firsts]])
        rows: Array = runs.row[firsts][np.bincount(pair_of, runs.length) >= needed]
        return rows

    def equal_to(self, rows: Rows) -> list[Equal]:
        """A field as short as `yes` says nothing of its record."""
        found = [Equal(row, item, rows.texts[row]) for row, item in self._equal(rows.texts, rows.letters, 1)]
        fields = [(row, part) for row, parts in rows.records.items() for part in parts]
        parts = [part for _, part in fields]
        return found + [
            Equal(fields[at][0], item, parts[at]) for at, item in self._equal(parts, letters_of(parts), SEED)
        ]

    def _equal(self, texts: Sequence[str], letters: Letters, least: int) -> Iterator[tuple[int, int]]:
        """In a short text, signs and decimal points count too."""
        lengths: Array = np.diff(letters.starts)
        for text in np.flatnonzero((lengths >= least) & np.isin(lengths, self.lengths)).tolist():
            for item in self._by_letters.get(letters.of(text), ()):
                if self.is_long[item] or key_of(texts[text]) == self._keys[item]:
                    yield text, item


def _is_long(text: str, letters: bytes) -> bool:
    return len(letters) >= LEAST_LETTERS or (len(letters) >= 2 * SEED and len(text.split()) >= _LEAST_WORDS)
