"""Finding a user by name, and exporting or erasing all that is held on them."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from tamiz.errors import TamizError
from tamiz.store import erasure, locks, rejects
from tamiz.store.database import mappings

_TABLES = ("user_days", "ledger", "items", "outbox")
THEIRS = "user_id = :user_id AND platform = :platform"
_PLATFORMS = " UNION ".join(
    f"SELECT platform FROM {table} WHERE user_id = :user_id" for table in _TABLES[:3]
)
_VERSIONS = f"""
SELECT item_versions.* FROM items JOIN item_versions USING (platform, message_id) WHERE {THEIRS}
"""


class User(NamedTuple):
    platform: str
    user_id: str


def find(connection: Connection, name: str, platforms: Collection[str]) -> User:
    """`name` is `[PLATFORM:]ID`, and an id may itself hold colons.

    `platforms` are those of the settings. They place a user of whom nothing is stored yet.
    """

    def seen_on(user_id: str) -> list[str]:
        return sorted(connection.scalars(text(_PLATFORMS), {"user_id": user_id}))

    platform, _, user_id = name.partition(":")
    if user_id and (platform in platforms or platform in seen_on(user_id)):
        return User(platform, user_id)
    choices = seen_on(name) or sorted(platforms)
    if len(choices) > 1:
        names = " or ".join(repr(f"{platform}:{name}") for platform in choices)
        raise TamizError(f"user {name!r} may be on several platforms: ask for {names}")
    return User(choices[0], name)


def _rejects_naming(connection: Connection, user: User) -> list[rejects.Stored]:
    spellings = {
        user.user_id,
        *(json.dumps(user.user_id, ensure_ascii=flag)[1:-1] for flag in (True, False)),
    }
    condition = """platform = :platform AND EXISTS (
        SELECT FROM unnest(:spellings) AS spelling WHERE position(spelling IN payload) > 0
    ) ORDER BY id"""
    found = rejects.select(
        connection, condition, platform=user.platform, spellings=[s.encode() for s in spellings]
    )
    # Whole, so that erasing user 1 spares the rejects of user 12.
    whole = re.compile(
        rb"(?<![A-Za-z0-9_])(?:%b)(?![A-Za-z0-9_])"
        % b"|".join(re.escape(s.encode()) for s in spellings)
    )
    return [each for each in found if whole.search(each.payload)]


def export(connection: Connection, user: User) -> dict[str, Any]:
    queries = {table: f"SELECT * FROM {table} WHERE {THEIRS}" for table in _TABLES} | {
        "item_versions": _VERSIONS
    }
    held = {
        table: mappings(connection, query, **user._asdict()) for table, query in queries.items()
    }
    return {
        **user._asdict(),
        **held,
        "rejects": [each.readable() for each in _rejects_naming(connection, user)],
    }


def erase(connection: Connection, user: User) -> dict[str, int]:
    """How many rows each table lost."""
    for lock in (locks.RELAY, locks.MESSAGES):  # wait for the events and batches in flight
        locks.take(connection, lock)
    erasure.remember(connection, *user)
    deleted = {
        table: connection.execute(
            text(f"DELETE FROM {table} WHERE {THEIRS}"), user._asdict()
        ).rowcount
        for table in _TABLES
    }
    named = [each.id for each in _rejects_naming(connection, user)]
    rejects.remove(connection, named)
    return deleted | {"rejects": len(named)}
