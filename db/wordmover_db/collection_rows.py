"""The rows of a collection: adding a batch, reading some, and editing them."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.collections import CollectionRecord
from wordmover_db.database import CLOCK, Row
from wordmover_db.inputs import among, in_chunks, whole
from wordmover_db.jobs import JobRecord
from wordmover_db.results import renamed
from wordmover_db.schema import Base, Cluster, CollectionRow, InputText, Member
from wordmover_engine.errors import InputError, option

PLACEMENT = ("cluster", "keep", "duplicate_of", "distance", "reason", "relation", "duplicates")

_ROWS = Base.metadata.tables[CollectionRow.__tablename__]
_CARRIED = ("id", "text", "extra", "group_key", "time", "job_id", "record", "vector")
_SHOWN = sql.select(*(_ROWS.c[name] for name in ("position", "id", "text", "extra", "duplicate_of"))).where(
    _ROWS.c.collection == sql.bindparam("name"), _ROWS.c.position.in_(sql.bindparam("positions", expanding=True))
)


class Known(NamedTuple):
    """A batch's rows with known ids: the numbers of those `resent`, and the positions of those `replaced`."""

    resent: list[int]
    replaced: list[int]


def _of_stored_twin(name: str | None, value: Any) -> sql.ScalarSelect[Any]:
    """A value of the stored row with a new row's id. Unlike a join, this never reads the whole collection."""
    return sql.select(value).where(CollectionRow.collection == name, CollectionRow.id == InputText.id).scalar_subquery()


def known_rows(connection: Connection, job_id: str, name: str, replace: bool) -> Known:
    """Unless it may `replace` the stored row, a known id with another text is refused."""
    same = whole(CollectionRow) == whole(InputText)
    for column in ("group_key", "time", "vector") if replace else ():
        same &= getattr(CollectionRow, column).is_not_distinct_from(getattr(InputText, column))
    position, is_same = (_of_stored_twin(name, value) for value in (CollectionRow.position, same))
    query = sql.select(InputText.row_no, InputText.id, position.label("position"), is_same.label("is_same"))
    rows = connection.execute(query.where(InputText.job_id == job_id, position.is_not(None))).all()
    changed = [row for row in rows if not row.is_same]
    if changed and not replace:
        raise InputError(
            f"row {changed[0].row_no}: collection {name!r} already has the id {changed[0].id[:80]!r}, "
            f"with another text; to update it, give {option('replace')}"
        )
    return Known([row.row_no for row in rows if row.is_same], [row.position for row in changed])


def add_batch(connection: Connection, job: JobRecord, last_position: int) -> None:
    """The job's rows that have a member row, after that position."""
    placed = sql.and_(Member.job_id == job.id, Member.row_no == InputText.row_no)
    new = sql.select(
        sql.literal(job.collection),
        InputText.row_no + last_position,
        CLOCK,
        *(getattr(InputText, name) for name in _CARRIED),
        *(getattr(Member, name) for name in PLACEMENT),
    )
    names = ["collection", "position", "added_at", *_CARRIED, *PLACEMENT]
    connection.execute(
        sql.insert(CollectionRow).from_select(names, new.join(Member, placed).where(InputText.job_id == job.id))
    )
    joined = sql.select(-Cluster.kept_row_no, Cluster.duplicates).where(
        Cluster.job_id == job.id, Cluster.kept_row_no < 0
    )
    count_duplicates(connection, str(job.collection), dict(connection.execute(joined).all()))


def answer_resent(connection: Connection, job: JobRecord, last_position: int) -> None:
    """Give the job's rows that were stored already their stored results."""
    position, *placement = (
        _of_stored_twin(job.collection, getattr(CollectionRow, name)) for name in ("position", *PLACEMENT)
    )
    resent = sql.select(InputText.job_id, InputText.row_no, sql.true(), *placement)
    resent = resent.where(InputText.job_id == job.id, position <= last_position)
    connection.execute(sql.insert(Member).from_select(["job_id", "row_no", "resent", *PLACEMENT], resent))


