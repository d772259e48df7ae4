"""Events for the platform, written in the transaction of the change that they tell of."""

from collections.abc import Callable, Sequence

import msgspec
from sqlalchemy import Connection, Engine, text

from tamiz.store import locks
from tamiz.store.database import transaction, with_rows

AT_ONCE = 2000
_ADD = """
INSERT INTO outbox (platform, message_id, user_id, payload)
SELECT platform, message_id, user_id, payload FROM json_populate_recordset(NULL::outbox, :rows)
"""
# No cursor: a row with a low id can be committed after rows with higher ones.
_OLDEST = f"""
SELECT id, platform || ':' || message_id, payload::text FROM outbox ORDER BY id LIMIT {AT_ONCE}
"""


class Event(msgspec.Struct, frozen=True):
    platform: str
    message_id: str
    user_id: str
    payload: dict[str, object]
    """Holds no message text."""


def add(connection: Connection, events: Sequence[Event]) -> None:
    with_rows(connection, _ADD, events)


def relay(engine: Engine, deliver: Callable[[list[tuple[bytes, bytes]]], object]) -> int:
    """Hand the oldest keys and values to `deliver`, and delete them once it has returned.

    Returns how many. While another relay is at work, that is none.
    """
    with transaction(engine) as connection:
        if not locks.try_to_take(connection, locks.RELAY):
            return 0
        if rows := connection.execute(text(_OLDEST)).all():
            deliver([(key.encode(), value.encode()) for _, key, value in rows])
            connection.execute(
                text("DELETE FROM outbox WHERE id = ANY(:ids)"), {"ids": [row[0] for row in rows]}
            )
        return len(rows)
