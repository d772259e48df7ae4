import json
from datetime import UTC, datetime
from random import Random

import pytest

from harness import tamiz, write_jsonl
from tamiz.ingest.formats import likely_format, reader
from tamiz.ingest.messages import Deletion, Message, Rejected, to_message
from tamiz.settings import Topic

ISO, SECONDS = "2026-03-01T10:00:00.000Z", 1_772_359_200
AT = datetime(2026, 3, 1, 10, tzinfo=UTC)
URI = "at://did:plc:a/app.bsky.feed.post/3k"
FIELDS = {
    "mapped": {"id": "post.key", "user_id": "post.by.0", "text": "body"},
    "debezium": {"user_id": "author", "text": "body"},
}


def jetstream(operation, collection="app.bsky.feed.post", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "3k"} | (
        {"record": record} if record else {}
    )
    return {"did": "did:plc:a", "time_us": SECONDS * 10**6, "kind": "commit", "commit": commit}


def change(op, **rows):
    return {"op": op, "before": None, "after": None, "source": {"ts_ms": SECONDS * 1000}} | rows


TOOT = {
    "id": "9",
    "account": {"id": "5"},
    "content": '<p><span class="h-card"><a href="https://example.org/@bo">@<span>bo</span></a>'
    "</span> a &lt;3</p><p>b<br>c</p>",
    "spoiler_text": "cw",
    "language": "it",
    "created_at": ISO,
    "edited_at": None,
    "reblog": None,
}
TOOTED = "cw\n@bo a <3\nb\nc"
POST = {
    "id": "9",
    "author_id": "5",
    "text": "short",
    "lang": "en",
    "created_at": ISO,
    "edit_history_tweet_ids": ["9"],
}
COMMENT = {
    "id": "9",
    "name": "t1_9",
    "author": "bo",
    "author_fullname": "t2_5",
    "body": "hi",
    "created_utc": float(SECONDS),
    "edited": False,
}
CHAT = {
    "id": "9",
    "channel_id": "2",
    "author": {"id": "5"},
    "content": "hi",
    "timestamp": ISO,
    "edited_timestamp": None,
}
ROW = {"id": 9, "author": 5, "body": "hi"}
PAYLOADS = [
    (
        "mapped",
        {"post": {"key": 9, "by": ["5"]}, "body": "hi", "lang": "ko"},
        Message("9", "5", "hi", "ko"),
    ),
    (
        "bluesky",
        jetstream("create", text="hi", langs=["es-ES"]),
        Message(URI, "did:plc:a", "hi", "es", AT),
    ),
    ("bluesky", jetstream("update", text="ho"), Message(URI, "did:plc:a", "ho", edited_at=AT)),
    ("bluesky", jetstream("delete"), Deletion((URI,))),
    ("bluesky", jetstream("create", "app.bsky.feed.repost", subject={}), None),
    ("bluesky", jetstream("delete", "app.bsky.feed.like"), None),
    ("bluesky", {"did": "did:plc:a", "kind": "account", "account": {"active": False}}, None),
    ("mastodon", TOOT, Message("9", "5", TOOTED, "it", AT)),
    (
        "mastodon",
        {"event": "status.update", "payload": json.dumps(TOOT | {"edited_at": ISO})},
        Message("9", "5", TOOTED, "it", AT, AT),
    ),
    ("mastodon", {"stream": ["public"], "event": "delete", "payload": "9"}, Deletion(("9",))),
    ("mastodon", TOOT | {"reblog": TOOT}, None),
    ("mastodon", {"event": "notification", "payload": "{}"}, None),
    ("x", {"data": POST | {"note_tweet": {"text": "long"}}}, Message("9", "5", "long", "en", AT)),
    (
        "x",
        {"data": POST | {"id": "10", "edit_history_tweet_ids": ["9", "10"]}},
        Message("9", "5", "short", "en", AT, AT),
    ),
    ("x", {"data": POST | {"referenced_tweets": [{"type": "retweeted", "id": "1"}]}}, None),
    ("x", {"data": {"delete": {"tweet": {"id": "9", "author_id": "5"}}}}, Deletion(("9",))),
    ("reddit", {"kind": "t1", "data": COMMENT}, Message("t1_9", "t2_5", "hi", None, AT)),
    (
        "reddit",
        {"id": "9", "author": "bo", "body": "hi", "created_utc": str(SECONDS), "edited": SECONDS},
        Message("9", "bo", "hi", None, AT, AT),
    ),
    ("reddit", COMMENT | {"body": "[removed]"}, Deletion(("t1_9",))),
    ("reddit", {"kind": "more", "data": {"children": []}}, None),
    ("discord", CHAT, Message("9", "5", "hi", None, AT, None, "2")),
    (
        "discord",
        {"t": "MESSAGE_UPDATE", "d": CHAT | {"edited_timestamp": ISO}},
        Message("9", "5", "hi", None, AT, AT, "2"),
    ),
    ("discord", {"t": "MESSAGE_UPDATE", "d": {"id": "9", "channel_id": "2"}}, None),
    ("discord", {"id": "9", "channel_id": "2", "guild_id": "1"}, Deletion(("9",))),
    (
        "discord",
        {"t": "MESSAGE_DELETE_BULK", "d": {"ids": ["9", "10"], "channel_id": "2"}},
        Deletion(("9", "10")),
    ),
    ("discord", {"t": "MESSAGE_REACTION_ADD", "d": {"channel_id": "2"}}, None),
    (
        "debezium",
        {"schema": {}, "payload": change("c", after=ROW)},
        Message("9", "5", "hi", None, AT),
    ),
    ("debezium", change("r", after=ROW), Message("9", "5", "hi", None, AT)),
    ("debezium", change("u", after=ROW), Message("9", "5", "hi", None, None, AT)),
    ("debezium", change("u", after=ROW | {"body": "__debezium_unavailable_value"}), None),
    ("debezium", change("d", before={"id": 9}), Deletion(("9",))),
]


