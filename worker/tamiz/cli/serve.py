from typing import Annotated

import msgspec
import typer

from tamiz.cli import options, terminal
from tamiz.cli.service import open_database
from tamiz.settings import load_settings


def serve(
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1.")] = None,
    port: options.Port = None,
    model: options.Model = None,
    device: options.Device = None,
    config: options.Config = None,
) -> None:
    """Run the review console and the HTTP API, until stopped."""
    from tamiz.monitoring import logs
    from tamiz.store import accounts, database
    from tamiz.web import server

    logs.configure()
    settings = load_settings(config, model=model, device=device)
    given = {"host": host or settings.web.host, "port": settings.web.port if port is None else port}
    engine = open_database(settings)
    with server.listen(msgspec.structs.replace(settings.web, **given)) as listener:
        served = server.service(settings, engine)
        with database.transaction(engine) as connection:
            nobody = not accounts.holders(connection, "accounts")
        advice = "; to sign in, first run `tamiz accounts add NAME --role admin`" * nobody
        terminal.out.print(f"Serving at {server.url(listener)}{advice}", soft_wrap=True)
        server.run(served, listener)
