"""Payloads that were no message, kept so that they can be looked at and tried again."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, Engine, text

from tamiz.errors import TamizError
from tamiz.ingest.messages import MOST_BYTES
from tamiz.records import Partition, Record, Reject, Stretch
from tamiz.store.database import transaction, with_rows

SIGN_OF_A_WRONG_FORMAT = 100
_KEEP = """
INSERT INTO rejects (platform, topic, partition, kafka_offset, sent_at, reason, payload)
SELECT platform, topic, partition, kafka_offset, sent_at, reason, payload
FROM json_populate_recordset(NULL::rejects, :rows)
"""
_GIVE_REASONS = """
UPDATE rejects SET reason = new.reason FROM json_populate_recordset(NULL::rejects, :rows) AS new
WHERE rejects.id = new.id
"""
_NEVER_UNDERSTOOD = f"""
SELECT topic FROM offsets WHERE topic = ANY(:topics) GROUP BY topic
HAVING sum(accepted + skipped) = 0 AND sum(rejected) >= {SIGN_OF_A_WRONG_FORMAT}
"""


class Stored(msgspec.Struct, frozen=True):
    id: int
    topic: str
    partition: int
    kafka_offset: int
    sent_at: datetime
    reason: str
    payload: bytes

    def as_stretch(self) -> Stretch:
        offset, partition = self.kafka_offset, Partition(self.topic, self.partition)
        record = Record(offset, self.sent_at.astimezone(UTC), self.payload)
        return Stretch(partition, 0, offset, offset + 1, [record], record.sent_at)

    def readable(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {"payload": self.payload.decode(errors="replace")}


class WrongFormat(TamizError):
    def __init__(self, topic: str, example: Record, reason: str) -> None:
        super().__init__(
            f"the first {SIGN_OF_A_WRONG_FORMAT} records of {topic} were all rejected ({reason})"
        )
        self.topic, self.example = topic, example.payload or b""


def select(connection: Connection, condition: str, **parameters: object) -> list[Stored]:
    query = f"SELECT {', '.join(Stored.__struct_fields__)} FROM rejects WHERE {condition}"
    rows = connection.execute(text(query), parameters).mappings()
    return [Stored(**{**row, "payload": bytes(row["payload"])}) for row in rows]


def keep(connection: Connection, rejected: Sequence[tuple[str, Partition, Record, Reject]]) -> None:
    rows = [
        {
            "platform": platform,
            "topic": partition.topic,
            "partition": partition.number,
            "kafka_offset": record.offset,
            "sent_at": record.sent_at,
            "reason": reject.reason,
            # One byte over the limit, so that a retry still finds it too large.
            "payload": rf"\x{(record.payload or b'')[: MOST_BYTES + 1].hex()}",
        }
        for platform, partition, record, reject in rejected
    ]
    with_rows(connection, _KEEP, rows)


def require_understood(
    connection: Connection, rejected: Sequence[tuple[str, Partition, Record, Reject]]
) -> None:
    examples = {
        partition.topic: (record, reject.reason) for _, partition, record, reject in rejected
    }
    if examples and (
        topic := connection.scalar(text(_NEVER_UNDERSTOOD), {"topics": list(examples)})
    ):
        raise WrongFormat(topic, *examples[topic])


def unread(engine: Engine, topic: str) -> None:
    """Forget a topic that gave nothing but rejects, so that it is read afresh."""
    with transaction(engine) as connection:
        for table in ("offsets", "rejects"):
            connection.execute(text(f"DELETE FROM {table} WHERE topic = :topic"), {"topic": topic})


def newest(connection: Connection, topic: str | None, most: int) -> list[Stored]:
    return select(
        connection,
        "(:topic IS NULL OR topic = :topic) ORDER BY id DESC LIMIT :most",
        topic=topic,
        most=most,
    )


def after(
    connection: Connection, topics: Collection[str], ids: Sequence[int], last: int
) -> list[Stored]:
    """The next few to retry."""
    chosen = "topic = ANY(:topics) AND (cardinality(CAST(:ids AS bigint[])) = 0 OR id = ANY(:ids))"
    condition = f"{chosen} AND id > :last ORDER BY id LIMIT 200"
    return select(connection, condition, topics=list(topics), ids=list(ids), last=last)


def remove(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(text("DELETE FROM rejects WHERE id = ANY(:ids)"), {"ids": list(ids)})


def give_reasons(connection: Connection, reasons: Mapping[int, str]) -> None:
    with_rows(
        connection,
        _GIVE_REASONS,
        [{"id": key, "reason": reason} for key, reason in reasons.items()],
    )