def read(name, payload):
    fields = reader(Topic("t", format=name, fields=FIELDS.get(name, {})))(payload)
    return None if fields is None else to_message(fields, AT)


@pytest.mark.parametrize(("name", "payload", "expected"), PAYLOADS)
def test_each_documented_shape(name, payload, expected):
    assert read(name, payload) == expected


def test_another_formats_message_is_rejected_never_skipped_and_its_format_is_guessed():
    native = {"id": "9", "user_id": "5", "text": "hi"}
    first = {name: payload for name, payload, _ in reversed(PAYLOADS)} | {"native": native}
    for name, payload in first.items():
        for other in first.keys() - {name}:
            with pytest.raises(Rejected):
                read(other, payload)
        if name not in FIELDS:
            assert likely_format(json.dumps(payload).encode()).endswith(name)


def test_any_value_in_any_place_gives_a_message_a_skip_or_a_rejection():
    rng, outcomes = Random(0), set()

    def damaged(value):
        if not isinstance(value, dict) or not value or rng.random() < 0.2:
            return rng.choice([None, 1, "", "<![x", [], [None], {}, {"a": []}, True])
        key = rng.choice(list(value))
        return value | {key: damaged(value[key])}

    for _ in range(5000):
        name, payload, _ = rng.choice(PAYLOADS)
        key = rng.choice(list(payload))
        try:
            outcomes.add(type(read(name, payload | {key: damaged(payload[key])})))
        except Rejected:
            outcomes.add(Rejected)
    assert outcomes == {Message, Deletion, Rejected, type(None)}


def test_score_and_demo_take_a_format(tmp_path):
    file = write_jsonl(
        tmp_path / "in.jsonl", [payload for name, payload, _ in PAYLOADS if name == "bluesky"]
    )
    options = file, "--format", "bluesky", "--model", "cnn"
    assert [json.loads(line)["id"] for line in tamiz("score", *options).stdout.splitlines()] == [
        URI,
        URI,
    ]
    found = json.loads(tamiz("demo", *options, "--once").stdout.splitlines()[-1])
    assert (found["messages"], found["rejected"], found["records"]) == (1, 0, 6)
