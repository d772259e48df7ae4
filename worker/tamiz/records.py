"""What passes from Kafka to PostgreSQL."""

from datetime import datetime
from typing import NamedTuple

import msgspec

from tamiz.ingest.messages import Deletion, Message
from tamiz.verdict import Verdict


class Partition(NamedTuple):
    topic: str
    number: int


class Extent(NamedTuple):
    """What the broker holds of a partition."""

    topic_id: str | None
    """New when a topic is made again. Brokers before Kafka 2.8 have none."""
    first: int
    end: int


class Reject(NamedTuple):
    reason: str


class Record(msgspec.Struct, gc=False):
    offset: int
    sent_at: datetime
    payload: bytes | None
    content: Message | Deletion | Reject | None = None
    """None where it is skipped, as a tombstone or a like is."""
    verdict: Verdict | None = None

    def __repr__(self) -> str:
        return f"Record({self.offset})"  # libraries log their arguments


class Stretch(msgspec.Struct, frozen=True):
    """All the records of a partition from one offset to another. There may be none."""

    partition: Partition
    epoch: int
    """How often the partition had begun again when this was fetched."""
    start: int
    end: int
    records: list[Record]
    fetched_at: datetime
    expired: bool = False
    """Whether the broker dropped these offsets before they were read."""
