"""Who holds which entry of the queue. An entry has at most one lease, until that expires."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, text

from tamiz.errors import Conflict
from tamiz.roles import Caller
from tamiz.store import locks, queue

SKIP_MINUTES = 30
_SPARE = 20
"""Candidates beyond those wanted, for the ones that others take meanwhile."""
_COLUMNS = "entry, token, expires_at, escalated, platform, message_id"
_TAKE = f"""
INSERT INTO leases
SELECT entry, gen_random_uuid(), :holder, clock_timestamp() + :seconds * interval '1 second',
    escalated, platform, message_id, user_id
FROM items WHERE (platform, message_id, entry) = (:platform, :message_id, :entry)
ON CONFLICT (entry) DO UPDATE SET (token, holder, expires_at, platform, message_id, user_id) = (
    excluded.token, excluded.holder, excluded.expires_at,
    excluded.platform, excluded.message_id, excluded.user_id
) WHERE leases.expires_at <= clock_timestamp()
RETURNING {_COLUMNS}
"""
_A_COPY = """
SELECT platform, message_id, escalated FROM items WHERE entry = :entry AND closed_at IS NULL LIMIT 1
"""
_HELD = f"""
SELECT {_COLUMNS} FROM leases WHERE holder = :holder AND expires_at > now() AND EXISTS (
    SELECT FROM items WHERE items.entry = leases.entry AND {{condition}} OFFSET 0
) ORDER BY expires_at DESC LIMIT 1
"""
_END = f"""
DELETE FROM leases WHERE token = :token AND holder = :holder AND expires_at > clock_timestamp()
RETURNING {_COLUMNS}
"""
_SKIP = f"""
INSERT INTO skips VALUES (:holder, :entry, now() + interval '{SKIP_MINUTES} minutes')
ON CONFLICT (holder, entry) DO UPDATE SET expires_at = excluded.expires_at
"""


class Lease(NamedTuple):
    entry: int
    token: UUID
    expires_at: datetime
    escalated: bool
    platform: str
    message_id: str
    """Of the copy that the holder is shown."""


def _take(
    connection: Connection, holder: str, entry: int, shown: tuple[str, str], seconds: float
) -> Lease | None:
    # Passing over what another claim is taking, as SKIP LOCKED would: claims never deadlock.
    if not locks.try_to_take(connection, f"tamiz entry {entry}"):
        return None
    which = {"entry": entry, "platform": shown[0], "message_id": shown[1]}
    row = connection.execute(text(_TAKE), which | {"holder": holder, "seconds": seconds}).first()
    if row and not connection.execute(text(_A_COPY), which).first():  # decided just now
        connection.execute(text("DELETE FROM leases WHERE entry = :entry"), which)
        return None
    return Lease(*row) if row else None


def claim(
    connection: Connection, caller: Caller, filters: queue.Filters, count: int, seconds: float
) -> list[Lease]:
    """The worst entries that are free."""
    if filters.escalated:
        caller.require("admin", "reviewing what was escalated")
    locks.share(connection, locks.MESSAGES)
    leases: list[Lease] = []
    tried: set[int] = set()
    while len(leases) < count:
        found = queue.first_entries(connection, filters, count + len(tried) + _SPARE, caller.name)
        if not (untried := [entry for entry in found if entry not in tried]):
            break
        for entry in untried:
            tried.add(entry)
            if lease := _take(connection, caller.name, entry, found[entry], seconds):
                leases.append(lease)
                if len(leases) == count:
                    break
    return leases


def claim_entry(connection: Connection, caller: Caller, entry: int, seconds: float) -> Lease:
    locks.share(connection, locks.MESSAGES)
    if not (copy := connection.execute(text(_A_COPY), {"entry": entry}).first()):
        raise Conflict("that item no longer waits for review")
    if copy.escalated:
        caller.require("admin", "reviewing what was escalated")
    if not (lease := _take(connection, caller.name, entry, tuple(copy[:2]), seconds)):
        raise Conflict("someone else is reviewing that item")
    return lease


def held(connection: Connection, caller: Caller, filters: queue.Filters) -> Lease | None:
    """The caller's newest lease on an entry that meets the filters."""
    condition, parameters = filters.sql()
    query = text(_HELD.format(condition=condition))
    row = connection.execute(query, parameters | {"holder": caller.name}).first()
    return Lease(*row) if row else None


def end(connection: Connection, caller: Caller, token: UUID) -> Lease:
    """Nobody else can take the entry before this transaction ends."""
    which = {"token": str(token), "holder": caller.name}
    if row := connection.execute(text(_END), which).first():
        return Lease(*row)
    holder = connection.scalar(text("SELECT holder FROM leases WHERE token = :token"), which)
    if holder is None:
        raise Conflict("your lease is gone: it was already used, or it expired and was taken over")
    raise Conflict("your lease has expired" if holder == caller.name else "that lease is not yours")


def skip(connection: Connection, caller: Caller, token: UUID) -> Lease:
    """Others get the entry at once, and the caller only after `SKIP_MINUTES`."""
    lease = end(connection, caller, token)
    connection.execute(text(_SKIP), {"holder": caller.name, "entry": lease.entry})
    return lease


def release_all(connection: Connection, caller: Caller) -> None:
    connection.execute(text("DELETE FROM leases WHERE holder = :name"), {"name": caller.name})
