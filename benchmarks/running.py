"""Tamiz's commands as child processes, with default settings but for those given."""

import os
import signal
import socket
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tamiz.embedded.processes import child, last_line
from tamiz.store import accounts, database

TAMIZ = [sys.executable, "-m", "tamiz"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(**settings):
    ours = {f"TAMIZ_{key.upper()}": str(value) for key, value in settings.items()}
    return {key: value for key, value in os.environ.items() if not key.startswith("TAMIZ_")} | ours


@contextmanager
def command(*arguments, **settings):
    """Yields the process, and a function that waits for a condition for as long as it lives."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with child(
            [*TAMIZ, *arguments], log, signal.SIGTERM, env=environment(**settings)
        ) as process:

            def wait(condition, every_s=0.1):
                while not (result := condition(log)):
                    if process.poll() is not None:
                        sys.exit(last_line(log))
                    time.sleep(every_s)
                return result

            yield process, wait


@contextmanager
def serving(database_url, model, device="auto"):
    """Yields the server's URL and an admin's key."""
    with database.transaction(database.connect(database_url)) as connection:
        key = accounts.add_key(connection, f"benchmark-{time.time_ns()}", "admin")
    settings = {"database_url": database_url, "model": model, "device": device, "web_port": 0}
    with command("serve", **settings) as (_, wait):
        said = wait(lambda log: log.read_text().partition("Serving at ")[2])
        yield said.split()[0].rstrip(";"), key
