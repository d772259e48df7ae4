import logging

from tamiz.cli import options, terminal
from tamiz.settings import load_settings


def migrate(config: options.Config = None) -> None:
    """Create Tamiz's tables, or bring them up to date."""
    from tamiz.store import database, schema

    before, after = schema.migrate(database.connect(load_settings(config).database_url))
    terminal.out.print(
        f"The database is {'already' if before == after else 'now'} at schema {after}"
    )


def worker(
    model: options.Model = None, device: options.Device = None, config: options.Config = None
) -> None:
    """Score messages from Kafka and store the results, until stopped."""
    from tamiz.store import database, schema
    from tamiz.stream.sender import require_topics

    settings = load_settings(config, model=model, device=device)
    engine = database.connect(settings.database_url)
    schema.require_current(engine)
    require_topics(settings.brokers, [topic.name for topic in settings.topics])

    from tamiz.moderator import Moderator
    from tamiz.stream.worker import run

    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("tamiz").setLevel(logging.INFO)
    run(settings, Moderator.from_settings(settings), engine)
