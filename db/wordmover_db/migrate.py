"""Bringing a database up to this release's schema, safely when many processes start at once."""

from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sql

from wordmover_db import sqlite
from wordmover_db.database import Database, DatabaseUnavailable
from wordmover_db.schema import Base
from wordmover_engine.errors import WordmoverError

# Listed here so that an up-to-date database opens without loading Alembic.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007")
VERSION_TABLE = "wordmover_version"
MIGRATIONS = Path(__file__).parent / "migrations"

_ADVISORY_LOCK = 0x776F72646D6F76


def migrate(database: Database) -> None:
    if database.file is None or database.file.exists():
        with database.read() as connection:
            if _is_current(connection, database):
                return
    with ExitStack() as stack:
        if database.file:
            _lock_sqlite(database, database.file, stack)
        connection = stack.enter_context(database.write())
        if not database.file:
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        if not _is_current(connection, database):
            _check_names_are_free(connection, database)
            _upgrade(connection)


def _lock_sqlite(database: Database, file: Path, stack: ExitStack) -> None:
    from filelock import FileLock

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # Changing the journal mode fails at once if another process is at it.
        stack.enter_context(FileLock(f"{file}.lock"))
        file.touch(mode=0o600)
    except OSError as error:
        raise DatabaseUnavailable(f"cannot create the database {file}: {error.strerror}") from None
    with database.read() as connection:
        sqlite.make_shrinkable(connection)
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _is_current(connection: sql.Connection, database: Database) -> bool:
    if not sql.inspect(connection).has_table(VERSION_TABLE):
        return False
    revision = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if revision not in REVISIONS:
        raise WordmoverError(
            f"the database {database.address} was written by a newer wordmover (schema {revision}; "
            f"this one knows {REVISIONS[-1]}). Upgrade wordmover"
        )
    return bool(revision == REVISIONS[-1])


def _check_names_are_free(connection: sql.Connection, database: Database) -> None:
    inspector = sql.inspect(connection)
    tables = {*inspector.get_table_names(), *inspector.get_view_names()}
    if VERSION_TABLE not in tables and (taken := sorted(tables & Base.metadata.tables.keys())):
        schema = (
            "" if database.file else ", or a schema of its own by adding ?options=-csearch_path%3DSCHEMA to the URL"
        )
        raise WordmoverError(
            f"the database {database.address} has a table {taken[0]!r} of another program; "
            f"give wordmover a database of its own{schema}"
        )


def _upgrade(connection: sql.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
