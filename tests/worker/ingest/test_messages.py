import json
from datetime import UTC, datetime
from random import Random

import pytest

from tamiz.ingest.messages import Deletion, Message, Rejected, parse, to_message

SENT = datetime(2026, 12, 2, tzinfo=UTC)


def decode(payload=None, **fields):
    payload = payload or json.dumps({"id": "m", "user_id": "u", "text": "hi"} | fields).encode()
    return to_message(parse(payload), SENT)


def test_ids_may_be_numbers_and_other_keys_are_ignored():
    assert decode(id=2**70, user_id=7.0, likes=[1], lang="es-MX") == Message(
        str(2**70), "7", "hi", "es"
    )
    assert decode(b'{"id": 0, "deleted": true}') == Deletion(("0",))


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (rb"a\u0000b\ud83d", "a\ufffdb\ufffd"),
        (rb"\ud83d\ude00", "😀"),
        (b"raw\x00\ttab\xff", "raw\ufffd\ttab\ufffd"),
        (b"", ""),
        (b"[{" * 500, "[{" * 500),
    ],
)
def test_nothing_that_an_author_can_type_is_rejected(written, text):
    assert decode(b'{"id": "m", "user_id": "u", "text": "%b"}' % written).text == text


@pytest.mark.parametrize(
    "key", ["lang", "created_at", "edited_at", "channel", "parent_id", "deleted"]
)
@pytest.mark.parametrize(
    "bad", [None, [], {"a": 1}, "", "x" * 999, float("nan"), float("inf"), False]
)
def test_a_bad_optional_field_is_ignored(key, bad):
    assert decode(**{key: bad}) == Message("m", "u", "hi")


@pytest.mark.parametrize(
    "written",
    [
        "2026-12-01T23:30:00Z",
        "2026-12-02T08:30:00+09:00",
        "2026-12-01 23:30",
        1796167800,
        1796167800_000,
        1796167800e6,
    ],
)
def test_times_are_read_as_utc(written):
    assert decode(created_at=written).created_at == datetime(2026, 12, 1, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "absurd", [0, -5, 1e300, 10**400, "0001-01-01T00:00:00+14:00", "2099-01-01", True]
)
def test_an_absurd_time_is_ignored(absurd):
    assert decode(created_at=absurd).created_at is None


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b'{"id": "m", "text": "secret', "not JSON"),
        (b'["secret"]', "not a JSON object"),
        (b'{"user_id": "u", "text": "secret"}', "id is missing"),
        (b'{"id": "m", "text": "secret"}', "user_id is missing"),
        (b'{"id": "m", "user_id": "u"}', "text is missing"),
        (b'{"id": "m", "user_id": "u", "text": ["secret"]}', "text must be a string"),
        (b'{"id": "%b", "deleted": true}' % (b"x" * 257), "at most 256"),
        (b'{"a": %b%b}' % (b"[" * 64, b"]" * 64), "nested more than 64"),
        (b"[" * 200_000, "nested more than 64"),
        (b" " * (2**20 + 1), "larger than 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rejection_names_its_cause_and_quotes_nothing(payload, reason):
    with pytest.raises(Rejected, match=reason) as caught:
        decode(payload)
    assert "secret" not in str(caught.value)


def test_damaged_payloads_give_a_storable_message_or_a_rejection():
    rng, outcomes = Random(0), set()
    whole = (
        b'{"id": 1, "user_id": "u", "text": "h\\u00e9 \xf0\x9f\x98\x80", "created_at": 1796167800}'
    )
    for _ in range(3000):
        payload = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            payload[rng.randrange(len(payload))] = rng.choice(b'\x00\xff\xed"\\{[ed9-')
        try:
            message = decode(bytes(payload))
        except Rejected:
            outcomes.add("rejected")
        else:
            outcomes.add("read")
            assert b"\x00" not in (message.id + message.user_id + message.text).encode()
    assert outcomes == {"read", "rejected"}
