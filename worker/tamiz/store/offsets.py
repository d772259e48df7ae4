"""How far each partition has been stored. Kafka's own commits only serve lag tools."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import Connection, Engine, text

from tamiz.errors import TamizError
from tamiz.records import Extent, Partition, Stretch
from tamiz.store.database import transaction, with_rows

log = logging.getLogger(__name__)
OUTCOMES = ("accepted", "rejected", "skipped", "expired")
"""What became of each offset. Only `expired` ones were not read."""


class Position(msgspec.Struct):
    topic: str
    partition: int
    topic_id: str | None
    epoch: int
    next_offset: int
    first_fetched_at: datetime | None = None


_COLUMNS = ", ".join(Position.__struct_fields__)
_NEW = "json_populate_recordset(NULL::offsets, :rows) AS new"
_SAME = "(offsets.topic, offsets.partition) = (new.topic, new.partition)"
_ADD = f"INSERT INTO offsets ({_COLUMNS}) SELECT {_COLUMNS} FROM {_NEW} ON CONFLICT DO NOTHING"
_BEGIN_AGAIN = f"""
UPDATE offsets SET epoch = new.epoch, topic_id = new.topic_id, next_offset = new.next_offset
FROM {_NEW} WHERE {_SAME} AND offsets.epoch < new.epoch
"""
_LOCK = f"""
SELECT {_COLUMNS} FROM offsets WHERE (topic, partition) IN (SELECT topic, partition FROM {_NEW})
ORDER BY topic, partition FOR UPDATE
"""
_ADVANCE = f"""
UPDATE offsets SET next_offset = new.next_offset, first_fetched_at = new.first_fetched_at,
    {", ".join(f"{name} = offsets.{name} + coalesce(new.{name}, 0)" for name in OUTCOMES)},
    committed_at = clock_timestamp()
FROM {_NEW} WHERE {_SAME}
"""


def _by_partition(rows: Iterable[Sequence[object]]) -> dict[Partition, Position]:
    positions = (Position(*row) for row in rows)  # type: ignore[arg-type]
    return {Partition(each.topic, each.partition): each for each in positions}


def stored(engine: Engine) -> dict[Partition, Position]:
    with transaction(engine) as connection:
        return _by_partition(connection.execute(text(f"SELECT {_COLUMNS} FROM offsets")))


def resume(
    engine: Engine, inspect: Callable[[], Mapping[Partition, Extent]]
) -> dict[Partition, tuple[Position, Extent]]:
    """Where to read each partition that `inspect` finds on the broker."""
    known = stored(engine)  # first, so that a position past the broker's end cannot be a race
    extents = inspect()
    added, remade = [], []
    for partition, extent in sorted(extents.items()):
        old = known.get(partition)
        if old is None:
            added.append(Position(*partition, extent.topic_id, 0, extent.first))
        elif old.next_offset > extent.end or old.topic_id != extent.topic_id:
            log.warning(
                "the topic was made again: reading it from its start", extra=partition._asdict()
            )
            remade.append(Position(*partition, extent.topic_id, old.epoch + 1, 0))
    with transaction(engine) as connection:
        with_rows(connection, _ADD, added)
    for position in remade:  # one row at a time cannot deadlock with a batch
        with transaction(engine) as connection:
            with_rows(connection, _BEGIN_AGAIN, [position])
    return {
        key: (position, extents[key]) for key, position in stored(engine).items() if key in extents
    }


class Claim:
    """Holds the partitions until the commit, and leaves out what is already stored.

    A worker that wakes up after losing its partition thus writes nothing twice.
    """

    def __init__(self, connection: Connection, stretches: Sequence[Stretch]) -> None:
        keys = [
            {"topic": topic, "partition": number}
            for topic, number in {s.partition for s in stretches}
        ]
        self._connection = connection
        self._positions = _by_partition(with_rows(connection, _LOCK, keys))
        self.outcomes: dict[Partition, Counter[str]] = {key: Counter() for key in self._positions}
        self.fresh = [self._unstored(stretch) for stretch in stretches]

    def _unstored(self, stretch: Stretch) -> Stretch:
        position = self._positions.get(stretch.partition)
        if position and stretch.epoch < position.epoch:
            return stretch  # from a topic that is gone: this is the last chance to store it
        if position is None or stretch.start > position.next_offset:
            raise TamizError(
                f"{stretch.partition.topic} partition {stretch.partition.number} is stored up to "
                f"offset {position.next_offset if position else 0}, but was fetched from "
                f"{stretch.start}: start the worker again to read what lies between"
            )
        if stretch.expired:
            self.outcomes[stretch.partition]["expired"] += max(
                0, stretch.end - position.next_offset
            )
        records = [record for record in stretch.records if record.offset >= position.next_offset]
        position.next_offset = max(position.next_offset, stretch.end)
        position.first_fetched_at = position.first_fetched_at or stretch.fetched_at
        return msgspec.structs.replace(stretch, records=records)

    def advance(self) -> None:
        rows = [
            msgspec.structs.asdict(each) | self.outcomes[key]
            for key, each in self._positions.items()
        ]
        with_rows(self._connection, _ADVANCE, rows)
