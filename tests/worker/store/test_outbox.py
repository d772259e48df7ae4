import json

import pytest

from harness import value
from judged import deleted, said, write
from tamiz.errors import Unavailable
from tamiz.store import outbox


def test_each_change_is_one_event_with_the_next_seq_and_no_text(engine):
    edits = [
        said(text, edited=minute)
        for minute, text in enumerate(["hello", "rude", "rude", "vile", "harsh", "vile"])
    ]
    for change in [*edits, edits[1], deleted(), deleted(), deleted("never-flagged")]:
        write(engine, [change], platform="forum")
    sent = []
    assert outbox.relay(engine, sent.extend) == 5
    assert {key for key, _ in sent} == {b"forum:m1"}
    events = [json.loads(payload) for _, payload in sent]
    assert [(each["seq"], each["type"], each.get("level")) for each in events] == [
        *((1, "flagged", "moderate"), (2, "flagged", "severe"), (3, "edited", None)),
        *((4, "flagged", "severe"), (5, "deleted", None)),
    ]
    assert not any(b"vile" in payload for _, payload in sent)


def test_an_event_stays_until_the_broker_has_it_and_one_relay_runs_at_a_time(engine):
    write(engine, [said("rude")])

    def refuse(events):
        assert outbox.relay(engine, pytest.fail) == 0
        raise Unavailable("no broker")

    with pytest.raises(Unavailable):
        outbox.relay(engine, refuse)
    assert outbox.relay(engine, lambda events: write(engine, [said("rude", "m2")])) == 1
    assert value(engine, "SELECT array_agg(message_id) FROM outbox") == ["m2"]
