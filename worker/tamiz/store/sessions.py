"""Signing in, with a limit on guesses that holds across servers."""

import secrets
from functools import cache
from threading import BoundedSemaphore

from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Engine, text

from tamiz.errors import TooMany
from tamiz.roles import Caller
from tamiz.store import locks
from tamiz.store.accounts import HASHER, digest, folded
from tamiz.store.database import transaction

SESSION_HOURS = 12
GUESS_MINUTES = 15
# Someone who guesses from one address does not lock the account's owner out.
GUESSES_AT_A_NAME_FROM_AN_ADDRESS, GUESSES_FROM_AN_ADDRESS, GUESSES_AT_A_NAME = 5, 50, 50
_HASHING = BoundedSemaphore(2)  # each takes 64 MB
_NOTE_ATTEMPT = f"""
INSERT INTO sign_in_attempts SELECT :name, :address, now() + interval '{GUESS_MINUTES} minutes'
FROM sign_in_attempts WHERE (name_hash = :name OR address = :address) AND expires_at > now()
HAVING count(*) FILTER (WHERE name_hash = :name) < {GUESSES_AT_A_NAME}
AND count(*) FILTER (WHERE address = :address) < {GUESSES_FROM_AN_ADDRESS}
AND count(*) FILTER (WHERE name_hash = :name AND address = :address)
    < {GUESSES_AT_A_NAME_FROM_AN_ADDRESS}
"""
_FORGIVE = "DELETE FROM sign_in_attempts WHERE name_hash = :name AND address = :address"
_OPEN = f"""
INSERT INTO sessions SELECT :secret, name, :is_link, now() + interval '{SESSION_HOURS} hours'
FROM accounts WHERE name = :name AND password_hash = coalesce(:password_hash, password_hash)
FOR SHARE
"""
_FIND = """
SELECT name, role, blur FROM sessions JOIN accounts ON name = account
WHERE secret_hash = :secret AND is_link = :is_link AND expires_at > now()
"""


@cache
def _decoy() -> str:
    """Checked for an unknown name, so that the answer takes as long."""
    return HASHER.hash(secrets.token_bytes())


def _open(
    connection: Connection, name: str, *, is_link: bool = False, password_hash: str | None = None
) -> str | None:
    secret = secrets.token_urlsafe(32)
    values = {"name": name, "is_link": is_link, "password_hash": password_hash}
    opened = connection.execute(text(_OPEN), values | {"secret": digest(secret)})
    return secret if opened.rowcount else None


def sign_in(engine: Engine, name: str, password: str, address: str) -> str | None:
    """A new session's secret, or None if the name or password is wrong."""
    name = folded(name)
    attempt = {"name": digest(name), "address": address}  # people type passwords there, too
    with transaction(engine) as connection:
        locks.take(connection, locks.SIGN_IN)  # counted first, so that guessing in parallel fails
        if not connection.execute(text(_NOTE_ATTEMPT), attempt).rowcount:
            raise TooMany(f"too many wrong passwords: try again in {GUESS_MINUTES} minutes")
        query = text("SELECT password_hash FROM accounts WHERE name = :name")
        known = connection.scalar(query, {"name": name})
    try:
        with _HASHING:
            HASHER.verify(known or _decoy(), password.encode(errors="replace"))
    except VerificationError:
        return None
    with transaction(engine) as connection:
        connection.execute(text(_FORGIVE), attempt)
        return _open(connection, name, password_hash=known)


def _find(connection: Connection, secret: str, *, is_link: bool) -> Caller | None:
    row = connection.execute(text(_FIND), {"secret": digest(secret), "is_link": is_link}).first()
    return Caller(*row) if row else None


def by_cookie(connection: Connection, secret: str) -> Caller | None:
    return _find(connection, secret, is_link=False)


def new_link(connection: Connection, name: str) -> str | None:
    """A secret that signs in whoever has it, for as long as a session lasts."""
    return _open(connection, name, is_link=True)


def follow_link(connection: Connection, secret: str) -> str | None:
    caller = _find(connection, secret, is_link=True)
    return _open(connection, caller.name) if caller else None


def sign_out(connection: Connection, secret: str) -> None:
    connection.execute(
        text("DELETE FROM sessions WHERE secret_hash = :secret"), {"secret": digest(secret)}
    )
