"""Connections to SQLite and PostgreSQL, and the few things that differ between them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection, exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from wordmover_db.schema import Base
from wordmover_engine.errors import InputError, WordmoverError

Query = sql.Select[*tuple[Any, ...]]
Row = sql.Row[*tuple[Any, ...]]

_SQLITE_BUSY_SECONDS = 120
_SQLITE_ROWS_AT_ONCE = 500
_POSTGRESQL_SNAPSHOT = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0"
)
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "date_part('epoch', statement_timestamp())",
}


class DatabaseUnavailable(WordmoverError):
    """The database is down, full, locked or read-only. Unlike other errors, this one may pass."""


class Database:
    def __init__(self, url: str, session_name: str = "wordmover") -> None:
        try:
            parsed = sql.make_url(url.replace("postgres://", "postgresql://", 1))
        except (exc.ArgumentError, ValueError):
            raise InputError("the database URL cannot be parsed") from None
        if "@" in (parsed.host or ""):
            raise InputError("the database URL has a second @; in a password, write it as %40")
        self.dialect = parsed.get_backend_name()
        self.file: Path | None = None
        if self.dialect == "postgresql":
            self.engine = _postgresql(parsed, session_name)
            self.address = f"postgresql://{parsed.host or ''}/{parsed.database or ''}"
        elif self.dialect == "sqlite" and parsed.database not in (None, "", ":memory:"):
            self.file = Path(str(parsed.database)).expanduser().absolute()
            self.engine, self.address = _sqlite(self.file), str(self.file)
        else:
            raise InputError("the database URL must be sqlite:///FILE or postgresql://...")
        self._process = os.getpid()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone."""
        if self._process != os.getpid():
            self.engine.dispose(close=False)
            self._process = os.getpid()
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            passing = isinstance(error, exc.OperationalError | exc.InterfaceError | exc.InternalError)
            if passing or error.connection_invalidated or type(error) is exc.DatabaseError:
                # Later lines may quote a row.
                cause = str(error.orig).partition("\n")[0]
                raise DatabaseUnavailable(f"cannot use the database {self.address}: {cause}") from None
            raise

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection that sees the database as it is at its first read, for as long as its reader takes."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.file else _POSTGRESQL_SNAPSHOT)
            yield connection  # The pool rolls it back.

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. SQLite's takes the write lock at once, since upgrading a read lock fails unwaited."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else "BEGIN")
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                connection.invalidate()  # Closing rolls back, in whatever state the driver was left.
                raise

    def close(self) -> None:
        self.engine.dispose()


def _sqlite(file: Path) -> sql.Engine:
    engine = sql.create_engine(
        sql.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _SQLITE_BUSY_SECONDS},
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        max_overflow=-1,
    )

    @sql.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA journal_size_limit = 67108864")

    return engine


def _postgresql(url: sql.URL, session_name: str) -> sql.Engine:
    defaults = {"connect_timeout": "5", "keepalives_idle": "20", "tcp_user_timeout": "60000"}
    engine = sql.create_engine(
        url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
        # A plan that was cached while a job had few rows would be a poor one later.
        connect_args={"application_name": session_name, "client_encoding": "utf8", "prepare_threshold": None},
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_pre_ping=True,
        max_overflow=50,
    )

    @sql.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        # A frozen process must not keep its locks.
        connection.execute("SET idle_in_transaction_session_timeout = '25s'")
        # The planner cannot know a new job's size. Taking it for tiny, it would sort all its rows for each page,
        # and join them in quadratic time. A query that needs one lookup for each row says so with a subquery.
        connection.execute("SET jit = off; SET enable_sort = off; SET enable_nestloop = off")
        connection.commit()

    @sql.event.listens_for(engine, "do_execute")
    def execute(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
        """With the option `binary`, bytes do not travel as hexadecimal text."""
        if binary := bool(context.execution_options.get("binary")):
            cursor.execute(statement, parameters, binary=True)
        return binary

    return engine


class _Clock(sql.sql.expression.FunctionElement[float]):
    type = sql.Double()
    inherit_cache = True


@compiles(_Clock)
def _read_clock(_element: _Clock, compiler: SQLCompiler, **_options: Any) -> str:
    return _CLOCKS[compiler.dialect.name]


# The database's time in seconds, so that leases need no agreement between machines.
CLOCK = _Clock()


def insert_new(connection: Connection, model: type[Base], /, **values: Any) -> bool:
    """Insert unless the key exists, and tell whether it did."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects.sqlite import insert
    else:
        from sqlalchemy.dialects.postgresql import insert  # type: ignore[assignment]
    return connection.execute(insert(model).on_conflict_do_nothing().returning(sql.true()), values).first() is not None


def insert_rows(connection: Connection, model: type[Base], rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert tuples in the table's column order, at the driver's full speed."""
    if not rows:
        return
    names = [f'"{column.name}"' for column in model.__table__.columns]
    # Binding None is SQLite's slowest case by far, so columns that hold nothing else are left out.
    used = [at for at, cell in enumerate(rows[0]) if cell is not None or any(row[at] is not None for row in rows)]
    table = f"{model.__tablename__} ({','.join(names[at] for at in used)})"
    rows = list(map(itemgetter(*used), rows)) if len(used) < len(names) else rows
    if connection.dialect.name == "sqlite":
        # Many rows to a statement go in twice as fast as one row to each.
        for start in range(0, len(rows), _SQLITE_ROWS_AT_ONCE):
            part = rows[start : start + _SQLITE_ROWS_AT_ONCE]
            values = ",".join([f"({','.join('?' * len(used))})"] * len(part))
            connection.exec_driver_sql(f"INSERT INTO {table} VALUES {values}", tuple(chain.from_iterable(part)))
        return
    import psycopg

    try:
        with connection.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise exc.DBAPIError.instance(None, None, error, psycopg.Error) from None
