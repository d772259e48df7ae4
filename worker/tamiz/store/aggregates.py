"""Each user's days and all traffic's, moved by exactly what changed in the ledger."""

from collections.abc import Iterable

from sqlalchemy import Connection

from tamiz.store.database import with_rows
from tamiz.store.ledger import Change, Entry
from tamiz.verdict import LEVELS
from tamiz_models.heads import CATEGORIES, SENTIMENTS

_AMOUNTS = {
    "messages": "1",
    **{name: f"(level = {place})::int" for place, name in enumerate(LEVELS) if place},
    **{name: f"(categories >> {place} & 1)" for place, name in enumerate(CATEGORIES)},
    **{name: f"(sentiment = {place})::int" for place, name in enumerate(SENTIMENTS)},
    "score_sum_tenths": "score_tenths",
}
COUNTS = tuple(name for name in _AMOUNTS if name != "score_sum_tenths")

_ADD = f"""
WITH sums AS (
    SELECT user_id, platform, day,
        {", ".join(f"sum(sign * {amount}) AS {name}" for name, amount in _AMOUNTS.items())},
        max(score_tenths)
    FROM json_to_recordset(:rows) AS (
        sign int, user_id text COLLATE "C", platform text COLLATE "C", day date,
        level int, categories int, sentiment int, score_tenths int
    )
    GROUP BY user_id, platform, day
), traffic AS (
    INSERT INTO traffic_days AS known
    SELECT day, (SELECT free_slot()), sum(messages), sum(moderate), sum(severe)
    FROM sums GROUP BY day
    ON CONFLICT (day, slot) DO UPDATE SET messages = known.messages + excluded.messages,
        moderate = known.moderate + excluded.moderate, severe = known.severe + excluded.severe
)
INSERT INTO user_days (user_id, platform, day, {", ".join(_AMOUNTS)}, score_max_tenths)
SELECT * FROM sums ORDER BY user_id, platform, day
ON CONFLICT (user_id, platform, day) DO UPDATE
SET {", ".join(f"{name} = user_days.{name} + excluded.{name}" for name in _AMOUNTS)},
    score_max_tenths = greatest(user_days.score_max_tenths, excluded.score_max_tenths)
"""
_OF_ROWS = """
(user_id, platform, day) IN (
    SELECT user_id, platform, day FROM json_populate_recordset(NULL::ledger, :rows)
)
"""
_DROP_EMPTY = f"DELETE FROM user_days WHERE messages = 0 AND {_OF_ROWS}"
_FIND_MAXIMUM = f"""
UPDATE user_days AS days SET score_max_tenths = (
    -- Unless retention has taken some of the day's rows.
    SELECT CASE count(*) WHEN days.messages THEN max(score_tenths) ELSE days.score_max_tenths END
    FROM ledger WHERE counted
    AND (ledger.user_id, ledger.platform, ledger.day) = (days.user_id, days.platform, days.day)
) WHERE {_OF_ROWS}
"""


def _counted(entry: Entry | None, sign: int) -> dict[str, object] | None:
    if entry is None or not entry.counted:
        return None
    return {
        "sign": sign,
        "user_id": entry.user_id,
        "platform": entry.platform,
        "day": entry.day,
        "level": entry.level,
        "categories": entry.categories,
        "sentiment": entry.sentiment,
        "score_tenths": entry.score_tenths,
    }


def update(connection: Connection, changes: Iterable[Change]) -> None:
    rows, vacated = [], []
    for before, after in changes:
        old, new = _counted(before, -1), _counted(after, 1)
        if new and not old:
            rows.append(new)
        elif before and old and new and old != {**new, "sign": -1}:
            rows += (old, new)
            moved = (before.user_id, before.day) != (after.user_id, after.day)
            if moved or (before.score_tenths or 0) > (after.score_tenths or 0):
                vacated.append(before)
    with_rows(connection, _ADD, rows)
    if vacated:  # a maximum cannot be subtracted from
        with_rows(connection, _DROP_EMPTY, vacated)
        with_rows(connection, _FIND_MAXIMUM, vacated)
