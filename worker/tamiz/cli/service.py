import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tamiz.cli import options, terminal
from tamiz.errors import Unavailable
from tamiz.settings import Settings, load_settings

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine


def open_database(settings: Settings) -> "Engine":
    from tamiz.store import database, schema

    engine = database.connect(settings.database_url, settings.session_timeout_s)
    schema.require_current(engine)
    return engine


@contextmanager
def stored(config: Path | None) -> Iterator["Connection"]:
    """One transaction, for a command that needs no other setting."""
    from tamiz.store import database

    with database.transaction(open_database(load_settings(config))) as connection:
        yield connection


def migrate(config: options.Config = None) -> None:
    """Create Tamiz's tables, or bring them up to date."""
    from tamiz.store import database, schema

    before, after = schema.migrate(database.connect(load_settings(config).database_url))
    terminal.out.print(
        f"The database is {'already' if before == after else 'now'} at schema {after}"
    )


def worker(
    model: options.Model = None,
    device: options.Device = None,
    processes: Annotated[
        int | None, typer.Option(help="Run this many as one, to keep a GPU or many cores busy.")
    ] = None,
    config: options.Config = None,
) -> None:
    """Score messages from Kafka and store the results, until stopped."""
    from tamiz.monitoring import health, logs
    from tamiz.stream.cluster import Cluster
    from tamiz.stream.sender import sender

    logs.configure()
    settings = load_settings(config, model=model, device=device, processes=processes)
    open_database(settings).dispose()
    cluster = Cluster(settings)
    for topic in settings.topics:
        if not cluster.extents([topic.name]):  # a consumer would wait for it in silence
            with sender(settings, topic.name):
                pass
    cluster.close()

    from tamiz.stream import processes as several
    from tamiz.stream import worker as one

    def expose(answer: health.Answer) -> None:
        if settings.metrics_port:
            health.serve(answer, settings.metrics_host, settings.metrics_port)

    if settings.processes > 1:
        several.run(settings, expose)
    else:
        state = health.Health()
        expose(state.answer)
        one.run(settings, state)


def status(json: options.Json = False, config: options.Config = None) -> None:
    """Show each topic's lag and counts, the review backlog and the rejects."""
    from tamiz.store import database
    from tamiz.store.status import read_status
    from tamiz.stream.cluster import Cluster

    settings = load_settings(config)
    engine = open_database(settings)
    extents, trouble = {}, None
    try:
        extents = Cluster(settings).extents([topic.name for topic in settings.topics])
    except Unavailable as error:
        trouble = error
    with database.transaction(engine) as connection:
        found = read_status(connection, extents)
    if json or not sys.stdout.isatty():
        terminal.print_json(found)
    else:
        table = terminal.table(
            "Topic", "Lag", "Accepted", "Rejected", "Skipped", "Expired", "Made again"
        )
        for name, topic in found.topics.items():
            table.add_row(
                name,
                *(
                    "?" if count is None else f"{count:,}"
                    for count in msgspec.structs.astuple(topic)
                ),
            )
        since = (
            f", the oldest since {found.waiting_since:%Y-%m-%d %H:%M %Z}"
            if found.waiting_since
            else ""
        )
        terminal.out.print(table)
        terminal.out.print(f"Waiting for review: {found.waiting_for_review:,}{since}")
        terminal.out.print(
            f"Unsent events: {found.unsent_events:,}\nRejects kept: {found.rejects:,}"
        )
    if trouble:
        raise trouble
