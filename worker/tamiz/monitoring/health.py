"""What the worker is waiting for, and the endpoints that say so."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import TypeVar

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tamiz.errors import TamizError, Unavailable
from tamiz.monitoring.metrics import READY

log = logging.getLogger(__name__)
Result = TypeVar("Result")
Answer = Callable[[str], tuple[int, bytes]]
"""From a path to a status and a body."""
_SILENT_S = 60
_STARTING_S = 120
_LONGEST_PAUSE_S = 5.0


class Health:
    def __init__(self) -> None:
        self.waiting: dict[str, str] = {"group": "joining the consumer group"}
        """Why each task that is held up is. The worker is ready when none is."""
        self.beat_at = time.monotonic() + _STARTING_S
        READY.set_function(lambda: not self.waiting)

    def report(self, task: str, cause: str | None) -> None:
        """Logs only changes."""
        if cause is None:
            if self.waiting.pop(task, None):
                log.info("going on", extra={"task": task})
        else:
            if task not in self.waiting:
                log.warning("waiting", extra={"task": task, "cause": cause})
            self.waiting[task] = cause

    @contextmanager
    def attempt(self, task: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            self.report(task, str(error))
            raise
        self.report(task, None)

    def patiently(self, task: str, work: Callable[[], Result]) -> Result:
        """Blocks for as long as a server is away."""
        pause = 0.1
        while True:
            try:
                with self.attempt(task):
                    return work()
            except Unavailable:
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_S)

    def answer(self, path: str) -> tuple[int, bytes]:
        if path == "/metrics":
            return 200, generate_latest()
        if path == "/healthz":
            return (
                (200, b"ok\n") if time.monotonic() - self.beat_at < _SILENT_S else (503, b"stuck\n")
            )
        if path == "/readyz":
            tasks = sorted(self.waiting)
            return (503, f"waiting: {', '.join(tasks)}\n".encode()) if tasks else (200, b"ok\n")
        return 404, b"try /metrics, /healthz or /readyz\n"


def serve(answer: Answer, host: str, port: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise TamizError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from error
    Thread(target=server.serve_forever, name="metrics", daemon=True).start()
