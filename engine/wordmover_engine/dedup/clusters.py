"""Star clusters: in keep order, a row joins the closest kept row that it duplicates, or else is kept.

A row waits until those that cover it are placed, and never joins one that it covers.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wordmover_engine.arrays import Longs
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.flood import Flood
from wordmover_engine.dedup.matching import JudgedPair
from wordmover_engine.dedup.members import Members
from wordmover_engine.dedup.windows import Homes, Placement
from wordmover_engine.verdict.verdict import DUPLICATE, IDENTICAL, mirrored_reason

# Covering need not be free of circles.
_LONGEST_CHAIN = 16
_ONE_STORY = ("covered", "overlap", "unsure")


@dataclass
class Outcome:
    """`dropped` places each new row that is a duplicate. `copies` are rows that tell later runs nothing."""

    dropped: dict[int, Placement] = field(default_factory=dict)
    copies: list[int] = field(default_factory=list)
    spared: Counter[str] = field(default_factory=Counter)
    # About how many of the kept rows `story` would drop.
    same_story: int = 0


def form_clusters(corpus: Corpus, pairs: Sequence[JudgedPair], crowded: Longs) -> Outcome:
    return _Clustering(corpus, pairs, crowded).run()


class _Clustering:
    def __init__(self, corpus: Corpus, pairs: Sequence[JudgedPair], crowded: Longs) -> None:
        self._corpus, self._outcome, self._text_of = corpus, Outcome(), corpus.text_of.tolist()
        self._pairs = [pair for pair in pairs if pair.distance <= corpus.max_distance or corpus.rule.looks_further]
        # For each text, the pairs that would let it go.
        self._duplicates: dict[int, list[JudgedPair]] = defaultdict(list)
        for pair in self._pairs:
            if pair.kind != DUPLICATE:
                self._outcome.spared[pair.kind] += 1
                continue
            if pair.covers <= 0:
                self._duplicates[pair.text].append(pair)
            if pair.covers >= 0 and not corpus.rule.against:
                self._duplicates[pair.earlier].append(pair)
        self._crowded = set(crowded.tolist())
        self._homes, self._members = Homes(corpus.times.tolist(), corpus.rule.window_seconds), Members(corpus)

        # Any other text is simply kept, which spares the loop most rows.
        self._involved = np.bincount(corpus.text_of[corpus.order], minlength=len(corpus.first_rows)) > 1
        self._involved[[*self._duplicates, *self._crowded]] = True
        settled = corpus.settled.kept
        self._involved[corpus.text_of[np.flatnonzero(settled != np.arange(len(settled)))]] = True
        self._arriving = set(corpus.text_of[len(settled) :].tolist()) if len(settled) else set()
        self._joinable = ~self._involved
        if corpus.rule.against:
            self._joinable[corpus.settled_texts :] = False
        self._flood = Flood(corpus, self._joinable) if self._crowded else None

    def run(self) -> Outcome:
        corpus, settled = self._corpus, self._corpus.settled
        for row in self._fuller_first(corpus.order[self._involved[corpus.text_of[corpus.order]]]).tolist():
            text = self._text_of[row]
            if row < len(settled.kept):
                self._settle(row, text, int(settled.kept[row]), float(settled.distances[row]))
            elif home := next(self._homes.of(text, row), None):
                self._outcome.dropped[row] = home
                self._outcome.copies.append(row)
            elif home := self._closest_cluster(text, row):
                self._outcome.dropped[row] = home
                self._record(text, home)
            elif not corpus.rule.against:
                self._record(text, Placement.of_copy(row))
        self._outcome.same_story = self._same_story()
        return self._outcome

    def _fuller_first(self, rows: Longs) -> Longs:
        """The rows by the length of the chain of texts that cover them, and else in their order."""
        covering = [pair for pair in self._pairs if pair.kind == DUPLICATE and pair.covers]
        fuller, lesser = np.array([(p.text, p.earlier)[:: p.covers] for p in covering], np.int64).reshape(-1, 2).T
        depths = np.zeros(len(self._involved), np.int64)
        for _ in range(_LONGEST_CHAIN):
            np.maximum.at(depths, lesser, depths[fuller] + 1)
        turns = np.where(rows < len(self._corpus.settled.kept), -1, depths[self._corpus.text_of[rows]])
        return rows[np.argsort(turns, kind="stable")]

    def _same_story(self) -> int:
        corpus, settled, going = self._corpus, len(self._corpus.settled.kept), set()
        for pair in self._pairs:
            if pair.kind in _ONE_STORY:
                goes, stays = (pair.earlier, pair.text) if pair.covers > 0 else (pair.text, pair.earlier)
                goes, stays = int(corpus.first_rows[goes]), int(corpus.first_rows[stays])
                if goes >= settled and stays not in going and self._homes.within_window(goes, stays):
                    going.add(goes)
        return len(going - self._outcome.dropped.keys())

    def _settle(self, row: int, text: int, kept: int, distance: float) -> None:
        """A stored duplicate's new copies follow it only if today's rule agrees: it may have been stored by another."""
        if kept == row:
            if not self._homes.is_home_for_good(text):
                self._record(text, Placement.of_copy(row))
            return
        same = self._text_of[kept] == text
        if not same:
            self._members.add(text, kept)
        if text in self._arriving:
            verdict = IDENTICAL if same else self._corpus.judge.verdict(self._text_of[kept], text, read=True)
            if verdict.duplicate and verdict.fuller != "b":
                self._homes.add(text, Placement(kept, distance, verdict.reason, verdict.confidence, verdict.relation))

    def _record(self, text: int, home: Placement) -> None:
        self._homes.add(text, home)
        if self._text_of[home.kept] == text:
            self._joinable[text] = True
        else:
            self._members.add(text, home.kept)

    def _kept_rows(self, text: int, row: int) -> list[int]:
        """The kept rows with that text which the row could join."""
        if self._involved[text]:
            return [home.kept for home in self._homes.of(text, row) if self._text_of[home.kept] == text]
        only = int(self._corpus.first_rows[text])
        return [only] if self._homes.within_window(only, row) else []

    def _closest_cluster(self, text: int, row: int) -> Placement | None:
        pairs = self._duplicates.get(text, [])
        if self._flood and text in self._crowded:
            found = self._flood.pairs_of(text)
            self._outcome.spared.update(pair.kind for pair in found if pair.kind != DUPLICATE)
            pairs = pairs + [pair for pair in found if pair.kind == DUPLICATE and pair.covers <= 0]
        options = [
            (pair.distance, kept, pair)
            for pair in pairs
            for kept in self._kept_rows(pair.earlier if pair.text == text else pair.text, row)
        ]
        for distance, kept, pair in sorted(options):
            if pair.covers or not self._members.conflict_with(text, kept):
                reason = pair.reason if pair.text == text else mirrored_reason(pair.reason)
                return Placement(kept, distance, reason, pair.confidence, pair.relation)
            self._outcome.spared["member"] += 1
        return None
