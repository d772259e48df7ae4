"""Everything that is stored, in a few figures. These read whole tables."""

import msgspec
from sqlalchemy import Connection

from tamiz.store.database import fetch
from tamiz.store.reports import SUMS, Counts

_SUMMARY = """
SELECT (SELECT coalesce(sum(messages), 0) FROM user_days) AS messages,
       (SELECT count(*) FROM items) AS flagged,
       (SELECT count(*) FROM (SELECT DISTINCT user_id, platform FROM user_days) AS users) AS users,
       (SELECT count(*) FROM rejects) AS rejected,
       coalesce(sum(accepted + rejected + skipped), 0)::bigint AS records,
       coalesce(extract(epoch FROM max(committed_at) - min(first_fetched_at)), 0)
           ::numeric(15, 3)::float AS seconds
FROM offsets
"""
_MOST_FLAGGED = f"""
SELECT user_id, {SUMS} GROUP BY user_id, platform HAVING sum(moderate + severe) > 0
ORDER BY flagged DESC, messages, user_id LIMIT :most
"""


class Summary(msgspec.Struct, frozen=True):
    messages: int
    flagged: int
    users: int
    rejected: int
    records: int
    """Kafka records, which include copies, edits and deletions."""
    seconds: float
    """From the first fetch to the last commit."""


class UserCounts(Counts, frozen=True):
    user_id: str


def summary(connection: Connection) -> Summary:
    return fetch(connection, Summary, _SUMMARY)[0]


def most_flagged_users(connection: Connection, most: int) -> list[UserCounts]:
    return fetch(connection, UserCounts, _MOST_FLAGGED, most=most)
