from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from alembic import command

from harness import query, tamiz
from tamiz.errors import TamizError
from tamiz.store import database, overview, queue, schema


def test_a_worker_refuses_an_empty_database_until_it_is_migrated(new_database):
    url = new_database(migrated=False)
    refused = tamiz("worker", database_url=url, broker="127.0.0.1:1")
    assert (refused.returncode, "run `tamiz migrate`" in refused.stderr) == (1, True)
    assert "now at" in tamiz("migrate", database_url=url).stdout
    assert "already at" in tamiz("migrate", database_url=url).stdout
    assert (
        "no Kafka broker answers" in tamiz("worker", database_url=url, broker="127.0.0.1:1").stderr
    )


def test_two_migrations_at_once_both_succeed(new_database):
    url = new_database(migrated=False)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: tamiz("migrate", database_url=url), range(2)))
    assert sorted("now at" in run.stdout for run in runs) == [False, True]
    assert [run.returncode for run in runs] == [0, 0]


def test_a_later_releases_schema_is_refused(engine):
    query(engine, "UPDATE tamiz_schema SET version_num = '9999'")
    for action in (schema.require_current, schema.migrate):
        with pytest.raises(TamizError, match="from a later Tamiz"):
            action(engine)


@pytest.mark.parametrize(
    "url", ["mysql://u:hunter2@127.0.0.1/x", "hunter2", "postgresql://u:hunter2@127.0.0.1:1/x"]
)
def test_a_bad_url_is_reported_without_its_password(url):
    with pytest.raises(TamizError, match="database") as caught:
        schema.migrate(database.connect(url))
    assert "hunter2" not in str(caught.value)


def test_what_the_first_schema_held_is_in_the_queue_and_totals_after_migrating(new_database):
    engine = database.connect(new_database(migrated=False))
    with database.transaction(engine) as connection:
        config = schema._config()
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
    query(
        engine,
        """
        INSERT INTO user_days VALUES ('ann', 'p', '2026-03-01', 5, 1, 0, 0, 1, 0, 0, 1, 4, 0, 9, 6);
        INSERT INTO items VALUES ('p', 'm1', 'ann', '2026-03-01', 'live', 1, now(), now(), 0,
            60, 'moderate', '{insult}', 'en', NULL, NULL, 1);
        INSERT INTO item_versions VALUES ('p', 'm1', 1, 'rude',
            '{"score": 60, "level": "moderate", "spans": []}', 'm', 'p', 't', 0, 0)
        """,
    )
    schema.migrate(engine)
    with database.transaction(engine) as connection:
        found = overview.overview(connection, date(2026, 3, 1), 1, 40)
        assert [each.text for each in queue.waiting(connection, queue.Filters(), 9)] == ["rude"]
    assert (found.traffic[0].messages, found.outcomes.flagged, found.backlog.moderate) == (5, 1, 1)
