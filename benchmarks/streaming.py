"""Workers with default settings between the embedded broker and a fresh PostgreSQL."""

import json
import statistics
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count, islice

import httpx
import psutil
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families
from running import command, free_port

from tamiz.embedded.broker import PARTITION_BYTES, broker
from tamiz.embedded.postgres import installation
from tamiz.store import database, schema

PARTITIONS = 4
TOPIC_BYTES = PARTITIONS * PARTITION_BYTES * 3 // 4
LINGER_MS = 10
LOOK_EVERY_S = 0.25


def looped(messages):
    """Without end. A later lap has other ids and texts, so that nothing can be remembered."""
    for lap in count():
        for number, message in enumerate(messages):
            text = f"{message['text']} {lap}" if lap else message["text"]
            yield json.dumps(message | {"id": f"{lap}-{number}", "text": text}, ensure_ascii=False)


@dataclass(frozen=True)
class Rig:
    broker: str
    url: str
    engine: object
    producer: Producer

    def row(self, query):
        with database.transaction(self.engine) as connection:
            return connection.exec_driver_sql(query).one()

    def stored(self):
        return self.row("SELECT coalesce(sum(accepted), 0)::bigint FROM offsets")[0]

    def fill(self, name, payloads):
        """As many topics as keep each partition under what the broker retains."""
        topics, size = [], TOPIC_BYTES
        for number, payload in enumerate(map(str.encode, payloads)):
            if size >= TOPIC_BYTES:
                topics, size = [*topics, f"{name}-{len(topics)}"], 0
            size += len(payload) + 20
            self.producer.produce(topics[-1], payload, partition=number % PARTITIONS)
            if number % 20_000 == 0:
                self.producer.flush()
        self.producer.flush()
        return topics

    @contextmanager
    def workers(self, topics_of_each, **settings):
        """Each has its own group: the embedded broker cannot rebalance. They start together."""
        with ExitStack() as stack:
            with database.transaction(self.engine) as gate:
                gate.exec_driver_sql("LOCK offsets")
                started = []
                for number, topics in enumerate(topics_of_each):
                    own = {
                        "broker": self.broker,
                        "database_url": f"{self.url}&application_name=worker{number}",
                        "topics": ",".join(topics),
                        "group": topics[0],
                        "metrics_port": (port := free_port()),
                    }
                    started.append(
                        (*stack.enter_context(command("worker", **own | settings)), port)
                    )
                for _, wait, port in started:
                    wait(lambda _, port=port: joined(port))
            yield started


@contextmanager
def rig(linger_ms, *postgres_settings):
    with (
        installation() as installed,
        installed.serve(*postgres_settings) as url,
        broker() as address,
    ):
        engine = database.connect(url, idle_limit_s=3600)
        schema.migrate(engine)
        with Producer(
            {"bootstrap.servers": address, "linger.ms": linger_ms, "batch.num.messages": 512}
        ) as producer:
            yield Rig(address, url, engine, producer)
        engine.dispose()


def ask(port, path):
    return httpx.get(f"http://127.0.0.1:{port}{path}", verify=False).text


def joined(port):
    try:
        return "group" not in ask(port, "/readyz")
    except httpx.TransportError:
        return False


def _cpu_seconds(processes):
    """Of the workers' model threads, of their other threads, and of PostgreSQL."""
    used = Counter()
    for process in psutil.Process().children(recursive=True):
        with process.oneshot():
            times = process.cpu_times()
        whole = times.user + times.system + times.children_user + times.children_system
        if process.pid not in processes:
            used["PostgreSQL"] += whole * (process.name() == "postgres")
            continue
        for thread in process.threads():
            with open(f"/proc/{process.pid}/task/{thread.id}/comm") as name:
                part = "model" if name.read().startswith("model") else "host"
            used[part] += thread.user_time + thread.system_time
    return used


def throughput(messages, total, processes=1, before=None, **settings):
    """`before` is SQL to run on the empty database."""
    payloads = looped(messages)
    total -= total % processes
    # A fetch from the embedded broker gives one produced batch, where Kafka's gives many.
    with rig(1000) as parts:
        with database.transaction(parts.engine) as connection:
            connection.exec_driver_sql(before or "SELECT")
        (old,) = parts.row("SELECT count(*) FROM ledger")
        topics = [
            parts.fill(f"in{n}", islice(payloads, total // processes)) for n in range(processes)
        ]
        with parts.workers(topics, **settings) as workers:
            pids, memory = {process.pid for process, _, _ in workers}, []
            at_start = _cpu_seconds(pids)

            def done(_):
                memory.append(max(psutil.Process(pid).memory_info().rss for pid in pids) / 1e6)
                return parts.stored() >= total

            for _, wait, _ in workers:
                wait(done, every_s=LOOK_EVERY_S)
            used, stages = _cpu_seconds(pids) - at_start, Counter()
            for _, _, port in workers:
                for family in text_string_to_metric_families(ask(port, "/metrics")):
                    for name, labels, value, *_ in family.samples:
                        if name == "tamiz_stage_seconds_sum":
                            stages[labels["stage"]] += value
        rows, counted, flagged, items, seconds = parts.row(
            """SELECT (SELECT count(*) FROM ledger), (SELECT sum(messages) FROM user_days),
            (SELECT count(*) FROM ledger WHERE level > 0), (SELECT count(*) FROM item_versions),
            extract(epoch FROM max(committed_at) - min(first_fetched_at))::float FROM offsets"""
        )
    assert (rows - old, counted, items) == (total, total, flagged), "the row counts are wrong"
    return {
        "rate": total / seconds,
        "flagged": flagged / total,
        "MB by fifths": [round(max(memory[: len(memory) * n // 5 + 1])) for n in range(1, 6)],
        "µs in a stage": {name: round(1e6 * each / total) for name, each in stages.items()},
        "µs of CPU": {name: round(1e6 * each / total) for name, each in sorted(used.items())},
    }


def latency(messages, rate, seconds=20, **settings):
    """Milliseconds from a message's stamp to its commit, at a steady rate: the median and p99."""
    payloads, total = looped(messages), int(rate * seconds)
    with rig(LINGER_MS, "track_commit_timestamp=on") as parts:
        topics = parts.fill("live", islice(payloads, 1))
        with parts.workers([topics], **settings) as ((_, wait, _),):
            wait(lambda _: parts.stored())
            start = time.monotonic()
            for number, payload in enumerate(islice(payloads, total)):
                if (early := start + number / rate - time.monotonic()) > 0:
                    time.sleep(early)
                # One partition at a time, as Kafka's own producers do with records without keys.
                partition = int(number / rate * 1000 / LINGER_MS) % PARTITIONS
                parts.producer.produce(topics[0], payload, partition=partition)
                parts.producer.poll(0)
            parts.producer.flush()
            wait(lambda _: parts.stored() > total)
        (waits,) = parts.row(
            """SELECT array_agg(extract(epoch FROM pg_xact_commit_timestamp(xmin) - sent_at)::float)
            FROM ledger WHERE message_id <> '0-0'"""
        )
    return 1000 * statistics.median(waits), 1000 * statistics.quantiles(waits, n=100)[-1]
