"""Connecting, and sending many rows in one statement."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import sqlalchemy
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from tamiz.errors import TamizError

_CONNECT_DEFAULTS = {
    "connect_timeout": "10",
    "application_name": "tamiz",
    "client_encoding": "utf8",
}


def connect(database_url: str) -> Engine:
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
        url, hide_parameters=True, pool_pre_ping=True, isolation_level="READ COMMITTED"
    )


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except DBAPIError as error:
        # Lines after the first can quote a row, and so a user's text.
        raise TamizError(f"database: {str(error.orig).strip().splitlines()[0]}") from None


def with_rows(
    connection: Connection, statement: str, rows: Sequence[object]
) -> Sequence[Sequence[Any]]:
    """Run a statement whose `:rows` is a JSON array: one parameter, and no Python per value."""
    result = connection.execute(
        sqlalchemy.text(statement), {"rows": msgspec.json.encode(rows).decode()}
    )
    return result.all() if result.returns_rows else []
