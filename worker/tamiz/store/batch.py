"""One transaction a batch: its rows and its offsets are stored together or not at all."""

from sqlalchemy import Engine

from tamiz.ingest.messages import MOST_BYTES, Deletion, Message
from tamiz.records import Batch, Record, Reject, Stretch
from tamiz.store import aggregates, items, ledger, offsets
from tamiz.store.database import transaction, with_rows

_KEEP_REJECTS = """
INSERT INTO rejects (platform, topic, partition, kafka_offset, sent_at, reason, payload)
SELECT platform, topic, partition, kafka_offset, sent_at, reason, payload
FROM json_populate_recordset(NULL::rejects, :rows)
"""


def _reject(stretch: Stretch, record: Record, reject: Reject) -> dict[str, object]:
    return {
        "platform": stretch.platform,
        "topic": stretch.partition.topic,
        "partition": stretch.partition.number,
        "kafka_offset": record.offset,
        "sent_at": record.sent_at,
        "reason": reject.reason,
        "payload": rf"\x{reject.payload[:MOST_BYTES].hex()}",
    }


def write(engine: Engine, batch: Batch) -> None:
    with transaction(engine) as connection:
        entries, flags, rejects = [], [], []
        for stretch in offsets.claim(connection, batch.stretches):
            for record in stretch.records:
                content, verdict = record.content, record.verdict
                if isinstance(content, Message):
                    assert verdict is not None
                    entries.append(ledger.entry_of(stretch.platform, record, content, verdict))
                    if verdict.flagged:
                        flags.append(items.Flag(entries[-1], content, verdict, stretch.partition))
                elif isinstance(content, Deletion):
                    entries.append(ledger.Entry(stretch.platform, content.id, deleted=True))
                elif isinstance(content, Reject):
                    rejects.append(_reject(stretch, record, content))
        changes = ledger.record(connection, entries)
        items.update(connection, flags, changes, batch.policy_version)
        if rejects:
            with_rows(connection, _KEEP_REJECTS, rejects)
        # Last, because busy users' rows are what workers wait on each other for.
        aggregates.update(connection, changes.values())
