"""Star clusters: in keep order, a row joins the closest kept row that it duplicates, or else is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wordmover_engine.arrays import Longs
from wordmover_engine.dedup.corpus import Corpus
from wordmover_engine.dedup.index import post
from wordmover_engine.dedup.matching import Match
from wordmover_engine.verdict.scorer import SIBLING_CUTOFF

IDENTICAL = "identical text"
# A crowded text is compared with this many kept texts: those that share most with it.
LIKELIEST = 8
# In a larger cluster, only a text that brings a new word is checked against the members.
_SMALL_CLUSTER = 16


class Placement(NamedTuple):
    kept: int
    distance: float
    reason: str
    confidence: float


@dataclass
class Outcome:
    """`dropped` places each new row that is a duplicate. `copies` are rows that tell later runs nothing."""

    dropped: dict[int, Placement] = field(default_factory=dict)
    copies: list[int] = field(default_factory=list)
    spared: Counter[str] = field(default_factory=Counter)


def form_clusters(corpus: Corpus, matches: Sequence[Match], crowded: Longs) -> Outcome:
    return _Clustering(corpus, matches, crowded).run()


class _Clustering:
    def __init__(self, corpus: Corpus, matches: Sequence[Match], crowded: Longs) -> None:
        self._corpus, self._outcome = corpus, Outcome()
        self._window, self._limit = corpus.rule.window_seconds, corpus.rule.limit(corpus.spread)
        self._text_of, self._times = corpus.text_of.tolist(), corpus.times.tolist()
        self._duplicates: dict[int, list[Match]] = defaultdict(list)
        for match in matches:
            if match.distance <= self._limit and match.kind == "duplicate":
                self._duplicates[match.text].append(match)
                self._duplicates[match.earlier].append(match)
            elif match.distance <= self._limit:
                self._outcome.spared[match.kind] += 1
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
        self._joinable = ~self._involved
        if corpus.rule.against:
            self._joinable[corpus.settled_texts :] = False
        self._postings = corpus.index.empty_postings() if self._crowded else None
        self._posted = 0

    def run(self) -> Outcome:
        corpus, settled = self._corpus, self._corpus.settled
        for row in corpus.order[self._involved[corpus.text_of[corpus.order]]].tolist():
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
                self._record(text, Placement(row, 0.0, IDENTICAL, 1.0))
        return self._outcome

    def _settle(self, row: int, text: int, kept: int, distance: float) -> None:
        if kept != row:
            verdict = self._corpus.judge.verdict(self._text_of[kept], text)
            self._record(text, Placement(kept, distance, verdict.reason, verdict.confidence))
        elif self._window or not self._homes[text, 0]:
            self._record(text, Placement(row, 0.0, IDENTICAL, 1.0))

    def _record(self, text: int, home: Placement) -> None:
        self._homes[text, self._slot(self._times[home.kept])].append(home)
        if self._text_of[home.kept] == text:
            self._joinable[text] = True
        elif self._must_check(text, home.kept):
            self._members[home.kept].append(text)
            self._member_words[home.kept] |= self._corpus.judge.stems(text)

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
            if not self._conflicts_with_members(text, kept):
                told = match if match.text == text else self._corpus.judge.verdict(match.text, text)
                return Placement(kept, distance, told.reason, match.confidence)
            self._outcome.spared["member"] += 1
        return None

    def _must_check(self, text: int, kept: int) -> bool:
        if self._corpus.rule.against or not self._corpus.rule.guards:
            return False
        small = len(self._members.get(kept, ())) < _SMALL_CLUSTER
        return small or not self._corpus.judge.stems(text) <= self._member_words[kept]

    def _conflicts_with_members(self, text: int, kept: int) -> bool:
        """Keeps a vague title from swallowing its specific siblings."""
        return self._must_check(text, kept) and not all(
            self._corpus.judge.verdict(member, text, cutoff=SIBLING_CUTOFF).duplicate
            for member in self._members.get(kept, ())
        )

    def _crowd_matches(self, text: int) -> list[Match]:
        corpus = self._corpus
        assert self._postings is not None
        post(corpus.index.bags, self._postings, self._joinable, self._posted, text)
        self._posted = max(self._posted, text)
        likeliest = corpus.index.likeliest(corpus.index.bags, text, self._postings, LIKELIEST)
        distances = corpus.distances(np.full(len(likeliest), text), likeliest)
        near = [pair for pair in zip(likeliest.tolist(), distances.tolist(), strict=True) if pair[1] <= self._limit]
        verdicts = [corpus.judge.verdict(earlier, text) for earlier, _ in near]
        siblings = sum(verdict.confidence < SIBLING_CUTOFF for verdict in verdicts)
        matches = []
        for (earlier, distance), verdict in zip(near, verdicts, strict=True):
            if verdict.duplicate and siblings:
                verdict = corpus.judge.verdict(earlier, text, siblings)
            if verdict.duplicate:
                matches.append(Match(text, earlier, distance, verdict.kind, verdict.confidence, verdict.reason))
            else:
                self._outcome.spared[verdict.kind] += 1
        return matches
