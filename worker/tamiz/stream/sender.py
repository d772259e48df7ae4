"""Producing to Kafka, and asking it what exists."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from kafka import KafkaProducer
from kafka.errors import KafkaError

from tamiz.errors import TamizError
from tamiz.ingest.messages import MOST_BYTES
from tamiz.ingest.payloads import Payload
from tamiz.records import Partition

# Kafka 2.3 to 4.x all speak this, and the embedded broker cannot negotiate with kafka-python.
_PROTOCOL = (2, 3)
_CONNECT_MS = 10_000
_BATCH_BYTES = 256 << 10


class Sender:
    def __init__(self, producer: KafkaProducer, topic: str) -> None:
        self._producer, self._topic = producer, topic

    def send(
        self, payloads: Sequence[Payload], refused: Callable[[Payload, str], None]
    ) -> dict[Partition, int]:
        """Blocks until the broker has them all. Returns the offsets at which they end."""
        futures: list[Any] = [
            self._producer.send(self._topic, each.value, each.key) for each in payloads
        ]
        self._producer.flush()
        ends = {}
        for payload, future in zip(payloads, futures, strict=True):
            if future.succeeded():
                ends[Partition(self._topic, future.value.partition)] = future.value.offset + 1
            elif type(future.exception).__name__ in (
                "MessageSizeTooLargeError",
                "RecordListTooLargeError",
            ):
                refused(payload, "larger than the broker accepts")
            else:
                raise TamizError(f"the broker did not take line {payload.line}: {future.exception}")
        return ends


def _require_listener(brokers: Sequence[str]) -> None:
    """The clients would retry for a while and then report only a time-out."""
    causes = []
    for server in brokers:
        address = urlsplit(f"//{server}")
        try:
            socket.create_connection((address.hostname, address.port or 9092), 5).close()
        except (OSError, ValueError) as error:
            causes.append(f"{server} ({getattr(error, 'strerror', None) or error})")
        else:
            return
    raise TamizError(f"no Kafka broker answers at {', '.join(causes)}: check TAMIZ_BROKER")


@contextmanager
def _producer(brokers: Sequence[str], topics: Sequence[str]) -> Iterator[KafkaProducer]:
    _require_listener(brokers)
    try:
        producer = KafkaProducer(
            bootstrap_servers=list(brokers),
            client_id="tamiz",
            api_version=_PROTOCOL,
            batch_size=_BATCH_BYTES,
            linger_ms=50,
            max_request_size=2 * MOST_BYTES,
            bootstrap_timeout_ms=_CONNECT_MS,
            max_block_ms=_CONNECT_MS,
        )
    except KafkaError as error:
        raise TamizError(
            f"no Kafka broker answers at {', '.join(brokers)}: check TAMIZ_BROKER"
        ) from error
    try:
        for topic in topics:
            try:
                producer.partitions_for(topic)
            except KafkaError as error:
                raise TamizError(
                    f"the broker has no topic {topic} that Tamiz may use: create it"
                ) from error
        yield producer
    except KafkaError as error:
        raise TamizError(f"Kafka: {error}") from error
    finally:
        producer.close(timeout=1)


@contextmanager
def sender(brokers: Sequence[str], topic: str) -> Iterator[Sender]:
    with _producer(brokers, [topic]) as producer:
        yield Sender(producer, topic)


def require_topics(brokers: Sequence[str], topics: Sequence[str]) -> None:
    """A consumer would wait for a missing topic in silence."""
    with _producer(brokers, topics):
        pass
