"""Stretches in, rows out. One batch is written while two are scored and another fills."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Semaphore, Thread
from typing import NamedTuple

from tamiz.batching import Batcher
from tamiz.monitoring import metrics
from tamiz.monitoring.health import Health
from tamiz.processing import Processor
from tamiz.records import Stretch
from tamiz.settings import Settings
from tamiz.store.batch import Tally
from tamiz.verdict import LEVELS

_SCORED_AT_ONCE = 2
"""So that the model works on one batch while Python prepares the next."""


class _Job(NamedTuple):
    stretch: Stretch
    done: Callable[[], object]


def _count(tally: Tally) -> None:
    for (topic, outcome), count in tally.items():
        (metrics.FLAGS if outcome in LEVELS else metrics.RECORDS).labels(topic, outcome).inc(count)


class Pipeline:
    """Runs on threads of its own. After an error it stores nothing more, and sets `failure`."""

    def __init__(self, settings: Settings, processor: Processor, health: Health) -> None:
        self.failure: Exception | None = None
        self._processor, self._health = processor, health
        self._jobs: Batcher[_Job] = Batcher(settings.batch_size, settings.batch_wait_ms / 1000)
        self._room = Semaphore(_SCORED_AT_ONCE + 1)
        self._thread = Thread(target=self._run, name="batch", daemon=True)
        self._thread.start()

    def submit(self, stretch: Stretch, done: Callable[[], object]) -> None:
        """Blocks while a full batch waits. `done` is called on another thread, after the commit."""
        length = sum(len(record.payload or b"") for record in stretch.records)
        self._jobs.put(_Job(stretch, done), len(stretch.records) or 1, length)

    def close(self, timeout_s: float) -> None:
        """Finish what was submitted. Whatever is left after the timeout is fetched again later."""
        self._jobs.close()
        self._thread.join(timeout_s)

    def _stage(
        self, name: str, work: Callable[[Sequence[Stretch]], None], jobs: Sequence[_Job]
    ) -> None:
        with metrics.STAGE_SECONDS.labels(name).time():
            self._health.patiently(name, partial(work, [job.stretch for job in jobs]))

    def _judge(self, jobs: Sequence[_Job]) -> None:
        self._stage("decode", self._processor.decode, jobs)
        self._stage("score", self._processor.score, jobs)

    def _run(self) -> None:
        with (
            ThreadPoolExecutor(_SCORED_AT_ONCE, "score") as scorers,
            ThreadPoolExecutor(1, "write") as writer,
        ):
            self._room.acquire()
            for jobs in self._jobs:
                metrics.BATCH_SIZE.observe(sum(len(job.stretch.records) for job in jobs))
                writer.submit(self._write, jobs, scorers.submit(self._judge, jobs))
                self._room.acquire()  # before the next batch closes, so that it goes on filling
                if self.failure:
                    break

    def _write(self, jobs: Sequence[_Job], judging: Future[None]) -> None:
        """In the order of fetching, whichever batch was scored first."""
        try:
            judging.result()
            if not self.failure:
                self._stage("write", partial(self._processor.write, stored=_count), jobs)
                for job in jobs:
                    job.done()
        except Exception as error:
            self.failure = self.failure or error
        finally:
            self._room.release()
