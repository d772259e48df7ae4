"""Reaching the brokers, and asking what they hold."""

import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from kafka.admin import OffsetSpec
from kafka.errors import KafkaError, TopicAuthorizationFailedError

from kafka import KafkaAdminClient, TopicPartition
from tamiz.errors import TamizError, Unavailable
from tamiz.records import Extent, Partition
from tamiz.settings import Security, Settings

TIMEOUT_MS = 10_000
# Kafka 2.3 to 4.x all speak this, and the embedded broker cannot negotiate with kafka-python.
_OLDEST_PROTOCOL = (2, 3)


def tls_context(security: Security) -> ssl.SSLContext | None:
    if not security.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=security.ca_file or None)
        if security.cert_file:
            context.load_cert_chain(security.cert_file, security.key_file or None)
    except OSError as error:
        raise TamizError(f"cannot load the TLS files in the kafka settings: {error}") from error
    return context


def client_options(settings: Settings) -> dict[str, Any]:
    security = settings.kafka
    transport = "SSL" if security.tls else "PLAINTEXT"
    return {
        "bootstrap_servers": settings.brokers,
        "client_id": "tamiz",
        "api_version": _OLDEST_PROTOCOL,
        "bootstrap_timeout_ms": TIMEOUT_MS,
        "request_timeout_ms": TIMEOUT_MS,
        "reconnect_backoff_max_ms": 1000,
        "security_protocol": f"SASL_{transport}" if security.username else transport,
        "ssl_context": tls_context(security),
        "sasl_mechanism": security.sasl_mechanism,
        "sasl_plain_username": security.username,
        "sasl_plain_password": security.password,
    }


def require_listener(settings: Settings) -> None:
    """The clients would retry for a while and then report only a time-out."""
    causes, context = [], tls_context(settings.kafka)
    for server in settings.brokers:
        address = urlsplit(f"//{server}")
        try:
            with socket.create_connection(
                (address.hostname, address.port or 9092), 5
            ) as connection:
                if context:
                    context.wrap_socket(connection, server_hostname=address.hostname).close()
        except (OSError, ValueError) as error:
            causes.append(f"{server} ({getattr(error, 'strerror', None) or error})")
        else:
            return
    raise Unavailable(f"no Kafka broker answers at {', '.join(causes)}")


@contextmanager
def kafka_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        require_listener(settings)
        hint = "check the kafka settings for TLS and SASL, and the broker's advertised address"
        raise Unavailable(f"Kafka: {error}; {hint}") from error


class Cluster:
    """Blocks for up to `TIMEOUT_MS` a request. Any thread may call it."""

    def __init__(self, settings: Settings) -> None:
        self.topic_ids: dict[str, str | None] = {}
        """As last seen."""
        self._settings, self._lock = settings, Lock()
        require_listener(settings)
        with kafka_errors(settings):
            self._admin = KafkaAdminClient(**client_options(settings))
            if not self._admin.describe_cluster()["cluster_id"].startswith("mockCluster"):
                self._admin.close()  # topic ids need a later protocol
                self._admin = KafkaAdminClient(**client_options(settings) | {"api_version": None})

    def extents(self, topics: Sequence[str]) -> dict[Partition, Extent]:
        """Of the topics that exist."""
        with self._lock, kafka_errors(self._settings):
            described = self._admin.describe_topics(list(topics))
            for topic in described:
                if topic["error_code"] == TopicAuthorizationFailedError.errno:
                    raise TamizError(f"the broker does not let this user read {topic['name']}")
            found = [topic for topic in described if not topic["error_code"]]
            ids = {
                topic["name"]: str(topic["topic_id"]) if topic.get("topic_id") else None
                for topic in found
            }
            keys = [
                TopicPartition(t["name"], each["partition_index"])
                for t in found
                for each in t["partitions"]
            ]
            firsts, ends = (
                self._offsets(keys, OffsetSpec.EARLIEST),
                self._offsets(keys, OffsetSpec.LATEST),
            )
            self.topic_ids = ids
        return {Partition(*key): Extent(ids[key.topic], firsts[key], ends[key]) for key in keys}

    def _offsets(self, keys: list[TopicPartition], which: OffsetSpec) -> dict[TopicPartition, int]:
        found = self._admin.list_partition_offsets(dict.fromkeys(keys, which)) if keys else {}
        return {key: answer.offset for key, answer in found.items()}

    def create(self, topic: str) -> None:
        """With the broker's defaults, if it lets us."""
        with self._lock, suppress(KafkaError):
            self._admin.create_topics([topic], TIMEOUT_MS)

    def close(self) -> None:
        self._admin.close()
