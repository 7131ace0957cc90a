"""Bytes of any length, stored as numbered pieces under one key."""

from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.schema import Artifact, CollectionSegment

Table = type[Artifact] | type[CollectionSegment]

# Far below what either database takes, and quick to send, so that a lease or a transaction does not run out over one.
PIECE_BYTES = 2**25


def save(connection: Connection, table: Table, data: bytes, **key: Any) -> None:
    for piece, start in enumerate(range(0, len(data), PIECE_BYTES)):
        connection.execute(sql.insert(table), key | {"piece": piece, "data": data[start : start + PIECE_BYTES]})


def load(connection: Connection, table: Table, **key: Any) -> bytes:
    """Empty if there is none. One statement reads all pieces, so they are of one moment."""
    query = sql.select(table.data).filter_by(**key).order_by(table.piece)
    return b"".join(connection.scalars(query.execution_options(binary=True)))
