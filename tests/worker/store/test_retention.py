from harness import query, value
from judged import deleted, report, said, write
from tamiz.records import Reject
from tamiz.settings import Retention
from tamiz.store import outbox, retention


def days_later(engine, days):
    for table, column in (
        ("ledger", "arrived_at"),
        ("rejects", "rejected_at"),
        ("items", "closed_at"),
    ):
        query(engine, f"UPDATE {table} SET {column} = {column} - interval '{days} days'")
    while retention.sweep(engine, Retention()):
        pass
    return [
        value(engine, f"SELECT count(*) FROM {table}")
        for table in ("rejects", "ledger", "item_versions")
    ]


def test_each_kind_goes_in_its_time_but_no_waiting_item_unsent_event_or_aggregate(engine):
    write(engine, [said("rude"), said("vile", "m2"), deleted("m2"), (Reject("bad"), None)])
    before = report(engine).totals
    assert days_later(engine, 13) == [1, 2, 2]
    assert days_later(engine, 2) == [0, 2, 2]
    assert days_later(engine, 100) == [0, 0, 2]
    assert outbox.relay(engine, len) == 3
    assert days_later(engine, 0) == [0, 0, 1]
    assert (report(engine).totals, [each.text for each in report(engine).worst]) == (
        before,
        ["rude"],
    )


def test_an_edit_to_a_forgotten_message_can_flag_it_but_adds_no_volume(engine):
    write(engine, [said("hello"), said("rude", "m2"), said("rude", "m3")])
    days_later(engine, 31)
    newer = said("hello", "m4", day=2, edited=1)
    write(engine, [said("vile", edited=1), said("hello", "m2", edited=1), deleted("m3"), newer])
    assert [day.messages for day in report(engine).days] == [3, 1]
    assert query(engine, "SELECT message_id, status FROM items ORDER BY 1") == [
        ("m1", "live"),
        ("m2", "edited"),
        ("m3", "deleted"),
    ]
