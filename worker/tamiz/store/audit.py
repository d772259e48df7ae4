"""Reading the audit log."""

from collections.abc import Iterator
from datetime import date, datetime

import msgspec
from sqlalchemy import Connection, text

from tamiz.store.database import fetch
from tamiz.store.users import THEIRS, User

STANDS = "NOT EXISTS (SELECT FROM decisions AS undo WHERE undo.undoes = decisions.id)"
# `page` is the decisions to show, each with one of its messages.
_DETAILS = f"""
SELECT id, at, moderator, action, undoes, NOT {STANDS} AS undone, messages, note,
    platform, message_id, user_id, left(text, 300) AS text
FROM ({{page}}) AS page JOIN decisions ON id = decision
LEFT JOIN item_versions USING (platform, message_id, text_hash) ORDER BY id DESC
"""
_WITH_A_MESSAGE = """
SELECT one.* FROM (SELECT id FROM decisions WHERE {which} ORDER BY id DESC LIMIT :most) AS found,
LATERAL (SELECT * FROM decided WHERE decision = found.id LIMIT 1) AS one
"""
_ON_USER = f"""
SELECT DISTINCT ON (decision) decided.* FROM decided JOIN decisions ON id = decision
WHERE {THEIRS} AND at < CAST(:until AS date) + 1 ORDER BY decision DESC LIMIT :most
"""
_ON_TEXT = f"""
SELECT decided.* FROM decided JOIN decisions ON id = decision
WHERE text_hash = :text_hash AND platform = :platform AND action <> 'undo' AND {STANDS}
ORDER BY decision DESC LIMIT 1
"""
_LABELLED = f"""
SELECT DISTINCT ON (text_hash) text, verdict->>'lang' AS lang, (action = 'remove')::int AS abusive,
    platform, at AS decided_at
FROM decisions JOIN decided ON id = decision
JOIN item_versions USING (platform, message_id, text_hash)
WHERE action IN ('allow', 'remove') AND {STANDS} AND at >= coalesce(:since, date '-infinity')
ORDER BY text_hash, id DESC
"""


class Decision(msgspec.Struct, frozen=True):
    """With one of its `messages`. Erasure empties the ids, and retention the text's start."""

    id: int
    at: datetime
    moderator: str
    action: str
    undoes: int | None
    undone: bool
    messages: int
    note: str | None
    platform: str
    message_id: str | None
    user_id: str | None
    text: str | None


def _newest(connection: Connection, which: str, most: int, **parameters: object) -> list[Decision]:
    query = _DETAILS.format(page=_WITH_A_MESSAGE.format(which=which))
    return fetch(connection, Decision, query, most=most, **parameters)


def one(connection: Connection, decision: int) -> Decision:
    return _newest(connection, "id = :id", 1, id=decision)[0]


def log(
    connection: Connection, most: int, before: int | None = None, moderator: str | None = None
) -> list[Decision]:
    """Newest first."""
    which = "(:before IS NULL OR id < :before) AND (:moderator IS NULL OR moderator = :moderator)"
    return _newest(connection, which, most, before=before, moderator=moderator)


def last_by(connection: Connection, moderator: str) -> Decision | None:
    """What the undo key would take back: nothing from before this shift."""
    which = f"""
    moderator = :moderator AND action <> 'undo' AND {STANDS} AND at > now() - interval '8 hours'
    AND id >= (SELECT min(id) FROM (
        SELECT id FROM decisions WHERE moderator = :moderator ORDER BY id DESC LIMIT 100
    ) AS latest)
    """
    return next(iter(_newest(connection, which, 1, moderator=moderator)), None)


def on_user(connection: Connection, user: User, until: date, most: int) -> list[Decision]:
    query = _DETAILS.format(page=_ON_USER)
    return fetch(connection, Decision, query, until=until, most=most, **user._asdict())


def last_on_text(connection: Connection, platform: str, text_hash: int) -> Decision | None:
    query = _DETAILS.format(page=_ON_TEXT)
    found = fetch(connection, Decision, query, platform=platform, text_hash=text_hash)
    return next(iter(found), None)


def labelled(connection: Connection, since: date | None) -> Iterator[dict[str, object]]:
    """Each text that is still kept, with the last decision on it that stands."""
    # Whoever reads the rows may be slow, and this holds no lock that a writer needs.
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    query = text(_LABELLED).execution_options(yield_per=2000)
    for row in connection.execute(query, {"since": since}).mappings():
        yield dict(row)
