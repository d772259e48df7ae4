import os
import uuid

import pytest
import sqlalchemy

from tamiz import Moderator
from tamiz.embedded import broker as embedded_broker
from tamiz.embedded.postgres import postgres
from tamiz.store import database, schema


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TAMIZ_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def server():
    with postgres() as url:
        yield url


@pytest.fixture(scope="session")
def broker():
    with embedded_broker.broker() as address:
        yield address


@pytest.fixture
def new_database(server):
    """Makes empty databases, and gives their URLs."""
    admin = database.connect(server).execution_options(isolation_level="AUTOCOMMIT")

    def make(migrated=True):
        name = f"t{uuid.uuid4().hex}"
        with admin.connect() as connection:
            connection.execute(sqlalchemy.text(f"CREATE DATABASE {name}"))
        url = server.replace("/postgres?", f"/{name}?")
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
