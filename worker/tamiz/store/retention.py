"""Deleting what has been kept long enough, a little at a time. Aggregates stay."""

from sqlalchemy import Engine, text

from tamiz.settings import Retention
from tamiz.store import locks
from tamiz.store.database import transaction

_AT_ONCE = 10_000


def _expired(table: str, column: str, also: str = "true") -> str:
    return f"""
    DELETE FROM {table} WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM {table} WHERE {column} < now() - :days * interval '1 day' AND {also}
        LIMIT {_AT_ONCE} FOR UPDATE SKIP LOCKED
    )) RETURNING *
    """


_NO_UNSENT_EVENT = "(platform, message_id) NOT IN (SELECT platform, message_id FROM outbox)"
# An item that waits for review has no `closed_at`.
_ITEMS = (
    f"WITH gone AS ({_expired('items', 'closed_at', _NO_UNSENT_EVENT)}) SELECT count(*) FROM gone"
)
_REJECTS = f"WITH gone AS ({_expired('rejects', 'rejected_at')}) SELECT count(*) FROM gone"
_LEDGER = f"""
WITH gone AS ({_expired("ledger", "arrived_at")}), noted AS (
    INSERT INTO ledger_horizons
    SELECT platform, max(day) FROM gone WHERE day IS NOT NULL GROUP BY platform ORDER BY platform
    ON CONFLICT (platform) DO UPDATE SET day = greatest(ledger_horizons.day, excluded.day)
) SELECT count(*) FROM gone
"""


def sweep(engine: Engine, keep: Retention) -> int:
    """Returns how many rows went. Call it again until that is none."""
    gone = 0
    for statement, days in (
        (_ITEMS, keep.flagged_days),
        (_REJECTS, keep.rejects_days),
        (_LEDGER, keep.ledger_days),
    ):
        with transaction(engine) as connection:
            locks.take(connection, locks.MESSAGES)
            gone += connection.execute(text(statement), {"days": days}).scalar_one()
    return gone


def drop_lapsed(engine: Engine) -> None:
    """What the console leaves behind. A lease stays a while, so that its holder is told why."""
    for table in ("leases", "skips", "sessions", "sign_in_attempts"):
        with transaction(engine) as connection:
            connection.execute(text(_expired(table, "expires_at")), {"days": 1 / 24})
