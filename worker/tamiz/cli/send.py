from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from tamiz.batching import batches
from tamiz.cli import options, terminal
from tamiz.ingest.files import read_rows
from tamiz.ingest.payloads import Payload, to_payloads
from tamiz.settings import load_settings

_BATCH_SIZE = 8192
_PIPE_WAIT_S = 0.1


def naming_problems(payloads: Iterable[Payload]) -> Iterator[Payload]:
    for payload in payloads:
        if payload.problem:
            terminal.warn(f"line {payload.line} will be rejected: {payload.problem}")
        yield payload


def send(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines, CSV, TSV or plain lines; - for standard input.")
    ],
    topic: Annotated[
        str | None, typer.Option(help="Default: the first topic in the settings.")
    ] = None,
    file_type: options.Type = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.Dates = None,
    config: options.Config = None,
) -> None:
    """Produce a file's messages to Kafka. Sending one twice counts it once."""
    from tamiz.stream.sender import sender

    settings = load_settings(config, topics=[topic] if topic else None)
    name = settings.topics[0].name
    payloads = to_payloads(read_rows(file, file_type, encoding), date_order, terminal.warn_once)
    read = bad = 0

    def refused(payload: Payload, reason: str) -> None:
        nonlocal bad
        if not payload.problem:
            bad += 1
            terminal.warn(f"line {payload.line} was not sent: {reason}")

    with sender(settings.brokers, name) as kafka:
        for batch in batches(
            naming_problems(payloads), lambda each: len(each.value), _BATCH_SIZE, _PIPE_WAIT_S
        ):
            bad += sum(bool(payload.problem) for payload in batch)
            kafka.send(batch, refused)
            read += len(batch)
    terminal.out.print(
        f"Sent {read - bad:,} messages to {name}" + (f"; {bad:,} more were bad" if bad else "")
    )
    if bad:
        raise typer.Exit(1)
