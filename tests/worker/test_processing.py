import io
import json
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import fastavro
import pytest

from harness import query, tamiz, value
from tamiz.errors import Unavailable
from tamiz.processing import Processor
from tamiz.records import Extent, Partition, Record, Stretch
from tamiz.settings import Settings
from tamiz.store import database, offsets

PARTITION = Partition("messages", 0)
NOW = datetime.now(UTC)


def process(engine, moderator, payloads, **settings):
    offsets.resume(engine, lambda: {PARTITION: Extent(None, 0, 10**6)})
    payloads = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in payloads]
    records = [Record(offset, NOW, payload) for offset, payload in enumerate(payloads)]
    stretches = [Stretch(PARTITION, 0, 0, len(records), records, NOW)]
    processor = Processor(Settings(**settings), moderator, engine)
    processor.decode(stretches)
    processor.score(stretches)
    processor.write(stretches, lambda tally: None)


def chat(*texts):
    return [{"id": number, "user_id": text, "text": text} for number, text in enumerate(texts)]


class Breaking:
    def __init__(self, moderator, on):
        self.moderator, self.on, self.policy_version = moderator, on, "test"

    def check(self, texts, langs=None):
        if any(map(self.on, texts)):
            raise RuntimeError(f"cannot take {texts}")
        return self.moderator.check(texts, langs)


def test_a_message_that_breaks_scoring_or_storing_is_rejected_alone(engine, cnn):
    query(engine, "ALTER TABLE ledger ADD CHECK (user_id <> 'unstorable')")
    process(
        engine,
        Breaking(cnn, "poison".__eq__),
        chat("a", "poison", "b", "c", "unstorable", "d", "e"),
    )
    assert query(engine, "SELECT kafka_offset, reason FROM rejects ORDER BY 1") == [
        *((1, "scoring failed: RuntimeError"), (4, "storing failed: BadRow"))
    ]
    assert query(engine, "SELECT next_offset, accepted, rejected FROM offsets") == [(7, 5, 2)]
    assert value(engine, "SELECT sum(messages) FROM user_days") == 5


def test_a_model_that_fails_on_everything_rejects_nothing(engine, cnn):
    with pytest.raises(RuntimeError):
        process(engine, Breaking(cnn, bool), chat("a", "b"))
    assert query(engine, "SELECT next_offset, rejected FROM offsets") == [(0, 0)]


def test_rejects_are_listed_and_a_retry_recovers_those_that_new_settings_can_read(
    new_database, cnn, tmp_path
):
    engine = database.connect(url := new_database())
    process(engine, cnn, [{"id": 1, "by": {"name": "ann"}, "text": "you stupid idiot"}, b"\x1b{"])
    listed = [
        json.loads(line) for line in tamiz("rejects", "list", database_url=url).stdout.splitlines()
    ]
    assert [(each["kafka_offset"], each["reason"][:8]) for each in listed] == [
        (1, "not JSON"),
        (0, "user_id "),
    ]

    (tmp_path / "tamiz.toml").write_text(
        '[[topics]]\nname = "messages"\nfields.user_id = "by.name"\n'
    )
    done = tamiz("rejects", "retry", database_url=url, model="cnn", config=tmp_path / "tamiz.toml")
    assert "Recovered 1 from messages; 1 still rejected" in done.stdout
    assert query(engine, "SELECT user_id, level FROM items") == [("ann", "severe")]
    assert query(engine, "SELECT kafka_offset FROM rejects") == [(1,)]


AVRO = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "user_id", "type": "string"},
        {"name": "text", "type": ["null", "string"]},
        {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        schemas = {"1": {"schema": json.dumps(AVRO)}, "2": {"schema": "{}", "schemaType": "JSON"}}
        found = schemas.get(self.path.partition("?")[0].removeprefix("/schemas/ids/"))
        self.send_response(200 if found else 404)
        self.end_headers()
        self.wfile.write(
            json.dumps(found or {"error_code": 40403, "message": "not found"}).encode()
        )


def test_schema_registry_values_are_read_and_wait_while_the_registry_is_away(engine, cnn):
    avro = io.BytesIO()
    post = {"id": 7, "user_id": "ann", "text": "hi", "created_at": datetime(2026, 3, 1, tzinfo=UTC)}
    fastavro.schemaless_writer(avro, AVRO, post)
    values = [
        (1, avro.getvalue()),
        (2, b'{"id": 8, "user_id": "bo", "text": "ho"}'),
        (3, b"?"),
        (1, b"\x02"),
    ]
    payloads = [b"\x00" + schema.to_bytes(4) + body for schema, body in values]
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as registry:
        Thread(target=registry.serve_forever).start()
        url = f"http://127.0.0.1:{registry.server_port}"
        try:
            process(engine, cnn, payloads, schema_registry_url=url)
        finally:
            registry.shutdown()
    assert query(engine, "SELECT message_id, day FROM ledger ORDER BY 1") == [
        ("7", post["created_at"].date()),
        ("8", NOW.date()),
    ]
    reasons = [reason for (reason,) in query(engine, "SELECT reason FROM rejects ORDER BY id")]
    assert [reason.partition(":")[0] for reason in reasons] == [
        "the registry has no schema 3",
        "decoding failed",
    ]
    with pytest.raises(Unavailable):
        process(engine, cnn, payloads, schema_registry_url=url)
