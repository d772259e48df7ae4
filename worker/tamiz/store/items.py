"""Flagged messages. An item is a message's latest flagged version; every such text is kept."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from tamiz.ingest.messages import Message
from tamiz.records import Partition
from tamiz.store import outbox
from tamiz.store.database import with_rows
from tamiz.store.ledger import Change, Entry, Key, Version
from tamiz.verdict import Verdict


class Flag(NamedTuple):
    entry: Entry
    message: Message
    verdict: Verdict
    partition: Partition


class _Item(msgspec.Struct, frozen=True):
    platform: str
    message_id: str
    user_id: str
    day: date
    version_at: datetime
    sent_at: datetime
    kafka_offset: int
    text_hash: int
    score: float
    level: str
    reasons: list[str]
    lang: str
    channel: str | None
    parent_id: str | None
    worst: float
    """The score of its worst version, and 100 more if that is severe."""
    status: str = "live"
    """`edited` where a later version is harmless."""
    seq: int = 0

    @property
    def version(self) -> Version:
        return self.version_at, self.sent_at, self.kafka_offset, self.text_hash


_COLUMNS = ", ".join(_Item.__struct_fields__)
_LOCK = f"""
SELECT {_COLUMNS} FROM items WHERE (platform, message_id) IN (
    SELECT platform, message_id FROM json_populate_recordset(NULL::ledger, :rows)
) ORDER BY platform, message_id FOR UPDATE
"""
# A decision is on a text, so a new flagged text waits for review again.
_REOPENS = """(
    items.text_hash <> excluded.text_hash OR (items.status, excluded.status) = ('edited', 'live')
)"""
_UPSERT = f"""
INSERT INTO items ({_COLUMNS}, closed_at)
SELECT {_COLUMNS}, CASE WHEN status = 'deleted' THEN now() END
FROM json_populate_recordset(NULL::items, :rows)
ON CONFLICT (platform, message_id) DO UPDATE
SET ({_COLUMNS}) = ({", ".join(f"excluded.{name}" for name in _Item.__struct_fields__)}),
    closed_at = CASE WHEN {_REOPENS} THEN excluded.closed_at
        ELSE coalesce(items.closed_at, excluded.closed_at) END,
    flagged_at = CASE WHEN {_REOPENS} AND items.closed_at IS NOT NULL THEN now()
        ELSE items.flagged_at END,
    escalated = items.escalated AND NOT ({_REOPENS} AND items.closed_at IS NOT NULL),
    decision = CASE WHEN {_REOPENS} AND items.closed_at IS NOT NULL THEN NULL
        ELSE items.decision END
"""
_KEEP_VERSIONS = """
INSERT INTO item_versions SELECT * FROM json_populate_recordset(NULL::item_versions, :rows)
ON CONFLICT DO NOTHING
"""


def _item(flag: Flag) -> _Item:
    entry, message, verdict, _ = flag
    assert entry.day is not None
    version_at, sent_at, kafka_offset, text_hash = entry.version
    return _Item(
        platform=entry.platform,
        message_id=entry.message_id,
        user_id=message.user_id,
        day=entry.day,
        version_at=version_at,
        sent_at=sent_at,
        kafka_offset=kafka_offset,
        text_hash=text_hash,
        score=verdict.score,
        level=verdict.level,
        reasons=verdict.reasons,
        lang=verdict.lang,
        channel=message.channel,
        parent_id=message.parent_id,
        worst=verdict.score + 100 * (verdict.level == "severe"),
    )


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


def _revised(old: _Item | None, flags: Sequence[Flag], latest: Entry) -> tuple[_Item, list[str]]:
    """The item as it stands now, and the events that tell the platform so."""
    versions = [*([old] if old else []), *map(_item, flags)]
    item = max(versions, key=lambda each: each.version)
    if latest.deleted or (old and old.status == "deleted"):
        status = "deleted"
    elif latest.day and latest.text_hash != item.text_hash and latest.version > item.version:
        status = "edited"
    else:
        status = "live"
    # What the platform last heard; a new flagged text starts out live.
    is_new = (
        old is None or old.text_hash != item.text_hash or (status, old.status) == ("live", "edited")
    )
    heard = "live" if is_new or old is None else old.status
    events = ["flagged"] * is_new + [status] * (status != heard)
    day = min(each.day for each in (item, old, latest) if each and each.day)
    seq, worst = (old.seq if old else 0) + len(events), max(each.worst for each in versions)
    return replace(item, status=status, day=day, seq=seq, worst=worst), events


def _event(item: _Item, kind: str, seq: int) -> outbox.Event:
    told = (
        ("user_id", "channel", "lang", "score", "level", "reasons")
        if kind == "flagged"
        else ("user_id",)
    )
    head = {"type": kind, "platform": item.platform, "id": item.message_id, "seq": seq}
    return outbox.Event(
        item.platform,
        item.message_id,
        item.user_id,
        head | {name: getattr(item, name) for name in told},
    )


def update(
    connection: Connection,
    flags: Sequence[Flag],
    changes: Mapping[Key, Change],
    policy_version: str,
    *,
    announce: bool,
) -> None:
    """The caller holds the messages' ledger rows, so no other worker adds these items."""
    # A copy of a message that was counted as harmless stays so, and has no item.
    flags = [flag for flag in flags if changes[flag.entry.key].after.level]
    by_key: dict[Key, list[Flag]] = defaultdict(list)
    for flag in flags:
        by_key[flag.entry.key].append(flag)
    # An item can outlive its ledger row, so deletions and late edits look for one too.
    concerned = [
        after for _, after in changes.values() if after.level or not after.counted or after.deleted
    ]
    known = {(row[0], row[1]): _Item(*row) for row in with_rows(connection, _LOCK, concerned)}
    rows, events = [], []
    for latest in concerned:
        old = known.get(latest.key)
        if old or by_key[latest.key]:
            item, kinds = _revised(old, by_key[latest.key], latest)
            rows += [item] * (item != old)
            events += [
                _event(item, kind, seq) for seq, kind in enumerate(kinds, item.seq - len(kinds) + 1)
            ]
    with_rows(connection, _UPSERT, rows)
    with_rows(connection, _KEEP_VERSIONS, [_version(flag, policy_version) for flag in flags])
    if announce:
        outbox.add(connection, events)
