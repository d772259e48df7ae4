"""What passes from Kafka to PostgreSQL."""

from datetime import datetime
from typing import NamedTuple

import msgspec

from tamiz.ingest.messages import Deletion, Message
from tamiz.verdict import Verdict


class Partition(NamedTuple):
    topic: str
    number: int


class Record(msgspec.Struct, gc=False):
    """One Kafka record and what became of it. A tombstone has no content."""

    offset: int
    sent_at: datetime
    content: "Message | Deletion | Reject | None"
    verdict: Verdict | None = None


class Reject(msgspec.Struct, frozen=True, gc=False):
    reason: str
    payload: bytes


class Stretch(msgspec.Struct, frozen=True):
    """Consecutive records of one partition."""

    partition: Partition
    platform: str
    start: int
    """The offset that the fetch went on from: the end of the stretch before, or a seek."""
    records: list[Record]
    fetched_at: datetime


class Batch(msgspec.Struct, frozen=True):
    stretches: list[Stretch]
    policy_version: str
