"""PostgreSQL: the only state, and the only SQL."""
