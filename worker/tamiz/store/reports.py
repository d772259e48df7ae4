"""What is read back: one user's record, and a summary of everything."""

from datetime import date

import msgspec
from sqlalchemy import Connection

from tamiz.errors import TamizError
from tamiz.store.aggregates import COUNTS
from tamiz.store.database import mappings
from tamiz.store.users import THEIRS, User

_WORST_SHOWN = 10
_SUMS = f"""
{", ".join(f"sum({name})::bigint AS {name}" for name in COUNTS)},
sum(moderate + severe)::bigint AS flagged,
round(sum(score_sum_tenths) / sum(messages) / 10, 1)::float AS mean_score,
max(score_max_tenths)::float / 10 AS max_score
"""
_TOTALS = f"SELECT {_SUMS} FROM user_days WHERE {THEIRS}"
_DAYS = f"SELECT day, {_SUMS} FROM user_days WHERE {THEIRS} GROUP BY day ORDER BY day"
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
       coalesce(sum(accepted + rejected + skipped), 0)::bigint AS records,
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


def user_report(connection: Connection, user: User) -> UserReport:
    who = user._asdict()
    if not (days := mappings(connection, _DAYS, **who)):
        raise TamizError(f"no messages from user {user.user_id!r} on {user.platform}")
    report = {
        "totals": mappings(connection, _TOTALS, **who)[0],
        "days": days,
        "worst": mappings(connection, _WORST.format(which=THEIRS), most=_WORST_SHOWN, **who),
    }
    return msgspec.convert(who | report, UserReport)


def summary(connection: Connection) -> Summary:
    return Summary(**mappings(connection, _SUMMARY)[0])


def worst_messages(connection: Connection, most: int) -> list[FlaggedMessage]:
    return msgspec.convert(
        mappings(connection, _WORST.format(which="true"), most=most), list[FlaggedMessage]
    )


def most_flagged_users(connection: Connection, most: int) -> list[Counts]:
    return msgspec.convert(mappings(connection, _MOST_FLAGGED, most=most), list[Counts])
