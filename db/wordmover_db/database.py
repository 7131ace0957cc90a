"""Connections and transactions, and inserts at full speed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection, exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from wordmover_db import postgresql, sqlite
from wordmover_db.schema import Base
from wordmover_engine.errors import Unavailable

Query = sql.Select[*tuple[Any, ...]]
Row = sql.Row[*tuple[Any, ...]]

_SQLITE_ROWS_AT_ONCE = 500
_CLOCKS = {"sqlite": sqlite.CLOCK, "postgresql": postgresql.CLOCK}


class DatabaseUnavailable(Unavailable):
    """The database is down, full, locked or read-only."""


class DatabaseRefused(DatabaseUnavailable):
    """It cannot be used until an administrator acts."""


class StatementFailed(DatabaseUnavailable):
    """The database broke off a statement or its connection, and did not say that it is out of order."""


class Database:
    def __init__(self, url: str, session_name: str = "wordmover") -> None:
        self.file: Path | None = None
        if postgresql.URL.fullmatch(url):
            self.engine, self.address = postgresql.engine_for(url, session_name)
        else:
            self.file = sqlite.file_of(url)
            self.engine, self.address = sqlite.engine_for(self.file), str(self.file)
        self._dialect = sqlite if self.file else postgresql
        self._process = os.getpid()

    def read(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement sees all that is committed."""
        return self._transaction(self._dialect.BEGIN_READ)

    def snapshot(self) -> AbstractContextManager[Connection]:
        """A connection that sees the database as it is at its first read, for as long as its reader takes."""
        return self._transaction(self._dialect.BEGIN_SNAPSHOT)

    def write(self) -> AbstractContextManager[Connection]:
        return self._transaction(self._dialect.BEGIN_WRITE)

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[Connection]:
        if self._process != os.getpid():
            self.engine.dispose(close=False)
            self._process = os.getpid()
        connected = False
        try:
            with self.engine.connect() as connection:
                connected = True
                if begin:
                    connection.exec_driver_sql(begin)
                try:
                    yield connection
                    if begin:
                        connection.exec_driver_sql("COMMIT")
                except BaseException:
                    if begin == self._dialect.BEGIN_WRITE:
                        connection.invalidate()  # Closing rolls back, in whatever state the driver was left.
                    raise
        except exc.DBAPIError as error:
            # Later lines may quote a row.
            cause = f"cannot use the database {self.address}: " + str(error.orig).partition("\n")[0]
            if remedy := self._dialect.remedy_for(error.orig):
                raise DatabaseRefused(f"{cause}. {remedy}") from None
            broken = isinstance(error, exc.OperationalError | exc.InterfaceError | exc.InternalError)
            if not connected or self._dialect.is_out_of_order(error.orig):
                raise DatabaseUnavailable(cause) from None
            if broken or error.connection_invalidated or type(error) is exc.DatabaseError:
                raise StatementFailed(cause) from None
            raise

    def close(self) -> None:
        self.engine.dispose()


class _Clock(sql.sql.expression.FunctionElement[float]):
    type = sql.Double()
    inherit_cache = True


@compiles(_Clock)
def _read_clock(_element: _Clock, compiler: SQLCompiler, **_options: Any) -> str:
    return _CLOCKS[compiler.dialect.name]


# The database's time in seconds, so that leases need no agreement between machines.
CLOCK = _Clock()


class OfManyRows(sql.sql.expression.FunctionElement[bool]):
    """A condition that leaves many rows. Else SQLite would take a job for ten rows, and scan it past a better index."""

    inherit_cache = True


@compiles(OfManyRows)
def _of_many_rows(element: OfManyRows, compiler: SQLCompiler, **options: Any) -> str:
    condition = compiler.process(element.clauses, **options)
    return f"likely({condition})" if compiler.dialect.name == "sqlite" else condition


def unindexed(number: Any) -> Any:
    """The same number, for which no planner walks a whole job along an index."""
    return number + sql.literal_column("0")


def insert_new(connection: Connection, model: type[Base], /, **values: Any) -> bool:
    """Insert unless the key exists, and tell whether it did."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects.sqlite import insert
    else:
        from sqlalchemy.dialects.postgresql import insert  # type: ignore[assignment]
    return connection.execute(insert(model).on_conflict_do_nothing().returning(sql.true()), values).first() is not None


def insert_columns(
    connection: Connection, model: type[Base], fixed: Mapping[str, Any], /, **columns: Sequence[Any] | None
) -> None:
    """Insert rows at the driver's full speed. They all have the `fixed` values; a column that is None is empty."""
    # Binding None is SQLite's slowest case by far, so columns that hold nothing else are left out.
    filled = {name: cells for name, cells in columns.items() if cells and any(cell is not None for cell in cells)}
    if not filled:
        return
    names = [model.__table__.columns[name].name for name in (*fixed, *filled)]
    table = f"""{model.__tablename__} ("{'","'.join(names)}")"""
    size = len(next(iter(filled.values())))
    rows = list(zip(*(repeat(value, size) for value in fixed.values()), *filled.values(), strict=True))
    if connection.dialect.name == "sqlite":
        # Many rows to a statement go in twice as fast as one row to each.
        for start in range(0, len(rows), _SQLITE_ROWS_AT_ONCE):
            part = rows[start : start + _SQLITE_ROWS_AT_ONCE]
            values = ",".join([f"({','.join('?' * len(names))})"] * len(part))
            connection.exec_driver_sql(f"INSERT INTO {table} VALUES {values}", tuple(chain.from_iterable(part)))
        return
    import psycopg

    try:
        with connection.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise exc.DBAPIError.instance(None, None, error, psycopg.Error) from None
