"""Collections: corpora that stay and change. Their rows outlive the jobs that added them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import insert_new
from wordmover_db.jobs import JobRecord
from wordmover_db.results import ResultRow
from wordmover_db.schema import ACTIVE, Collection, CollectionRow, CollectionSegment, Job
from wordmover_engine.errors import InputError, NotFound


@dataclass(frozen=True)
class CollectionRecord:
    """Its `settings` have what every batch must agree in, and what it has learnt from its first:

    options      those of that batch
    main, parts  the column of its main text, and the labels of all that it compared
    dimensions   of the user's own vectors
    columns      the other columns of all its rows
    """

    name: str
    settings: dict[str, Any]
    model_fingerprint: str | None
    size: int
    last_position: int
    holder: str | None
    created_at: datetime
    revision: int

    def check(self, fixed: dict[str, Any]) -> None:
        if differing := [option for option, value in fixed.items() if self.settings[option] != value]:
            described = ", ".join(f"{option}={str(self.settings[option])[:40]}" for option in differing)
            raise InputError(f"collection {self.name!r} was created with {described}; use the same options, or none")


class CollectionSummary(ResultRow):
    __slots__ = ()
    name: str
    size: int
    model_fingerprint: str | None
    created_at: datetime


_BY_NAME = sql.select(Collection.__table__).where(Collection.__table__.c.name == sql.bindparam("name"))


def find(connection: Connection, name: str) -> CollectionRecord | None:
    row = connection.execute(_BY_NAME, {"name": name}).first() if name.isprintable() else None
    return CollectionRecord(**row._asdict()) if row else None


def get(connection: Connection, name: str) -> CollectionRecord:
    found = find(connection, name)
    if found is None:
        raise NotFound(f"there is no collection {name[:64]!r}")
    return found


def summaries(connection: Connection) -> list[CollectionSummary]:
    query = sql.select(Collection.name, Collection.size, Collection.model_fingerprint, Collection.created_at)
    return [CollectionSummary(row._asdict()) for row in connection.execute(query.order_by(Collection.name))]


def lock(connection: Connection, name: str) -> CollectionRecord:
    """So that it is not deleted or changed until the transaction ends."""
    connection.execute(sql.select(Collection.name).filter_by(name=name).with_for_update())
    return get(connection, name)


def _update(connection: Connection, name: str, **values: Any) -> None:
    connection.execute(sql.update(Collection).filter_by(name=name).values(values))


def join(connection: Connection, name: str, fixed: dict[str, Any], learnt: dict[str, Any], parts: list[str]) -> None:
    """Create the collection, or check that a new batch is read as its stored rows were."""
    new = {"settings": fixed | {"parts": parts, "columns": []}, "size": 0, "last_position": 0, "revision": 0}
    insert_new(connection, Collection, name=name, created_at=datetime.now(UTC), **new)
    stored = lock(connection, name)
    stored.check(fixed | {key: learnt[key] for key in {"dimensions"} & learnt.keys() & stored.settings.keys()})
    if learnt.keys() - stored.settings.keys():
        _update(connection, name, settings=learnt | stored.settings)


def record_change(
    connection: Connection, job: JobRecord, more_rows: int, last_position: int, columns: list[str]
) -> None:
    # Locks the job before the collection, as every other transaction does.
    connection.execute(sql.select(Job.id).where(Job.id == job.id).with_for_update())
    now = lock(connection, str(job.collection))
    _update(
        connection,
        now.name,
        size=now.size + more_rows,
        last_position=last_position,
        model_fingerprint=job.model_fingerprint,
        revision=now.revision + 1,
        settings=now.settings | {"columns": list(dict.fromkeys(now.settings["columns"] + columns))},
    )


def delete(connection: Connection, name: str) -> None:
    get(connection, name)
    connection.execute(sql.delete(Collection).where(Collection.name == name))
    if busy := connection.scalar(sql.select(Job.id).where(Job.collection == name, Job.status.in_(ACTIVE)).limit(1)):
        raise InputError(f"job {busy} is changing collection {name!r}; wait for it or cancel it first")
    for model in (CollectionRow, CollectionSegment):
        connection.execute(sql.delete(model).filter_by(collection=name))
