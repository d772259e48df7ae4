"""Users by how often they are flagged, and by how much that has risen, allowing for chance.

A ranking reads every user's days, so it is stored, and kept for a multiple of the time that it
took: a small platform's is always current, and a large one's costs the database a few percent.
"""

from datetime import date, datetime
from typing import Literal

import msgspec
from sqlalchemy import Connection, Engine, text

from tamiz.store import locks, reports
from tamiz.store.database import mappings, transaction

Order = Literal["rate", "rise"]
LISTED = 100
_KEPT = 100
_RENEWED = _KEPT // 2
_WORTH_KEEPING = "took > interval '30 milliseconds'"
_SURE = 2.576  # standard deviations, for 99% intervals


def _wilson(flagged: str, messages: str, z: float) -> str:
    """The lower end of Wilson's score interval, or the upper end for a negative `z`."""
    spread = f"sqrt({flagged} * (1 - {flagged} / {messages}) + {z * z / 4})"
    return f"(({flagged} + {z * z / 2} - ({z}) * {spread}) / ({messages} + {z * z}))"


_NOW, _BEFORE = "flagged / messages", "flagged_before / messages_before"
_MAKE = f"""
WITH sums AS (
    SELECT user_id, platform,
        sum(messages) FILTER (WHERE day >= :since)::float AS messages,
        sum(moderate + severe) FILTER (WHERE day >= :since)::float AS flagged,
        sum(messages) FILTER (WHERE day < :since)::float AS messages_before,
        sum(moderate + severe) FILTER (WHERE day < :since)::float AS flagged_before
    FROM user_days WHERE day BETWEEN :since - :days AND :until GROUP BY user_id, platform
    HAVING sum(moderate + severe) FILTER (WHERE day >= :since) > 0
), judged AS MATERIALIZED (
    SELECT *, {_wilson("flagged", "messages", _SURE)} AS rate_at_least,
        -- Newcombe's lower bound on the difference of two rates.
        {_NOW} - {_BEFORE} - sqrt(
            ({_NOW} - {_wilson("flagged", "messages", _SURE)}) ^ 2
            + ({_wilson("flagged_before", "messages_before", -_SURE)} - {_BEFORE}) ^ 2
        ) AS rise
    FROM sums
), listed AS (
    (SELECT * FROM judged ORDER BY rate_at_least DESC, user_id LIMIT {LISTED})
    UNION (SELECT * FROM judged WHERE rise > 0 ORDER BY rise DESC, user_id LIMIT {LISTED})
), made AS (
    SELECT coalesce(jsonb_agg(to_jsonb(row)), '[]') AS users FROM (
        SELECT platform, user_id, messages::bigint, flagged::bigint, rate_at_least,
            {_NOW} AS flag_rate, {_BEFORE} AS flag_rate_before,
            CASE WHEN rise > 0 THEN rise END AS rise_at_least, verdicts.*
        FROM listed, LATERAL (
            SELECT coalesce(sum(confirmed), 0) AS confirmed,
                coalesce(sum(overturned), 0) AS overturned
            FROM review_days WHERE day BETWEEN :since AND :until
            AND (review_days.user_id, review_days.platform) = (listed.user_id, listed.platform)
        ) AS verdicts
    ) AS row
)
INSERT INTO rankings
SELECT :until, :days, statement_timestamp(), clock_timestamp() - statement_timestamp(), users
FROM made ON CONFLICT (until, days) DO UPDATE
SET (made_at, took, users) = (excluded.made_at, excluded.took, excluded.users)
RETURNING made_at, users
"""
_STORED = f"""
SELECT made_at, users FROM rankings WHERE (until, days) = (:until, :days) AND {_WORTH_KEEPING}
AND clock_timestamp() < made_at + :kept * took
"""
_QUICK = f"SELECT days FROM rankings WHERE until = :until AND NOT {_WORTH_KEEPING}"


class Ranked(msgspec.Struct, frozen=True):
    """`rise_at_least` is over the window before, and None unless that is surely above 0."""

    platform: str
    user_id: str
    messages: int
    flagged: int
    flag_rate: float
    rate_at_least: float
    flag_rate_before: float | None
    rise_at_least: float | None
    confirmed: int
    overturned: int


class Ranking(msgspec.Struct, frozen=True):
    since: date
    until: date
    made_at: datetime
    users: list[Ranked]


def _current(connection: Connection, until: date, days: int, kept: int) -> Ranking:
    scope = {"until": until, "days": days, "since": reports.first_day(until, days)}
    if not (found := mappings(connection, _STORED, kept=kept, **scope)):
        locks.share(connection, locks.RANKINGS)
        locks.take(connection, f"tamiz ranking {until} {days}")  # others wait, and then read it
        connection.execute(text("SET LOCAL work_mem = '128MB'"))
        found = mappings(connection, _STORED, kept=kept, **scope) or mappings(
            connection, _MAKE, **scope
        )
    return msgspec.convert(found[0] | scope, Ranking)


def ranking(connection: Connection, until: date, days: int, order: Order) -> Ranking:
    found = _current(connection, until, days, _KEPT)
    weighed = [
        (-weight, user.user_id, user)
        for user in found.users
        if (weight := user.rate_at_least if order == "rate" else user.rise_at_least)
    ]
    weighed.sort(key=lambda each: each[:2])
    return msgspec.structs.replace(found, users=[user for *_, user in weighed[:LISTED]])


def renew(engine: Engine) -> None:
    """Make today's rankings before they are stale, so that no reader waits for one."""
    until = reports.today()
    with transaction(engine) as connection:
        connection.execute(text("DELETE FROM rankings WHERE made_at < now() - interval '1 day'"))
        quick = set(connection.scalars(text(_QUICK), {"until": until}))
    for days in set(reports.WINDOWS) - quick:
        with transaction(engine) as connection:
            _current(connection, until, days, _RENEWED)
