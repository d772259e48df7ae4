"""librdkafka's mock cluster, which speaks Kafka's protocol on loopback from inside this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Producer

PARTITION_BYTES = 5 << 20
"""What it keeps of a partition. Older records vanish without a word."""


@contextmanager
def broker() -> Iterator[str]:
    """Yields `host:port`. A topic appears, with four partitions, when it is first named."""
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    try:
        (node,) = owner.list_topics(timeout=30).brokers.values()
        yield f"{node.host}:{node.port}"
    finally:
        owner.close()
