"""One narrow row for each message: its latest version, and what it adds to the aggregates.

A message counts once, on its first day, as its worst version. Merging is commutative, so the
order in which versions, copies and deletions arrive changes nothing.
"""

import hashlib
from collections.abc import Sequence
from datetime import date, datetime
from operator import attrgetter
from typing import NamedTuple, cast

import msgspec
from sqlalchemy import Connection, text

from tamiz.ingest.messages import Message
from tamiz.policy import CATEGORY_APPLIES
from tamiz.records import Record
from tamiz.store.database import with_rows
from tamiz.verdict import LEVELS, Verdict
from tamiz_models.heads import CATEGORIES, SENTIMENTS

Key = tuple[str, str]
Version = tuple[datetime, datetime, int, int]
"""Later versions of a message compare greater."""
NO_SENTIMENT = -1
_BITS = {category: 1 << place for place, category in enumerate(CATEGORIES)}

# Keys go in sorted order everywhere, so that two workers cannot deadlock.
_INSERT = """
WITH new AS (SELECT * FROM json_populate_recordset(NULL::ledger, :rows)),
added AS (
    INSERT INTO ledger ({columns}) SELECT {columns} FROM new
    ON CONFLICT DO NOTHING RETURNING platform, message_id
)
SELECT platform, message_id FROM new EXCEPT SELECT platform, message_id FROM added
"""
_LOCK = """
SELECT {columns} FROM ledger
WHERE (platform, message_id) IN (
    SELECT platform, message_id FROM json_populate_recordset(NULL::ledger, :rows)
)
ORDER BY platform, message_id FOR UPDATE
"""
_UPDATE = """
INSERT INTO ledger ({columns}) SELECT {columns} FROM json_populate_recordset(NULL::ledger, :rows)
ON CONFLICT (platform, message_id) DO UPDATE SET ({columns}) = ({excluded})
"""


class Entry(msgspec.Struct, frozen=True, gc=False):
    """Where a deletion came before its message, all after `deleted` is None."""

    platform: str
    message_id: str
    deleted: bool = False
    counted: bool = False
    """False for an edit to a message that the ledger has forgotten, which was counted then."""
    day: date | None = None
    # The latest version:
    version_at: datetime | None = None
    sent_at: datetime | None = None
    kafka_offset: int | None = None
    text_hash: int | None = None
    # The worst version:
    level: int | None = None
    score_tenths: int | None = None
    categories: int | None = None
    sentiment: int | None = None
    user_id: str | None = None

    @property
    def key(self) -> Key:
        return self.platform, self.message_id

    @property
    def version(self) -> Version:
        return cast(Version, (self.version_at, self.sent_at, self.kafka_offset, self.text_hash))


class Change(NamedTuple):
    before: Entry | None
    after: Entry


_COLUMNS = Entry.__struct_fields__
_VERSION = ("version_at", "sent_at", "kafka_offset", "text_hash")
_CONTRIBUTION = attrgetter("level", "score_tenths", "categories", "sentiment", "user_id")
_NAMES = {
    "columns": ", ".join(_COLUMNS),
    "excluded": ", ".join(f"excluded.{name}" for name in _COLUMNS),
}


def horizons(connection: Connection) -> dict[str, date]:
    """For each platform, the latest day of which retention has deleted a row."""
    rows = connection.execute(text("SELECT platform, day FROM ledger_horizons"))
    return {row.platform: row.day for row in rows}


def entry_of(
    platform: str, record: Record, message: Message, verdict: Verdict, horizon: date | None
) -> Entry:
    created_at = message.created_at or record.sent_at
    forgotten = (
        horizon and message.edited_at and (not message.created_at or created_at.date() <= horizon)
    )
    # Profanity is a habit worth seeing in any message; the other categories are charges.
    categories = _BITS["profanity"] * ((verdict.categories["profanity"] or 0) >= CATEGORY_APPLIES)
    for reason in verdict.reasons:
        categories |= _BITS.get(reason, 0)
    moods = verdict.sentiment
    return Entry(
        platform,
        message.id,
        False,
        not forgotten,
        created_at.date(),
        message.edited_at or created_at,
        record.sent_at,
        record.offset,
        int.from_bytes(hashlib.blake2b(message.text.encode(), digest_size=8).digest(), signed=True),
        LEVELS.index(verdict.level),
        round(verdict.score * 10),
        categories,
        SENTIMENTS.index(max(moods, key=moods.__getitem__)) if moods else NO_SENTIMENT,
        message.user_id,
    )


def _merge(known: Entry, new: Entry, *, recount: bool = True) -> Entry:
    deleted = known.deleted or new.deleted
    if known.day is None or new.day is None:
        return msgspec.structs.replace(known if new.day is None else new, deleted=deleted)
    latest = max(known, new, key=lambda entry: entry.version)
    worst = max(known, new, key=_CONTRIBUTION) if recount else known
    return msgspec.structs.replace(
        worst,
        deleted=deleted,
        counted=known.counted or new.counted,
        day=min(known.day, new.day),
        **{name: getattr(latest, name) for name in _VERSION},
    )


def _merged(stored: Entry | None, arrivals: Sequence[Entry]) -> Entry:
    entry = stored or arrivals[0]
    for arrival in arrivals[stored is None :]:
        # A copy adds nothing, even if it is scored a hair higher or by another model.
        copy = stored and (arrival.text_hash, arrival.user_id) == (stored.text_hash, stored.user_id)
        entry = _merge(entry, arrival, recount=not copy)
    return entry


def record(connection: Connection, entries: Sequence[Entry]) -> dict[Key, Change]:
    """Merge entries into the ledger, whose rows then stay locked until the commit."""
    arrivals: dict[Key, list[Entry]] = {}
    for entry in entries:
        arrivals.setdefault(entry.key, []).append(entry)
    changes = {key: Change(None, _merged(None, arrivals[key])) for key in sorted(arrivals)}
    taken = with_rows(
        connection, _INSERT.format(**_NAMES), [change.after for change in changes.values()]
    )
    if keys := [Entry(*key) for key in taken]:
        known = [Entry(*row) for row in with_rows(connection, _LOCK.format(**_NAMES), keys)]
        changes |= {old.key: Change(old, _merged(old, arrivals[old.key])) for old in known}
        altered = [changes[old.key].after for old in known if changes[old.key].after != old]
        with_rows(connection, _UPDATE.format(**_NAMES), altered)
    return changes
