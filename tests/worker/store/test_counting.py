from concurrent.futures import ThreadPoolExecutor
from datetime import date
from random import Random

import pytest

from harness import assert_aggregates_match_ledger, query, value
from judged import JUDGED, deleted, report, said, write
from tamiz.errors import TamizError
from tamiz.records import Reject
from tamiz.store import database


def test_a_batch_stores_flagged_text_counts_and_rejects_but_no_harmless_text(engine):
    broken = Reject("not JSON"), None
    write(
        engine,
        [said("hello"), said("rude", "m2"), said("menace", "m3", day=1), broken, (None, None)],
        payload=b"\x00\xff'",
    )
    totals = report(engine).totals
    assert (totals.messages, totals.moderate, totals.severe, totals.insult, totals.threat) == (
        3,
        1,
        1,
        1,
        1,
    )
    assert (totals.negative, totals.neutral, totals.mean_score, totals.max_score) == (
        1,
        2,
        31.7,
        60,
    )
    assert query(
        engine,
        "SELECT text, model_version, policy_version, kafka_offset FROM item_versions ORDER BY 4",
    ) == [
        ("rude", "test", "policy", 1),
        ("menace", "test", "policy", 2),
    ]
    assert bytes(value(engine, "SELECT payload FROM rejects")) == b"\x00\xff'"
    assert query(engine, "SELECT next_offset, accepted, rejected, skipped FROM offsets") == [
        (5, 3, 1, 1)
    ]


def test_records_that_are_already_stored_are_dropped(engine):
    contents = [(Reject("bad"), None), said("rude"), said("hello", "m2")]
    write(engine, contents[:2])
    write(engine, contents, start=0)
    assert (value(engine, "SELECT count(*) FROM rejects"), report(engine).totals.messages) == (1, 2)


def test_a_hole_in_the_offsets_stores_nothing(engine):
    write(engine, [said("hello")])
    with pytest.raises(TamizError, match="stored up to offset 1, but was fetched from 5"):
        write(engine, [said("rude", "m2")], start=5)
    assert value(engine, "SELECT count(*) FROM ledger") == 1


def test_a_copy_adds_nothing_even_if_it_is_judged_otherwise(engine):
    write(engine, [said("harsh")])
    before = report(engine)
    write(engine, [said("harsh", judged_as="rude")], start=1)
    assert report(engine) == before


@pytest.mark.parametrize(
    ("last", "status"), [(said("hello", edited=1), "edited"), (deleted(), "deleted")]
)
def test_editing_or_deleting_abuse_keeps_the_record(last, status, engine):
    write(engine, [said("vile")])
    write(engine, [last], start=1)
    found = report(engine)
    assert (found.totals.messages, found.totals.severe) == (1, 1)
    assert [(each.text, each.status) for each in found.worst] == [("vile", status)]


def test_an_edit_is_scored_and_is_still_one_message_on_its_first_day(engine):
    write(engine, [said("hello", day=3), said("hello", "m2", day=3)])
    write(engine, [said("vile", day=1, edited=1)], start=2)
    days = [(each.day, each.messages, each.flagged, each.max_score) for each in report(engine).days]
    assert days == [(date(2026, 3, 2), 1, 1, 95), (date(2026, 3, 4), 1, 0, 5)]


def test_equal_ids_on_two_platforms_are_apart(engine):
    write(engine, [said("rude", user="did:x")], platform="a")
    assert report(engine, "did:x").platform == "a"
    write(engine, [said("hello", user="did:x")], partition=1, platform="b")
    assert [report(engine, name).totals.flagged for name in ("a:did:x", "b:did:x")] == [1, 0]
    with pytest.raises(TamizError, match="several platforms"):
        report(engine, "did:x")


def history(rng):
    events = [
        said(
            rng.choice(list(JUDGED)),
            f"m{rng.randrange(60)}",
            f"u{rng.randrange(3)}",
            rng.randrange(3),
            minute,
        )
        for minute in range(200)
    ]
    return events + rng.sample(events, 60) + [deleted(f"m{rng.randrange(70)}") for _ in range(15)]


def tables(engine):
    return [
        query(engine, statement)
        for statement in (
            "SELECT * FROM user_days ORDER BY 1, 2, 3",
            "SELECT message_id, user_id, day, status, text_hash, score FROM items ORDER BY 1",
            "SELECT message_id, text FROM item_versions ORDER BY 1, 2",
            "SELECT message_id, user_id, day, deleted, text_hash, level, score_tenths "
            "FROM ledger ORDER BY 1",
        )
    ]


@pytest.mark.parametrize("seed", range(4))
def test_any_order_batching_and_number_of_workers_gives_the_same_tables(seed, engine, new_database):
    rng = Random(seed)
    events = history(rng)
    write(engine, events)
    assert_aggregates_match_ledger(engine)

    shuffled = database.connect(new_database())
    rng.shuffle(events)

    def work(partition):
        mine, size = events[partition::3], 1 + 7 * partition
        for at in range(0, len(mine), size):
            write(shuffled, mine[at : at + size], partition=partition)

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(3)))
    assert tables(shuffled) == tables(engine)
    shuffled.dispose()
