from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from tamiz.batching import batches
from tamiz.cli import options, terminal
from tamiz.errors import TamizError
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
    format: options.Format = None,
    file_type: options.Type = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.Dates = None,
    config: options.Config = None,
) -> None:
    """Produce a file's messages to Kafka. Sending one twice counts it once."""
    from tamiz.stream.sender import sender

    settings = load_settings(config)
    target, source = settings.topic(topic), settings.topic(topic, format)
    if target.format not in ("native", source.format):
        raise TamizError(f"{target.name} takes {target.format} payloads, not {source.format}")
    rows = read_rows(file, file_type, encoding, source)
    payloads = to_payloads(rows, date_order, terminal.warn_once, native=target.format == "native")
    read = bad = 0
    with sender(settings, target.name) as kafka:
        for batch in batches(
            naming_problems(payloads), lambda each: len(each.value), _BATCH_SIZE, _PIPE_WAIT_S
        ):
            refused: list[int] = []
            kafka.send([(each.key, each.value) for each in batch], refused.append)
            for index in refused:
                terminal.warn(f"line {batch[index].line} was not sent: too large for the broker")
            bad += len({index for index, each in enumerate(batch) if each.problem}.union(refused))
            read += len(batch)
    sent = f"Sent {read - bad:,} {target.format} payloads to {target.name}"
    terminal.out.print(f"{sent}; {bad:,} more were bad" if bad else sent)
    if bad:
        raise typer.Exit(1)
