import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

from harness import query, tamiz, value, wait_until
from judged import decide, report, said, write
from tamiz.records import Reject
from tamiz.store import audit, database, overview, rankings, users

BROKEN = Reject("not JSON"), None


def everything(engine):
    tables = query(engine, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    payloads = query(engine, "SELECT encode(payload, 'escape') FROM rejects")
    return str(
        [query(engine, f"SELECT {table}::text FROM {table}") for (table,) in tables] + payloads
    )


def test_export_gives_all_that_is_held_and_erase_leaves_none_of_it(new_database):
    engine = database.connect(url := new_database())
    write(engine, [said("vile", user="zoë"), said("hello", "m2", "zoë"), said("rude", "m3", "bo")])
    for payload in (
        b'{"user_id": "zo\\u00eb", "te',
        "9,zoë,hi".encode(),
        '{"user_id": "zoë2"'.encode(),
    ):
        write(engine, [BROKEN], payload=payload)

    held = json.loads(tamiz("export", "zoë", database_url=url).stdout)
    sizes = {table: len(rows) for table, rows in held.items() if isinstance(rows, list)}
    assert sizes == {
        "user_days": 1,
        "ledger": 2,
        "items": 1,
        "outbox": 1,
        "item_versions": 1,
        "rejects": 2,
        "review_days": 0,
        "decisions": 0,
    }
    assert held["item_versions"][0]["text"] == "vile"

    assert tamiz("erase", "zoë", database_url=url).returncode == 0
    assert "zoë" not in everything(engine)
    assert "vile" not in everything(engine)
    assert (report(engine, "bo").totals.flagged, value(engine, "SELECT count(*) FROM rejects")) == (
        1,
        1,
    )


def test_records_stamped_before_an_erasure_are_dropped_even_in_flight_and_later_ones_are_not(
    engine,
):
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with ThreadPoolExecutor() as pool:
        with database.transaction(engine) as connection:
            users.erase(connection, users.User("default", "ann"))
            contents = [said("vile"), BROKEN, said("hello", "m2", "bo")]
            in_flight = pool.submit(write, engine, contents, payload=b'{"user_id": "ann"')
            wait_until(lambda: value(engine, waiting))
        assert in_flight.result() == {("chat", "skipped"): 2, ("chat", "accepted"): 1}
    assert "ann" not in everything(engine)

    write(engine, [said("rude", "m3")], sent_at=datetime.now(UTC))
    write(engine, [said("rude", "m4")], partition=1, platform="elsewhere")
    assert [report(engine, name).totals.flagged for name in ("default:ann", "elsewhere:ann")] == [
        1,
        1,
    ]


def test_erasure_blanks_the_audit_log_and_rankings_but_keeps_who_decided_what(engine):
    write(engine, [said("vile", user="zoë"), said("rude", "m2", "zoë"), said("rude", "m3", "bo")])
    decide(engine, "remove", note="zoë again")
    day = date(2026, 3, 1)
    with database.transaction(engine) as connection:
        assert len(rankings.ranking(connection, day, 7, "rate").users) == 2
        users.erase(connection, users.User("default", "zoë"))
        (kept,) = audit.log(connection, 10)
        assert overview.overview(connection, day, 1, 40).backlog.total == 1
    assert (kept.moderator, kept.action, kept.user_id, kept.note) == ("mia", "remove", None, None)
    assert "zoë" not in everything(engine)
