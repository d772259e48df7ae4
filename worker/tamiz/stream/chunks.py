"""A Faust app whose events are whole fetched chunks, read from the offsets in PostgreSQL.

An event for each record would cost more than the model does. Everything that leans on Faust's or
aiokafka's private hooks is in this module, which is why both are pinned.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from tamiz.records import Partition

log = logging.getLogger(__name__)
_FETCH_WAIT_MS = 100


@dataclass(frozen=True, slots=True)
class Chunk:
    partition: Partition
    start: int
    """Where the chunk before ended, or the seek went. The store finds a lost chunk by this."""
    records: Sequence[ConsumerRecord]
    fetched_at: datetime


class _Thread(driver.AIOKafkaConsumerThread):
    """Seeks and fetches both end on this thread's loop, so `_positions` is never stale."""

    app: "ChunkApp"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._positions: dict[Partition, int] = {}

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = _FETCH_WAIT_MS
        return consumer

    async def seek_to_committed(self) -> Mapping[TP, int]:
        stored = await asyncio.to_thread(self.app.stored_offsets)
        positions: Mapping[TP, int] = await self.call_thread(self._seek_to, stored)
        return positions

    async def _seek_to(self, stored: Mapping[Partition, int]) -> dict[TP, int]:
        consumer = self._ensure_consumer()
        self._positions = {
            Partition(*tp): stored.get(Partition(*tp), 0) for tp in consumer.assignment()
        }
        for partition, offset in self._positions.items():
            consumer.seek(TopicPartition(*partition), offset)
        return {TP(*partition): offset for partition, offset in self._positions.items()}

    async def _fetch_records(self, *args: Any, **kwargs: Any) -> dict[TP, list[Any]]:
        chunks = {}
        for tp, records in (await super()._fetch_records(*args, **kwargs)).items():
            partition = Partition(*tp)
            if records and (start := self._positions.get(partition)) is not None:
                if records[0].offset < start:
                    log.warning(
                        "%s partition %d began again: reading it from its start", *partition
                    )
                chunks[tp] = [Chunk(partition, start, records, datetime.now(UTC))]
                self._positions[partition] = records[-1].offset + 1
        return chunks


class _Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        # Faust drops an event that lies below the last one read; the store decides that instead.
        self._read_offset[tp] = None
        return ConsumerMessage(
            *(
                tp.topic,
                tp.partition,
                record.records[-1].offset,
                0.0,
                0,
                None,
                None,
                record,
                None,
                0,
                0,
                tp,
            ),
            generation_id=self.app.consumer_generation_id,
        )

    def _new_offset(self, tp: TP) -> int | None:
        """Chunks are acknowledged in order, so the highest offset stands for all below it."""
        if self.app.rebalancing or not self._acked[tp]:
            return None
        highest = max(self._acked[tp])
        self._acked[tp].clear()
        self._acked_index[tp].clear()
        return highest + 1

    def on_buffer_full(self, tp: TP) -> None:
        """A full buffer already blocks the fetcher; Faust would add a second's sleep."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class ChunkSchema(faust.Schema[None, Chunk]):
    def loads_key(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def loads_value(self, app: Any, message: Any, **kwargs: Any) -> Any:
        return message.value


class ChunkApp(faust.App):
    stored_offsets: Callable[[], Mapping[Partition, int]]

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """There are no Faust tables to keep."""

    def failure(self) -> BaseException | None:
        """Why the app has stopped consuming. After a coordinator's error it would look healthy."""
        consumer = self.consumer._thread._consumer  # type: ignore[attr-defined]
        coordinator = consumer and consumer._coordinator
        error: BaseException | None = self.crash_reason or getattr(
            coordinator, "_pending_exception", None
        )
        return error
