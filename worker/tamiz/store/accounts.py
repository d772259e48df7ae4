"""People's accounts and programs' keys. Only hashes of their secrets are stored."""

import hashlib
import re
import secrets
from datetime import datetime
from typing import Literal

import msgspec
from argon2 import PasswordHasher
from sqlalchemy import Connection, text

from tamiz.errors import BadRequest, NotFound
from tamiz.roles import AccountRole, Caller, Role
from tamiz.store.database import fetch

Table = Literal["accounts", "api_keys"]
PASSWORD_LENGTHS = range(12, 257)
HASHER = PasswordHasher()
_NOUNS: dict[Table, str] = {"accounts": "account", "api_keys": "key"}
_NAME = re.compile(r"[\w.@+-]{1,64}")


class Holder(msgspec.Struct, frozen=True):
    name: str
    role: str
    created_at: datetime


def digest(secret: str) -> bytes:
    """For secrets that Tamiz draws, which are too long to guess; passwords get Argon2."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def folded(name: str) -> str:
    return name.strip().casefold()


def _password_hash(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise BadRequest(
            f"a password has {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters"
        )
    return HASHER.hash(password.encode(errors="replace"))


def _add(connection: Connection, table: Table, name: str, role: Role, hashed: str | bytes) -> None:
    if not _NAME.fullmatch(name := folded(name)):
        raise BadRequest("a name has 1 to 64 letters, digits or any of _ . @ + -")
    statement = f"INSERT INTO {table} VALUES (:name, :role, :hashed) ON CONFLICT DO NOTHING"
    values = {"name": name, "role": role, "hashed": hashed}
    if not connection.execute(text(statement), values).rowcount:
        raise BadRequest(f"the {_NOUNS[table]} {name} already exists")


def _change(
    connection: Connection, table: Table, statement: str, name: str, **values: object
) -> None:
    changed = connection.execute(
        text(f"{statement} WHERE name = :name"), values | {"name": folded(name)}
    )
    if not changed.rowcount:
        raise NotFound(f"there is no {_NOUNS[table]} {name}")


def add_account(connection: Connection, name: str, role: AccountRole, password: str) -> None:
    _add(connection, "accounts", name, role, _password_hash(password))


def add_key(connection: Connection, name: str, role: Role) -> str:
    key = f"tmz_{secrets.token_urlsafe(32)}"
    _add(connection, "api_keys", name, role, digest(key))
    return key


def set_password(connection: Connection, name: str, password: str) -> None:
    """Also signs the account out everywhere."""
    statement = "UPDATE accounts SET password_hash = :hashed"
    _change(connection, "accounts", statement, name, hashed=_password_hash(password))
    connection.execute(text("DELETE FROM sessions WHERE account = :name"), {"name": folded(name)})


def set_role(connection: Connection, name: str, role: AccountRole) -> None:
    _change(connection, "accounts", "UPDATE accounts SET role = :role", name, role=role)


def set_blur(connection: Connection, name: str, blur: bool) -> None:
    _change(connection, "accounts", "UPDATE accounts SET blur = :blur", name, blur=blur)


def revoke(connection: Connection, table: Table, name: str) -> None:
    _change(connection, table, f"DELETE FROM {table}", name)


def holders(connection: Connection, table: Table) -> list[Holder]:
    return fetch(connection, Holder, f"SELECT name, role, created_at FROM {table} ORDER BY name")


def by_key(connection: Connection, key: str) -> Caller | None:
    query = text("SELECT 'key:' || name, role FROM api_keys WHERE secret_hash = :hashed")
    row = connection.execute(query, {"hashed": digest(key)}).first()
    return Caller(*row) if row else None
