"""What is read back: one user's record, and a summary of everything."""

from datetime import date
from typing import Any

import msgspec
from sqlalchemy import Connection, text

from tamiz.errors import TamizError
from tamiz.store.aggregates import COUNTS

_WORST_SHOWN = 10
_SUMS = f"""
{", ".join(f"sum({name})::bigint AS {name}" for name in COUNTS)},
sum(moderate + severe)::bigint AS flagged,
round(sum(score_sum_tenths) / sum(messages) / 10, 1)::float AS mean_score,
max(score_max_tenths)::float / 10 AS max_score
"""
_USER = "user_id = :user_id AND platform = :platform"
_TOTALS = f"SELECT {_SUMS} FROM user_days WHERE {_USER}"
_DAYS = f"SELECT day, {_SUMS} FROM user_days WHERE {_USER} GROUP BY day ORDER BY day"
_WORST = """
SELECT * FROM (
    SELECT DISTINCT ON (platform, message_id)
        message_id AS id, user_id, day, text,
        (verdict->>'score')::float AS score, verdict->>'level' AS level,
        verdict->'reasons' AS reasons, verdict->'spans' AS spans, verdict->>'lang' AS lang,
        CASE WHEN status = 'live' AND items.text_hash <> versions.text_hash
            THEN 'edited' ELSE status END AS status
    FROM items JOIN item_versions AS versions USING (platform, message_id) WHERE {which}
    ORDER BY platform, message_id,
        verdict->>'level' = 'severe' DESC, (verdict->>'score')::float DESC
) AS worst ORDER BY level = 'severe' DESC, score DESC, id LIMIT :most
"""
_SUMMARY = """
SELECT (SELECT coalesce(sum(messages), 0) FROM user_days) AS messages,
       (SELECT count(*) FROM items) AS flagged,
       (SELECT count(*) FROM (SELECT DISTINCT user_id, platform FROM user_days) AS users) AS users,
       (SELECT count(*) FROM rejects) AS rejected,
       coalesce(sum(records), 0)::bigint AS records,
       coalesce(extract(epoch FROM max(committed_at) - min(first_fetched_at)), 0)
           ::numeric(15, 3)::float AS seconds
FROM offsets
"""
_MOST_FLAGGED = f"""
SELECT user_id, {_SUMS} FROM user_days GROUP BY user_id, platform HAVING sum(moderate + severe) > 0
ORDER BY flagged DESC, messages, user_id LIMIT :most
"""


class Counts(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    day: date | None = None
    user_id: str | None = None
    messages: int
    flagged: int
    moderate: int
    severe: int
    hate: int
    insult: int
    threat: int
    profanity: int
    negative: int
    neutral: int
    positive: int
    mean_score: float
    max_score: float


class FlaggedMessage(msgspec.Struct, frozen=True):
    """A message's worst version. `status` says whether that still stands on the platform."""

    id: str
    user_id: str
    day: date
    text: str
    lang: str
    score: float
    level: str
    reasons: list[str]
    spans: list[tuple[int, int]]
    status: str


class UserReport(msgspec.Struct, frozen=True):
    platform: str
    user_id: str
    totals: Counts
    days: list[Counts]
    worst: list[FlaggedMessage]


class Summary(msgspec.Struct, frozen=True):
    messages: int
    flagged: int
    users: int
    rejected: int
    records: int
    """Kafka records, which include copies, edits and deletions."""
    seconds: float
    """From the first fetch to the last commit."""


def _rows(connection: Connection, query: str, **parameters: object) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(text(query), parameters).mappings()]


def _find_user(connection: Connection, name: str) -> dict[str, Any]:
    """`name` is `[PLATFORM:]ID`, and an id may itself hold colons."""
    platform, _, user_id = name.partition(":")
    query = "SELECT DISTINCT platform, user_id FROM user_days WHERE {} ORDER BY platform"
    found = _rows(connection, query.format(_USER), platform=platform, user_id=user_id)
    found = found or _rows(connection, query.format("user_id = :name"), name=name)
    if not found:
        raise TamizError(f"no messages from user {name!r}")
    if len(found) > 1:
        choices = " or ".join(repr(f"{user['platform']}:{name}") for user in found)
        raise TamizError(f"user {name!r} is on several platforms: ask for {choices}")
    return found[0]


def user_report(connection: Connection, name: str) -> UserReport:
    user = _find_user(connection, name)
    report = {
        "totals": _rows(connection, _TOTALS, **user)[0],
        "days": _rows(connection, _DAYS, **user),
        "worst": _rows(connection, _WORST.format(which=_USER), most=_WORST_SHOWN, **user),
    }
    return msgspec.convert(user | report, UserReport)


def summary(connection: Connection) -> Summary:
    return Summary(**_rows(connection, _SUMMARY)[0])


def worst_messages(connection: Connection, most: int) -> list[FlaggedMessage]:
    return msgspec.convert(
        _rows(connection, _WORST.format(which="true"), most=most), list[FlaggedMessage]
    )


def most_flagged_users(connection: Connection, most: int) -> list[Counts]:
    return msgspec.convert(_rows(connection, _MOST_FLAGGED, most=most), list[Counts])
