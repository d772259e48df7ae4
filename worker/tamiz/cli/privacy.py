import sys
from typing import Annotated

import typer

from tamiz.cli import options, terminal
from tamiz.cli.service import open_database
from tamiz.settings import load_settings


def export(user: options.User, config: options.Config = None) -> None:
    """Print, as JSON, all that is held on a user."""
    from tamiz.store import database, users

    settings = load_settings(config)
    with database.transaction(open_database(settings)) as connection:
        terminal.print_json(
            users.export(connection, users.find(connection, user, settings.platforms))
        )


def erase(
    user: options.User,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    config: options.Config = None,
) -> None:
    """Delete all that is held on a user. Kafka's topics are not touched."""
    from tamiz.store import database, users

    settings = load_settings(config)
    engine = open_database(settings)
    with database.transaction(engine) as connection:
        found = users.find(connection, user, settings.platforms)
    name = terminal.harmless(":".join(found))
    if sys.stdin.isatty() and not yes:
        typer.confirm(f"Erase {name} for good?", abort=True)
    with database.transaction(engine) as connection:
        deleted = users.erase(connection, found)
    counts = ", ".join(f"{count:,} in {table}" for table, count in deleted.items() if count)
    terminal.out.print(
        f"Erased {name}: {f'rows deleted: {counts}' if counts else 'nothing was stored'}"
    )
