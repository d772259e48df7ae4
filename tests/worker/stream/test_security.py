import pytest

from apache_kafka import PASSWORD, USER
from harness import tamiz, write_jsonl

pytestmark = pytest.mark.kafka


def secured(rig, how):
    trust = {"kafka_tls": "true", "kafka_ca_file": rig.kafka.folder / "ca.pem"}
    if how == "certificate":
        return trust | {
            "broker": rig.kafka.addresses["TLS"],
            "kafka_cert_file": rig.kafka.folder / "client.pem",
        }
    login = {"kafka_sasl_mechanism": how, "kafka_username": USER, "kafka_password": PASSWORD}
    return trust | login | {"broker": rig.kafka.addresses["LOGIN"]}


@pytest.mark.parametrize("how", ["certificate", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_every_client_connects_securely(how, rig, tmp_path):
    settings = secured(rig, how)
    worker = rig.worker(**settings)
    file = write_jsonl(
        tmp_path / "in.jsonl", [{"id": 1, "user_id": "ann", "text": "you stupid idiot"}]
    )
    assert tamiz("send", file, **rig.settings | settings).returncode == 0
    rig.drain(worker)
    assert [event["type"] for _, event in rig.events()] == ["flagged"]
    assert PASSWORD not in worker.log.read_text()


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"kafka_password": "wrong-guess"}, "SASL"),
        ({"kafka_ca_file": ""}, "certificate verify failed"),
    ],
)
def test_a_wrong_password_or_an_unknown_certificate_is_refused(mistake, named, rig):
    done = tamiz("worker", **rig.settings | secured(rig, "PLAIN") | mistake)
    assert (done.returncode, named in done.stderr, "wrong-guess" in done.stderr) == (1, True, False)
