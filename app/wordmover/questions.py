"""Putting questions to a collection in the caller's own process: reading them, and showing the answers."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from wordmover.backend import Backend
from wordmover.sources import input_from
from wordmover_db import collections
from wordmover_db.collection_rows import cells_of, stored_columns
from wordmover_db.results import ResultRow
from wordmover_engine.errors import InputError
from wordmover_tasks import limits, shared_model
from wordmover_tasks.collection import remembered
from wordmover_tasks.kinds.dedup import DedupOptions
from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.columns import find
from wordmover_tasks.reading.rows import RowReader

if TYPE_CHECKING:
    from wordmover_tasks.collection.asking import Hit
    from wordmover_tasks.preparing import TextColumns


class QuestionKeywords(TypedDict, total=False):
    """For a collection that has groups, times or the user's own vectors. Each holds for all texts of the call."""

    group: Any
    time: Any
    vector: Any


class NearRow(ResultRow):
    """A stored row that a search found. It also has the row's other columns."""

    __slots__ = ()
    id: str
    text: str
    distance: float
    duplicate_of: str | None


class LookupRow(ResultRow):
    """The kept row that a text duplicates. It also has the row's other columns."""

    __slots__ = ()
    id: str
    text: str
    distance: float
    relation: Literal["identical", "same", "covered", "overlap"]
    reason: str


def is_one(texts: Any) -> bool:
    return isinstance(texts, str | Mapping)


class Questions:
    """It loads the engine."""

    def __init__(self, backend: Backend, name: str, texts: Any, given: QuestionKeywords) -> None:
        from wordmover_engine.metrics.batch import Context
        from wordmover_engine.models.model import load_model
        from wordmover_tasks.collection.asking import Asking
        from wordmover_tasks.preparing import Preparer

        database, store = backend.database, backend.settings.models
        with database.read() as connection:
            self._stored = stored = collections.get(connection, name)
        self._options = options = DedupOptions.model_validate(remembered.options_of(stored))
        self._texts, self._given = texts, given
        fingerprint = stored.model_fingerprint
        if not (fingerprint and store.has(fingerprint)):
            fingerprint = shared_model.obtain(database, store, options.model)
        context = Context(load_model(store, fingerprint), options.text_settings(), {}, options.blend, options.encoder)
        preparer = Preparer(options, context, stored.settings.get("dimensions", 0))
        self._asking = Asking(database, stored, preparer, options.rule(), time.time())

    def lookup(self) -> list[LookupRow | None]:
        show = self._showing(LookupRow)
        return [show(hits[0]) if hits else None for rows in self._read() for hits in self._asking.lookup(rows)]

    def search(self, k: int) -> list[list[NearRow]]:
        show = self._showing(NearRow)
        return [list(map(show, hits)) for rows in self._read() for hits in self._asking.search(rows, k)]

    def _showing[Answer: ResultRow](self, kind: type[Answer]) -> Callable[[Hit], Answer]:
        fields = kind.fields()
        columns = stored_columns(self._stored, fields)

        def show(hit: Hit) -> Answer:
            known = hit.row._asdict() | (hit.placement._asdict() if hit.placement else {}) | {"distance": hit.distance}
            return kind({name: known[name] for name in fields} | cells_of(hit.row, columns))

        return show

    def _read(self) -> Iterator[TextColumns]:
        from wordmover_tasks.preparing import TextColumns

        options = self._options
        # Of the stored rows' columns, a question needs only its group and its vector.
        expected = replace(options.expected, id=None, keep_by=None, other_columns=False)
        expected = replace(expected, optional=[*expected.texts, expected.time or ""])
        blocks = input_from([self._texts] if is_one(self._texts) else self._texts, expected).blocks
        reader = RowReader(map(self._with_keywords, blocks), expected)
        remembered.read_as_stored(reader, self._stored)
        for rows in reader:
            if rows.numbers.stop > limits.QUESTIONS + 1:
                raise InputError(f"one call takes at most {limits.QUESTIONS:,} texts; for more, submit a job")
            columns = rows.stored_columns()
            if rows.numbers:
                yield TextColumns._make(columns[name] or [None] * len(rows.numbers) for name in TextColumns._fields)

    def _with_keywords(self, block: Block) -> Block:
        options, added = self._options, dict[str, Any]()
        columns = {"group": options.group_by, "time": options.time_column, "vector": "".join(options.vector_column)}
        for keyword, value in self._given.items():
            if value is not None and not columns.get(keyword):
                raise InputError(f"collection {self._stored.name!r} takes no {keyword}")
            added |= {} if value is None else {str(columns[keyword]): value}
        for keyword in ("group", "vector") if len(block) else ():
            if (column := columns[keyword]) and not find(column, [*block.names, *added]):
                raise InputError(
                    f"collection {self._stored.name!r} needs each text's {keyword}: give it, or {column!r}"
                )
        return Block([record | added for record in block.records]) if added else block
