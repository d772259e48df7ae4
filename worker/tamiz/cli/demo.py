import secrets
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from tamiz.cli import options, terminal
from tamiz.cli.report import counts_table, messages_table
from tamiz.cli.send import naming_problems
from tamiz.errors import TamizError
from tamiz.ingest.files import read_rows
from tamiz.ingest.payloads import to_payloads
from tamiz.settings import Web, load_settings

if TYPE_CHECKING:
    from tamiz.embedded.demo import Demo

_MESSAGES_SHOWN = 15
_USERS_SHOWN = 6


def demo(
    file: Annotated[
        Path | None, typer.Argument(help="Your own messages, instead of the sample.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Exit when everything is stored.")] = False,
    port: options.Port = None,
    model: options.Model = None,
    device: options.Device = None,
    format: options.Format = None,
    file_type: options.Type = None,
    encoding: options.Encoding = "utf-8",
    date_order: options.Dates = None,
    config: options.Config = None,
) -> None:
    """Stream messages through an embedded broker, worker and PostgreSQL, then serve the console."""
    from tamiz.embedded import demo as embedded
    from tamiz.embedded.sample import sample_rows
    from tamiz.store import database, reports
    from tamiz.store.summary import most_flagged_users

    settings = load_settings(config, model=model, device=device)
    topic = settings.topic(format=(format if file else None) or "native")
    rows = read_rows(file, file_type, encoding, topic) if file else sample_rows()
    payloads = naming_problems(
        to_payloads(rows, date_order, terminal.warn_once, native=topic.format == "native")
    )
    columns = (
        SpinnerColumn(),
        TextColumn("Streaming: {task.completed:,.0f} stored"),
        TimeElapsedColumn(),
    )
    with embedded.demo(settings, topic) as running:
        with Progress(
            *columns, console=terminal.errors, transient=True, disable=not sys.stderr.isatty()
        ) as progress:
            task = progress.add_task("", total=None)
            summary = running.stream(payloads, lambda count: progress.advance(task, count))
        with database.transaction(running.engine) as connection:
            worst = reports.worst_messages(connection, _MESSAGES_SHOWN)
            users = most_flagged_users(connection, _USERS_SHOWN)
        if worst:
            terminal.out.print(messages_table("Flagged, worst first", worst))
            terminal.out.print(
                counts_table("Who stands out", "User", [(each.user_id, each) for each in users])
            )
        if once and not sys.stdout.isatty():
            terminal.print_json(summary)
            return
        terminal.out.print(
            f"{summary.messages:,} messages from {summary.users:,} users "
            f"in {summary.seconds:.1f} s: {summary.flagged:,} flagged, "
            f"{summary.rejected:,} rejected."
        )
        if not once:
            _serve(running, port)


def _serve(running: "Demo", port: int | None) -> None:
    """On loopback whatever the settings say, and on any free port if the usual one is taken."""
    from tamiz.store import accounts, database, sessions
    from tamiz.web import server

    try:
        listener = server.listen(Web(port=running.settings.web.port if port is None else port))
    except TamizError:
        if port is not None:
            raise
        listener = server.listen(Web(port=0))
    with database.transaction(running.engine) as connection:
        accounts.add_account(connection, "demo", "admin", secrets.token_urlsafe())
        token = sessions.new_link(connection, "demo")
        key = accounts.add_key(connection, "demo", "admin")
    served = server.service(running.settings, running.engine)
    terminal.out.print(
        "\nIt all keeps running until Ctrl-C, which deletes the data. "
        "For other commands (the broker keeps some 15 MB unread):\n\n"
        f"  export TAMIZ_BROKER={running.settings.broker} "
        f"TAMIZ_DATABASE_URL={shlex.quote(running.settings.database_url)}\n\n"
        f"A key for the API: {key}\n\n"
        f"Open the console: {server.url(listener)}/sign-in/link?token={token}",
        soft_wrap=True,
    )
    server.run(served, listener)
