"""All that a moderator sees of an entry that they hold."""

from datetime import datetime
from uuid import UUID

import msgspec
from sqlalchemy import Connection

from tamiz.store import audit, reports
from tamiz.store.database import mappings
from tamiz.store.leases import Lease
from tamiz.store.users import User
from tamiz.verdict import Verdict

_RECORD_DAYS = 30
_NAMED = 8
_COPIES = "FROM items WHERE entry = :entry AND closed_at IS NULL"
# The lease's own copy, unless that has been edited or deleted since.
_SHOWN = f"""
WITH shown AS (
    (SELECT * {_COPIES} AND (platform, message_id) = (:platform, :message_id))
    UNION ALL (SELECT * {_COPIES}) LIMIT 1
)
SELECT platform, message_id AS id, user_id, channel, parent_id, status, escalated, flagged_at,
    version_at AS written_at, text_hash, text, verdict, counts.*,
    ARRAY(SELECT DISTINCT user_id {_COPIES} ORDER BY user_id LIMIT {_NAMED}) AS some_accounts
FROM shown JOIN item_versions USING (platform, message_id, text_hash), (
    SELECT sum(copies)::bigint AS messages, count(*) AS accounts
    FROM (SELECT count(*) AS copies {_COPIES} GROUP BY user_id) AS by_account
) AS counts
"""


class Case(msgspec.Struct, frozen=True):
    """One of an entry's `messages`, which all have this text. A decision covers them all."""

    lease: UUID
    expires_at: datetime
    entry: str
    platform: str
    id: str
    user_id: str
    channel: str | None
    parent_id: str | None
    status: str
    escalated: bool
    written_at: datetime
    flagged_at: datetime
    text: str
    verdict: Verdict
    messages: int
    accounts: int
    some_accounts: list[str]
    author: reports.Window
    earlier: audit.Decision | None


def read(connection: Connection, lease: Lease) -> Case | None:
    """None if no copy waits any more."""
    if not (rows := mappings(connection, _SHOWN, **lease._asdict())):
        return None
    (row,) = rows
    author = User(row["platform"], row["user_id"])
    about = {
        "lease": lease.token,
        "expires_at": lease.expires_at,
        "entry": str(lease.entry),
        "author": reports.window(connection, author, reports.today(), _RECORD_DAYS),
        "earlier": audit.last_on_text(connection, row["platform"], row["text_hash"]),
    }
    return msgspec.convert(row | about, Case)
