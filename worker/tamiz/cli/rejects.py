import sys
from typing import Annotated

import typer

from tamiz.cli import options, terminal
from tamiz.cli.service import open_database, stored
from tamiz.errors import TamizError
from tamiz.settings import load_settings

app = typer.Typer(
    help="List the payloads that were no message, or try them again.", no_args_is_help=True
)


@app.command("list")
def list_rejects(
    topic: options.TopicName = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Show the newest rejected payloads, with the reason for each."""
    from tamiz.store import rejects

    with stored(config) as connection:
        found = [each.readable() for each in rejects.newest(connection, topic, limit)]
    if json or not sys.stdout.isatty():
        for each in found:
            terminal.print_json(each)
        return
    table = terminal.table("Id", "Position", "Reason", "Payload")
    for each in found:
        position = "{topic}/{partition}@{kafka_offset}".format(**each)
        table.add_row(
            str(each["id"]),
            position,
            terminal.marked(each["reason"]),
            terminal.marked(each["payload"]),
        )
    terminal.out.print(table if found else "Nothing is rejected")


@app.command()
def retry(
    ids: Annotated[list[int] | None, typer.Argument(help="Default: all of them.")] = None,
    topic: options.TopicName = None,
    model: options.Model = None,
    device: options.Device = None,
    config: options.Config = None,
) -> None:
    """Read rejects again under today's settings. Those that still fail stay."""
    settings = load_settings(config, model=model, device=device)
    engine = open_database(settings)
    topics = [each.name for each in settings.topics if topic in (None, each.name)]
    if not topics:
        raise TamizError(f"the settings name no topic {topic}, so its format is not known")
    from tamiz.moderator import Moderator
    from tamiz.processing import Processor

    recovered, left = Processor(settings, Moderator.from_settings(settings), engine).retry(
        topics, ids or []
    )
    terminal.out.print(f"Recovered {recovered:,} from {', '.join(topics)}; {left:,} still rejected")
