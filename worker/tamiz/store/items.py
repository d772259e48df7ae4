"""Flagged messages. An item is a message's latest flagged version; every such text is kept."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection

from tamiz.ingest.messages import Message
from tamiz.records import Partition
from tamiz.store.database import with_rows
from tamiz.store.ledger import Change, Entry, Key
from tamiz.verdict import Verdict

_VERSIONED = (
    *("user_id", "text_hash", "version_at", "sent_at", "kafka_offset"),
    *("score", "level", "reasons", "lang", "channel", "parent_id"),
)
_COLUMNS = ", ".join(_VERSIONED)
_UPSERT = f"""
INSERT INTO items (platform, message_id, day, status, {_COLUMNS})
SELECT DISTINCT ON (platform, message_id) platform, message_id, day, 'live', {_COLUMNS}
FROM json_populate_recordset(NULL::items, :rows)
ORDER BY platform, message_id, version_at DESC, sent_at DESC, kafka_offset DESC, text_hash DESC
ON CONFLICT (platform, message_id) DO UPDATE
SET ({_COLUMNS}) = ({", ".join(f"excluded.{name}" for name in _VERSIONED)})
WHERE (excluded.version_at, excluded.sent_at, excluded.kafka_offset, excluded.text_hash)
    > (items.version_at, items.sent_at, items.kafka_offset, items.text_hash)
"""
_KEEP_VERSIONS = """
INSERT INTO item_versions SELECT * FROM json_populate_recordset(NULL::item_versions, :rows)
ON CONFLICT DO NOTHING
"""
_STATUS = """
CASE WHEN latest.deleted THEN 'deleted'
     WHEN latest.text_hash <> items.text_hash THEN 'edited' ELSE 'live' END
"""
_FOLLOW_LEDGER = f"""
UPDATE items SET day = latest.day, status = {_STATUS}
FROM json_populate_recordset(NULL::ledger, :rows) AS latest
WHERE (items.platform, items.message_id) = (latest.platform, latest.message_id)
  AND (items.day, items.status) <> (latest.day, {_STATUS})
"""


class Flag(NamedTuple):
    entry: Entry
    message: Message
    verdict: Verdict
    partition: Partition


def _item(flag: Flag) -> dict[str, object]:
    entry, message, verdict, _ = flag
    judged = {
        "score": verdict.score,
        "level": verdict.level,
        "reasons": verdict.reasons,
        "lang": verdict.lang,
    }
    return {
        **msgspec.structs.asdict(entry),
        **judged,
        "channel": message.channel,
        "parent_id": message.parent_id,
    }


def _version(flag: Flag, policy_version: str) -> dict[str, object]:
    return {
        "platform": flag.entry.platform,
        "message_id": flag.entry.message_id,
        "text_hash": flag.entry.text_hash,
        "text": flag.message.text,
        "verdict": flag.verdict,
        "model_version": flag.verdict.model,
        "policy_version": policy_version,
        "topic": flag.partition.topic,
        "partition": flag.partition.number,
        "kafka_offset": flag.entry.kafka_offset,
    }


def update(
    connection: Connection,
    flags: Sequence[Flag],
    changes: Mapping[Key, Change],
    policy_version: str,
) -> None:
    """The caller holds the messages' ledger rows, so no other worker writes these items."""
    # A copy of a message that was counted as harmless stays so, and has no item.
    flags = [flag for flag in flags if changes[flag.entry.key].after.level]
    if flags:
        with_rows(connection, _UPSERT, [_item(flag) for flag in flags])
        with_rows(connection, _KEEP_VERSIONS, [_version(flag, policy_version) for flag in flags])
    if standing := [after for _, after in changes.values() if after.level]:
        with_rows(connection, _FOLLOW_LEDGER, standing)
