"""Deciding and undoing: the items, the audit log and the events change in one transaction."""

from typing import Literal
from uuid import UUID

from sqlalchemy import Connection, text

from tamiz.errors import BadRequest, Conflict, NotFound
from tamiz.roles import Caller
from tamiz.store import audit, leases, locks, outbox
from tamiz.store.database import mappings

Action = Literal["allow", "remove", "escalate"]
_EFFECTS: dict[Action, str] = {
    "allow": "closed_at = now(), upheld = false",
    "remove": "closed_at = now(), upheld = true",
    "escalate": "escalated = true",
}
_UNDO_ESCALATION = "escalated = false"
_UNDO_CLOSING = """
closed_at = CASE WHEN status = 'deleted' THEN closed_at END, upheld = chosen.upheld_before
"""
_OF_ENTRY = """
SELECT platform, message_id, decision, upheld, flagged_at, NULL::bigint AS decision_before
FROM items WHERE entry = :entry AND closed_at IS NULL
"""
_OF_DECISION = """
SELECT platform, message_id, items.decision, upheld, NULL::timestamptz AS flagged_at,
    decision_before, upheld_before
FROM decided JOIN items USING (platform, message_id)
WHERE decided.decision = :undoes AND items.decision = :undoes
"""
# Locked in the order that workers lock them, and checked again after any wait for a lock.
_APPLY = """
WITH chosen AS MATERIALIZED ({chosen} ORDER BY platform, message_id FOR UPDATE OF items),
logged AS (
    INSERT INTO decisions (moderator, action, undoes, note, messages, waited_s)
    SELECT :moderator, :action, :undoes, :note, count(*),
        extract(epoch FROM now() - min(flagged_at))
    FROM chosen HAVING count(*) > 0 RETURNING id
), changed AS (
    UPDATE items SET {effect}, seq = seq + 1,
        decision = CASE :action WHEN 'undo' THEN chosen.decision_before ELSE logged.id END
    FROM chosen, logged
    WHERE (items.platform, items.message_id) = (chosen.platform, chosen.message_id)
    RETURNING logged.id, items.platform, items.message_id, user_id, text_hash,
        chosen.decision, chosen.upheld, seq
), listed AS (
    INSERT INTO decided SELECT id, platform, message_id, user_id, text_hash, decision, upheld
    FROM changed
)
SELECT id, platform, message_id, user_id, seq FROM changed
"""
_SHOWN = """
SELECT status, escalated FROM items WHERE (platform, message_id) = (:platform, :message_id)
"""
_TO_UNDO = """
SELECT moderator, action, EXISTS (SELECT FROM decisions WHERE undoes = :id) AS undone
FROM decisions WHERE id = :id
"""


def _apply(
    connection: Connection, statement: str, told: dict[str, object] | None, **parameters: object
) -> audit.Decision | None:
    """None if no item was left to change. Without `told`, there are no events."""
    if not (rows := connection.execute(text(statement), parameters).all()):
        return None
    if told:
        common = told | {"decision": rows[0].id, "moderator": parameters["moderator"]}
        events = [
            outbox.Event(
                platform,
                message_id,
                user_id,
                common | {"platform": platform, "id": message_id, "seq": seq, "user_id": user_id},
            )
            for _, platform, message_id, user_id, seq in rows
        ]
        outbox.add(connection, events)
    return audit.one(connection, rows[0].id)


def _what_happened(connection: Connection, lease: leases.Lease) -> str:
    shown = mappings(connection, _SHOWN, **lease._asdict())
    if not shown or shown[0]["status"] == "deleted":
        return "the message was deleted after you claimed it"
    if lease.escalated and not shown[0]["escalated"]:
        return "its escalation was undone after you claimed it"
    return "the message was edited after you claimed it"


def decide(
    connection: Connection,
    caller: Caller,
    token: UUID,
    action: Action,
    note: str | None = None,
    *,
    announce: bool,
) -> audit.Decision:
    """Covers every copy that still has the text which the caller was shown."""
    locks.share(connection, locks.MESSAGES)
    lease = leases.end(connection, caller, token)
    if action == "escalate" and lease.escalated:
        raise BadRequest("this item is already escalated: allow, remove or skip it")
    decision = _apply(
        connection,
        _APPLY.format(chosen=_OF_ENTRY, effect=_EFFECTS[action]),
        {"type": "decided", "action": action} if announce else None,
        entry=lease.entry,
        moderator=caller.name,
        action=action,
        undoes=None,
        note=note or None,
    )
    if decision is None:
        raise Conflict(_what_happened(connection, lease))
    return decision


def undo(
    connection: Connection, caller: Caller, decision: int, *, announce: bool
) -> audit.Decision:
    """Puts back each of its messages that no later decision or flagged edit has touched."""
    locks.share(connection, locks.MESSAGES)
    locks.take(connection, f"tamiz decision {decision}")
    if not (found := mappings(connection, _TO_UNDO, id=decision)):
        raise NotFound(f"there is no decision {decision}")
    moderator, action, undone = found[0].values()
    if moderator != caller.name:
        caller.require("admin", "undoing another moderator's decision")
    if action == "undo":
        raise BadRequest("an undo cannot be undone: decide again")
    if undone:
        raise Conflict("that decision is already undone")
    effect = _UNDO_ESCALATION if action == "escalate" else _UNDO_CLOSING
    entry = _apply(
        connection,
        _APPLY.format(chosen=_OF_DECISION, effect=effect),
        {"type": "undone", "action": action, "undoes": decision} if announce else None,
        moderator=caller.name,
        action="undo",
        undoes=decision,
        note=None,
    )
    if entry is None:
        raise Conflict("it is too late to undo: the message was edited, decided again or erased")
    return entry


def entry_of(connection: Connection, decision: int) -> int | None:
    """Where an undo has put its messages, if they wait for review."""
    query = """
    SELECT entry FROM decided JOIN items USING (platform, message_id)
    WHERE decided.decision = :decision AND closed_at IS NULL LIMIT 1
    """
    entry: int | None = connection.scalar(text(query), {"decision": decision})
    return entry
