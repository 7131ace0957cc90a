"""Star clusters: in keep order, a row joins the closest kept row that it duplicates, or else is kept.

A row waits until those that cover it are placed, and never joins one that it covers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Longs
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.index import post
from wordmover_engine.dedup.matching import Match
from wordmover_engine.verdict.verdict import DUPLICATE, IDENTICAL, mirrored_reason

# A crowded text is compared with this many kept texts: those that share most with it.
LIKELIEST = 8
# In a larger cluster, only a text that brings a new word is checked against the members.
_SMALL_CLUSTER = 16
# Covering need not be free of circles.
_LONGEST_CHAIN = 16
_ONE_STORY = ("covered", "overlap", "unsure")


class Placement(NamedTuple):
    kept: int
    distance: float
    reason: str
    confidence: float
    relation: str | None

    @classmethod
    def of_copy(cls, kept: int) -> "Placement":
        return cls(kept, 0.0, IDENTICAL.reason, IDENTICAL.confidence, IDENTICAL.relation)


@dataclass
class Outcome:
    """`dropped` places each new row that is a duplicate. `copies` are rows that tell later runs nothing."""

    dropped: dict[int, Placement] = field(default_factory=dict)
    copies: list[int] = field(default_factory=list)
    spared: Counter[str] = field(default_factory=Counter)
    # About how many of the kept rows `story` would drop.
    same_story: int = 0


def form_clusters(corpus: Corpus, matches: Sequence[Match], crowded: Longs) -> Outcome:
    return _Clustering(corpus, matches, crowded).run()


class _Clustering:
    def __init__(self, corpus: Corpus, matches: Sequence[Match], crowded: Longs) -> None:
        self._corpus, self._outcome = corpus, Outcome()
        self._window, self._limit = corpus.rule.window_seconds, corpus.rule.limit(corpus.spread)
        self._text_of, self._times = corpus.text_of.tolist(), corpus.times.tolist()
        self._duplicates: dict[int, list[Match]] = defaultdict(list)
        self._matches = [match for match in matches if match.distance <= self._limit or corpus.rule.looks_further]
        for match in self._matches:
            if match.kind != DUPLICATE:
                self._outcome.spared[match.kind] += 1
                continue
            if match.covers <= 0:
                self._duplicates[match.text].append(match)
            if match.covers >= 0 and not corpus.rule.against:
                self._duplicates[match.earlier].append(match)
        self._crowded = set(crowded.tolist())
        # Where the copies of a text went, by the window in which the kept row lies.
        self._homes: dict[tuple[int, int], list[Placement]] = defaultdict(list)
        self._members: dict[int, list[int]] = defaultdict(list)
        self._member_words: dict[int, set[str]] = defaultdict(set)

        # Any other text is simply kept, which spares the loop most rows.
        self._involved = np.bincount(corpus.text_of[corpus.order], minlength=len(corpus.first_rows)) > 1
        self._involved[[*self._duplicates, *self._crowded]] = True
        settled = corpus.settled.kept
        self._involved[corpus.text_of[np.flatnonzero(settled != np.arange(len(settled)))]] = True
        self._arriving = set(corpus.text_of[len(settled) :].tolist()) if len(settled) else set()
        self._joinable = ~self._involved
        if corpus.rule.against:
            self._joinable[corpus.settled_texts :] = False
        self._postings = corpus.index.empty_postings() if self._crowded else None
        self._posted = 0

    def run(self) -> Outcome:
        corpus, settled = self._corpus, self._corpus.settled
        for row in self._fuller_first(corpus.order[self._involved[corpus.text_of[corpus.order]]]).tolist():
            text, time = self._text_of[row], self._times[row]
            if row < len(settled.kept):
                self._settle(row, text, int(settled.kept[row]), float(settled.distances[row]))
            elif home := next(self._homes_of(text, time), None):
                self._outcome.dropped[row] = home
                self._outcome.copies.append(row)
            elif home := self._closest_cluster(text, time):
                self._outcome.dropped[row] = home
                self._record(text, home)
            elif not corpus.rule.against:
                self._record(text, Placement.of_copy(row))
        self._outcome.same_story = self._same_story()
        return self._outcome

    def _fuller_first(self, rows: Longs) -> Longs:
        """The rows by the length of the chain of texts that cover them, and else in their order."""
        covering = [match for match in self._matches if match.kind == DUPLICATE and match.covers]
        fuller, lesser = np.array([(m.text, m.earlier)[:: m.covers] for m in covering], np.int64).reshape(-1, 2).T
        depths = np.zeros(len(self._involved), np.int64)
        for _ in range(_LONGEST_CHAIN):
            np.maximum.at(depths, lesser, depths[fuller] + 1)
        turns = np.where(rows < len(self._corpus.settled.kept), -1, depths[self._corpus.text_of[rows]])
        return rows[np.argsort(turns, kind="stable")]

    def _same_story(self) -> int:
        corpus, settled, going = self._corpus, len(self._corpus.settled.kept), set()
        for match in self._matches:
            if match.kind in _ONE_STORY:
                goes, stays = (match.earlier, match.text) if match.covers > 0 else (match.text, match.earlier)
                goes, stays = int(corpus.first_rows[goes]), int(corpus.first_rows[stays])
                if goes >= settled and stays not in going and self._in_window(goes, self._times[stays]):
                    going.add(goes)
        return len(going - self._outcome.dropped.keys())

    def _settle(self, row: int, text: int, kept: int, distance: float) -> None:
        """A stored duplicate's new copies follow it only if today's rule agrees: it may have been stored by another."""
        if kept == row:
            if self._window or not self._homes[text, 0]:
                self._record(text, Placement.of_copy(row))
            return
        if self._text_of[kept] != text:
            self._add_member(text, kept)
        if text in self._arriving:
            same = self._text_of[kept] == text
            verdict = IDENTICAL if same else self._corpus.judge.verdict(self._text_of[kept], text, read=True)
            if verdict.duplicate and verdict.fuller != "b":
                home = Placement(kept, distance, verdict.reason, verdict.confidence, verdict.relation)
                self._homes[text, self._slot(self._times[kept])].append(home)

    def _record(self, text: int, home: Placement) -> None:
        self._homes[text, self._slot(self._times[home.kept])].append(home)
        if self._text_of[home.kept] == text:
            self._joinable[text] = True
        else:
            self._add_member(text, home.kept)

    def _add_member(self, text: int, kept: int) -> None:
        if self._must_check(text, kept):
            self._members[kept].append(text)
            self._member_words[kept] |= self._corpus.judge.words(text)

    def _slot(self, time: float) -> int:
        return int(time // self._window) if self._window else 0

    def _in_window(self, row: int, time: float) -> bool:
        return not self._window or abs(self._times[row] - time) <= self._window

    def _homes_of(self, text: int, time: float) -> Iterator[Placement]:
        slot = self._slot(time)
        for near in (slot, slot - 1, slot + 1) if self._window else (0,):
            yield from (home for home in self._homes.get((text, near), ()) if self._in_window(home.kept, time))

    def _kept_rows(self, text: int, time: float) -> list[int]:
        if self._involved[text]:
            return [home.kept for home in self._homes_of(text, time) if self._text_of[home.kept] == text]
        row = int(self._corpus.first_rows[text])
        return [row] if self._in_window(row, time) else []

    def _closest_cluster(self, text: int, time: float) -> Placement | None:
        matches = self._duplicates.get(text, []) + (self._crowd_matches(text) if text in self._crowded else [])
        options = [
            (match.distance, kept, match)
            for match in matches
            for kept in self._kept_rows(match.earlier if match.text == text else match.text, time)
        ]
        for distance, kept, match in sorted(options):
            if match.covers or not self._conflicts_with_members(text, kept):
                reason = match.reason if match.text == text else mirrored_reason(match.reason)
                return Placement(kept, distance, reason, match.confidence, match.relation)
            self._outcome.spared["member"] += 1
        return None

    def _must_check(self, text: int, kept: int) -> bool:
        if self._corpus.rule.against or not self._corpus.rule.guards:
            return False
        small = len(self._members.get(kept, ())) < _SMALL_CLUSTER
        return small or not self._corpus.judge.words(text) <= self._member_words[kept]

    def _conflicts_with_members(self, text: int, kept: int) -> bool:
        """Keeps a vague title from swallowing its specific siblings."""
        return self._must_check(text, kept) and any(
            self._corpus.judge.plainly_differ(member, text) for member in self._members.get(kept, ())
        )

    def _crowd_matches(self, text: int) -> list[Match]:
        corpus = self._corpus
        assert self._postings is not None
        post(corpus.index.bags, self._postings, self._joinable, self._posted, text)
        self._posted = max(self._posted, text)
        likeliest = corpus.index.likeliest(corpus.index.bags, text, self._postings, LIKELIEST)
        distances = corpus.distances(np.full(len(likeliest), text), likeliest)
        near = [pair for pair in zip(likeliest.tolist(), distances.tolist(), strict=True) if pair[1] <= self._limit]
        matches = [Match.of(text, earlier, distance, corpus.judge.verdict(earlier, text)) for earlier, distance in near]
        self._outcome.spared.update(match.kind for match in matches if match.kind != DUPLICATE)
        return [match for match in matches if match.kind == DUPLICATE and match.covers <= 0]
