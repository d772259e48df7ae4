from datetime import datetime
from typing import Annotated

import typer

from tamiz.cli import options, terminal
from tamiz.cli.service import stored


def decisions(
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first UTC day of deciding.")
    ] = None,
    config: options.Config = None,
) -> None:
    """Print the texts that moderators allowed or removed, as JSON Lines to train on."""
    from tamiz.store import audit

    with stored(config) as connection:
        for row in audit.labelled(connection, since.date() if since else None):
            terminal.print_json(row)
