"""Alembic migrations for Tamiz's tables. `tamiz migrate` applies them."""

VERSION_TABLE = "tamiz_schema"
