"""Finding a user by name, and exporting or erasing all that is held on them."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from tamiz.errors import BadRequest
from tamiz.store import erasure, locks, rejects
from tamiz.store.database import mappings

_TABLES = ("user_days", "ledger", "items", "outbox", "review_days")
THEIRS = "user_id = :user_id AND platform = :platform"
# Only an edit to a forgotten message leaves no day, and only after retention has set a horizon.
_PLATFORMS = """
SELECT platform FROM user_days WHERE user_id = :user_id
UNION SELECT platform FROM ledger_horizons AS known WHERE EXISTS (
    SELECT FROM items WHERE (user_id, platform) = (:user_id, known.platform) OFFSET 0
)
"""
_VERSIONS = f"""
SELECT item_versions.* FROM items JOIN item_versions USING (platform, message_id) WHERE {THEIRS}
"""
_DECIDED = f"""
SELECT message_id, at, action, note FROM decided JOIN decisions ON id = decision WHERE {THEIRS}
"""
_FORGET = f"""
WITH blanked AS (
    UPDATE decided SET message_id = NULL, user_id = NULL, text_hash = NULL WHERE {THEIRS}
    RETURNING decision
), notes AS (
    UPDATE decisions SET note = NULL WHERE note IS NOT NULL AND id IN (SELECT * FROM blanked)
), shown AS (DELETE FROM leases WHERE {THEIRS})
DELETE FROM rankings WHERE users @> jsonb_build_array(jsonb_build_object('user_id', :user_id))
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
        raise BadRequest(f"user {name!r} may be on several platforms: ask for {names}")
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
        "item_versions": _VERSIONS,
        "decisions": _DECIDED,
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
    """How many rows each table lost. The audit log keeps its rows, but not whom they were on."""
    for lock in (locks.RANKINGS, locks.RELAY, locks.MESSAGES):  # wait for the work in flight
        locks.take(connection, lock)
    erasure.remember(connection, *user)
    connection.execute(text(_FORGET), user._asdict())
    deleted = {
        table: connection.execute(
            text(f"DELETE FROM {table} WHERE {THEIRS}"), user._asdict()
        ).rowcount
        for table in _TABLES
    }
    named = [each.id for each in _rejects_naming(connection, user)]
    rejects.remove(connection, named)
    return deleted | {"rejects": len(named)}
