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
        self.installed, self.url = installed, self.enter_context(installed.serve("fsync=off"))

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


@pytest.fixture(scope="session")
def template(server):
    engine = database.connect(server.url)
    schema.migrate(engine)
    engine.dispose()
    return "postgres"


@pytest.fixture
def new_database(server, template):
    """Makes empty databases, and gives their URLs."""
    admin = database.connect(server.url.replace("/postgres?", "/template1?"))
    admin = admin.execution_options(isolation_level="AUTOCOMMIT")

    names = []

    def make(migrated=True):
        names.append(name := f"t{uuid.uuid4().hex}")
        source = template if migrated else "template0"
        with admin.connect() as connection:
            connection.execute(
                sqlalchemy.text(f"CREATE DATABASE {name} TEMPLATE {source} STRATEGY file_copy")
            )
        return server.url.replace("/postgres?", f"/{name}?")

    yield make
    with admin.connect() as connection:
        for name in names:
            connection.execute(sqlalchemy.text(f"DROP DATABASE {name} WITH (FORCE)"))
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
