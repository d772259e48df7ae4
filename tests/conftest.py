import os
import uuid
from contextlib import ExitStack, contextmanager

import pytest
import sqlalchemy

from tamiz import Moderator
from tamiz.embedded.postgres import installation
from tamiz.store import database, schema


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TAMIZ_")]:
        monkeypatch.delenv(name)


def pytest_addoption(parser):
    parser.addoption("--kafka", help="a folder of Apache Kafka's jars, to test on that")
    parser.addoption("--seed", type=int, default=0, help="for the fault suite")


def pytest_runtest_setup(item):
    if item.get_closest_marker("kafka") and not item.config.getoption("kafka"):
        pytest.skip("needs Apache Kafka: make test-kafka")


@pytest.fixture
def seed(request):
    return request.config.getoption("seed")


class Server(ExitStack):
    def start(self, installed):
        self.installed, self.url = installed, self.enter_context(installed.serve())

    @contextmanager
    def stopped(self):
        self.close()
        try:
            yield
        finally:
            self.start(self.installed)


@pytest.fixture(scope="session")
def server():
    with installation() as installed, Server() as running:
        running.start(installed)
        yield running


@pytest.fixture
def new_database(server):
    """Makes empty databases, and gives their URLs."""
    admin = database.connect(server.url).execution_options(isolation_level="AUTOCOMMIT")

    def make(migrated=True):
        name = f"t{uuid.uuid4().hex}"
        with admin.connect() as connection:
            connection.execute(sqlalchemy.text(f"CREATE DATABASE {name}"))
        url = server.url.replace("/postgres?", f"/{name}?")
        if migrated:
            engine = database.connect(url)
            schema.migrate(engine)
            engine.dispose()
        return url

    yield make
    admin.dispose()


@pytest.fixture
def engine(new_database):
    engine = database.connect(new_database())
    yield engine
    engine.dispose()


@pytest.fixture(scope="session")
def moderator():
    return Moderator(device="cpu")


@pytest.fixture(scope="session")
def cnn():
    return Moderator("cnn", device="cpu")
