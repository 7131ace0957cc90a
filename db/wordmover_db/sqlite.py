"""What is particular to SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import exc

from wordmover_engine.errors import InputError, WordmoverError

CLOCK = "((julianday('now') - 2440587.5) * 86400)"
BEGIN_READ: str | None = None
BEGIN_SNAPSHOT = "BEGIN"
# It takes the write lock at once, since upgrading a read lock fails unwaited.
BEGIN_WRITE = "BEGIN IMMEDIATE"

_OLDEST = (3, 35)  # For RETURNING.
_BUSY_SECONDS = 120
_OUT_OF_ORDER = ("BUSY", "LOCKED", "READONLY", "IOERR", "FULL", "CANTOPEN", "PROTOCOL")


def file_of(url: str) -> Path:
    try:
        parsed = sql.make_url(url)
    except exc.ArgumentError, ValueError:
        raise InputError("the database URL cannot be parsed") from None
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError("the database URL must be sqlite:///FILE or postgresql://...")
    if parsed.query:
        raise InputError(f"a SQLite URL takes no options; remove {next(iter(parsed.query))[:40]!r} from it")
    return Path(str(parsed.database)).expanduser().absolute()


def engine_for(file: Path) -> sql.Engine:
    if sqlite3.sqlite_version_info < _OLDEST:
        raise WordmoverError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and wordmover needs 3.35; "
            "use a newer Python, or set WORDMOVER_DATABASE_URL to a PostgreSQL database"
        )
    engine = sql.create_engine(
        sql.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _BUSY_SECONDS},
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        max_overflow=-1,
    )

    @sql.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        # Some builds would first overwrite the pages that are about to be cut off.
        connection.execute("PRAGMA secure_delete = FAST")
        connection.execute("PRAGMA journal_size_limit = 67108864")

    return engine


def make_shrinkable(connection: sql.Connection) -> None:
    """So that it hands back the room of deleted rows. A file that was not made so is rewritten."""
    if not connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
        connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")
        connection.exec_driver_sql("VACUUM")


def is_out_of_order(error: Any) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).removeprefix("SQLITE_").startswith(_OUT_OF_ORDER)


def remedy_for(_error: Any) -> str | None:
    return None
