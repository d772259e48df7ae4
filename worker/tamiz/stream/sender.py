"""Producing to Kafka."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from kafka.errors import KafkaError, MessageSizeTooLargeError

from kafka import KafkaProducer
from tamiz.errors import Unavailable
from tamiz.ingest.messages import MOST_BYTES
from tamiz.records import Partition
from tamiz.settings import Settings
from tamiz.stream.cluster import TIMEOUT_MS, Cluster, client_options, kafka_errors, require_listener

_BATCH_BYTES = 256 << 10
_DELIVERY_MS = 2 * TIMEOUT_MS


class Sender:
    def __init__(self, producer: KafkaProducer, topic: str) -> None:
        self._producer, self._topic = producer, topic

    def send(
        self,
        records: Sequence[tuple[bytes | None, bytes]],
        too_large: Callable[[int], None] | None = None,
    ) -> dict[Partition, int]:
        """Blocks until the broker has every key and value. Returns the offsets at which they end.

        A record that it refuses for its size is an error, unless `too_large` takes its index.
        """
        ends = {}
        try:
            futures = [self._producer.send(self._topic, value, key) for key, value in records]
            self._producer.flush(2 * _DELIVERY_MS / 1000)
            for index, future in enumerate(futures):
                if too_large and isinstance(future.exception, MessageSizeTooLargeError):
                    too_large(index)
                else:
                    stored = future.get(0)
                    ends[Partition(self._topic, stored.partition)] = stored.offset + 1
        except KafkaError as error:
            raise Unavailable(
                f"the broker did not take records for {self._topic}: {error}"
            ) from error
        return ends


@contextmanager
def sender(settings: Settings, topic: str) -> Iterator[Sender]:
    """This makes the topic on a broker that creates topics when they are first named."""
    require_listener(settings)
    with kafka_errors(settings):
        producer = KafkaProducer(
            **client_options(settings),
            batch_size=_BATCH_BYTES,
            linger_ms=50,
            max_request_size=2 * MOST_BYTES,
            max_block_ms=TIMEOUT_MS,
            delivery_timeout_ms=_DELIVERY_MS,
        )
    try:
        try:
            producer.partitions_for(topic)
        except KafkaError as error:
            Cluster(settings).close()  # says more, if it is the connection that fails
            raise Unavailable(
                f"the broker has no topic {topic} that Tamiz may use: create it"
            ) from error
        yield Sender(producer, topic)
    finally:
        producer.close(timeout=1)
