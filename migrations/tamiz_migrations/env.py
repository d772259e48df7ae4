"""Runs migrations in the transaction that the caller hands over."""

from alembic import context

from tamiz_migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
