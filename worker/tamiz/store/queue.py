"""What waits for review, worst first. Copies of one text are one entry.

`items.rank` orders the queue: six tiers of `_TIER` places, and within each by falling score.
`items.entry` is shared by the items that a single decision covers.
"""

from datetime import datetime
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, text

from tamiz.store.database import fetch
from tamiz.store.users import THEIRS, User

Category = Literal["threat", "hate", "insult", "profanity", "blocked_term"]
Level = Literal["severe", "moderate"]
MOST_COUNTED = 1000
"""A list counts no more of an entry's copies than this."""
_TIER = 2000
_THREAT, _SEVERE, _MODERATE, _ESCALATED = range(4)
_PREVIEW = 300
_FREE = """
NOT EXISTS (SELECT FROM leases WHERE leases.entry = walk.entry AND expires_at > clock_timestamp())
AND NOT EXISTS (
    SELECT FROM skips WHERE (skips.holder, skips.entry) = (:holder, walk.entry)
    AND expires_at > now()
)
"""
# One step of the index for each entry, however many copies it has.
_WALK = """
WITH RECURSIVE walk AS (
    ({step} ORDER BY rank, entry LIMIT 1)
    UNION ALL
    SELECT next.* FROM walk, LATERAL (
        {step} AND (rank, entry) > (walk.rank, walk.entry) ORDER BY rank, entry LIMIT 1
    ) AS next
)
SELECT entry, platform, message_id FROM walk WHERE {free} LIMIT :most
"""
_LISTED = f"""
SELECT items.entry::text, platform, message_id AS id, user_id, channel, lang, score, level, reasons,
    flagged_at, left(text, {_PREVIEW}) AS text, verdict->'spans' AS spans, copies.*, (
        SELECT holder FROM leases WHERE leases.entry = items.entry AND expires_at > now()
    ) AS held_by
FROM unnest(:platforms, :ids) WITH ORDINALITY AS found (platform, message_id, place)
JOIN items USING (platform, message_id) JOIN item_versions USING (platform, message_id, text_hash),
LATERAL (
    SELECT count(*) AS messages, count(DISTINCT user_id) AS accounts FROM (
        SELECT user_id FROM items AS copy WHERE copy.entry = items.entry AND closed_at IS NULL
        ORDER BY user_id LIMIT {MOST_COUNTED}
    ) AS counted
) AS copies ORDER BY place
"""
_BACKLOG = f"""
SELECT coalesce(sum(waiting), 0)::bigint AS total,
    coalesce(sum(waiting) FILTER (WHERE tier = {_THREAT}), 0)::bigint AS threats,
    coalesce(sum(waiting) FILTER (WHERE tier = {_SEVERE}), 0)::bigint AS severe,
    coalesce(sum(waiting) FILTER (WHERE tier = {_MODERATE}), 0)::bigint AS moderate,
    coalesce(sum(waiting) FILTER (WHERE tier >= {_ESCALATED}), 0)::bigint AS escalated,
    (SELECT min(flagged_at) FROM items WHERE closed_at IS NULL) AS oldest
FROM backlog
"""


class Filters(msgspec.Struct, frozen=True):
    lang: str | None = None
    category: Category | None = None
    level: Level | None = None
    channel: str | None = None
    user: User | None = None
    escalated: bool = False
    """Escalated items are a queue of their own."""

    def sql(self) -> tuple[str, dict[str, Any]]:
        """A condition on `items`, and its parameters."""
        first = _MODERATE if self.level == "moderate" else _THREAT
        last = _SEVERE if self.level == "severe" else _MODERATE
        last = _THREAT if self.category == "threat" else last
        base = _ESCALATED * self.escalated
        conditions = {
            "closed_at IS NULL AND rank >= :first AND rank < :end": True,
            "lang = :lang": self.lang,
            "channel = :channel": self.channel,
            ":category = ANY(reasons)": self.category not in (None, "threat"),
            THEIRS: self.user,
        }
        parameters = msgspec.structs.asdict(self) | (self.user._asdict() if self.user else {})
        return " AND ".join(part for part, wanted in conditions.items() if wanted), parameters | {
            "first": (base + first) * _TIER,
            "end": (base + last + 1) * _TIER,
        }


class Waiting(msgspec.Struct, frozen=True):
    """An entry, shown by one of its messages. `text` is only that message's start."""

    entry: str
    platform: str
    id: str
    user_id: str
    channel: str | None
    lang: str
    score: float
    level: str
    reasons: list[str]
    flagged_at: datetime
    text: str
    spans: list[tuple[int, int]]
    messages: int
    accounts: int
    held_by: str | None


class Backlog(msgspec.Struct, frozen=True):
    """Messages that wait for review. Each counts in `total` and one other."""

    total: int
    threats: int
    severe: int
    moderate: int
    escalated: int
    oldest: datetime | None


def first_entries(
    connection: Connection, filters: Filters, most: int, free_for: str | None = None
) -> dict[int, tuple[str, str]]:
    """Each with the key of a message that meets the filters.

    With `free_for`, only those that nobody holds and that this moderator has not just skipped.
    """
    condition, parameters = filters.sql()
    query = _WALK.format(
        step=f"SELECT rank, entry, platform, message_id FROM items WHERE {condition}",
        free=_FREE if free_for else "true",
    )
    rows = connection.execute(text(query), parameters | {"most": most, "holder": free_for})
    # Copies that two models scored have two ranks.
    return {row.entry: (row.platform, row.message_id) for row in rows}


def waiting(connection: Connection, filters: Filters, most: int) -> list[Waiting]:
    if not (keys := first_entries(connection, filters, most).values()):
        return []
    platforms, ids = map(list, zip(*keys, strict=True))
    return [
        msgspec.structs.replace(each, spans=[span for span in each.spans if span[0] < _PREVIEW])
        for each in fetch(connection, Waiting, _LISTED, platforms=platforms, ids=ids)
    ]


def backlog(connection: Connection) -> Backlog:
    return fetch(connection, Backlog, _BACKLOG)[0]
