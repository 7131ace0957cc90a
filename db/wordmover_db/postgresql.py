"""What is particular to PostgreSQL. No setting outlives its transaction, since a pooler shares the sessions."""

import re
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sql

from wordmover_engine.errors import InputError, WordmoverError

# The password is taken out first: people do not percent-encode it, and libpq's errors quote what it cannot read.
URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/?@]*)(?::(?P<password>[^@]*))?@)?(?P<rest>.*)", re.S)
CLOCK = "date_part('epoch', statement_timestamp())"

# The planner cannot know a new job's size. Taking it for tiny, it would sort all its rows for each page,
# and join them in quadratic time. A query that needs one lookup for each row says so with a subquery.
_PLANNER = "SET LOCAL jit = off; SET LOCAL enable_sort = off; SET LOCAL enable_nestloop = off"
_PATIENCE = "SET LOCAL idle_in_transaction_session_timeout"
BEGIN_READ: str | None = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLANNER}; {_PATIENCE} = 0"
BEGIN_SNAPSHOT = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLANNER}; {_PATIENCE} = 0"
# A frozen process must not keep its locks.
BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLANNER}; {_PATIENCE} = '25s'"

_DEFAULTS = {"connect_timeout": "5", "keepalives_idle": "20", "tcp_user_timeout": "60000"}
# By SQLSTATE: read-only, a full disk, too many connections, a lock not had, starting up.
_OUT_OF_ORDER = ("25006", "53100", "53300", "55P03", "57P03")
_NEEDS_RIGHTS = "Give the role USAGE and CREATE on its schema, as with: GRANT ALL ON SCHEMA public TO role"
_REMEDIES = {"42501": f"{_NEEDS_RIGHTS}; it must also own the tables", "3F000": _NEEDS_RIGHTS}


def _parameters(url: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    parts = URL.fullmatch(url)
    assert parts
    if "@" in parts["rest"].partition("?")[0]:
        raise InputError("the database URL has a second @; in a password, write it as %40")
    try:
        found = conninfo_to_dict(f"postgresql://{parts['rest']}")
    except ProgrammingError as error:
        unknown = re.search(r'invalid URI query parameter: ("\w{1,40}")', str(error))
        problem = (
            f"has the unknown option {unknown[1]}; PostgreSQL's libpq lists its own" if unknown else "cannot be parsed"
        )
        raise InputError(f"the database URL {problem}") from None
    if not re.fullmatch(r"[\d,]*", str(found.get("port", ""))):
        raise InputError("the database URL cannot be parsed: its port is no number")
    return {name: unquote(parts[name]) for name in ("user", "password") if parts[name]} | found


def engine_for(url: str, session_name: str) -> tuple[sql.Engine, str]:
    """With the database's address, which holds no secret."""
    given = _parameters(url)
    address = f"postgresql://{given.get('host', '')}/{given.get('dbname', '')}"
    # A plan that was cached while a job had few rows would be a poor one later.
    own = {"application_name": session_name, "client_encoding": "utf8", "prepare_threshold": None}
    engine = sql.create_engine(
        "postgresql+psycopg://",
        connect_args=_DEFAULTS | given | own,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_pre_ping=True,
        max_overflow=-1,
    )

    @sql.event.listens_for(engine, "connect")
    def check(connection: Any, _record: Any) -> None:
        # SQL_ASCII stores any bytes.
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII", None):
            raise WordmoverError(
                f"the database {address} is in {encoding}, which cannot hold all texts; "
                "use one that is made with: CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0"
            )

    @sql.event.listens_for(engine, "do_execute")
    def execute(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
        """With the option `binary`, bytes do not travel as hexadecimal text."""
        if binary := bool(context.execution_options.get("binary")):
            cursor.execute(statement, parameters, binary=True)
        return binary

    return engine, address


def is_out_of_order(error: Any) -> bool:
    return getattr(error, "sqlstate", None) in _OUT_OF_ORDER


def remedy_for(error: Any) -> str | None:
    """For an error that only an administrator can mend."""
    return _REMEDIES.get(getattr(error, "sqlstate", None) or "")
