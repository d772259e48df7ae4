import json
import signal
import uuid

import psutil
import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import (
    assert_runs_agree,
    made_up_messages,
    query,
    running,
    stored_records,
    tamiz,
    value,
    wait_until,
    write_jsonl,
)
from tamiz.store import database


@pytest.fixture
def settings(broker, new_database):
    name = uuid.uuid4().hex
    return {
        "broker": broker,
        "topics": name,
        "group": name,
        "database_url": new_database(),
        "model": "cnn",
    }


def test_a_killed_worker_agrees_with_a_clean_run_after_its_restart(
    settings, new_database, tmp_path
):
    messages = made_up_messages(6000)
    file = write_jsonl(tmp_path / "in.jsonl", [*messages, {"id": "bad"}, *messages[:500]])
    assert tamiz("send", file, **settings).returncode == 1
    total, engine = 6501, database.connect(settings["database_url"])

    with running("worker", **settings, batch_size=40, session_timeout_s=3) as worker:
        wait_until(lambda: stored_records(engine) > 500)
        worker.kill()
    assert stored_records(engine) < total
    with running("worker", **settings, session_timeout_s=3):
        wait_until(lambda: stored_records(engine) >= total)

    # In the same group: an empty database starts from the beginning, whatever Kafka remembers.
    clean_settings = settings | {"database_url": new_database()}
    clean = database.connect(clean_settings["database_url"])
    with running("worker", **clean_settings, session_timeout_s=3):
        wait_until(lambda: stored_records(clean) >= total)
    assert_runs_agree(engine, clean)
    assert stored_records(engine) == total
    assert value(engine, "SELECT sum(messages) FROM user_days") == 6000
    assert query(engine, "SELECT reason FROM rejects") == [("user_id is missing",)]


def test_a_worker_reads_several_topics_opens_no_port_and_stops_cleanly(settings, tmp_path):
    name, engine = settings["topics"], database.connect(settings["database_url"])
    settings["topics"] = f"chat:{name},forum:{name}-2"
    file = write_jsonl(
        tmp_path / "in.jsonl", [{"id": 1, "user_id": "ann", "text": "you stupid\x00 idiot \ud83d"}]
    )
    with (tmp_path / "log").open("w") as log, running("worker", log=log, **settings) as worker:
        for topic in (name, f"{name}-2"):
            assert tamiz("send", file, "--topic", topic, **settings).returncode == 0
        wait_until(lambda: stored_records(engine) == 2)
        assert not [c for c in psutil.Process(worker.pid).net_connections() if c.status == "LISTEN"]
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(30) == 0
    assert "idiot" not in (tmp_path / "log").read_text()

    report = json.loads(tamiz("report", "forum:ann", **settings).stdout)
    assert (report["totals"]["messages"], report["worst"][0]["text"]) == (
        1,
        "you stupid\ufffd idiot \ufffd",
    )
    assert "no messages from user 'bo'" in tamiz("report", "bo", **settings).stderr

    lag_tool = Consumer({"bootstrap.servers": settings["broker"], "group.id": settings["group"]})
    stored = query(engine, "SELECT topic, partition FROM offsets")
    assert [
        each.offset for each in lag_tool.committed([TopicPartition(*key) for key in stored], 10)
    ] == [1, 1]
    lag_tool.close()


def test_a_worker_that_cannot_store_exits_with_the_cause_and_keeps_the_offsets(settings, tmp_path):
    engine = database.connect(settings["database_url"])
    query(engine, "DROP TABLE user_days")
    tamiz("send", write_jsonl(tmp_path / "in.jsonl", made_up_messages(20)), **settings)
    done = tamiz("worker", **settings)
    assert done.returncode == 1
    assert "user_days" in done.stderr.splitlines()[-1]
    assert stored_records(engine) == 0
