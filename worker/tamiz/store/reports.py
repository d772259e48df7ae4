"""One user's record. What the model flagged and what people decided are counted apart."""

from datetime import UTC, date, datetime

import msgspec
from sqlalchemy import Connection

from tamiz.errors import NotFound
from tamiz.store import audit
from tamiz.store.aggregates import COUNTS
from tamiz.store.database import fetch, mappings
from tamiz.store.users import THEIRS, User

WINDOWS = (1, 7, 30)
_WORST_SHOWN = 10
_DECISIONS_SHOWN = 20
SUMS = f"""
{", ".join(f"coalesce(sum({name}), 0) AS {name}" for name in (*COUNTS, "confirmed", "overturned"))},
coalesce(sum(moderate + severe), 0) AS flagged,
round(sum(moderate + severe)::numeric / nullif(sum(messages), 0), 4)::float AS flag_rate,
round(sum(score_sum_tenths) / nullif(sum(messages), 0) / 10, 1)::float AS mean_score,
max(score_max_tenths)::float / 10 AS max_score
FROM user_days FULL JOIN review_days USING (user_id, platform, day)
"""
_BETWEEN = f"{SUMS} WHERE {THEIRS} AND day BETWEEN :since AND :until"
_DAYS = f"SELECT day, {_BETWEEN} GROUP BY day ORDER BY day"
_WORST = """
SELECT message_id AS id, user_id, day, text,
    (verdict->>'score')::float AS score, verdict->>'level' AS level,
    verdict->'reasons' AS reasons, verdict->'spans' AS spans, verdict->>'lang' AS lang,
    CASE WHEN status = 'live' AND found.text_hash <> version.text_hash
        THEN 'edited' ELSE status END AS status,
    CASE WHEN upheld THEN 'confirmed' WHEN NOT upheld THEN 'overturned'
        WHEN closed_at IS NULL THEN 'waiting' END AS review
FROM (SELECT * FROM items WHERE {which} ORDER BY worst DESC LIMIT :most) AS found, LATERAL (
    SELECT text, text_hash, verdict FROM item_versions AS versions
    WHERE (versions.platform, versions.message_id) = (found.platform, found.message_id)
    ORDER BY verdict->>'level' = 'severe' DESC, (verdict->>'score')::float DESC LIMIT 1
) AS version ORDER BY worst DESC, id
"""


class Counts(msgspec.Struct, frozen=True, kw_only=True):
    """Of the messages of some days. Only `confirmed` and `overturned` are people's verdicts."""

    messages: int
    flagged: int
    flag_rate: float | None
    moderate: int
    severe: int
    hate: int
    insult: int
    threat: int
    profanity: int
    negative: int
    neutral: int
    positive: int
    mean_score: float | None
    max_score: float | None
    confirmed: int
    overturned: int


class Day(Counts, frozen=True):
    day: date


class Window(Counts, frozen=True):
    days: int
    since: date
    until: date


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
    review: str | None


class UserReport(msgspec.Struct, frozen=True):
    """Holds nothing from after `until`, but for verdicts on the messages up to then."""

    platform: str
    user_id: str
    until: date
    windows: list[Window]
    totals: Counts
    days: list[Day]
    worst: list[FlaggedMessage]
    decisions: list[audit.Decision]


def today() -> date:
    return datetime.now(UTC).date()


def first_day(until: date, days: int) -> date:
    return date.fromordinal(max(1, until.toordinal() - days + 1))


def window(connection: Connection, user: User, until: date, days: int) -> Window:
    query = f"SELECT :days AS days, :since AS since, :until AS until, {_BETWEEN}"
    since = first_day(until, days)
    return fetch(connection, Window, query, days=days, since=since, until=until, **user._asdict())[
        0
    ]


def worst_messages(
    connection: Connection, most: int, which: str = "true", **parameters: object
) -> list[FlaggedMessage]:
    return fetch(connection, FlaggedMessage, _WORST.format(which=which), most=most, **parameters)


def user_report(connection: Connection, user: User, until: date | None = None) -> UserReport:
    until = until or today()
    known = " UNION ALL ".join(f"SELECT 1 FROM {t} WHERE {THEIRS}" for t in ("user_days", "items"))
    scope = user._asdict() | {"since": date.min, "until": until}
    if not mappings(connection, f"{known} LIMIT 1", **scope):
        raise NotFound(f"no messages from user {user.user_id!r} on {user.platform}")
    return UserReport(
        *user,
        until,
        [window(connection, user, until, days) for days in WINDOWS],
        fetch(connection, Counts, f"SELECT {_BETWEEN}", **scope)[0],
        fetch(connection, Day, _DAYS, **scope),
        worst_messages(connection, _WORST_SHOWN, f"{THEIRS} AND day <= :until", **scope),
        audit.on_user(connection, user, until, _DECISIONS_SHOWN),
    )
