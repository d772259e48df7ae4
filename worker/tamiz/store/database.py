"""Connecting, and sending many rows in one statement."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
import sqlalchemy
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from tamiz.errors import TamizError, Unavailable

Row = TypeVar("Row")
_CONNECT_DEFAULTS = {
    "connect_timeout": "10",
    "application_name": "tamiz",
    "client_encoding": "utf8",
    # Without these, a server that vanishes from the network is waited on for hours.
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "tcp_user_timeout": "60000",
}
# Compiling a query would take longer than running it.
_SESSION = "SET LOCAL timezone = 'UTC'; SET LOCAL jit = off"
# Classes of SQLSTATE.
_PASSING = ("08", "25", "40", "53", "55", "57")
_ABOUT_A_ROW = ("22", "23", "54")
# libpq gives no code when it cannot connect.
_REFUSED = re.compile("authentication failed|does not exist|no pg_hba|no password|invalid ")


class BadRow(TamizError):
    """The database refuses a value, and would again."""


def connect(database_url: str, idle_limit_s: float = 30) -> Engine:
    if not database_url:
        raise TamizError(
            "no database is set: set TAMIZ_DATABASE_URL to postgresql://user:password@host/name"
        )
    try:
        url = sqlalchemy.make_url(database_url)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise TamizError("bad setting database_url: give postgresql://user:password@host/name")
    url = url.set(drivername="postgresql+psycopg2", query={**_CONNECT_DEFAULTS, **url.query})
    # The locking in `batch` relies on each statement seeing what others have committed.
    return sqlalchemy.create_engine(
        url,
        hide_parameters=True,
        pool_pre_ping=True,
        isolation_level="READ COMMITTED",
        execution_options={"idle_ms": int(idle_limit_s * 1000)},
    )


def _explained(error: DBAPIError) -> TamizError:
    # Lines after the first can quote a row, and so a user's text; so can a bad value's first.
    cause = "".join(str(error.orig).strip().splitlines()[:1])
    state: str | None = getattr(error.orig, "pgcode", None)
    if state and state.startswith(_ABOUT_A_ROW):
        return BadRow(f"database: a row was refused ({type(error.orig).__name__})")
    passing = state.startswith(_PASSING) if state else not _REFUSED.search(cause)
    return (Unavailable if passing else TamizError)(f"database: {cause}")


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            # A frozen process must not hold its locks against those that took over from it.
            idle_ms = engine.get_execution_options()["idle_ms"]
            connection.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; {_SESSION}"
            )
            yield connection
    except DBAPIError as error:
        raise _explained(error) from None


def mappings(connection: Connection, query: str, **parameters: object) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(sqlalchemy.text(query), parameters).mappings()]


def fetch(connection: Connection, kind: type[Row], query: str, **parameters: object) -> list[Row]:
    """A struct for each row, by the columns' names."""
    return [msgspec.convert(row, kind) for row in mappings(connection, query, **parameters)]


def with_rows(
    connection: Connection, statement: str, rows: Sequence[object]
) -> Sequence[Sequence[Any]]:
    """Run a statement whose `:rows` is a JSON array: one parameter, and no Python per value."""
    if not rows:
        return []
    result = connection.execute(
        sqlalchemy.text(statement), {"rows": msgspec.json.encode(rows).decode()}
    )
    return result.all() if result.returns_rows else []
