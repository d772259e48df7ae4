"""The figures that an operator asks for first."""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from sqlalchemy import Connection

from tamiz.records import Extent, Partition
from tamiz.store import queue
from tamiz.store.database import mappings
from tamiz.store.offsets import OUTCOMES

_KEPT = """
SELECT (SELECT count(*) FROM outbox) AS unsent_events, (SELECT count(*) FROM rejects) AS rejects
"""


class TopicStatus(msgspec.Struct):
    lag: int | None = None
    """None while the broker cannot be asked."""
    accepted: int = 0
    rejected: int = 0
    skipped: int = 0
    expired: int = 0
    made_again: int = 0


class Status(msgspec.Struct, frozen=True):
    topics: dict[str, TopicStatus]
    waiting_for_review: int
    waiting_since: datetime | None
    unsent_events: int
    rejects: int


def topic_statuses(
    connection: Connection, extents: Mapping[Partition, Extent]
) -> dict[str, TopicStatus]:
    topics: dict[str, TopicStatus] = {}
    read_to = {}
    for row in mappings(connection, "SELECT * FROM offsets ORDER BY topic"):
        partition, topic = (
            Partition(row["topic"], row["partition"]),
            topics.setdefault(row["topic"], TopicStatus()),
        )
        for outcome in OUTCOMES:
            setattr(topic, outcome, getattr(topic, outcome) + row[outcome])
        topic.made_again = max(topic.made_again, row["epoch"])
        if partition in extents and extents[partition].topic_id == row["topic_id"]:
            read_to[partition] = row["next_offset"]
    for partition, extent in extents.items():
        topic = topics.setdefault(partition.topic, TopicStatus())
        topic.lag = (topic.lag or 0) + max(
            0, extent.end - max(extent.first, read_to.get(partition, 0))
        )
    return topics


def read_status(connection: Connection, extents: Mapping[Partition, Extent]) -> Status:
    waiting = queue.backlog(connection)
    return Status(
        topic_statuses(connection, extents),
        waiting.total,
        waiting.oldest,
        **mappings(connection, _KEPT)[0],
    )
