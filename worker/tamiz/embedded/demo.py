"""The real worker between the embedded broker and PostgreSQL."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from sqlalchemy import Engine

from tamiz.embedded.broker import PARTITION_BYTES, broker
from tamiz.embedded.postgres import installation
from tamiz.embedded.processes import child, last_line
from tamiz.errors import TamizError
from tamiz.ingest.messages import MOST_BYTES
from tamiz.ingest.payloads import Payload
from tamiz.records import Partition
from tamiz.settings import Settings, Topic
from tamiz.store import offsets, schema
from tamiz.store.database import connect, transaction
from tamiz.store.summary import Summary, summary
from tamiz.stream.sender import sender

_PARCEL_BYTES = 256 << 10
_RECORD_OVERHEAD = 100
_UNREAD_BYTES = PARTITION_BYTES - MOST_BYTES
_STALL_S = 300
_KEPT_SETTINGS = (
    "model",
    "device",
    "threads",
    "policy",
    "lexicon",
    "batch_size",
    "batch_wait_ms",
    "web",
)


def _parcels(payloads: Iterable[Payload]) -> Iterator[tuple[list[Payload], int]]:
    parcel, size = [], 0
    for payload in payloads:
        parcel.append(payload)
        size += len(payload.value) + len(payload.key or b"") + _RECORD_OVERHEAD
        if size >= _PARCEL_BYTES:
            yield parcel, size
            parcel, size = [], 0
    if parcel:
        yield parcel, size


@dataclass(frozen=True)
class Demo:
    settings: Settings
    engine: Engine
    worker: "subprocess.Popen[bytes]"
    log: Path

    def require_worker(self) -> None:
        if self.worker.poll() is not None:
            raise TamizError(last_line(self.log).removeprefix("tamiz: "))

    def _wait_for(self, ends: Mapping[Partition, int]) -> None:
        deadline = time.monotonic() + _STALL_S
        while True:
            stored = offsets.stored(self.engine)
            if all(key in stored and stored[key].next_offset >= end for key, end in ends.items()):
                return
            self.require_worker()
            if time.monotonic() > deadline:
                raise TamizError(
                    f"the worker stored nothing for {_STALL_S} s: {last_line(self.log)}"
                )
            time.sleep(0.05)

    def stream(self, payloads: Iterable[Payload], advance: Callable[[int], None]) -> Summary:
        """Stay no further ahead than the broker keeps, and account for every record."""

        sent = 0
        unread: deque[tuple[dict[Partition, int], int, int]] = deque()

        def settle(room: int) -> None:
            while sum(size for _, size, _ in unread) > room:
                ends, _, count = unread.popleft()
                self._wait_for(ends)
                advance(count)

        with sender(self.settings, self.settings.topics[0].name) as topic:
            for parcel, size in _parcels(payloads):
                settle(_UNREAD_BYTES - size)
                unread.append(
                    (topic.send([(each.key, each.value) for each in parcel]), size, len(parcel))
                )
                sent += len(parcel)
        settle(0)
        with transaction(self.engine) as connection:
            found = summary(connection)
        if found.records != sent:
            raise TamizError(f"{sent} records were sent, but {found.records} are accounted for")
        return found


@contextmanager
def demo(given: Settings, topic: Topic) -> Iterator[Demo]:
    """Takes the model and policy from the settings, and none of the servers that they name."""
    with ExitStack() as stack:
        settings = Settings(
            broker=stack.enter_context(broker()),
            database_url=stack.enter_context(stack.enter_context(installation()).serve()),
            topics=(topic,),
            **{name: getattr(given, name) for name in _KEPT_SETTINGS},
        )
        engine = connect(settings.database_url)
        stack.callback(engine.dispose)
        schema.migrate(engine)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tamiz-")))
        config, log = folder / "settings.toml", folder / "worker.log"
        config.write_bytes(msgspec.toml.encode(settings))
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("TAMIZ_")
        }
        command = [sys.executable, "-m", "tamiz", "worker", "--config", str(config)]
        yield Demo(
            settings,
            engine,
            stack.enter_context(child(command, log, signal.SIGKILL, env=environment)),
            log,
        )
