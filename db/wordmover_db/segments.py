"""The arrays of a collection, stored in segments. Each is known by its first position."""

from collections.abc import Mapping

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db import blobs
from wordmover_db.schema import CollectionSegment


def revisions(connection: Connection, name: str) -> dict[int, int]:
    """Of each segment, in order."""
    query = sql.select(CollectionSegment.first_position, CollectionSegment.revision).filter_by(collection=name, piece=0)
    return dict(connection.execute(query.order_by(CollectionSegment.first_position)).all())


def load(connection: Connection, name: str, first_position: int) -> bytes:
    """Empty if there is none."""
    return blobs.load(connection, CollectionSegment, collection=name, first_position=first_position)


def save(connection: Connection, name: str, revision: int, segments: Mapping[int, bytes]) -> None:
    """Each takes the place of the stored one. An empty one only deletes that."""
    for first_position, data in segments.items():
        key = {"collection": name, "first_position": first_position}
        connection.execute(sql.delete(CollectionSegment).filter_by(**key))
        blobs.save(connection, CollectionSegment, [(key | {"revision": revision}, data)])
