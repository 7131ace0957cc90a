"""A collection's index in this process, kept up with the database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection

from wordmover_db import collections, segments
from wordmover_db.collections import CollectionRecord
from wordmover_db.database import Database
from wordmover_engine.arrays import from_bytes
from wordmover_engine.collection.segment import Segment
from wordmover_engine.collection.shelf import Shelf
from wordmover_engine.errors import ModelError, NotFound
from wordmover_engine.metrics.batch import Context
from wordmover_engine.prepared import is_current
from wordmover_tasks.running.recent import RecentCache

_HELD = RecentCache(owners=8)


@dataclass
class HeldIndex:
    """Stored segments are merged into shelves of falling size, so that there are few, and a row is seldom merged."""

    main_texts: bool
    revision: int = -1
    shelves: list[Shelf] = field(default_factory=list)
    # For each shelf, the first position and the revision of its stored segments.
    sources: list[list[tuple[int, int]]] = field(default_factory=list)
    # Those that were stored by other rules, and had to be prepared anew.
    outdated: dict[int, Segment] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def update(self, connection: Connection, stored: CollectionRecord, context: Context) -> None:
        listed, kept = list(segments.revisions(connection, stored.name).items()), 0
        while kept < len(self.sources) and listed[: len(self.sources[kept])] == self.sources[kept]:
            listed, kept = listed[len(self.sources[kept]) :], kept + 1
        del self.shelves[kept:], self.sources[kept:]
        self.outdated.clear()
        parts = [self._load(connection, stored.name, first, context) for first, _ in listed]
        while parts and self.shelves and 2 * sum(len(part.positions) for part in parts) >= len(self.shelves[-1]):
            parts, listed = [self.shelves.pop().segment, *parts], self.sources.pop() + listed
        if parts:
            self.shelves.append(Shelf(Segment.joined(parts), context))
            self.sources.append(listed)
        self.revision = stored.revision

    def _load(self, connection: Connection, name: str, first_position: int, context: Context) -> Segment:
        arrays = from_bytes(segments.load(connection, name, first_position))
        segment = Segment.from_arrays(arrays, context)
        if not (is_current(arrays) or self.main_texts):
            self.outdated[first_position] = segment
        return segment.seen_by(self.main_texts)


@contextmanager
def index_of(database: Database, stored: CollectionRecord, context: Context, main_texts: bool) -> Iterator[HeldIndex]:
    """At least as new as the record, and for this thread alone. It holds the `main_texts`, or else the whole rows."""
    if stored.model_fingerprint not in (None, context.model.fingerprint):
        raise ModelError(
            f"collection {stored.name!r} was built with model {stored.model_fingerprint}, and "
            f"{stored.settings['model']!r} is now {context.model.fingerprint}; import the original vectors again"
        )
    owner = database.address, stored.name, stored.created_at
    index = _HELD.get(owner, f"main texts: {main_texts}", lambda: HeldIndex(main_texts))
    with index.lock:
        if index.revision < stored.revision:
            with database.snapshot() as connection:
                if (latest := collections.get(connection, stored.name)).created_at != stored.created_at:
                    raise NotFound(f"collection {stored.name!r} has been deleted")
                index.update(connection, latest, context)
        for shelf in index.shelves:
            shelf.batch.context = context  # A batch may bring another blend.
        yield index
