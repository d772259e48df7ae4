"""How far each partition has been stored. Kafka's own commits only serve lag tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import Connection, Engine, text

from tamiz.errors import TamizError
from tamiz.records import Partition, Stretch
from tamiz.store.database import transaction, with_rows

_LOCK = """
INSERT INTO offsets SELECT * FROM json_populate_recordset(NULL::offsets, :rows)
ON CONFLICT (topic, partition) DO UPDATE SET next_offset = offsets.next_offset
RETURNING topic, partition, next_offset
"""
_ADVANCE = """
UPDATE offsets
SET next_offset = new.next_offset, records = offsets.records + new.records,
    committed_at = clock_timestamp()
FROM json_populate_recordset(NULL::offsets, :rows) AS new
WHERE (offsets.topic, offsets.partition) = (new.topic, new.partition)
"""


@dataclass(slots=True)
class _Progress:
    topic: str
    partition: int
    first_fetched_at: datetime
    committed_at: datetime
    next_offset: int = 0
    records: int = 0


def stored_offsets(engine: Engine) -> dict[Partition, int]:
    with transaction(engine) as connection:
        rows = connection.execute(text("SELECT topic, partition, next_offset FROM offsets"))
        return {Partition(topic, number): offset for topic, number, offset in rows}


def claim(connection: Connection, stretches: Sequence[Stretch]) -> list[Stretch]:
    """Lock the partitions until the commit, advance them, and leave out what is already stored.

    A worker that wakes up after losing its partition thus writes nothing twice.
    """
    progress = {
        stretch.partition: _Progress(*stretch.partition, stretch.fetched_at, stretch.fetched_at)
        for stretch in sorted(stretches, key=lambda stretch: stretch.partition)
    }
    for topic, number, offset in with_rows(connection, _LOCK, list(progress.values())):
        progress[Partition(topic, number)].next_offset = offset
    fresh = []
    for stretch in stretches:
        state, first = progress[stretch.partition], stretch.records[0].offset
        if stretch.start > state.next_offset:
            raise TamizError(
                f"{state.topic} partition {state.partition} is stored up to offset "
                f"{state.next_offset}, but was fetched from {stretch.start}: "
                "start the worker again to read what lies between"
            )
        if first < stretch.start:  # Kafka went back, so this is a new topic under the old name
            state.next_offset = first
        if records := [record for record in stretch.records if record.offset >= state.next_offset]:
            fresh.append(msgspec.structs.replace(stretch, records=records))
            state.next_offset = records[-1].offset + 1
            state.records += len(records)
    with_rows(connection, _ADVANCE, list(progress.values()))
    return fresh
