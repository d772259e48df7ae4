"""Workers go through one fault after another, and after each must agree with a clean run."""

import json
import signal
import time
from datetime import UTC, datetime
from random import Random

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from harness import (
    assert_runs_agree,
    made_up_messages,
    query,
    sample_texts,
    stored_records,
    tamiz,
    value,
    wait_until,
)
from tamiz.processing import Processor
from tamiz.records import Extent, Partition, Record, Stretch
from tamiz.settings import Settings, Topic
from tamiz.store import database, offsets

pytestmark = pytest.mark.kafka


class Trial:
    """The workers under test, and a clean run that is fed the same payloads without Kafka."""

    def __init__(self, rig, rng, clean, moderator, postgres):
        self.rig, self.rng, self.clean, self.postgres = rig, rng, clean, postgres
        self.workers, self.sent, self.rounds = [], [], 0
        self.processor = Processor(Settings(topics=(Topic("clean"),)), moderator, clean)
        offsets.resume(clean, lambda: {Partition("clean", 0): Extent(None, 0, 0)})

    def join(self):
        self.workers.append(self.rig.worker(batch_size=self.rng.choice((25, 60))))

    def settled(self):
        def members():
            assert all(worker.poll() is None for worker in self.workers)
            group = self.rig.topic
            found = self.rig.kafka.admin.describe_consumer_groups([group])[group]
            return (
                not found.exception()
                and found.result().state.name == "STABLE"
                and found.result().members
            )

        wait_until(lambda: len(members() or ()) == len(self.workers))

    def payloads(self, count=1500):
        """New messages, with edits, deletions and broken records among them."""
        rng, texts = self.rng, sample_texts()
        self.rounds += 1
        made = [
            m | {"id": f"{self.rounds}-{m['id']}"} for m in made_up_messages(count, rng.random())
        ]
        for number, old in enumerate(rng.sample(made, count // 10)):
            edit = old | {"text": rng.choice(texts), "edited_at": "2026-03-09T10:00:00Z"}
            made.append(
                [edit, edit, {"id": old["id"], "deleted": True}, {"id": old["id"]}][number % 4]
            )
        rng.shuffle(made)
        return made

    def expect(self, payloads):
        now, start = datetime.now(UTC), len(self.sent)
        self.sent += payloads
        records = [
            Record(at, now, json.dumps(each).encode()) for at, each in enumerate(payloads, start)
        ]
        stretches = [Stretch(Partition("clean", 0), 0, start, len(self.sent), records, now)]
        self.processor.decode(stretches)
        self.processor.score(stretches)
        self.processor.write(stretches, lambda tally: None)

    def flow(self, payloads=None):
        """Returns while the workers are in the middle of it."""
        payloads = payloads or self.payloads()
        self.expect(payloads)
        target = stored_records(self.rig.engine) + self.rng.randint(1, len(payloads) // 3)
        self.rig.produce(payloads)
        wait_until(lambda: stored_records(self.rig.engine) >= target)

    def check(self):
        self.rig.drain(*self.workers)
        assert_runs_agree(self.rig.engine, self.clean)


def kill_mid_batch(trial):
    trial.flow()
    trial.workers.pop(trial.rng.randrange(2)).kill()
    trial.join()


def join_and_leave(trial):
    trial.join()
    for _ in range(4):
        trial.flow(trial.payloads(500))
    trial.settled()
    trial.flow()
    leaving = trial.workers.pop(trial.rng.randrange(3))
    leaving.terminate()
    assert leaving.wait(30) == 0


def freeze_past_the_session(trial):
    trial.flow()
    frozen = trial.rng.choice(trial.workers)
    frozen.send_signal(signal.SIGSTOP)
    trial.flow()
    trial.check()  # the other worker takes over, even if the frozen one holds row locks
    trial.flow()
    frozen.send_signal(signal.SIGCONT)


def restart_postgres(trial):
    trial.flow()
    more = trial.payloads()
    trial.expect(more)
    with trial.postgres.stopped():
        trial.rig.produce(more)
        time.sleep(trial.rng.uniform(0.5, 2))


def kill_connections(trial):
    trial.flow()
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    for _ in range(8):
        query(
            trial.rig.engine,
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}",
        )
        time.sleep(trial.rng.uniform(0, 0.1))


def restart_the_broker(trial):
    trial.flow()
    trial.rig.kafka.stop(gently=trial.rng.random() < 0.5)
    trial.rig.kafka.start()
    trial.flow()


def produce_again(trial):
    trial.flow()
    trial.flow(trial.rng.sample(trial.sent, 1500))


def add_partitions(trial):
    trial.flow()
    trial.rig.kafka.admin.create_partitions([NewPartitions(trial.rig.topic, 7)])[
        trial.rig.topic
    ].result()
    wait_until(lambda: len(trial.rig.ends()) == 7)
    trial.flow()


def abort_transactions(trial):
    producer = trial.rig.client(Producer, **{"transactional.id": trial.rig.topic})
    producer.init_transactions()
    for commit in [*trial.rng.sample([True, True, False, False], 4), False]:
        payloads = trial.payloads(300)
        producer.begin_transaction()
        trial.rig.produce(payloads, producer=producer)
        if commit:
            trial.expect(payloads)
        (producer.commit_transaction if commit else producer.abort_transaction)()
    trial.flow(trial.payloads(100))


FAULTS = [
    *(kill_mid_batch, join_and_leave, freeze_past_the_session, restart_postgres, kill_connections),
    *(restart_the_broker, produce_again, add_partitions, abort_transactions),
]


@pytest.fixture
def trial(rig, seed, new_database, cnn, server):
    clean = database.connect(new_database())
    yield Trial(rig, Random(seed), clean, cnn, server)
    clean.dispose()


def test_every_table_agrees_with_a_clean_run_after_each_fault(trial):
    trial.join()
    trial.join()
    for fault in trial.rng.sample(FAULTS, len(FAULTS)):
        print(time.strftime("%X"), fault.__name__)
        trial.settled()
        fault(trial)
        trial.check()
    assert stored_records(trial.rig.engine) == len(trial.sent)
    count = "SELECT count(*) FROM rejects"
    assert value(trial.rig.engine, count) == value(trial.clean, count)

    heard = {}
    for key, event in trial.rig.events():
        assert heard.setdefault(key, {}).setdefault(event["seq"], event) == event
    items = query(trial.rig.engine, "SELECT platform || ':' || message_id, seq, status FROM items")
    assert len(heard) == len(items)
    for key, seq, status in items:
        assert sorted(heard[key]) == list(range(1, seq + 1))
        assert heard[key][seq]["type"] == status.replace("live", "flagged")


def test_a_compacted_topic_with_gaps(trial):
    rig = trial.rig
    compacted = {"cleanup.policy": "compact", "segment.ms": "50", "min.cleanable.dirty.ratio": "0"}
    rig.topic = rig.settings["topics"] = rig.settings["group"] = rig.new_topic(**compacted)
    messages = [each for each in trial.payloads(2000) if "text" in each and "edited_at" not in each]
    trial.expect(messages)
    rig.produce(messages + trial.rng.sample(messages, 1200))

    def has_gaps():
        rig.produce(messages[:40])  # only closed segments are compacted
        consumer = rig.client(Consumer, **{"group.id": "tests"})
        consumer.assign([TopicPartition(rig.topic, 0, 0)])
        found = [each.offset() for each in consumer.consume(200, 5)]
        consumer.close()
        return found != list(range(len(found)))

    wait_until(has_gaps)
    trial.join()
    trial.join()
    trial.check()
    assert value(rig.engine, "SELECT sum(expired) FROM offsets") == 0


def test_overtaken_offsets_and_a_topic_made_again_are_counted_and_passed(trial):
    rig, admin = trial.rig, trial.rig.kafka.admin
    trial.join()
    trial.flow(trial.payloads(200))
    trial.check()
    (worker,) = trial.workers

    def while_frozen(change):
        worker.send_signal(signal.SIGSTOP)
        time.sleep(0.5)  # its last fetch returns empty
        change()
        payloads = trial.payloads(600)  # so that the old offsets are in range again
        trial.expect(payloads)
        rig.produce(payloads)
        worker.send_signal(signal.SIGCONT)
        count = "SELECT count(*) FROM ledger"
        wait_until(lambda: value(rig.engine, count) == value(trial.clean, count))
        trial.check()

    def overtake():
        rig.produce(trial.payloads(100))
        ends = [TopicPartition(rig.topic, *each) for each in rig.ends().items()]
        assert all(done.result() for done in admin.delete_records(ends).values())

    def make_again():
        admin.delete_topics([rig.topic])[rig.topic].result()
        wait_until(lambda: rig.topic not in admin.list_topics(timeout=10).topics)
        rig.new_topic(rig.topic)

    while_frozen(overtake)
    while_frozen(lambda: (make_again(), rig.produce(trial.sent[:600])))
    status = json.loads(tamiz("status", **rig.settings).stdout)["topics"][rig.topic]
    assert (status["expired"], status["made_again"], status["lag"]) == (110, 1, 0)
    assert "retention overtook" in worker.log.read_text()
    assert "made again" in worker.log.read_text()


def test_without_the_database_memory_is_bounded_and_without_the_broker_sigterm_works(trial):
    rig = trial.rig
    trial.join()
    trial.flow(trial.payloads(100))
    trial.check()
    (worker,) = trial.workers
    memory = psutil.Process(worker.pid).memory_info
    before = memory().rss
    with trial.postgres.stopped():
        rig.produce(each | {"padding": "x" * 20_000} for each in made_up_messages(10_000))
        wait_until(lambda: '"task": "write"' in worker.log.read_text())
        assert memory().rss - before < 100e6
        rig.kafka.stop()
        try:
            worker.terminate()
            assert worker.wait(30) == 0
        finally:
            rig.kafka.start()
