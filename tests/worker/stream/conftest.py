import json
import uuid
from contextlib import ExitStack, suppress

import pytest
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import NewTopic

from harness import running, value, wait_until
from tamiz.embedded import broker as embedded
from tamiz.store import database


@pytest.fixture(scope="session")
def kafka(request, tmp_path_factory):
    """Apache Kafka under --kafka, else None."""
    if not (jars := request.config.getoption("kafka")):
        yield None
        return
    from apache_kafka import Kafka

    node = Kafka(jars, tmp_path_factory.mktemp("kafka"))
    try:
        node.start()
        yield node
    finally:
        node.stop()


@pytest.fixture(scope="session")
def broker(kafka):
    if kafka:
        yield kafka.address
    else:
        with embedded.broker() as address:
            yield address


class Rig:
    """A topic, a database, and workers between them."""

    def __init__(self, broker, kafka, url, folder):
        self.kafka, self.folder, self.stack = kafka, folder, ExitStack()
        self.topic = self.new_topic()
        self.settings = {
            "broker": broker,
            "database_url": url,
            "topics": self.topic,
            "group": self.topic,
            "verdict_topic": f"{self.topic}.verdicts",
            "session_timeout_s": 4,
            "model": "cnn",
            "device": "cpu",
        }
        self.engine = database.connect(url)
        self.stack.callback(self.engine.dispose)
        self._workers = 0

    def new_topic(self, name=None, partitions=4, **config):
        name = name or uuid.uuid4().hex

        def created():
            with suppress(KafkaException):  # while one of that name is still being deleted
                self.kafka.admin.create_topics([NewTopic(name, partitions, config=config)])[
                    name
                ].result()
            return name in self.kafka.admin.list_topics(timeout=10).topics

        if self.kafka:
            wait_until(created)
        return name

    def client(self, kind, **options):
        return kind(
            {
                "bootstrap.servers": self.settings["broker"],
                "log_level": 0,
                "reconnect.backoff.max.ms": 200,
                **options,
            }
        )

    def produce(self, payloads, topic=None, producer=None, **options):
        producer = (
            self.client(Producer, **{"enable.idempotence": bool(self.kafka)})
            if producer is None
            else producer
        )
        errors = []
        for payload in payloads:
            key = str(payload.get("id")) if isinstance(payload, dict) else "other"
            content = payload if isinstance(payload, bytes | None) else json.dumps(payload).encode()
            producer.produce(
                topic or self.topic,
                content,
                key,
                on_delivery=lambda error, _: errors.append(error),
                **options,
            )
        assert producer.flush(60) == 0
        assert not any(errors)

    def worker(self, **settings):
        self._workers += 1
        path = self.folder / f"worker-{self._workers}.log"
        log = self.stack.enter_context(path.open("w"))
        process = self.stack.enter_context(running("worker", log=log, **self.settings | settings))
        process.log = path
        return process

    def ends(self, topic=None):
        consumer, topic = self.client(Consumer, **{"group.id": "tests"}), topic or self.topic

        def ask():
            with suppress(KafkaException):  # a new partition has no leader at first
                numbers = consumer.list_topics(topic, 20).topics[topic].partitions
                return {
                    n: consumer.get_watermark_offsets(TopicPartition(topic, n), 20)[1]
                    for n in numbers
                }

        ends = wait_until(ask)
        consumer.close()
        return ends

    def drain(self, *workers, engine=None, topic=None):
        """Wait until all that the topic holds is stored. No worker may end meanwhile."""
        end = sum(self.ends(topic).values())

        def stored():
            assert all(worker.poll() is None for worker in workers)
            read = f"SELECT sum(next_offset) FROM offsets WHERE topic = '{topic or self.topic}'"
            return value(engine or self.engine, read) == end

        wait_until(stored)

    def events(self):
        """Every key and event that was sent, once the outbox is empty."""
        wait_until(lambda: value(self.engine, "SELECT count(*) FROM outbox") == 0)
        topic = self.settings["verdict_topic"]
        ends, consumer = self.ends(topic), self.client(Consumer, **{"group.id": "tests"})
        consumer.assign([TopicPartition(topic, number, 0) for number in ends])
        found = []
        wait_until(
            lambda: found.extend(consumer.consume(5000, 0.2)) or len(found) >= sum(ends.values())
        )
        consumer.close()
        return [(each.key().decode(), json.loads(each.value())) for each in found]


@pytest.fixture
def rig(broker, kafka, new_database, tmp_path):
    made = Rig(broker, kafka, new_database(), tmp_path)
    with made.stack:
        yield made
    for log in sorted(tmp_path.glob("worker-*.log")):  # shown when the test fails
        print(log.name, log.read_text()[-3000:], sep="\n")
