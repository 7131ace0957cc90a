"""Questions to a collection. They store nothing, and wait for no job."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wordmover_db import collection_rows, collections
from wordmover_db.collections import CollectionRecord
from wordmover_db.database import Database, Row
from wordmover_engine.collection.nearest import nearest_stored
from wordmover_engine.collection.placing import place
from wordmover_engine.collection.recall import recall
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.dedup.windows import Placement
from wordmover_engine.prepared import Prepared
from wordmover_tasks.collection.index import index_of
from wordmover_tasks.preparing import Preparer, TextColumns


class Hit(NamedTuple):
    """A stored row, and for a lookup how the text would stand under it."""

    row: Row
    distance: float
    placement: Placement | None = None


class _Found(NamedTuple):
    position: int
    distance: float
    placement: Placement | None = None


class Asking:
    """A text without a time is of `now`."""

    def __init__(
        self, database: Database, stored: CollectionRecord, preparer: Preparer, rule: Rule, now: float
    ) -> None:
        self._database, self._stored, self._preparer, self._now = database, stored, preparer, now
        self._rule, self._context = replace(rule, in_collection=True), preparer.context

    def lookup(self, texts: TextColumns) -> list[list[Hit]]:
        """For each, the kept row that it would be dropped for, if any. A lone text is compared with the main texts."""
        prepared = self._preparer.for_dedup(self._timed(texts))
        return self._answers(prepared, lambda number, text: self._duplicated(text, not texts.record[number]))

    def search(self, texts: TextColumns, k: int) -> list[list[Hit]]:
        prepared = self._preparer.for_dedup(self._timed(texts).without_records(), "query")
        return self._answers(prepared, lambda _, text: self._nearest(text, k))

    def _timed(self, texts: TextColumns) -> TextColumns:
        return texts._replace(time=[self._now if time is None else time for time in texts.time])

    def _answers(self, texts: Prepared, ask: Callable[[int, Prepared], list[_Found]]) -> list[list[Hit]]:
        count, answers = len(texts.times), dict[int, list[Hit]]()
        while len(answers) < count:
            unanswered = (number for number in range(count) if number not in answers)
            found = {
                number: ask(number, texts.take(np.array([number])) if count > 1 else texts) for number in unanswered
            }
            rows = self._rows({each.position for several in found.values() for each in several})
            for number, several in found.items():
                if all(each.position in rows for each in several):
                    answers[number] = [Hit(rows[each.position], each.distance, each.placement) for each in several]
        return [answers[number] for number in range(count)]

    def _rows(self, positions: set[int]) -> dict[int, Row]:
        """If one was removed a moment ago, its question is asked again."""
        if not positions:
            return {}
        with self._database.read() as connection:
            rows = collection_rows.shown_rows(connection, self._stored.name, positions)
            if len(rows) < len(positions):
                seen, self._stored = self._stored, collections.get(connection, self._stored.name)
                assert self._stored.revision != seen.revision or self._stored.created_at != seen.created_at
        return rows

    def _duplicated(self, text: Prepared, main_texts: bool) -> list[_Found]:
        if not text.identities[0]:
            return []
        with index_of(self._database, self._stored, self._context, main_texts) as index:
            near = recall(index.shelves, [text], self._rule, self._context)
        if near is None:
            return []
        homes = place(near, text, np.zeros(1, np.int64), self._rule, self._context).dropped.values()
        return [_Found(int(near.positions[home.kept]), home.distance, home) for home in homes]

    def _nearest(self, text: Prepared, k: int) -> list[_Found]:
        with index_of(self._database, self._stored, self._context, main_texts=True) as index:
            best = nearest_stored(index.shelves, text, self._rule, k)
        return list(map(_Found, best.texts.tolist(), best.distances.tolist(), strict=True))
