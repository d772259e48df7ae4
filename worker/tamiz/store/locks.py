"""Advisory locks, each held until its transaction ends."""

from sqlalchemy import Connection, text

MIGRATION = "tamiz migration"
RELAY = "tamiz relay"
RANKINGS = "tamiz rankings"
"""Shared while one is made, so that it cannot bring back a user who is being erased."""
SIGN_IN = "tamiz sign-in"
MESSAGES = "tamiz messages"
"""Batches and decisions share it. Erasure and retention take it alone, so rows never vanish."""


def _call(connection: Connection, function: str, name: str) -> object:
    return connection.scalar(text(f"SELECT {function}(hashtext(:name))"), {"name": name})


def take(connection: Connection, name: str) -> None:
    _call(connection, "pg_advisory_xact_lock", name)


def share(connection: Connection, name: str) -> None:
    _call(connection, "pg_advisory_xact_lock_shared", name)


def try_to_take(connection: Connection, name: str) -> bool:
    return bool(_call(connection, "pg_try_advisory_xact_lock", name))
