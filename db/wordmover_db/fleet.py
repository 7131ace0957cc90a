"""What all workers have in common: who is alive, the default model that they must share, and the encoders on offer."""

import secrets
import socket
from typing import TypedDict

import sqlalchemy as sql
from sqlalchemy import Connection

from wordmover_db.database import CLOCK, insert_new
from wordmover_db.schema import PreparedEncoder, SharedModel, Worker

_SILENT_SECONDS = 15
_FORGOTTEN_SECONDS = 3600


class WorkerStatus(TypedDict):
    """`models` has the fingerprint of each model that it holds, by name."""

    id: str
    processes: int
    models: dict[str, str]


def new_worker_name() -> str:
    return f"{socket.gethostname()[:32]}-{secrets.token_hex(4)}"


def is_on_this_machine(worker: str) -> bool:
    return worker.rpartition("-")[0] == new_worker_name().rpartition("-")[0]


def report_alive(connection: Connection, worker: str, processes: int, models: dict[str, str]) -> None:
    connection.execute(sql.delete(Worker).where((Worker.id == worker) | (Worker.seen_at < CLOCK - _FORGOTTEN_SECONDS)))
    connection.execute(sql.insert(Worker).values(id=worker, processes=processes, models=models, seen_at=CLOCK))


def report_gone(connection: Connection, worker: str) -> None:
    connection.execute(sql.delete(Worker).where(Worker.id == worker))


def living_workers(connection: Connection) -> list[WorkerStatus]:
    query = sql.select(Worker.id, Worker.processes, Worker.models).where(Worker.seen_at > CLOCK - _SILENT_SECONDS)
    return [
        WorkerStatus(id=row.id, processes=row.processes, models=row.models)
        for row in connection.execute(query.order_by(Worker.id))
    ]


def shared_fingerprint(connection: Connection, name: str) -> str | None:
    return connection.scalar(sql.select(SharedModel.fingerprint).where(SharedModel.name == name))


def shared_archive(connection: Connection, name: str) -> bytes:
    return connection.execute(sql.select(SharedModel.archive).where(SharedModel.name == name)).scalar_one()


def share_model(connection: Connection, name: str, fingerprint: str, archive: bytes) -> None:
    """The first to share a model decides it for everyone."""
    insert_new(connection, SharedModel, name=name, fingerprint=fingerprint, archive=archive)


def prepared_encoders(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(sql.select(PreparedEncoder.name, PreparedEncoder.pinned)).all())


def add_prepared_encoder(connection: Connection, name: str, pinned: str) -> None:
    connection.execute(sql.delete(PreparedEncoder).filter_by(name=name))
    connection.execute(sql.insert(PreparedEncoder).values(name=name, pinned=pinned))
