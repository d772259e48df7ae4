"""Kafka to PostgreSQL on the embedded servers: python benchmarks/worker.py FILE MESSAGES MODEL...

Loops the file with fresh ids, and prints each model's rate and the worker's memory over the run.
"""

import sys
from itertools import cycle, islice
from pathlib import Path

import psutil

from tamiz.embedded.demo import demo
from tamiz.ingest.files import read_rows
from tamiz.ingest.payloads import to_payloads
from tamiz.settings import Settings


def measure(rows, count, model):
    looped = (
        row._replace(fields=row.fields | {"id": number})
        for number, row in enumerate(islice(cycle(rows), count))
    )
    settings, megabytes = Settings(model=model), []
    with demo(settings, settings.topic()) as running:
        worker = psutil.Process(running.worker.pid)
        summary = running.stream(
            to_payloads(looped, None, print),
            lambda _: megabytes.append(worker.memory_info().rss / 1e6),
        )
    assert (summary.messages, summary.rejected) == (count, 0)
    return count / summary.seconds, [
        round(megabytes[len(megabytes) * n // 5 - 1]) for n in range(1, 6)
    ]


if __name__ == "__main__":
    file, count, *models = sys.argv[1:]
    rows, first = list(read_rows(Path(file))), None
    for model in models:
        rate, memory = measure(rows, int(count), model)
        first = first or rate
        print(
            f"{model}: {rate:,.0f} messages/s ({rate / first:.1f}×); MB after each fifth: {memory}"
        )
