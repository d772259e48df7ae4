"""A Faust app whose events are whole fetched stretches, read from the offsets in PostgreSQL.

An event for each record would cost more than the model does. Everything that leans on Faust's or
aiokafka's private hooks is in this module, which is why both are pinned.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import (
    IllegalStateError,
    KafkaError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from tamiz.errors import Unavailable
from tamiz.ingest.messages import EARLIEST, LATEST
from tamiz.records import Extent, Partition, Record, Stretch
from tamiz.store.offsets import Position

log = logging.getLogger(__name__)
_FETCH_WAIT_MS = 25
_COMMIT_WAIT_S = 3
_STAMPS_MS = range(int(EARLIEST.timestamp()) * 1000, int(LATEST.timestamp()) * 1000)


def _records(fetched: Sequence[ConsumerRecord], last_stamp: int) -> list[Record]:
    """A record whose stamp cannot be true takes a neighbour's, or 1970 if it has none."""
    stamp = next(
        (raw.timestamp for raw in fetched if (raw.timestamp or 0) in _STAMPS_MS), last_stamp
    )
    records = []
    for raw in fetched:
        if (raw.timestamp or 0) in _STAMPS_MS:
            stamp = raw.timestamp
        records.append(Record(raw.offset, datetime.fromtimestamp(stamp / 1000, UTC), raw.value))
    return records


class _Thread(driver.AIOKafkaConsumerThread):
    """Only `_fetch_records` seeks, so a stretch always starts where the one before it ended."""

    app: "StretchApp"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._positions: dict[Partition, Position] = {}
        self._sought_in: object = None
        self._last_stamp = 0

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = _FETCH_WAIT_MS
        consumer._auto_offset_reset = "none"
        return consumer

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust calls this once it has dropped events. It would not wait for a slow database."""
        self._sought_in = None
        return {}

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        """Faust would crash on a refused commit, though ours only serve lag tools."""
        ours = {
            TopicPartition(*tp): offset for tp, offset in offsets.items() if tp in self.assignment()
        }
        with suppress(KafkaError, IllegalStateError, TimeoutError):
            await asyncio.wait_for(self._ensure_consumer().commit(ours), _COMMIT_WAIT_S)
            return True
        return False

    def _assignment(self) -> Any:
        subscription = self._ensure_consumer()._subscription.subscription
        return subscription and subscription.assignment

    async def _seek(self, assignment: Any) -> dict[TP, list[Any]]:
        try:
            found = await asyncio.to_thread(self.app.resume)
        except Unavailable:
            found = {}
        assigned = [Partition(*tp) for tp in assignment.tps]
        if (
            assignment is not self._assignment()
            or not assignment.active
            or not found.keys() >= set(assigned)
        ):
            await asyncio.sleep(0.5)
            return {}
        self._sought_in, self._positions = assignment, {key: found[key][0] for key in assigned}
        expired = {}
        for partition, position in self._positions.items():
            if position.next_offset < (first := found[partition][1].first):
                details = {**partition._asdict(), "offsets": first - position.next_offset}
                log.warning("Kafka's retention overtook unread offsets", extra=details)
                expired[TP(*partition)] = [self._stretch(partition, first, [], expired=True)]
            self._ensure_consumer().seek(TopicPartition(*partition), position.next_offset)
        return expired

    def _stretch(
        self, partition: Partition, end: int, records: list[Record], expired: bool = False
    ) -> Stretch:
        position = self._positions[partition]
        start, position.next_offset = position.next_offset, end
        return Stretch(partition, position.epoch, start, end, records, datetime.now(UTC), expired)

    async def _fetch_records(self, *args: Any, **kwargs: Any) -> dict[TP, list[Any]]:
        self.app.polled_at = time.monotonic()
        assignment, ids = self._assignment(), self.app.topic_ids()
        if not assignment or not self.consumer.flow_active:
            return {}
        remade = any(
            ids.get(key.topic, at.topic_id) != at.topic_id for key, at in self._positions.items()
        )
        if remade or assignment is not self._sought_in:
            return await self._seek(assignment)
        try:
            fetched = await super()._fetch_records(*args, **kwargs)
        except (OffsetOutOfRangeError, NoOffsetForPartitionError):
            self._sought_in = None
        if not (assignment is self._sought_in is self._assignment() and assignment.active):
            self._sought_in = None
            return {}
        stretches = {}
        for partition, position in self._positions.items():
            tp = TopicPartition(*partition)
            # The position also passes over aborted transactions and their markers.
            if (end := assignment.state_value(tp).position) > position.next_offset:
                if records := _records(fetched.get(tp, ()), self._last_stamp):
                    self._last_stamp = round(records[-1].sent_at.timestamp() * 1000)
                stretches[tp] = [self._stretch(partition, end, records)]
        return stretches


class _Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        # Faust drops an event that lies below the last one read; the store decides that instead.
        self._read_offset[tp] = self._committed_offset[tp] = None
        return ConsumerMessage(
            *(tp.topic, tp.partition, record.end - 1, 0.0, 0, None, None, record, None, 0, 0, tp),
            generation_id=self.app.consumer_generation_id,
        )

    def _new_offset(self, tp: TP) -> int | None:
        """Stretches are acknowledged in order, so the last offset stands for all below it."""
        if self.app.rebalancing or not self._acked[tp]:
            return None
        last = self._acked[tp][-1]
        self._acked[tp].clear()
        self._acked_index[tp].clear()
        return last + 1

    def on_buffer_full(self, tp: TP) -> None:
        """A full buffer already blocks the fetcher; Faust would add a second's sleep."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's check for slow streams takes a quiet topic for one, and fails on a fresh one."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class StretchSchema(faust.Schema[None, Stretch]):
    def loads_key(self, *args: Any, **kwargs: Any) -> Any:
        return None

    def loads_value(self, app: Any, message: Any, **kwargs: Any) -> Any:
        return message.value


class StretchApp(faust.App):
    resume: Callable[[], Mapping[Partition, tuple[Position, Extent]]]
    """Where to read from. It may block, and raise `Unavailable`."""
    topic_ids: Callable[[], Mapping[str, str | None]]
    polled_at: float = 0.0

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
