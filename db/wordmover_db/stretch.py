"""A stretch of an ordered list. It is found by a key, so it costs the same anywhere and no decision shifts it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import Query, Row


class Stretch(NamedTuple):
    """From the item with the key `start` on, or those `before` it. With an unknown key, from the beginning."""

    offset: int = 0
    limit: int = 50
    start: Any = None
    before: Any = None

    @property
    def key(self) -> Any:
        return self.start if self.before is None else self.before

    def of(self, connection: Connection, query: Query, order: Sequence[Any], anchor: Sequence[Any] | None) -> list[Row]:
        """`anchor` has the values of the `order` at the key."""
        backwards, place = anchor is not None and self.before is not None, sql.tuple_(*order)
        if anchor is not None:
            query = query.where(place < tuple(anchor) if backwards else place >= tuple(anchor))
        query = query.order_by(*(column.desc() if backwards else column for column in order))
        return list(connection.execute(query.offset(self.offset).limit(self.limit)))[:: -1 if backwards else 1]
