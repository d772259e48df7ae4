import json
import signal
import urllib.error
import urllib.request
from datetime import date

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from harness import (
    assert_runs_agree,
    free_port,
    made_up_messages,
    query,
    stored_records,
    tamiz,
    value,
    wait_until,
    write_jsonl,
)
from tamiz.store import database

INSULT = {"id": 1, "user_id": "ann", "text": "you stupid\x00 idiot \ud83d"}


def test_a_killed_worker_agrees_with_a_clean_run_after_its_restart(rig, new_database, tmp_path):
    messages = made_up_messages(6000)
    file = write_jsonl(tmp_path / "in.jsonl", [*messages, {"id": "bad"}, *messages[:500]])
    assert tamiz("send", file, **rig.settings).returncode == 1

    killed = rig.worker(batch_size=20)
    wait_until(lambda: stored_records(rig.engine) > 300)
    killed.kill()
    assert stored_records(rig.engine) < 6501
    restarted = rig.worker()
    rig.drain(restarted)
    restarted.terminate()
    restarted.wait()

    # In the same group: an empty database starts from the beginning, whatever Kafka remembers.
    clean = database.connect(url := new_database())
    rig.drain(rig.worker(database_url=url), engine=clean)
    assert_runs_agree(rig.engine, clean)
    assert stored_records(rig.engine) == 6501
    assert value(rig.engine, "SELECT sum(messages) FROM user_days") == 6000
    assert query(rig.engine, "SELECT reason FROM rejects") == [("user_id is missing",)]


def test_a_worker_reads_several_topics_announces_flags_opens_no_port_and_stops_cleanly(rig):
    other = rig.new_topic()
    rig.settings["topics"] = f"chat:{rig.topic},forum:{other}"
    worker = rig.worker()
    for topic, codec in ((rig.topic, "zstd"), (other, "lz4")):
        rig.produce([INSULT], topic, rig.client(Producer, **{"compression.type": codec}))
        rig.drain(worker, topic=topic)
    rig.produce([{"id": 1, "deleted": True}])
    rig.drain(worker)
    assert sorted((key, event["seq"], event["type"]) for key, event in rig.events()) == [
        *(("chat:1", 1, "flagged"), ("chat:1", 2, "deleted"), ("forum:1", 1, "flagged"))
    ]
    assert not [c for c in psutil.Process(worker.pid).net_connections() if c.status == "LISTEN"]
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    assert [json.loads(line)["message"] for line in worker.log.open()][-1] == "stopped"
    assert "idiot" not in worker.log.read_text()

    report = json.loads(tamiz("report", "forum:ann", **rig.settings).stdout)
    assert (report["totals"]["messages"], report["worst"][0]["text"]) == (
        1,
        "you stupid\ufffd idiot \ufffd",
    )
    assert "no messages from user 'bo'" in tamiz("report", "chat:bo", **rig.settings).stderr

    lag_tool = rig.client(Consumer, **{"group.id": rig.settings["group"]})
    ends = {number: end for number, end in rig.ends().items() if end}
    committed = lag_tool.committed([TopicPartition(rig.topic, number) for number in ends], 10)
    assert [each.offset for each in committed] == list(ends.values())
    lag_tool.close()


def test_a_worker_that_cannot_store_exits_with_the_cause_and_keeps_the_offsets(rig):
    query(rig.engine, "DROP TABLE user_days")
    rig.produce(made_up_messages(20))
    done = tamiz("worker", **rig.settings)
    assert done.returncode == 1
    assert "user_days" in done.stderr.splitlines()[-1]
    assert stored_records(rig.engine) == 0


def test_metrics_health_and_status_tell_what_happened(rig):
    port = free_port()

    def get(path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as answer:
                return answer.read().decode()
        except urllib.error.URLError:
            return ""

    rig.produce([INSULT | {"id": 2}, b"{", None], timestamp=1_772_366_400_000, partition=0)
    rig.produce([INSULT | {"id": 3}], timestamp=5, partition=0)
    assert json.loads(tamiz("status", **rig.settings).stdout)["topics"][rig.topic]["lag"] == 4
    rig.drain(rig.worker(metrics_port=port))
    wait_until(lambda: get("/readyz") == get("/healthz") == "ok\n")
    expected = [
        *(
            f'tamiz_records_total{{outcome="{name}",topic="{rig.topic}"}} 1.0'
            for name in ("rejected", "skipped")
        ),
        f'tamiz_flags_total{{level="severe",topic="{rig.topic}"}} 2.0',
        f'tamiz_lag{{topic="{rig.topic}"}} 0.0',
        "tamiz_events_sent_total 2.0",
        "tamiz_batch_size_sum 4.0",
        'tamiz_stage_seconds_count{stage="write"}',
    ]
    wait_until(lambda: all(line in get("/metrics") for line in expected), 30)
    status = json.loads(tamiz("status", **rig.settings).stdout)
    assert status["topics"][rig.topic] == {
        "lag": 0,
        "accepted": 2,
        "rejected": 1,
        "skipped": 1,
        "expired": 0,
        "made_again": 0,
    }
    assert (status["waiting_for_review"], status["rejects"]) == (2, 1)
    assert query(rig.engine, "SELECT day, messages FROM user_days") == [(date(2026, 3, 1), 2)]


def test_a_wrong_format_stops_the_worker_and_loses_nothing(rig):
    comments = [{"name": f"t1_{n}", "author": "ann", "body": "hello"} for n in range(120)]
    rig.produce(comments[:60])
    worker = rig.worker()
    rig.drain(worker)
    rig.produce(comments[60:])
    assert worker.wait(60) == 1
    assert "set the topic's format to reddit" in worker.log.read_text().splitlines()[-1]
    assert stored_records(rig.engine) == value(rig.engine, "SELECT count(*) FROM rejects") == 0

    worker = rig.worker(format="reddit")
    rig.drain(worker)
    rig.produce([b"junk"] * 150)
    rig.drain(worker)
    assert query(rig.engine, "SELECT platform, messages FROM user_days") == [("reddit", 120)]


@pytest.mark.kafka
def test_a_missing_topic_is_named(rig):
    done = tamiz("worker", **rig.settings | {"topics": "nowhere"})
    assert (done.returncode, "no topic nowhere" in done.stderr) == (1, True)


def test_send_converts_a_platforms_file_for_a_native_topic_and_not_for_its_own(rig, tmp_path):
    own, comment = rig.new_topic(), {"name": "t1_a", "author": "ann", "body": "hello"}
    config = tmp_path / "tamiz.toml"
    config.write_text(f'topics = ["{rig.topic}", {{name = "{own}", format = "reddit"}}]')
    del rig.settings["topics"]
    worker, file = rig.worker(config=config), write_jsonl(tmp_path / "in.jsonl", [comment])
    for topic in (rig.topic, own):
        done = tamiz(
            "send", file, "--format", "reddit", "--topic", topic, config=config, **rig.settings
        )
        assert done.returncode == 0
        rig.drain(worker, topic=topic)
    assert query(rig.engine, "SELECT platform FROM ledger ORDER BY 1") == [
        ("default",),
        ("reddit",),
    ]