def update_other_columns(connection: Connection, job: JobRecord, resent: Collection[int]) -> None:
    query = sql.select(InputText.id, InputText.extra).filter_by(job_id=job.id)
    if rows := [{"own_id": row.id, "extra": row.extra} for row in among(connection, query, InputText.row_no, resent)]:
        connection.execute(sql.update(_ROWS).filter_by(collection=job.collection, id=sql.bindparam("own_id")), rows)


def count_duplicates(connection: Connection, name: str, more: Mapping[int, int]) -> None:
    """By the positions of kept rows."""
    if counts := [{"kept": kept, "more": count} for kept, count in more.items() if count]:
        kept_row = sql.update(_ROWS).filter_by(collection=name, position=sql.bindparam("kept"))
        connection.execute(kept_row.values(duplicates=_ROWS.c.duplicates + sql.bindparam("more")), counts)


def rows_after(connection: Connection, name: str, position: int, limit: int) -> Sequence[Row]:
    query = sql.select(_ROWS).where(_ROWS.c.collection == name, _ROWS.c.position > position)
    return connection.execute(query.order_by(_ROWS.c.position).limit(limit)).all()


def rows_at(connection: Connection, name: str, positions: Collection[int]) -> dict[int, Row]:
    found = among(connection, sql.select(_ROWS).filter_by(collection=name), _ROWS.c.position, positions)
    return {row.position: row for row in found}


def shown_rows(connection: Connection, name: str, positions: Collection[int]) -> dict[int, Row]:
    """The id, text, other columns and `duplicate_of` of those that still exist."""
    chunks = (connection.execute(_SHOWN, {"name": name, "positions": chunk}).all() for chunk in in_chunks(positions))
    return {row.position: row for chunk in chunks for row in chunk}


def stored_columns(stored: CollectionRecord, fields: Sequence[str]) -> dict[str, str | None]:
    """By the names that they are shown under beside these fields: the text, which is None, and the other columns."""
    own = stored.settings["columns"]
    return {"text": None} | dict(zip(renamed(own, [*fields, "text"]), own, strict=True))


def cells_of(row: Row, columns: Mapping[str, str | None]) -> dict[str, Any]:
    others = json.loads(row.extra) if row.extra else {}
    return {shown: row.text if name is None else others.get(name) for shown, name in columns.items()}


def positions_of(connection: Connection, name: str, ids: Collection[str]) -> list[int]:
    query = sql.select(_ROWS.c.position).filter_by(collection=name)
    return [position for (position,) in among(connection, query, _ROWS.c.id, ids)]


def positions_before(connection: Connection, name: str, seconds: float) -> list[int]:
    """By a row's own time if it has one, and else by when it was added."""
    query = sql.select(_ROWS.c.position).filter_by(collection=name)
    return list(connection.scalars(query.where(sql.func.coalesce(_ROWS.c.time, _ROWS.c.added_at) < seconds)))


def clusters_at(connection: Connection, name: str, positions: Collection[int]) -> dict[int, int]:
    query = sql.select(_ROWS.c.position, _ROWS.c.cluster).filter_by(collection=name)
    return {position: cluster for position, cluster in among(connection, query, _ROWS.c.position, positions)}  # noqa: C416


def duplicates_in(connection: Connection, name: str, clusters: Collection[int], copies: bool) -> list[Row]:
    """`copies` are those that are identical to their kept row."""
    query = sql.select(_ROWS).where(_ROWS.c.collection == name, _ROWS.c.duplicate_of.is_not(None))
    query = query if copies else query.where(_ROWS.c.relation != "identical")
    return sorted(among(connection, query, _ROWS.c.cluster, clusters), key=lambda row: row.position)


def delete(connection: Connection, name: str, positions: Collection[int]) -> None:
    for chunk in in_chunks(positions):
        connection.execute(sql.delete(_ROWS).where(_ROWS.c.collection == name, _ROWS.c.position.in_(chunk)))


def set_placements(connection: Connection, name: str, placements: Mapping[int, Mapping[str, Any]]) -> None:
    if rows := [{"own_position": position, **placement} for position, placement in placements.items()]:
        connection.execute(sql.update(_ROWS).filter_by(collection=name, position=sql.bindparam("own_position")), rows)
