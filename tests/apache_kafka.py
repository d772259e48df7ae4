"""One Apache Kafka node on loopback, with a listener for each kind of security."""

import socket
import subprocess

import trustme
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from cryptography.hazmat.primitives import serialization as pem

from harness import free_port, wait_until

USER, PASSWORD = "tamiz", "not-a-real-secret"
_ACCOUNT = f'user_{USER}="{PASSWORD}"'
_PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
_SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule"
_PROTOCOLS = {"OPEN": "PLAINTEXT", "TLS": "SSL", "LOGIN": "SASL_SSL", "CONTROLLER": "PLAINTEXT"}


class Kafka:
    def __init__(self, jars, folder):
        self.folder, self.process = folder, None
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in _PROTOCOLS}
        self.address = self.addresses["OPEN"]
        self._java = [
            "java",
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            f"{jars}/*",
        ]

        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        for name in ("broker", "client"):
            authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
                folder / f"{name}.pem"
            )
        self._to_pkcs8(folder / "broker.pem")
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listeners": ",".join(f"{name}://{at}" for name, at in self.addresses.items()),
            "listener.security.protocol.map": ",".join(map(":".join, _PROTOCOLS.items())),
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "num.partitions": 2,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 300,
            "broker.session.timeout.ms": 3000,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "log.retention.ms": -1,  # some tests stamp their records long ago
            "log.cleaner.backoff.ms": 200,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.pem",
            "listener.name.tls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": f"{_PLAIN} required {_ACCOUNT};",
            "listener.name.login.scram-sha-256.sasl.jaas.config": f"{_SCRAM} required;",
            "listener.name.login.scram-sha-512.sasl.jaas.config": f"{_SCRAM} required;",
        }
        self._config = folder / "server.properties"
        self._config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        users = [
            f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)
        ]
        storage = [
            "kafka.tools.StorageTool",
            "format",
            "-t",
            "dGFtaXotdGVzdC1rYWZrYQ",
            "-c",
            self._config,
        ]
        subprocess.run([*self._java, *storage, *users], check=True)

    @staticmethod
    def _to_pkcs8(path):
        """Kafka reads no other kind of key."""
        content = path.read_bytes()
        key = pem.load_pem_private_key(content, None)
        certificates = content[content.index(b"-----BEGIN CERTIFICATE") :]
        path.write_bytes(
            key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
            + certificates
        )

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self._java, "kafka.Kafka", self._config], stdout=log, stderr=log
            )
        wait_until(self._answers)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            host, port = self.address.split(":")
            socket.create_connection((host, port), 1).close()
            self.admin = AdminClient(
                {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200}
            )
            return self.admin.list_topics(timeout=2).brokers
        except (OSError, KafkaException):
            return False

    def stop(self, gently=False):
        (self.process.terminate if gently else self.process.kill)()
        self.process.wait()
