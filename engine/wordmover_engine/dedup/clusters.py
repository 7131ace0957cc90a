"""Star clusters: in keep order, a row joins the closest kept row that it duplicates, or else is kept.

A row waits until those that cover it are placed, and never joins one that it covers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Array, Bools, Doubles, Longs
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.matching import JudgedPair, is_worth_reading
from wordmover_engine.dedup.members import Members
from wordmover_engine.dedup.windows import Homes, Placement
from wordmover_engine.verdict.verdict import IDENTICAL, VOUCHED, mirrored_reason

# Covering need not be free of circles.
_LONGEST_CHAIN = 16
# The kept rows that a text is tried against if none of its duplicates is kept: those that they joined, and the latest
# of its component.
_MOST_FOLLOWED, _MOST_RECENT = 2, 3


class Settled(NamedTuple):
    """The leading rows, whose clusters are already decided: the row each was kept under, and at what distance."""

    kept: Longs
    distances: Doubles
    # By a reviewer.
    vouched: Bools


class Rows(NamedTuple):
    """Whole components. `order` is that of keeping, with the settled rows first."""

    texts: Array
    components: Array
    times: Doubles
    order: Longs
    settled: Settled


@dataclass
class Outcome:
    """`dropped` places each new row that is a duplicate. `copies` are rows that tell later runs nothing."""

    dropped: dict[int, Placement] = field(default_factory=dict)
    copies: list[int] = field(default_factory=list)
    # How often a duplicate of a kept row plainly differed from another row of its cluster.
    unlike_a_member: int = 0


def form_clusters(corpus: Corpus, rows: Rows, duplicates: Sequence[JudgedPair]) -> Outcome:
    return _Clustering(corpus, rows, duplicates).run()


class _Clustering:
    def __init__(self, corpus: Corpus, rows: Rows, duplicates: Sequence[JudgedPair]) -> None:
        self._corpus, self._rows, self._pairs, self._outcome = corpus, rows, duplicates, Outcome()
        self._text_of, self._component_of = rows.texts.tolist(), rows.components.tolist()
        # For each text, the pairs that would let it go.
        self._duplicates: dict[int, list[JudgedPair]] = defaultdict(list)
        for pair in duplicates:
            if pair.covers <= 0:
                self._duplicates[pair.text].append(pair)
            if pair.covers >= 0 and not corpus.rule.against:
                self._duplicates[pair.earlier].append(pair)
        times, window = rows.times.tolist(), corpus.rule.window_seconds
        self._homes, self._kept_in, self._members = Homes(times, window), Homes(times, window), Members(corpus)
        # For a stored duplicate, its kept row.
        self._followed: dict[int, int] = {}
        self._arriving = set(self._text_of[len(rows.settled.kept) :])

    def run(self) -> Outcome:
        settled = self._rows.settled
        for row in self._fuller_first().tolist():
            text = self._text_of[row]
            if row < len(settled.kept):
                self._settle(row, text, int(settled.kept[row]), float(settled.distances[row]))
            elif home := next(self._homes.of(text, row), None):
                self._outcome.dropped[row] = home
                self._outcome.copies.append(row)
            elif home := self._closest_cluster(text, row):
                self._outcome.dropped[row] = home
                self._homes.add(text, home)
                self._members.add(text, home.kept)
            elif not self._corpus.rule.against:
                self._keep(row)
        return self._outcome

    def _fuller_first(self) -> Longs:
        """The rows by the length of the chain of texts that cover them, and else in their order."""
        covering = [(pair.text, pair.earlier)[:: pair.covers] for pair in self._pairs if pair.covers]
        fuller, lesser = np.array(covering, np.int64).reshape(-1, 2).T
        depths, order = np.zeros(len(self._corpus.texts.groups), np.int64), self._rows.order
        for _ in range(_LONGEST_CHAIN):
            np.maximum.at(depths, lesser, depths[fuller] + 1)
        turns = np.where(order < len(self._rows.settled.kept), -1, depths[self._rows.texts[order]])
        return order[np.argsort(turns, kind="stable")]

    def _keep(self, row: int) -> None:
        self._homes.add(self._text_of[row], home := Placement.of_copy(row))
        self._kept_in.add(self._component_of[row], home)

    def _settle(self, row: int, text: int, kept: int, distance: float) -> None:
        """A stored duplicate's new copies follow it only if a reviewer or today's rule agrees, as rules may change."""
        if kept == row:
            if not self._homes.is_home_for_good(text):
                self._keep(row)
            return
        same = self._text_of[kept] == text
        if not same:
            self._members.add(text, kept)
        if text in self._arriving:
            known = IDENTICAL if same else VOUCHED if self._rows.settled.vouched[row] else None
            verdict = known or self._corpus.judge.verdict(self._text_of[kept], text, read=True)
            if verdict.duplicate and verdict.fuller != "b":
                self._homes.add(text, Placement(kept, distance, verdict.reason, verdict.confidence, verdict.relation))
        else:
            self._followed[text] = kept

    def _closest_cluster(self, text: int, row: int) -> Placement | None:
        if not (pairs := self._duplicates.get(text)):
            return None
        options, followed = [], []
        for pair in sorted(pairs, key=lambda pair: pair.distance):
            other = pair.earlier if pair.text == text else pair.text
            followed += [self._followed[other]] if other in self._followed else []
            for home in self._homes.of(other, row):
                if self._text_of[home.kept] == other:
                    options.append((home.kept, pair))
                else:
                    followed.append(home.kept)
        options.sort(key=lambda option: (option[1].distance, option[0]))
        for kept, pair in options or self._further_options(text, row, followed):
            if pair.covers or not self._members.conflict_with(text, kept):
                reason = pair.reason if pair.text == text else mirrored_reason(pair.reason)
                return Placement(kept, pair.distance, reason, pair.confidence, pair.relation)
            self._outcome.unlike_a_member += 1
        return None

    def _further_options(self, text: int, row: int, followed: list[int]) -> Iterator[tuple[int, JudgedPair]]:
        """Judged here, since only now is it known which rows are kept. Just those that are `followed` may be read."""
        corpus = self._corpus
        followed = [kept for kept in dict.fromkeys(followed) if self._homes.within_window(kept, row)][:_MOST_FOLLOWED]
        recent = (home.kept for home in self._kept_in.of(self._component_of[row], row, latest_first=True))
        for kept in dict.fromkeys([*followed, *islice(recent, _MOST_RECENT)]):
            other = self._text_of[kept]
            [distance] = corpus.distances(np.array([text]), np.array([other])).tolist()
            reaches = corpus.rule.looks_further and kept in followed and not corpus.judge.document(other).short
            if distance <= corpus.max_distance or (reaches and distance < np.inf):
                verdict = corpus.judge.verdict(other, text)
                if kept in followed and is_worth_reading(corpus, verdict):
                    verdict = corpus.judge.verdict(other, text, read=True)
                if verdict.duplicate and verdict.fuller != "b":
                    yield kept, JudgedPair.of(text, other, distance, verdict)
