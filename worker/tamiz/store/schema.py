"""Applying migrations, and refusing a database that is at another one."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, text

from tamiz.errors import TamizError
from tamiz.store import locks
from tamiz.store.database import transaction
from tamiz_migrations import VERSION_TABLE


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "tamiz_migrations:.")
    return config


def _revisions(connection: Connection) -> tuple[str | None, str]:
    """The database's and ours."""
    known = [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]
    current = MigrationContext.configure(
        connection, opts={"version_table": VERSION_TABLE}
    ).get_current_revision()
    if current is not None and current not in known:
        raise TamizError(
            f"the database's schema ({current}) is from a later Tamiz: upgrade this one"
        )
    return current, known[0]


def migrate(engine: Engine) -> tuple[str | None, str]:
    """All or nothing, and one caller at a time. Returns the revision before and after."""
    with transaction(engine) as connection:
        if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise TamizError(
                f"the database's encoding is {encoding}: create it with ENCODING 'UTF8'"
            )
        locks.take(connection, locks.MIGRATION)
        revisions = _revisions(connection)
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    return revisions


def require_current(engine: Engine) -> None:
    with transaction(engine) as connection:
        current, ours = _revisions(connection)
    if current != ours:
        state = f"is at schema {current}, not {ours}" if current else "has no Tamiz tables yet"
        raise TamizError(f"the database {state}: run `tamiz migrate`")
