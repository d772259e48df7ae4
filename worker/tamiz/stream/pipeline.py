"""Chunks in, rows out. One batch is written while the next is scored and a third fills."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Thread
from typing import NamedTuple

from aiokafka import ConsumerRecord
from sqlalchemy import Engine

from tamiz.batching import Batcher
from tamiz.ingest import messages
from tamiz.moderator import Moderator
from tamiz.records import Batch, Record, Reject, Stretch
from tamiz.settings import Settings
from tamiz.store.batch import write
from tamiz.stream.chunks import Chunk

_LATEST_STAMP_MS = 4_102_444_800_000  # 2100


class _Job(NamedTuple):
    chunk: Chunk
    done: Callable[[], object]


def _decode(raw: ConsumerRecord) -> Record:
    stamp = raw.timestamp if 0 < (raw.timestamp or 0) < _LATEST_STAMP_MS else 0
    sent_at = datetime.fromtimestamp(stamp / 1000, UTC)
    if raw.value is None:
        return Record(raw.offset, sent_at, None)
    try:
        return Record(raw.offset, sent_at, messages.to_message(messages.parse(raw.value), sent_at))
    except messages.Rejected as error:
        return Record(raw.offset, sent_at, Reject(str(error), raw.value))


def score(chunks: Sequence[Chunk], platforms: Mapping[str, str], moderator: Moderator) -> Batch:
    stretches = [
        Stretch(
            c.partition,
            platforms[c.partition.topic],
            c.start,
            list(map(_decode, c.records)),
            c.fetched_at,
        )
        for c in chunks
    ]
    found = [
        (record, record.content)
        for stretch in stretches
        for record in stretch.records
        if isinstance(record.content, messages.Message)
    ]
    verdicts = moderator.check(
        [message.text for _, message in found], [message.lang for _, message in found]
    )
    for (record, _), verdict in zip(found, verdicts, strict=True):
        record.verdict = verdict
    return Batch(stretches, moderator.policy_version)


class Pipeline:
    """Runs on two threads of its own. After an error it stores nothing more, and sets `failure`."""

    def __init__(self, settings: Settings, moderator: Moderator, engine: Engine) -> None:
        self.failure: Exception | None = None
        self._platforms = {topic.name: topic.platform for topic in settings.topics}
        self._moderator, self._engine = moderator, engine
        self._jobs: Batcher[_Job] = Batcher(settings.batch_size, settings.batch_wait_ms / 1000)
        self._thread = Thread(target=self._run, name="score", daemon=True)
        self._thread.start()

    def submit(self, chunk: Chunk, done: Callable[[], object]) -> None:
        """Blocks while a full batch waits. `done` is called on another thread, after the commit."""
        length = sum(max(record.serialized_value_size, 0) for record in chunk.records)
        self._jobs.put(_Job(chunk, done), len(chunk.records), length)

    def close(self, timeout_s: float) -> None:
        """Finish what was submitted. Whatever is left after the timeout is fetched again later."""
        self._jobs.close()
        self._thread.join(timeout_s)

    def _run(self) -> None:
        writing: Future[None] | None = None
        with ThreadPoolExecutor(1, "write") as writer:
            try:
                for jobs in self._jobs:
                    batch = score([job.chunk for job in jobs], self._platforms, self._moderator)
                    if writing:
                        writing.result()
                    if self.failure:
                        break
                    writing = writer.submit(self._write, batch, jobs)
            except Exception as error:
                self.failure = error
        self._jobs.close()

    def _write(self, batch: Batch, jobs: Sequence[_Job]) -> None:
        try:
            write(self._engine, batch)
            for job in jobs:
                job.done()
        except Exception as error:
            self.failure = error
