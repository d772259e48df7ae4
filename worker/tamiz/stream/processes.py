"""Several workers as one: they start together, stop together, and answer on one port.

Python runs one thread at a time, so one process cannot keep a GPU or many cores busy.
"""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection, wait
from threading import Lock, Thread

import msgspec
from prometheus_client import Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from tamiz.errors import TamizError
from tamiz.monitoring import health, logs
from tamiz.settings import Settings
from tamiz.stream import worker
from tamiz_models.errors import ModelError
from tamiz_models.inference.loading import cores

_STOP_S = 28
_ANSWER_S = 5


def _answer_parent(parent: Connection, state: health.Health) -> None:
    try:
        while True:
            number, path = parent.recv()
            parent.send((number, state.answer(path)))
    except (EOFError, OSError):  # it was killed, and nothing would ever stop this process
        os.kill(os.getpid(), signal.SIGTERM)


def _child(settings: Settings, parent: Connection, failures: Connection) -> None:
    logs.configure()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the parent, too
    state, status = health.Health(), 0
    Thread(target=_answer_parent, args=(parent, state), daemon=True).start()
    try:
        worker.run(settings, state)
    except (TamizError, ModelError) as error:
        failures.send(str(error))
        status = 1
    sys.stderr.flush()
    os._exit(status)


class _Together(Collector):
    """The children's probes, and their metrics with a `process` label."""

    def __init__(self, pipes: list[Connection]) -> None:
        self._pipes, self._lock, self._asked = pipes, Lock(), 0

    def _reply(self, pipe: Connection) -> tuple[int, bytes]:
        while pipe.poll(_ANSWER_S):
            number, answer = pipe.recv()
            if number == self._asked:  # and not a late one
                return answer[0], answer[1]
        return 503, b"a process does not answer\n"

    def _ask(self, path: str) -> list[tuple[int, bytes]]:
        with self._lock:
            self._asked += 1
            try:
                for pipe in self._pipes:
                    pipe.send((self._asked, path))
                return [self._reply(pipe) for pipe in self._pipes]
            except (EOFError, OSError):
                return [(503, b"a process has ended\n")]

    def collect(self) -> Iterable[Metric]:
        merged: dict[str, Metric] = {}
        for process, (status, body) in enumerate(self._ask("/metrics")):
            for family in text_string_to_metric_families(body.decode() * (status == 200)):
                samples, family.samples = family.samples, []
                merged.setdefault(family.name, family).samples += [
                    each._replace(labels=each.labels | {"process": str(process)})
                    for each in samples
                ]
        return merged.values()

    def answer(self, path: str) -> tuple[int, bytes]:
        return (200, generate_latest(self)) if path == "/metrics" else max(self._ask(path))


def run(settings: Settings, expose: Callable[[health.Answer], None]) -> None:
    """Until SIGTERM or SIGINT, or until any of them ends, which is an error."""
    threads = settings.threads or max(1, cores() // settings.processes)
    each = msgspec.structs.replace(settings, threads=threads)
    context = multiprocessing.get_context("spawn")
    pipes = [context.Pipe() for _ in range(settings.processes)]
    causes, failures = context.Pipe(duplex=False)
    children = [context.Process(target=_child, args=(each, end, failures)) for _, end in pipes]
    expose(_Together([ours for ours, _ in pipes]).answer)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for child in children:
            child.start()
        ended = wait([child.sentinel for child in children])
    except KeyboardInterrupt:
        ended = []
    finally:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        started, deadline = [child for child in children if child.pid], time.monotonic() + _STOP_S
        for child in started:
            child.terminate()
        for child in started:
            child.join(max(0, deadline - time.monotonic()))
            child.kill()
    if causes.poll():
        raise TamizError(causes.recv())
    if ended:
        status = next(child.exitcode for child in children if child.sentinel in ended)
        raise TamizError(f"a worker process ended with status {status}, so all were stopped")
