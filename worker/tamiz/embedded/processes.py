"""Child processes that end with the block that started them."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_GRACE_S = 30


@contextmanager
def child(
    command: Sequence[str | Path], log: Path, stop: signal.Signals, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        try:
            process.send_signal(stop)
            process.wait(_GRACE_S)
        finally:  # also on a second Ctrl-C
            process.kill()
            process.wait()


def last_line(log: Path) -> str:
    return "".join(log.read_text(errors="replace").strip().splitlines()[-1:]) or "it said nothing"
