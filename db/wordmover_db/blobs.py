"""Bytes of any length, stored as numbered pieces under one key."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.schema import Artifact, CollectionSegment

Table = type[Artifact] | type[CollectionSegment]

# Far below what either database takes, and quick to send, so that a lease or a transaction does not run out over one.
PIECE_BYTES = 2**25


def save(connection: Connection, table: Table, blobs: Iterable[tuple[dict[str, Any], bytes]]) -> None:
    """Each under its key."""
    pieces = [
        key | {"piece": piece, "data": memoryview(data)[start : start + PIECE_BYTES]}
        for key, data in blobs
        for piece, start in enumerate(range(0, len(data), PIECE_BYTES))
    ]
    if pieces:
        connection.execute(sql.insert(table), pieces)


def load(connection: Connection, table: Table, **key: Any) -> bytes:
    """All that are under a key or a part of one, joined. One statement reads them, so they are of one moment."""
    query = sql.select(table.data).filter_by(**key).order_by(*table.__table__.primary_key)
    return b"".join(connection.scalars(query.execution_options(binary=True)))
